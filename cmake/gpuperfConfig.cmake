# find_package(gpuperf) gives gpuperf::gpuperf, the static library for C++, and gpuperf::c, the shared one for C.
if(TARGET gpuperf::gpuperf)
  return()
endif()
get_filename_component(gpuperf_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
file(GLOB gpuperf_archives "${gpuperf_prefix}/lib/gpuperf/*.a")

add_library(gpuperf::gpuperf STATIC IMPORTED)
set_target_properties(gpuperf::gpuperf PROPERTIES
  IMPORTED_LOCATION "${gpuperf_prefix}/lib/libgpuperf.a"
  IMPORTED_LINK_INTERFACE_LANGUAGES CXX
  INTERFACE_COMPILE_FEATURES cxx_std_20
  INTERFACE_INCLUDE_DIRECTORIES "${gpuperf_prefix}/include"
  INTERFACE_LINK_LIBRARIES "${gpuperf_archives};pthread;${CMAKE_DL_LIBS}")

add_library(gpuperf::c SHARED IMPORTED)
set_target_properties(gpuperf::c PROPERTIES
  IMPORTED_LOCATION "${gpuperf_prefix}/lib/libgpuperf_c.so"
  INTERFACE_INCLUDE_DIRECTORIES "${gpuperf_prefix}/include")
