#!/bin/bash
# What the vendors' own tools find in the compiled code.
# shellcheck source=tests/cache/common.sh
source "$(dirname "$0")/../cache/common.sh"

# Warms one entry, and leaves its code in the file `code` and its key in `key`.
compile() {
    cache warm --json "$@"
    key=$(field '.entries[0].key')
    cache extract "$key" -o code
}

# dump OPTION...: leaves what cuobjdump says of `code` for `prints`.
dump() { "$TEST_NVFATBIN/bin/cuobjdump" "$@" code >"$scratch/out" 2>"$scratch/err"; }

disassemble() { llvm-objdump -d --mcpu="$1" code >"$scratch/out"; }
lacks() { ! grep -qE -- "$1" "$scratch/out" || fail "the output has $1"; }

test_cuda_a_fatbin_is_uncompressed_and_has_the_key_of_the_bare_code() {
    compile scale.cu -I include --arch sm_90
    local bare=$key target
    export LD_LIBRARY_PATH=$PWD/lib GPURTC_CACHE_DIR=$PWD/second
    mkdir lib
    ln -s "$TEST_NVFATBIN"/lib/libnvfatbin.so.* lib
    for target in compute_90 sm_90a sm_90; do
        compile scale.cu -I include --arch $target
        [[ $(od -An -tx4 -N4 code) == *ba55ed50 ]] || fail "$target is no fatbin"
        grep -q scale code || fail "$target is compressed"
        dump -lelf -lptx
        prints "sm_${target#*_}\\.(cubin|ptx)"
    done
    [[ $key == "$bare" ]] || fail "nvFatbin changed the key"
}

test_cuda_several_sources_are_linked_and_optimised_together() {
    cat >caller.cu <<'SOURCE'
extern __device__ int shared_total;
extern __device__ int triple(int x);
template <int N> __global__ void early(int *p) { *p = triple(N) + shared_total; }
SOURCE
    cat >callee.cu <<'SOURCE'
__device__ int shared_total;
__device__ int triple(int x) { return 3 * x; }
template <int N> __global__ void late(int *p) { shared_total = triple(N); }
SOURCE
    "$TEST_EMBED" caller.cu callee.cu --name both -o made --mode rdc \
        --instance 'early<1001>' --instance 'late<2002>'
    compile made/both.gpurtc --arch compute_80
    cp code "$scratch/out"
    prints '\b3003\b'
    prints '\b6006\b'
    compile made/both.gpurtc --arch sm_80
    dump -symbols
    prints 'STO_ENTRY.*early'
    prints 'STO_ENTRY.*late'
}

test_cuda_prebuilt_objects_and_archives_are_linked_and_keyed() {
    local nvcc=${CUDA_HOME:-/usr/local/cuda}/bin/nvcc value keys=()
    [[ -x $nvcc ]] || { echo "skipped: no nvcc" && return; }
    echo '__device__ int outside(); __global__ void k(int *p) { *p = outside(); }' >user.cu
    for value in 1 2; do
        echo "__device__ int outside() { return $value; }" >outside.cu
        "$nvcc" -arch=sm_80 -dc outside.cu -o outside.o
        ar rcs liboutside.a outside.o
        local input=outside.o
        ((value == 1)) || input=liboutside.a
        "$TEST_EMBED" user.cu --name user -o made --link $input
        compile made/user.gpurtc --arch sm_80
        dump -symbols
        prints 'STT_FUNC.*outside'
        keys+=("$key")
    done
    [[ ${keys[0]} != "${keys[1]}" ]] || fail "another object gave the same key"
}

test_cuda_the_device_runtime_is_linked() {
    local archive=${CUDA_HOME:-/usr/local/cuda}/lib64/libcudadevrt.a
    [[ -f $archive ]] || { echo "skipped: no libcudadevrt" && return; }
    echo '__global__ void child(int *p) { *p = 1; }
          __global__ void parent(int *p) { child<<<1, 1>>>(p); }' >nested.cu
    "$TEST_EMBED" nested.cu --name nested -o made --link "$archive"
    compile made/nested.gpurtc --arch sm_90
    dump -symbols
    prints 'STT_FUNC.*[lL]aunchDevice'
}

test_cuda_the_helper_of_another_kernel_draws_no_warning() {
    echo 'static __device__ int helper() { return 1; }
          __global__ void user(int *p) { *p = helper(); }
          __global__ void other(int *p) { *p = 2; }' >split.cu
    "$TEST_EMBED" split.cu --name split -o made
    GPURTC_DUMP_DIR=dump cache warm made/split.gpurtc --arch sm_80 --json
    holds '.compiled == 2'
    cat dump/*/log.txt >"$scratch/out"
    lacks warning
}

test_hip_math_modes_show_in_the_code() {
    echo 'extern "C" __global__ void k(float *p) { p[0] = p[1] * p[2] + p[3]; }' >fused.cu
    echo 'extern "C" __global__ void k(float *p) { p[0] = p[1] / p[2]; }' >divide.cu
    compile fused.cu --arch gfx906
    disassemble gfx906
    prints 'v_(fma|fmac)_f32'
    compile fused.cu --arch gfx906 --math strict
    disassemble gfx906
    prints v_mul_f32
    lacks 'v_(fma|mad|mac)'
    mv code strict
    GPURTC_NO_FAST_MATH=1 compile fused.cu --arch gfx906 -- -ffast-math -ffp-contract=fast
    cmp code strict
    compile divide.cu --arch gfx906 --math fast
    disassemble gfx906
    lacks v_div_fixup
    compile divide.cu --arch gfx906 --math strict
    disassemble gfx906
    prints v_div_fixup
}

# The mode is two bits of the kernel's descriptor: 3 keeps denormals, and 0 flushes them.
denormal_mode() {
    llvm-objcopy -O binary --only-section=.rodata code descriptor
    echo $((($(od -An -tu4 -j48 -N4 descriptor) >> 16) & 3))
}

test_hip_strict_keeps_denormals_where_the_default_flushes_them() {
    compile scale.cu -I include --arch gfx803 --math strict
    (($(denormal_mode) == 3)) || fail "strict code flushes denormals"
    compile scale.cu -I include --arch gfx906 --math fast
    (($(denormal_mode) == 0)) || fail "fast code keeps denormals"
}

case $1 in
cuda)
    has_compiler NVRTC || skip "no NVRTC"
    [[ -x ${TEST_NVFATBIN:-}/bin/cuobjdump ]] || skip "no nvFatbin and cuobjdump"
    ;;
hip)
    has_compiler hipRTC || skip "no hipRTC"
    command -v llvm-objdump >/dev/null || skip "no llvm-objdump"
    ;;
esac
TEST_ONLY=${TEST_ONLY:-$(compgen -A function "test_$1_")} run_tests
