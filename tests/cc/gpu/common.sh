# shellcheck shell=bash
# Sourced by the tests that run programs from gpurtc-cc on an NVIDIA GPU, beside nvcc's own builds.
# shellcheck source=tests/cache/common.sh
source "$TEST_SOURCE_DIR/tests/cache/common.sh"

PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
command -v nvcc >/dev/null || skip "there is no nvcc"
capability=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader -i 0 2>/dev/null) ||
    skip "there is no NVIDIA GPU"
((${capability%.*} >= 8)) || skip "the GPU would run code for sm_75"
export sources=$TEST_SOURCE_DIR/tests/cc/gpu
own=-arch=sm_${capability/./}
# Machine code alone, which this GPU cannot run.
old=-gencode=arch=compute_75,code=sm_75
builds=()

# plain OUTPUT ARGUMENT... and launched OUTPUT ARGUMENT...: start a build, which `built` waits for.
plain() {
    nvcc --extended-lambda "$own" -o "$@" &
    builds+=($!)
}

launched() {
    "$TEST_LAUNCHER" nvcc --extended-lambda "$old" -o "$@" &
    builds+=($!)
}

built() {
    local each
    for each in "${builds[@]}"; do
        wait "$each" || fail "a build failed"
    done
    builds=()
}

# expect COMMAND...: keeps its output for `gives_the_same`.
expect() {
    "$@" >expected 2>"$scratch/err" || fail "$* failed"
    [ -s expected ] || fail "$* printed nothing"
}

gives_the_same() {
    GPURTC_LOG=info "$@" >"$scratch/out" 2>"$scratch/err" || fail "$* failed"
    diff expected "$scratch/out" | head -n 20 || fail "$* differs from nvcc's build"
}

# is_recompiled COMMAND...: it gives the same, from IR and with no warning.
is_recompiled() {
    gives_the_same "$@"
    says 'runs code compiled from IR'
    ! grep -qE 'warning|runs its own code' "$scratch/err" || fail "$* did not only run new code"
}
