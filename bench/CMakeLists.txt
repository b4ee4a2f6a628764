# Benchmark programs; `make bench` runs each one whose name starts with bench_, with no arguments.
gpuperf_add_program(bench_cpu_gemm cpu_gemm.cpp)
gpuperf_add_program(bench_exch exch.cpp)
gpuperf_add_program(bench_compare compare.cpp)
gpuperf_add_program(bench_gemm gemm/main.cpp gemm/errors.cpp gemm/speed.cpp)
add_dependencies(bench_gemm gpuperf_command)
gpuperf_add_program(bench_gemm_select gemm_select.cpp)
