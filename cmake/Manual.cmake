# Turns man/NAME.SECTION.scd into man/NAME.SECTION in the build folder, and installs it.
find_program(GPUPERF_SCDOC scdoc)
if(NOT GPUPERF_SCDOC)
  add_custom_target(gpuperf_man COMMAND echo "scdoc is missing. Install it and configure again." COMMAND false VERBATIM)
  install(CODE [[message(WARNING "The man pages are left out. Install scdoc, then configure and build again.")]])
  return()
endif()

file(GLOB manual_sources CONFIGURE_DEPENDS man/*.scd)
foreach(source IN LISTS manual_sources)
  cmake_path(GET source STEM LAST_ONLY name)
  string(REGEX MATCH "[0-9]$" section ${name})
  set(page ${PROJECT_BINARY_DIR}/man/${name})
  add_custom_command(OUTPUT ${page} DEPENDS ${source} VERBATIM
    COMMAND mkdir -p man
    COMMAND ${GPUPERF_SCDOC} < ${source} > ${page})
  install(FILES ${page} DESTINATION share/man/man${section})
  list(APPEND manual_pages ${page})
endforeach()
add_custom_target(gpuperf_man ALL DEPENDS ${manual_pages})
