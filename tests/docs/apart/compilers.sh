# shellcheck shell=bash
# The suite's second NVRTC and ROCm stand for the reader's.
needs nvcc
[[ -d $TEST_NVRTC12 && -d $TEST_ROCM6 ]] || needs "NVRTC 12 or no ROCm 6"
script tools/versions <<'END'
set -o pipefail
set -- "${@/#\/usr\/local\/cuda*/$TEST_NVRTC12}"
set -- "${@/#\/opt\/rocm*/$TEST_ROCM6}"
"$TEST_SOURCE_DIR/tools/versions" --build "$TEST_BUILD_DIR" "$@" | tee printed
END

finish() { grep '^| NVRTC 12[0-9.]* | yes |' printed && grep '^| hipRTC [0-9.]* | yes |' printed; }
