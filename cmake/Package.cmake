# The library for C, and what find_package(gpuperf) needs.
include(CMakePackageConfigHelpers)

add_library(gpuperf_c SHARED ${PROJECT_SOURCE_DIR}/lib/c_api.cpp)
gpuperf_configure_target(gpuperf_c)
target_include_directories(gpuperf_c INTERFACE ${PROJECT_SOURCE_DIR}/lib/include)
target_link_libraries(gpuperf_c PRIVATE gpuperf)
# Only the C functions are exported, so its own copy of the C++ runtime cannot meet the program's.
target_link_options(gpuperf_c PRIVATE
  -static-libstdc++ -static-libgcc LINKER:--no-undefined LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/c_api.map)
set_target_properties(gpuperf_c PROPERTIES UNITY_BUILD OFF LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_library(gpuperf::gpuperf ALIAS gpuperf)
add_library(gpuperf::c ALIAS gpuperf_c)

install(TARGETS gpuperf gpuperf_c DESTINATION lib)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/lib/include/gpuperf DESTINATION include)
# The archives that libgpuperf.a needs go with it, so that its users need none of the build's packages.
get_target_property(archives gpuperf_dependencies INTERFACE_LINK_LIBRARIES)
list(FILTER archives INCLUDE REGEX "\\.a$")
foreach(archive IN LISTS archives)
  file(REAL_PATH ${archive} file)
  install(FILES ${file} DESTINATION lib/gpuperf)
endforeach()
write_basic_package_version_file(gpuperfConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/gpuperfConfig.cmake ${PROJECT_BINARY_DIR}/gpuperfConfigVersion.cmake
  DESTINATION lib/cmake/gpuperf)
