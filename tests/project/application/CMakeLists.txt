# A C++-only project whose kernel needs a definition, a header and a standard that it inherits.
cmake_minimum_required(VERSION 3.20)
project(application CXX)
find_package(gpurtc 1.0 REQUIRED)

add_library(settings INTERFACE)
target_include_directories(settings INTERFACE settings)
target_compile_definitions(settings INTERFACE "FROM_TARGET=(1 + 1)")
target_compile_features(settings INTERFACE cxx_std_20)

add_executable(application main.cpp)
target_link_libraries(application PRIVATE gpurtc::gpurtc settings)
gpurtc_embed(application NAME answer SOURCES answer.cu MATH strict OPTIONS -Xcompiler -fPIC)
