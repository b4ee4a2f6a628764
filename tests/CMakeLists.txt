find_package(Catch2 REQUIRED)
get_target_property(catch_type Catch2::Catch2 TYPE)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(gpuperf_test_support OBJECT ${support_sources})
gpuperf_configure_target(gpuperf_test_support)
target_include_directories(gpuperf_test_support PUBLIC .)
target_compile_options(gpuperf_test_support PUBLIC -O0)
target_compile_definitions(gpuperf_test_support PRIVATE GPUPERF_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(gpuperf_test_support PUBLIC Catch2::Catch2)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# It is optimised, and free of the sanitizers, in every kind of build: it does the work of a GPU.
file(GLOB emulator_sources CONFIGURE_DEPENDS support/emulator/*.cpp)
add_library(gpuperf_emulator OBJECT ${emulator_sources})
gpuperf_configure_target(gpuperf_emulator)
target_include_directories(gpuperf_emulator PRIVATE .)
target_compile_options(gpuperf_emulator PRIVATE
  -O2 -ftree-vectorize -fno-trapping-math -fno-sanitize=all -U_GLIBCXX_ASSERTIONS)
find_library(GPUPERF_BOOST_CONTEXT libboost_context.a)
if(NOT GPUPERF_BOOST_CONTEXT)
  message(FATAL_ERROR "Boost.Context is missing. Install libboost-context-dev (Debian's name for it), or run `make deps`.")
endif()
target_link_libraries(gpuperf_emulator PUBLIC ${GPUPERF_BOOST_CONTEXT} PRIVATE Catch2::Catch2)

# These spend their time in NVRTC or hiprtc, which are not instrumented. Any filter would bring in the hidden tests.
if(GPUPERF_SANITIZE)
  set(filter "~[vendor_compiler]~[.]")
endif()

# One program for each folder: tests/gemm becomes test_gemm.
add_custom_target(tests)
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(TRANSFORM test_sources REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  gpuperf_add_program(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE gpuperf_test_support)
  gpuperf_precompile_headers(test_${folder} tests support/catch.hpp)
  if(catch_type STREQUAL "SHARED_LIBRARY")  # It brings the shared C++ runtime, and a process can have only one.
    set_target_properties(test_${folder} PROPERTIES LINK_OPTIONS "")
  endif()
  add_dependencies(test_${folder} gpuperf_command)
  add_dependencies(tests test_${folder})
  add_test(NAME ${folder} COMMAND test_${folder} ${filter})
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT "${GPUPERF_SANITIZER_ENVIRONMENT}")
endforeach()

# The longest start first, so that none is left to run alone at the end.
set_tests_properties(gemm PROPERTIES COST 3)
set_tests_properties(cmd sort PROPERTIES COST 2)
set_tests_properties(coll exch kernel layer readers results PROPERTIES COST 1)

add_subdirectory(stand_in)
target_link_libraries(test_layer PRIVATE stand_in_cuda_1 stand_in_cublas_13 stand_in_cublasLt_13)
add_dependencies(test_layer stand_ins)

foreach(folder emulator gemm layer sort)
  target_link_libraries(test_${folder} PRIVATE gpuperf_emulator)
endforeach()

# A library that the tests of coll-sweep preload into MPI's ranks, to make one of them fail.
add_library(faulty_mpi MODULE preload/faulty_mpi.cpp)
gpuperf_configure_target(faulty_mpi)
add_dependencies(test_coll faulty_mpi)
target_compile_definitions(test_coll PRIVATE GPUPERF_FAULTY_MPI="$<TARGET_FILE:faulty_mpi>")
target_compile_definitions(test_coll PRIVATE GPUPERF_NCCL_TUNER="$<TARGET_FILE:gpuperf_nccl_tuner>")

target_compile_definitions(test_readers PRIVATE GPUPERF_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_embedding PRIVATE gpuperf_c)

# An instrumented build needs its run-time library, so it is not one to install.
if(GPUPERF_INSTALL AND NOT GPUPERF_SANITIZE AND NOT CMAKE_CXX_FLAGS MATCHES "sanitize|coverage")
  add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/check ${PROJECT_BINARY_DIR})
endif()
