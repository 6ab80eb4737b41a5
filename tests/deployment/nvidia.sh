#!/bin/bash
# What is prepared with no GPU serves on one, and NVIDIA's tools understand the code.
# Usage: nvidia.sh PRECOMPILED_SAXPY EMBED_GPU_TEST [FORWARDING_HIP FORWARDING_HIPRTC]
# shellcheck source=tests/deployment/common.sh
source "$(dirname "$0")/common.sh"

export GPURTC_BACKEND=cuda
GPURTC_CACHE_DISABLE=1 needs_device
target=$(grep -oE 'sm_[0-9]+' out | head -n 1)
for tool in cuobjdump compute-sanitizer; do
    command -v "$tool" >/dev/null || skip "there is no $tool"
done

no_compiler() { GPURTC_NVRTC_LIBRARY=/nonexistent GPURTC_CACHE_DIR=$scratch/empty "$@"; }
track() { "$1" "$TEST_TRACK" run event000000001-hits.csv -o "$2"; }
same() { cmp "$1" "$2" >out || fail "$1 and $2 differ"; }

succeeds "$TEST_TRACK" simulate -o .

echo "a cache that was warmed with no GPU serves the tracker"
CUDA_VISIBLE_DEVICES=-1 succeeds "$TEST_CACHE" warm tracking --arch "$target"
key=$(grep -oE '^[0-9a-f]{12}' out | head -n 1)
track witnessed warmed.csv
compiled_nothing
never_says 'witness:'

echo "so does its archive, with no compiler"
succeeds "$TEST_CACHE" export -o archive
GPURTC_CACHE_PATH=$scratch/archive no_compiler track succeeds archived.csv
compiled_nothing
same warmed.csv archived.csv

echo "a precompiled bundle needs neither compiler nor cache"
GPURTC_CACHE_DISABLE=1 no_compiler succeeds "$1"
compiled_nothing

echo "cuobjdump reads an extracted fatbin"
succeeds "$TEST_CACHE" extract "$key" -o kernel.fatbin
succeeds cuobjdump --list-elf kernel.fatbin
says "$target.cubin"

echo "strict mode compiles again, and gives the same tracks from PTX and through HIP"
GPURTC_NO_FAST_MATH=1 track succeeds strict.csv
compiled
GPURTC_NO_FAST_MATH=1 GPURTC_ARCH=compute_80 track succeeds ptx.csv
same strict.csv ptx.csv
if (($# == 4)); then
    GPURTC_NO_FAST_MATH=1 GPURTC_BACKEND=hip GPURTC_HIPRTC_LIBRARY=$4 succeeds \
        env LD_PRELOAD="$3" "$TEST_TRACK" run event000000001-hits.csv -o hip.csv
    says 'using HIP'
    same strict.csv hip.csv
fi

echo "compute-sanitizer names the line of a bad write, on a cache hit too"
for check in compiled compiled_nothing; do
    GPURTC_EXTRA_OPTIONS=-lineinfo compute-sanitizer "$2" --bad-write >out 2>&1 || true
    says 'faulty\.cu:9'
    "$check"
done
