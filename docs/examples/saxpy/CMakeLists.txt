cmake_minimum_required(VERSION 3.20)
project(saxpy C)

find_package(gpurtc 1.0 REQUIRED)
add_executable(saxpy main.c)
target_link_libraries(saxpy PRIVATE gpurtc::gpurtc)
gpurtc_embed(saxpy NAME saxpy SOURCES saxpy.cu)
