#!/bin/bash
# Whole learning runs on the stand-ins, where emulated.c decides what a variant gains and writes.
# shellcheck source=tests/cc/common.sh
source "$TEST_SOURCE_DIR/tests/cc/common.sh"
need_standin

program=$scratch/program
through -c -arch=sm_90 "$TEST_SOURCE_DIR/tests/learn/trials.cu"
ends 0 g++ trials.o -o "$program" -lcudart "$TEST_STANDIN/libcuda.so.1"
export TMPDIR=$scratch/temporary
mkdir "$TMPDIR"
emulated=(env "LD_LIBRARY_PATH=$TEST_STANDIN" "LD_PRELOAD=$TEST_EMULATED")

# learn STATUS ARGUMENT...
learn() {
    ends "$1" "${emulated[@]}" "$TEST_CACHE" learn --json "${@:2}"
    left_nothing
}

left_nothing() { ! compgen -G "$TMPDIR/gpurtc-learn-*" || fail "the captures were left"; }

# variants_run NUMBER ARGUMENT...: in so many of the program's launches.
variants_run() {
    local found
    rm -f kernels
    STANDIN_LAUNCHES=$PWD/kernels ends 0 "${emulated[@]}" "$program" "${@:2}"
    found=$(grep -c ' 32$' kernels) || true
    ((found == $1)) || fail "${*:2} ran $found variants, not $1"
}

test_a_variant_must_pass_on_every_capture_that_it_serves() {
    local launches=(same:7:60 same:8:15 same:9:14 same:10:13)
    export EMULATED_ERROR=1e-3 EMULATED_DIVISOR=10
    learn 0 -- "$program" "${launches[@]}"
    holds '.kernels[0].reason | test("other results in another launch")'
    variants_run 0 same:10:1
    learn 0 --tolerance 1e-2 -- "$program" "${launches[@]}"
    holds '[.kernels[0].variants[].exact] == [false, true]'
    variants_run 1 same:10:1
    learn 0 -- "$program" "${launches[@]}"
    says 'warning.*divide keeps a variant from a run with a tolerance of 0.01'
}

test_a_later_run_keeps_what_is_faster_and_adds_what_is_missing() {
    EMULATED_GAIN=4 learn 0 -- "$program" same:7:20
    holds '.gain == 4 and .kernels[0].variants[0].new'
    learn 0 --tolerance 1e-5 -- "$program" same:7:20
    holds '[.kernels[0].variants[] | .gain, .new] == [4, false] and .kernels[0].reason == null'
    variants_run 4 shifting:7:16
    learn 0 -- "$program" shifting:7:16
    holds '[.kernels[0].variants[] | .gain, .new] == [2, true]'
    variants_run 16 shifting:7:16
}

test_a_tolerance_is_not_advised_for_integers() {
    learn 0 -- "$program" draw
    holds '.kernels[0].reason == "its own output varies from run to run, and is not floats"'
}

test_a_command_that_ends_abruptly_is_learned_from() {
    EMULATED_GAIN=1 learn 127 -- "$program" same quit:127
    holds '.kernels[0] | .share == 1 and .reason == "no variant is faster"'
}

test_learning_fails_where_it_cannot_run() {
    GPURTC_WATCH=$PWD/watch ends 0 "${emulated[@]}" "$program" same
    STANDIN_GPUS=none learn 1 --from watch
    says 'no kernel could be tried'
    GPURTC_NO_COMPILE=1 learn 1 --from watch
    says 'learning must compile'
}

# shellcheck disable=SC2016
test_the_command_gets_its_signals_as_it_would_alone() {
    ends 3 nohup "$TEST_CACHE" learn -- sh -c 'kill -HUP $$ $PPID; exit 3'
    learn 4 -- sh -c 'trap "kill \$!; exit 4" USR1; sleep 60 & kill -USR1 $PPID; wait'
    learn 143 -- sh -c 'kill -TERM $PPID; exec sleep 60'
}

test_a_signal_ends_a_trial() {
    local status=0
    EMULATED_HANG=$PWD/hanging "${emulated[@]}" "$TEST_CACHE" learn -- "$program" same &
    until [[ -e hanging ]]; do
        kill -0 $! || fail "no variant ran"
        sleep 0.05
    done
    kill $!
    wait $! || status=$?
    ((status == 143)) || fail "it ended with $status"
    left_nothing
    variants_run 0 same
}

run_tests
