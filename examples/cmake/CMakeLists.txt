cmake_minimum_required(VERSION 3.22)
project(multiply LANGUAGES CXX)

find_package(gpuperf REQUIRED)
find_package(CUDAToolkit REQUIRED)

add_executable(multiply multiply.cpp)
target_link_libraries(multiply PRIVATE gpuperf::gpuperf CUDA::cudart_static)
