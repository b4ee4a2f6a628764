#pragma once

#include <span>
#include <vector>

#include "gemm/problem.hpp"
#include "results/table.hpp"

namespace gpuperf::gemm {

/// A column for each field, so that a table's CSV is valid again as input. People are shown only the six required
/// ones, and those in which one of `problems` departs from the default.
std::vector<results::Column> problem_columns(std::span<const Problem> problems);

/// The start of a row under those columns.
std::vector<results::Cell> problem_cells(const Problem& problem);

}  // namespace gpuperf::gemm
