# shellcheck shell=bash
# Sourced by the tests of whole programs: a scratch folder to work in, and assertions.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export GPURTC_CACHE_DIR=$scratch/cache POCL_CACHE_DIR=$scratch/pocl GPURTC_LOG=info

fail() {
    echo "FAILED: $*" >&2
    tail -n 40 out >&2
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

succeeds() { "$@" >out 2>&1 || fail "$* ended with $?"; }
witnessed() { succeeds env LD_PRELOAD="$TEST_WITNESS" "$@"; }
says() { grep -qE -- "$1" out || fail "the output lacks: $1"; }
never_says() { ! grep -qE -- "$1" out || fail "the output has: $1"; }
compiled() { says 'info: compiled '; }
compiled_nothing() { says 'info: cache hit' && never_says 'info: compiled '; }

needs_device() {
    "$TEST_SAXPY" >out 2>&1 && return
    grep -qi 'no.* device' out || fail "a first program does not run"
    skip "there is no device"
}
