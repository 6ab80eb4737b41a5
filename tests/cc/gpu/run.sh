#!/bin/bash
# shellcheck source=tests/cc/gpu/common.sh
source "$TEST_SOURCE_DIR/tests/cc/gpu/common.sh"

test_cudart_behaves_as_in_nvccs_build() {
    plain plain "$sources/features.cu"
    launched static "$sources/features.cu"
    launched shared "$sources/features.cu" --cudart=shared --default-stream=per-thread
    launched relocatable "$sources/features.cu" -rdc=true
    launched fitting "$sources/features.cu" "$own"
    built
    expect ./plain
    is_recompiled ./static
    GPURTC_NO_COMPILE=1 is_recompiled ./static
    CUDA_MODULE_LOADING=EAGER is_recompiled ./static
    GPURTC_NO_FAST_MATH=1 is_recompiled ./static
    GPURTC_ARCH=compute_80 is_recompiled ./static
    LD_LIBRARY_PATH=$(dirname "$(command -v nvcc)")/../lib64:${LD_LIBRARY_PATH-} is_recompiled ./shared
    is_recompiled ./relocatable
    gives_the_same ./fitting
    says 'runs its own code, which fits'
    GPURTC_NO_FAST_MATH=1 is_recompiled ./fitting
}

test_managed_variables_are_shared_with_the_new_code() {
    plain plain "$sources/features.cu" -DMANAGED
    launched managed "$sources/features.cu" -DMANAGED
    built
    expect ./plain
    is_recompiled ./managed
}

test_each_math_mode_gives_nvccs_bytes() {
    plain fast "$sources/arithmetic.cu" --use_fast_math
    plain usual "$sources/arithmetic.cu"
    plain strict "$sources/arithmetic.cu" --fmad=false
    launched from_fast "$sources/arithmetic.cu" --use_fast_math
    launched from_usual "$sources/arithmetic.cu"
    built
    [ "$(./fast)" != "$(./strict)" ] || fail "fast math changes nothing"
    [ "$(./usual)" != "$(./strict)" ] || fail "contraction changes nothing"
    expect ./fast
    is_recompiled ./from_fast
    expect ./usual
    is_recompiled ./from_usual
    expect ./strict
    GPURTC_NO_FAST_MATH=1 is_recompiled ./from_fast
    GPURTC_NO_FAST_MATH=1 is_recompiled ./from_usual
}

test_thrust_runs() {
    plain plain "$sources/algorithms.cu"
    launched launched "$sources/algorithms.cu"
    built
    expect ./plain
    is_recompiled ./launched
    GPURTC_NO_FAST_MATH=1 is_recompiled ./launched
}

test_a_device_link_is_repeated() {
    plain plain -rdc=true "$sources/caller.cu" "$sources/callee.cu"
    launched whole -rdc=true "$sources/caller.cu" "$sources/callee.cu"
    plain callee.o -dc "$sources/callee.cu"
    built
    "$TEST_LAUNCHER" nvcc "$own" -rdc=true "$sources/caller.cu" callee.o -o mixed
    expect ./plain
    is_recompiled ./whole
    # The device runtime is machine code, which draws a warning.
    GPURTC_NO_FAST_MATH=1 gives_the_same ./whole
    says 'runs code compiled from IR'
    GPURTC_ARCH=${own#*=} is_recompiled ./mixed
}

test_libraries_come_and_go() {
    local start
    for start in 10 20; do
        launched "plugin$start.so" "$sources/plugin.cu" -shared -Xcompiler=-fPIC "-DSTART=$start"
    done
    cc "$sources/opener.c" -o opener -ldl
    built
    printf '%s\n' 12 22 12 >expected
    is_recompiled ./opener ./plugin10.so ./plugin20.so ./plugin10.so
    CUDA_MODULE_LOADING=EAGER is_recompiled ./opener ./plugin10.so ./plugin20.so ./plugin10.so
}

test_a_miss_that_may_not_compile_runs_the_own_code() {
    launched launched "$sources/arithmetic.cu" "$own" --use_fast_math
    built
    expect ./launched
    GPURTC_NO_COMPILE=1 GPURTC_NO_FAST_MATH=1 gives_the_same ./launched
    [ "$(grep -c warning "$scratch/err")" = 1 ] || fail "there is not one warning"
}

test_sixteen_processes_compile_once() {
    local rank
    launched launched "$sources/arithmetic.cu"
    built
    for rank in {1..16}; do
        GPURTC_LOG=info ./launched >"out$rank" 2>"log$rank" &
    done
    wait
    [ "$(cat log* | grep -c 'runs code compiled from IR for')" = 1 ] || fail "$(cat log*)"
    [ "$(cat log* | grep -c 'runs code compiled from IR and cached')" = 15 ] || fail "$(cat log*)"
}

run_tests
