cmake_minimum_required(VERSION 3.25)
project(time_scale LANGUAGES CXX CUDA)

find_package(gpuperf REQUIRED)

add_executable(time_scale time_scale.cu)
target_link_libraries(time_scale PRIVATE gpuperf::gpuperf)
