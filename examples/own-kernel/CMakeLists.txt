cmake_minimum_required(VERSION 3.22)
project(time_scale LANGUAGES CXX CUDA)

find_package(gpuperf REQUIRED)

add_executable(time_scale time_scale.cu)
target_link_libraries(time_scale PRIVATE gpuperf::gpuperf)
target_compile_options(time_scale PRIVATE -std=c++20)  # CMake before 3.25.2 does not ask nvcc for it
