#include "results/case_labels.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "results/plot.hpp"

namespace gpuperf::results {

void CaseLabels::add(std::string_view benchmark, const Fields& axes) {
  if (count_++ == 0) {
    shared_benchmark_ = benchmark;
    shared_axes_ = axes;
  }
  if (benchmark != shared_benchmark_) shared_benchmark_.clear();
  std::erase_if(shared_axes_, [&](const Field& axis) { return std::ranges::count(axes, axis) == 0; });
}

std::string CaseLabels::of(std::string_view benchmark, const Fields& axes) const {
  if (count_ < 2) return case_label(benchmark, axes);
  std::string named(benchmark == shared_benchmark_ ? "" : benchmark);
  std::string bare = named;
  for (const Field& axis : axes) {
    if (std::ranges::count(shared_axes_, axis) > 0) continue;
    named += fmt::format(" {}={}", axis.name, axis.value);
    bare += " " + axis.value;
  }
  return std::string(trimmed(named.size() <= longest_row_label ? named : bare));
}

std::string CaseLabels::title(std::string_view text) const {
  const std::string shared = case_label(shared_benchmark_, shared_axes_);
  return count_ < 2 || shared.empty() ? std::string(text) : fmt::format("{}: {}", text, trimmed(shared));
}

}  // namespace gpuperf::results
