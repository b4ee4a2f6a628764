#include "results/compare/group_change.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include "base/text.hpp"
#include "results/compare/match.hpp"

namespace gpuperf::results {
namespace {

/// Sums logarithms of changes. Where metrics differ in direction, all are turned to face as the first does.
struct ChangeSum {
  GroupChange group;
  std::size_t first_position = SIZE_MAX;

  void add(const ComparedCase& row, Direction facing) {
    group.change += std::log1p(*row.change) * (row.direction == facing ? 1 : -1);
    ++group.case_count;
    if (row.status == Status::slow) ++group.slow_count;
    if (row.status == Status::fast) ++group.fast_count;
    first_position = std::min(first_position, row.position);
  }
  GroupChange mean(std::string_view axis, std::string_view value) const {
    return {std::string(axis), std::string(value), group.case_count,
            group.slow_count,  group.fast_count,   std::expm1(group.change / static_cast<double>(group.case_count))};
  }
};

}  // namespace

const ComparedCase* first_with_change(const Comparison& comparison) {
  const auto found = std::ranges::find_if(comparison.cases, [](auto& row) { return row.change.has_value(); });
  return found == comparison.cases.end() ? nullptr : &*found;
}

std::optional<GroupChange> overall_change(const Comparison& comparison) {
  const ComparedCase* first = first_with_change(comparison);
  if (!first) return std::nullopt;
  ChangeSum sum;
  for (const ComparedCase& row : comparison.cases) {
    if (row.change) sum.add(row, first->direction);
  }
  return sum.mean("all", "");
}

std::vector<GroupChange> changes_by_axis(const Comparison& comparison) {
  constexpr std::size_t most_values = 64;  // An axis with more is no summary.
  const ComparedCase* first = first_with_change(comparison);
  if (!first) return {};
  struct AxisSums {
    std::pair<std::size_t, std::size_t> first_place = {SIZE_MAX, 0};
    std::unordered_map<std::string_view, ChangeSum> by_value;
  };
  std::unordered_map<std::string_view, AxisSums> axes;
  for (const ComparedCase& row : comparison.cases) {
    if (!row.change) continue;
    for (std::size_t index = 0; index <= row.axes.size(); ++index) {
      AxisSums& axis = axes[index == 0 ? std::string_view("benchmark") : row.axes[index - 1].name];
      axis.first_place = std::min(axis.first_place, {row.position, index});
      if (axis.by_value.size() > most_values) continue;
      axis.by_value[index == 0 ? row.benchmark : row.axes[index - 1].value].add(row, first->direction);
    }
  }
  // Axes come in the runs' order, and so do values unless they are numbers.
  std::map<std::tuple<std::pair<std::size_t, std::size_t>, double, std::size_t>, GroupChange> ordered;
  for (const auto& [name, axis] : axes) {
    if (axis.by_value.size() < 2 || axis.by_value.size() > most_values) continue;
    for (const auto& [value, sum] : axis.by_value) {
      const double number = parse_number<double>(canonical_axis_value(value)).value_or(INFINITY);
      ordered[{axis.first_place, std::isnan(number) ? INFINITY : number, sum.first_position}] = sum.mean(name, value);
    }
  }
  std::vector<GroupChange> groups = {*overall_change(comparison)};
  for (auto& [place, group] : ordered) groups.push_back(std::move(group));
  return groups;
}

}  // namespace gpuperf::results
