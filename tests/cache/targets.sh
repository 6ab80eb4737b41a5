#!/bin/bash
# What the words for targets come to, and what is said of those that name none.
# The argument is the stand-in CUDA driver.
standin=$(dirname "$(realpath "$1")")
# shellcheck source=tests/cache/common.sh
source "$(dirname "$0")/common.sh"
has_compiler NVRTC || skip "no NVRTC"
export CUDA_VISIBLE_DEVICES=-1 HIP_VISIBLE_DEVICES=-1 STANDIN_GPUS=none

test_an_unknown_target_gets_the_valid_choices() {
    local target choice
    while read -r target choice; do
        exits 1 warm tracking --arch "$target"
        says "${target%+}"
        says "$choice"
    done <<'CASES'
sm_9000 sm_90\b
gfx9999 gfx90a
gfx906:bogus+ xnack
hoper hopper
CASES
}

test_all_is_every_target_of_the_compiler_and_ptx_for_the_newest() {
    cache warm scale.cu -I include --arch all --json
    holds '[.entries[].target] | contains(["sm_75", "sm_80", "sm_86", "sm_90"])'
    holds '[.entries[].target | select(startswith("compute_"))] | length == 1'
    cache warm scale.cu -I include --arch all-major --json
    holds 'any(.entries[]; .target == "sm_90" and .outcome == "cached")'
    holds 'all(.entries[]; .target != "sm_86")'

    cache warm scale.cu -I include --arch auto --backend cuda --json
    says 'no device.*all that the compiler supports'
    holds '.compiled == 0 and any(.entries[]; .target == "sm_86")'
}

test_with_no_device_a_bundle_takes_its_default_targets() {
    "$TEST_EMBED" scale.cu -I include --name scale -o made -- -arch=sm_86
    cache warm made/scale.gpurtc --backend cuda --json
    says 'no device.*sm_86'
    holds '[.entries[].target] == ["sm_86"]'
}

test_a_target_that_the_compiler_has_dropped_fails_alone() {
    exits 1 warm scale.cu -I include --arch kepler,sm_80 --json
    holds '.compiled == 1 and .failed == 1'
    says 'sm_35'
}

with_gpus() {
    STANDIN_GPUS=$1 CUDA_VISIBLE_DEVICES=0,1,2 LD_LIBRARY_PATH=$standin "${@:2}"
}

test_auto_is_each_kind_of_gpu_that_is_present() {
    with_gpus 90,86,90 cache warm pair.cu tile=1 --json
    holds '[.entries[].target] == ["sm_86", "sm_90"]'
    cache warm pair.cu tile=1 --arch sm_86,sm_90 --json
    holds '.cached == 2'
}

test_targets_below_a_bundles_least_are_left_out_of_all_and_refused_by_name() {
    "$TEST_EMBED" scale.cu -I include --name scale -o made --least-arch sm_90
    cache warm made/scale.gpurtc --arch all-major --json
    holds 'all(.entries[]; .target != "sm_80") and any(.entries[]; .target == "sm_90")'
    exits 1 warm made/scale.gpurtc --arch sm_80
    says 'sm_80.*sm_90|sm_90.*sm_80'
}

test_explain_looks_at_a_bundles_precompiled_binaries() {
    "$TEST_EMBED" pair.cu --name pair -o made --precompile sm_80 --constant tile=8
    cache explain made/pair.gpurtc --arch sm_80 tile=8 --json
    holds '.cached == 2 and .missing == 0'
    cache explain made/pair.gpurtc --arch sm_80 tile=9 --json
    holds '.cached == 1 and [.requests[].differences[]? | [.kind, .name]] == [["constant", "tile"]]'
}

test_explain_names_a_driver_that_is_too_old_for_the_entry() {
    cache warm scale.cu -I include --arch sm_90
    STANDIN_DRIVER=11040 with_gpus 90 cache explain scale.cu -I include
    prints 'driver supports CUDA 11.4 and cannot load what NVRTC'
}

test_doctor_notices_a_gpu_that_computes_nothing() {
    GPURTC_ARCH='8.0;9.0' with_gpus 86 exits 1 doctor
    prints 'target +sm_80, the best of GPURTC_ARCH'
    prints 'problem +test kernel .*thread 0 gave 0'
}

run_tests
