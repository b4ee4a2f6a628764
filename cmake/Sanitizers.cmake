# A build that stops at the first memory error, undefined behaviour or broken precondition of the standard library.
if(GPUPERF_SANITIZE OR GPUPERF_FUZZ)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_options(${sanitizers} -Og -g1 -UNDEBUG -D_GLIBCXX_ASSERTIONS)
  add_link_options(${sanitizers})
  # The checks' records hold two million pointers, which a position-independent program would relocate at each start.
  add_link_options($<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-no-pie>)
  # RapidJSON's empty stack is a null pointer, to which it adds before it compares.
  add_compile_options($<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=pointer-overflow>)
endif()
if(GPUPERF_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# A finding must not look like one of gpuperf's own exit statuses. The tests preload a library into MPI's ranks, and the
# leak checker crashes on the thread-local storage of vendors' compilers unless it leaves that alone.
set(GPUPERF_SANITIZER_ENVIRONMENT
  ASAN_OPTIONS=exitcode=99:verify_asan_link_order=0:intercept_tls_get_addr=0
  UBSAN_OPTIONS=exitcode=99:print_stacktrace=1)
