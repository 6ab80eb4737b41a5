# shellcheck shell=bash
# Sourced by each test of gpurtc-track: a scratch folder to work in, and assertions.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# The scripts share the compiled tracker, which on a CPU takes longer than all that they then do.
caches=${TEST_TRACK_CACHES:-$scratch}
export GPURTC_CACHE_DIR=$caches/gpurtc POCL_CACHE_DIR=$caches/pocl
unset GPURTC_CACHE_DISABLE GPURTC_CACHE_PATH GPURTC_NO_COMPILE GPURTC_REMOTE

# What `simulate` calls its first event's files.
# shellcheck disable=SC2034
hits=event000000001-hits.csv truth=event000000001-truth.csv particles=event000000001-particles.csv

program=$TEST_TRACK
# shellcheck source=tests/support/program.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/program.sh"

track() { exits 0 "$@"; }
same() { cmp -s "$1" "$2" || fail "$1 and $2 differ"; }

needs_device() {
    echo hit_id,x,y,z,volume_id,layer_id |
        "$TEST_TRACK" run - -o /dev/null >"$scratch/out" 2>"$scratch/err" && return
    grep -qi 'no.* device' "$scratch/err" || fail "the tracker does not start"
    skip "there is no device"
}

# Runs the functions whose names start with test_, or those in TEST_ONLY, each in a fresh folder.
run_tests() {
    local name
    for name in ${TEST_ONLY:-$(compgen -A function test_)}; do
        echo "$name"
        mkdir "$scratch/$name"
        (
            cd "$scratch/$name"
            "$name"
        )
    done
}
