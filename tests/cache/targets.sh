#!/bin/bash
# What the words for targets come to, and what is said of those that name none.
# shellcheck source=tests/cache/common.sh
source "$(dirname "$0")/common.sh"
has_compiler NVRTC || skip "no NVRTC"
export CUDA_VISIBLE_DEVICES=-1 HIP_VISIBLE_DEVICES=-1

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

run_tests
