#pragma once

#include "results/table.hpp"
#include "sort/bench/benchmark.hpp"

namespace gpuperf::sort {

/// The cases alone, as for --dry-run.
results::Table case_table(std::span<const SortCase> cases);

/// A row for each case that ran.
results::Table benchmark_table(const BenchmarkResult& result);

/// A line for each case that was skipped, failed or throttled.
std::vector<std::string> benchmark_warnings(const BenchmarkResult& result);

/// A case of a result file, with no metrics yet.
results::Case result_case(const SortCase& sort_case);

results::Run to_run(const BenchmarkResult& result);

}  // namespace gpuperf::sort
