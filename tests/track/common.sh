# shellcheck shell=bash
# Sourced by each test of gpurtc-track: a scratch folder to work in, and assertions.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# The scripts share the compiled tracker, which on a CPU takes longer than all that they then do.
caches=${TEST_TRACK_CACHES:-${TEST_BUILD_DIR:-$scratch}/tests/track/caches}
export GPURTC_CACHE_DIR=$caches/gpurtc POCL_CACHE_DIR=$caches/pocl
unset GPURTC_CACHE_DISABLE GPURTC_CACHE_PATH GPURTC_NO_COMPILE GPURTC_REMOTE

# What `simulate` calls its first event's files.
# shellcheck disable=SC2034
hits=event000000001-hits.csv truth=event000000001-truth.csv particles=event000000001-particles.csv

fail() {
    echo "FAILED: $*" >&2
    tail -n 60 "$scratch/out" "$scratch/err" >&2
    exit 1
}

# exits STATUS ARGUMENT...: runs gpurtc-track, leaving what it printed in `out` and `err`.
exits() {
    local expected=$1 status=0
    shift
    "$TEST_TRACK" "$@" >"$scratch/out" 2>"$scratch/err" || status=$?
    ((status == expected)) || fail "gpurtc-track $* ended with $status, not $expected"
}

track() { exits 0 "$@"; }
field() { jq -r "$1" "$scratch/out"; }
holds() { jq -e "$1" "$scratch/out" >/dev/null || fail "the JSON does not satisfy $1"; }
prints() { grep -qE -- "$1" "$scratch/out" || fail "the output lacks $1"; }
says() { grep -qE -- "$1" "$scratch/err" || fail "the messages lack $1"; }
same() { cmp -s "$1" "$2" || fail "$1 and $2 differ"; }

# Prints a detector file: six planes 100 mm apart, in a beam of 5 GeV/c.
telescope() {
    jq -n '{version: 2, momentum: 5, beam_spot: {sigma_xy: 3, sigma_z: 1}, field: [{z: 0, bz: 0}],
        layers: [range(6) | {volume_id: 1, layer_id: ., shape: "plane", position: (100 * . + 100),
            along_min: -15, along_max: 15, resolution_rphi: 0.004, resolution_along: 0.004,
            material: 0.001}]}'
}

needs_device() {
    echo hit_id,x,y,z,volume_id,layer_id |
        "$TEST_TRACK" run - -o /dev/null >"$scratch/out" 2>"$scratch/err" && return
    grep -qi 'no.* device' "$scratch/err" || fail "the tracker does not start"
    echo "skipped: there is no device"
    exit 77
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
