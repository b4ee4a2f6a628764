add_library(gpuperf STATIC)
add_library(gpuperf::gpuperf ALIAS gpuperf)
target_include_directories(gpuperf PUBLIC include)
target_compile_features(gpuperf PUBLIC cxx_std_20)
target_link_libraries(gpuperf PRIVATE gpuperf_dependencies)
gpuperf_embed(gpuperf embedded_files FOLDERS kernels presets BUILT gpuperf_nccl_tuner)
if(GPUPERF_COMPILES_FMT)
  add_library(gpuperf_fmt OBJECT ${PROJECT_SOURCE_DIR}/cmake/fmt.cpp)
  gpuperf_configure_target(gpuperf_fmt)
  target_sources(gpuperf PRIVATE $<TARGET_OBJECTS:gpuperf_fmt>)
endif()

# A module includes only those above it in this list; the fields at the end never include each other.
gpuperf_add_module(base)
gpuperf_add_module(stats)
gpuperf_add_module(results)
gpuperf_add_module(device)
gpuperf_add_module(measure)
gpuperf_add_module(tune)

gpuperf_add_module(gemm problem+import families families/cpu check+peer library+select+runtime+layer tune)
gpuperf_add_module(sort)
gpuperf_add_module(coll)
gpuperf_add_module(exch)
gpuperf_add_module(kernel)

# GCC's -O2 leaves the loops of the search's model scalar.
target_compile_options(gpuperf_tune PRIVATE -ftree-vectorize)
target_compile_definitions(gpuperf_device PRIVATE $<$<BOOL:${GPUPERF_STATIC}>:GPUPERF_STATIC>)
