# shellcheck shell=bash
# Sourced by each test of gpurtc-cache: a scratch folder to work in, sources, and assertions.
set -euo pipefail

scratch=$(mktemp -d)
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
cd "$scratch"
for variable in "${!GPURTC_@}"; do
    [[ $variable == GPURTC_WORKER ]] || unset "$variable"
done
export GPURTC_CACHE_DIR=$scratch/cache POCL_CACHE_DIR=$scratch/pocl CUDA_CACHE_DISABLE=1

fail() {
    echo "FAILED: $*" >&2
    tail -n 40 "$scratch/out" "$scratch/err" >&2
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

# exits STATUS ARGUMENT...: runs gpurtc-cache, leaving what it printed in `out` and `err`.
exits() {
    local expected=$1 status=0
    shift
    "$TEST_CACHE" "$@" >"$scratch/out" 2>"$scratch/err" || status=$?
    ((status == expected)) || fail "gpurtc-cache $* ended with $status, not $expected"
}

cache() { exits 0 "$@"; }
field() { jq -r "$1" "$scratch/out"; }
holds() { jq -e "$1" "$scratch/out" >/dev/null || fail "the JSON does not satisfy $1"; }
prints() { grep -qE -- "$1" "$scratch/out" || fail "the output lacks $1"; }
says() { grep -qE -- "$1" "$scratch/err" || fail "the messages lack $1"; }

write_sources() {
    mkdir -p include
    echo '#define OFFSET 1' >include/offset.h
    cat >scale.cu <<'SOURCE'
#include "offset.h"
#ifndef FACTOR
#define FACTOR 2
#endif
extern "C" __global__ void scale(float *x) { x[threadIdx.x] = x[threadIdx.x] / FACTOR + OFFSET; }
SOURCE
    cat >pair.cu <<'SOURCE'
#include <gpurtc/kernel.h>
GPURTC_CONSTANT(int, tile);
GPURTC_KERNEL void tiled(GPURTC_GLOBAL int *x) { x[gpurtc_global_index()] = tile; }
GPURTC_KERNEL void plain(GPURTC_GLOBAL int *x) { x[gpurtc_global_index()] = 1; }
SOURCE
}

# has_compiler NAME: whether the library finds NVRTC or hipRTC, with these settings.
has_compiler() {
    local target=sm_80
    [[ $1 == NVRTC ]] || target=gfx906
    echo 'extern "C" __global__ void k() {}' >"$scratch/empty.cu"
    "$TEST_CACHE" warm "$scratch/empty.cu" --arch $target --cache-dir "$scratch/trial" \
        >"$scratch/out" 2>"$scratch/err" && return
    grep -q "cannot find $1" "$scratch/err" || fail "$1 is there, but fails"
    return 1
}

# Runs the functions whose names start with test_, or those in TEST_ONLY, each in a fresh folder.
run_tests() {
    local name
    for name in ${TEST_ONLY:-$(compgen -A function test_)}; do
        echo "$name"
        mkdir "$scratch/$name"
        (
            cd "$scratch/$name"
            write_sources
            GPURTC_CACHE_DIR=$PWD/cache "$name"
        )
    done
}
