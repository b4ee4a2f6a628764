file(GLOB sources CONFIGURE_DEPENDS *.cpp)
gpuperf_add_program(gpuperf_command ${sources})
set_target_properties(gpuperf_command PROPERTIES OUTPUT_NAME gpuperf)
install(TARGETS gpuperf_command)
