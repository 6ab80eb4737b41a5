#!/bin/bash
# Learning on a GPU. The kernels gain so much that no outcome here rests on a close timing.
# shellcheck source=tests/cc/gpu/common.sh
source "$TEST_SOURCE_DIR/tests/cc/gpu/common.sh"
sources=$TEST_SOURCE_DIR/tests/learn/gpu

learn() { cache learn --json "$@"; }
# of NAME FILTER: the filter holds for the kernel of that name.
of() { holds "first(.kernels[] | select(.name | test(\"^$1\\\\b\"))) | $2"; }
folds() { of "$1" "any(.variants[]; .exact and (.folded | test(\"$2\")))"; }
runs_variant() { says "$1.* runs a learned variant"; }

test_each_changed_fact_gives_the_right_result() {
    local name
    plain plain "$sources/changes.cu"
    launched launched "$sources/changes.cu" "$own"
    built
    learn -- ./launched
    ./plain | diff - "$scratch/err" || fail "the learning run changed the results"
    of by_values '.variants | length == 2'
    folds by_values 'values, block 256, grid'
    folds by_fields '3 values'
    folds by_constants '__constant__'
    folds by_alignment 'alignment'
    folds by_aliasing 'no aliasing'
    folds by_merging 'blocks in one'
    folds by_tiles 'blocks in one'
    folds by_repacking 'repacked'
    folds by_transposing 'transposed'
    folds by_joining 'joined atomics'

    expect ./plain change
    GPURTC_NO_COMPILE=1 gives_the_same ./launched change
    for name in values fields constants alignment aliasing merging tiles repacking transposing joining; do
        runs_variant "by_$name"
    done
    GPURTC_LEARNED=0 gives_the_same ./launched change
    ! grep -q variant "$scratch/err" || fail "GPURTC_LEARNED=0 ran a variant"
    GPURTC_NO_FAST_MATH=1 gives_the_same ./launched change
    ! grep -q variant "$scratch/err" || fail "other code ran a variant"
    learn -- ./launched
    holds 'all(.kernels[].variants[]; .new | not)'
}

test_unsafe_kernels_are_skipped_with_the_reason() {
    launched launched "$sources/awkward.cu"
    built
    expect ./launched
    learn -- ./launched
    of talks '.reason | test("talks to the host")'
    of varies '.reason | test("needs --tolerance")'
    folds nested '1 value'
    folds pooled '1 value'
    learn --tolerance 1e-4 -- ./launched
    of varies '.variants | length == 1 and (.[0].exact | not)'
    of squares 'any(.variants[]; (.exact | not) and (.folded | test("approximations")))'
    of tallies 'any(.variants[]; (.exact | not) and (.folded | test("joined atomics")))'
    gives_the_same ./launched
    runs_variant nested
    learn -- ./launched printing
    of prints '.reason == "it prints"'
    learn -- ./launched allocating
    of allocates '.reason == "it allocates"'
}

test_lifted_instructions_keep_their_bytes() {
    launched launched "$sources/operations.cu" "$own" -std=c++17 -w
    built
    GPURTC_LOG=info learn -- ./launched
    says 'equal, lifting 1'
    says 'equal, lifting 2'
    ! grep -E 'differs|failed|no variant of' "$scratch/err" || fail "a lifted kernel is wrong"
}

test_ranks_are_learned_together() {
    launched launched "$sources/changes.cu" "$own" -rdc=true
    built
    learn -- xargs -a <(seq 3) -P 3 -I {} ./launched
    of by_fields '.launches == 12'
    folds by_fields '3 values'
}

test_the_c_api_learns_in_every_form() {
    local form divisor
    for form in source ir preprocessed; do
        "$TEST_EMBED" "$sources/kernels.cu" --name "$form" --form "$form" -o . --quiet
        learn -- "$TEST_LEARNING_JOB" "$form.gpurtc" 7
        folds by_values '2 values'
        for divisor in 8 7; do
            GPURTC_LEARNED=0 expect "$TEST_LEARNING_JOB" "$form.gpurtc" $divisor
            GPURTC_NO_COMPILE=1 gives_the_same "$TEST_LEARNING_JOB" "$form.gpurtc" $divisor
        done
        runs_variant by_values
    done
}

run_tests
