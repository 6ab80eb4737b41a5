cmake_minimum_required(VERSION 3.20)
project(sort C CXX)

find_package(CUDAToolkit REQUIRED)
find_package(gpurtc 1.0 REQUIRED)
add_executable(sort main.cpp)
target_link_libraries(sort PRIVATE gpurtc::gpurtc CUDA::cudart_static)
gpurtc_embed(sort NAME sort SOURCES sort.cu)
