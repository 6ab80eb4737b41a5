#!/bin/bash
# doctor, on whichever devices there are.
# shellcheck source=tests/cache/common.sh
source "$(dirname "$0")/common.sh"

"$TEST_CACHE" doctor --json >healthy.json || (($? == 1))
jq -e .findings healthy.json >/dev/null
jq -e 'any(.findings[]; .subject | test("^device [0-9]"))' healthy.json >/dev/null || skip "no device"

test_a_kernel_is_compiled_and_run_on_every_device_and_not_cached() {
    cp "$scratch/healthy.json" "$scratch/out"
    holds '.ok and ([.findings[].section] | contains(["library", "cuda", "hip", "opencl", "cache"]))'
    holds '([.findings[] | select(.subject | test("^device [0-9]"))] | length) ==
           ([.findings[] | select(.subject == "test kernel" and .verdict == "ok")] | length)'
    cache list --cache-dir "$scratch/cache" --json
    holds '.entries == []'
}

test_warming_for_a_cpu_alone_says_how_to_name_a_gpu() {
    jq -e 'any(.findings[]; .text | contains("there is no GPU to use"))' "$scratch/healthy.json" \
        >/dev/null || { echo "  skipped: there is a GPU"; return; }
    cache explain pair.cu tile=1
    says 'no GPU here.*--arch sm_90'
    cache explain pair.cu tile=1 --arch opencl
    [[ ! -s $scratch/err ]] || fail "a CPU that was asked for got a warning"
}

test_a_target_that_the_device_cannot_run_is_a_problem() {
    GPURTC_ARCH=gfx803 exits 1 doctor
    prints 'problem +target .*gfx803'
}

test_a_bad_setting_is_a_problem_with_a_remedy() {
    GPURTC_BACKEND=vulkan exits 1 doctor --json
    holds 'any(.findings[]; .verdict == "problem" and (.text | contains("vulkan")) and .remedy)'
}

test_unusable_cache_tiers_are_named() {
    touch file
    GPURTC_NO_COMPILE=1 GPURTC_CACHE_DIR=$PWD/file GPURTC_CACHE_PATH=$PWD/absent exits 1 doctor
    prints "problem +cache folder .*$PWD/file"
    prints "problem +read-only .*$PWD/absent"
    prints 'test kernel +skipped'
}

test_no_device_at_all_is_a_problem_that_says_what_to_install() {
    mkdir vendors
    unset OCL_ICD_FILENAMES
    CUDA_VISIBLE_DEVICES=-1 HIP_VISIBLE_DEVICES=-1 OCL_ICD_VENDORS=$PWD/vendors exits 1 doctor --json
    holds 'any(.findings[]; .section == "choice" and .verdict == "problem" and .remedy)'
}

run_tests
