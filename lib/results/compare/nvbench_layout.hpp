#pragma once

#include <string>

#include "results/compare/report.hpp"

namespace gpuperf::results {

/// The worst `most_rows` rows in the Markdown of NVBench's legacy script, in the runs' order. The cases that the script
/// would drop without a word follow its summary.
std::string in_nvbench_layout(const Comparison& comparison, const StatusFilter& listed, std::size_t most_rows);

}  // namespace gpuperf::results
