#pragma once

// Cutting a library down to the few kernels that keep most of its speed.

#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include "gemm/select/selector.hpp"

namespace gpuperf::gemm {

/// Kernels are added until either is reached.
struct KeepRule {
  std::size_t kernels = std::numeric_limits<std::size_t>::max();
  double speed = 1;  ///< As a share of the selections', in the geometric mean.
};

/// "12" kernels, or "98%" of the speed. Throws InputError.
KeepRule parse_keep_rule(std::string_view text);

struct Assignment {
  Problem problem;
  const Kernel* kernel;
  double speed = 1;           ///< As a share of the speed of the problem's own selection.
  bool is_predicted = false;  ///< The library has no timing behind `speed`.
};

/// Gives each problem the best of a few of the selected kernels, or null if none of those can run it.
void cut_down(std::span<Assignment> assignments, const Selector& selector, KeepRule rule);

/// The kernel's time over the winner's, if the entry, which may be null, has it.
std::optional<double> measured_ratio(const LibraryTable& table, const TableEntry* entry, const Kernel& kernel);

}  // namespace gpuperf::gemm
