#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/compare/compare.hpp"

namespace gpuperf::results {

/// The geometric mean of the changes over the cases that share a benchmark or an axis value.
struct GroupChange {
  std::string axis;  ///< "benchmark", an axis, or "all" for the first group.
  std::string value;
  std::size_t case_count = 0;
  std::size_t slow_count = 0;
  std::size_t fast_count = 0;
  double change = 0;
};

/// Null if no case has a change. Every mean faces as this case's metric does.
const ComparedCase* first_with_change(const Comparison& comparison);

std::optional<GroupChange> overall_change(const Comparison& comparison);

/// The overall change, and then each value of the axes that have 2 to 64.
std::vector<GroupChange> changes_by_axis(const Comparison& comparison);

}  // namespace gpuperf::results
