#!/bin/sh
# Each math mode shows in the code that NVRTC or hipRTC generates, and strict mode gives the same
# bytes whatever fast-math flags came with it.
# Usage: math_code.sh TARGET
set -eu
target=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export GPURTC_CACHE_DIR="$scratch/cache"

cat >math.cu <<'END'
extern "C" __global__ void fuse(float *x) { x[0] = x[1] * x[2] + x[3]; }
extern "C" __global__ void divide(float *x) { x[0] = x[1] / x[2]; }
extern "C" __global__ void sine(float *x) { x[0] = sinf(x[1]); }
END

# compile NAME ARGUMENT...: leaves the code in NAME.
compile() {
    name=$1
    shift
    if ! "$TEST_CACHE" warm math.cu --arch "$target" --json "$@" >report.json 2>messages; then
        cat messages
        grep -qE 'cannot find (NVRTC|hipRTC)' messages && exit 77
        exit 1
    fi
    "$TEST_CACHE" extract "$(jq -r '.entries[0].key' report.json)" -o "$name"
}

# show NAME KERNEL: the kernel's instructions and, on AMD, its descriptor.
show() {
    case $target in
    gfx*)
        llvm-objdump --mcpu="$target" --disassemble-all --disassemble-symbols="$2,$2.kd" "$1"
        ;;
    *) tr -d '\0' <"$1" | sed -n "/\.entry $2(/,/^}/p" ;;
    esac
}

# expect KERNEL PATTERN MODE...: the pattern is in the code of these modes and of no other.
expect() {
    kernel=$1 pattern=$2
    shift 2
    found=$(for mode in default fast strict; do
        if show "$mode" "$kernel" | grep -qaE "$pattern"; then echo "$mode"; fi
    done | xargs)
    [ "$found" = "$*" ] || { echo "$kernel has '$pattern' in: $found; expected in: $*" && exit 1; }
}

case $target in gfx*) command -v llvm-objdump >/dev/null || exit 77 ;; esac
for mode in default fast strict; do
    compile "$mode" --math "$mode"
done

case $target in
gfx*)
    expect fuse 'v_(fma|fmac|mad|mac)_f32' default fast
    expect divide v_div_fixup_f32 default strict
    if [ "$target" = gfx803 ]; then flushed='default fast'; else flushed=fast; fi
    expect fuse 'float_denorm_mode_32 0' "$flushed"
    ;;
*)
    expect fuse 'fma\.rn' default fast
    expect fuse 'mul\.rn\.f32' strict
    expect fuse '\.ftz' fast
    expect divide 'div\.rn\.f32' default strict
    expect sine 'sin\.approx' fast
    ;;
esac

rm -r "$GPURTC_CACHE_DIR"
export GPURTC_NO_FAST_MATH=1 GPURTC_EXTRA_OPTIONS='-ffast-math --fmad=true'
compile forced --math fast -- --use_fast_math --ftz=true --prec-div=false -freciprocal-math
cmp strict forced
