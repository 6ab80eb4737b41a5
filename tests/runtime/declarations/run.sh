#!/bin/sh
# Usage: run.sh cuda|hip|opencl COMPILER...
# Compiles the comparison with that vendor's header, and skips if the header is not installed.
set -eu
vendor=$1
shift
source=$(dirname "$0")/$vendor.h
set -- "$@" -std=c11 -D_GNU_SOURCE -D__HIP_PLATFORM_AMD__ -fsyntax-only \
    -I"$TEST_SOURCE_DIR/include" -I"$TEST_SOURCE_DIR/src" \
    -isystem "${CUDA_HOME:-/usr/local/cuda}/include" -isystem "${ROCM_PATH:-/opt/rocm}/include"
for folder in "$TEST_NVFATBIN"/targets/*/include; do
    set -- "$@" -isystem "$folder"
done

if ! grep '^#include <' "$source" | "$@" -x c - 2>/dev/null; then
    echo "the $vendor headers are not installed"
    exit 77
fi
exec "$@" -x c "$source"
