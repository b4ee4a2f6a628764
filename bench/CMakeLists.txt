# Benchmark programs; `make bench` runs them.
