# shellcheck shell=bash
needs cmake
has_cuda_application
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
set(CMAKE_CUDA_ARCHITECTURES 90-real)
# The stand-in takes the place of a shared cudart.
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
set(CMAKE_SKIP_RPATH ON)
project(app CUDA)
add_executable(app app.cu)
END

gpurtc-cache() { command gpurtc-cache "$@" | tee -a printed; }

# The stand-in runs no device code, so the kernel is seen and gets no variant.
finish() { grep -E '^step +1 ' printed; }
