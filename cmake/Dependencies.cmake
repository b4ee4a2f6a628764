# Everything is header-only or a static archive, so that the binary needs glibc alone.
find_package(Threads REQUIRED)
add_library(gpuperf_dependencies INTERFACE)

function(gpuperf_require variable what package)
  if(NOT ${variable})
    message(FATAL_ERROR "${what} is missing. Install ${package} (Debian's name for it), or run `make deps`.")
  endif()
  set_property(GLOBAL APPEND PROPERTY GPUPERF_PACKAGES ${package})
endfunction()

function(gpuperf_use_headers header package)
  find_path(GPUPERF_${package}_INCLUDE ${header})
  gpuperf_require(GPUPERF_${package}_INCLUDE ${header} ${package})
  target_include_directories(gpuperf_dependencies SYSTEM INTERFACE ${GPUPERF_${package}_INCLUDE})
endfunction()

function(gpuperf_use_archive archive package)
  find_library(GPUPERF_${package}_ARCHIVE ${archive})
  gpuperf_require(GPUPERF_${package}_ARCHIVE ${archive} ${package})
  # Debian's archives link into a shared object only if it does not export their symbols. Nor should it: they would
  # take the place of the program's own copy.
  target_link_libraries(gpuperf_dependencies INTERFACE
    ${GPUPERF_${package}_ARCHIVE} -Wl,--exclude-libs,${archive})
endfunction()

gpuperf_use_headers(CLI/CLI.hpp libcli11-dev)
gpuperf_use_headers(toml++/toml.h libtomlplusplus-dev)
gpuperf_use_headers(range/v3/version.hpp librange-v3-dev)
gpuperf_use_headers(fmt/format.h libfmt-dev)
gpuperf_use_headers(rapidjson/document.h rapidjson-dev)
gpuperf_use_headers(boost/math/distributions.hpp libboost-math-dev)
gpuperf_use_headers(tao/pegtl.hpp tao-pegtl-dev)
gpuperf_use_headers(xxhash.h libxxhash-dev)
gpuperf_use_archive(libxxhash.a libxxhash-dev)
gpuperf_use_archive(libyaml.a libyaml-dev)
gpuperf_use_archive(libz.a zlib1g-dev)

# Header-only fmt adds seconds to every compile unit, so the versions that fmt.cpp knows are compiled once.
file(STRINGS ${GPUPERF_libfmt-dev_INCLUDE}/fmt/core.h GPUPERF_COMPILES_FMT REGEX "define FMT_VERSION (9|10)....$")
if(NOT GPUPERF_COMPILES_FMT)
  target_compile_definitions(gpuperf_dependencies INTERFACE FMT_HEADER_ONLY)
endif()

target_compile_definitions(gpuperf_dependencies INTERFACE RAPIDJSON_HAS_STDSTRING=1)
target_link_libraries(gpuperf_dependencies INTERFACE Threads::Threads ${CMAKE_DL_LIBS})
