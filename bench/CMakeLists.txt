# Benchmark programs; `make bench` runs each one whose name starts with bench_, with no arguments.
