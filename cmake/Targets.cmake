# Settings that all of the project's own targets share.
function(gpuperf_configure_target target)
  set_target_properties(${target} PROPERTIES
    CXX_STANDARD 20 CXX_STANDARD_REQUIRED ON CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden UNITY_BUILD ${GPUPERF_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(${target} PRIVATE
    ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR}/lib/include ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${target} PRIVATE GPUPERF_VERSION="${PROJECT_VERSION}")
  # Designated initialisers leave out the members whose defaults suit.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wold-style-cast -Wnon-virtual-dtor
    -Wno-missing-field-initializers -Werror=switch $<$<BOOL:${GPUPERF_WERROR}>:-Werror>)
  # An enclosing project that sets no build type should not get slow kernels.
  target_compile_options(${target} PRIVATE $<$<CONFIG:>:-O2>)
  target_link_libraries(${target} PRIVATE gpuperf_dependencies)
endfunction()

# Precompiles the headers that most units include, and any further ones, once for each group of targets. A group's
# targets must have the same compiler options.
function(gpuperf_precompile_headers target group)
  if(NOT GPUPERF_PCH)
    return()
  endif()
  get_property(first GLOBAL PROPERTY GPUPERF_FIRST_OF_${group})
  if(first)
    target_precompile_headers(${target} REUSE_FROM ${first})
  else()
    set_property(GLOBAL PROPERTY GPUPERF_FIRST_OF_${group} ${target})
    target_precompile_headers(${target} PRIVATE
      <algorithm> <chrono> <cmath> <filesystem> <fstream> <functional> <map> <memory> <mutex> <numeric> <optional>
      <random> <ranges> <set> <span> <thread> <unordered_map> <variant> <vector> <fmt/format.h> <fmt/ranges.h> ${ARGN})
  endif()
endfunction()

# Adds every source file under lib/<name> to libgpuperf.a, as the object library gpuperf_<name>. It is one compile
# unit, unless there are further arguments. Each is then a unit, and lists folders of the module with + between them.
function(gpuperf_add_module name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/lib/${name}/*.cpp)
  add_library(gpuperf_${name} OBJECT ${sources})
  gpuperf_configure_target(gpuperf_${name})
  gpuperf_precompile_headers(gpuperf_${name} modules)
  foreach(unit IN LISTS ARGN)
    set_target_properties(gpuperf_${name} PROPERTIES UNITY_BUILD_MODE GROUP)
    string(REPLACE "+" "|" folders ${unit})
    string(MAKE_C_IDENTIFIER ${unit} group)
    set(in_unit ${sources})
    list(FILTER in_unit INCLUDE REGEX "/lib/${name}/(${folders})/")
    set_source_files_properties(${in_unit} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  target_sources(gpuperf PRIVATE $<TARGET_OBJECTS:gpuperf_${name}>)
endfunction()

function(gpuperf_add_program target)
  add_executable(${target} ${ARGN})
  gpuperf_configure_target(${target})
  target_link_libraries(${target} PRIVATE gpuperf)
  target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc)
endfunction()
