# The shared library for C and other languages.
add_library(gpuperf_c SHARED ${PROJECT_SOURCE_DIR}/lib/c_api.cpp)
gpuperf_configure_target(gpuperf_c)
target_include_directories(gpuperf_c INTERFACE ${PROJECT_SOURCE_DIR}/lib/include)
target_link_libraries(gpuperf_c PRIVATE gpuperf)
# Only the C functions are exported, so its own copy of the C++ runtime cannot meet the program's.
target_link_options(gpuperf_c PRIVATE
  -static-libstdc++ -static-libgcc LINKER:--no-undefined LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/c_api.map)
set_target_properties(gpuperf_c PROPERTIES UNITY_BUILD OFF LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_library(gpuperf::c ALIAS gpuperf_c)
