#pragma once

#include <cstddef>
#include <span>

namespace gpuperf::stats {

/// Decides from the samples alone when there are enough of them.
struct StoppingRule {
  std::size_t least_samples = 5;
  std::size_t most_samples = 100;
  /// Enough when the median's standard error is this share of it. Processes differ from each other by about as much.
  double target_error = 0.003;
  /// Enough, once there are least_samples, when they took this long.
  double most_us = 200'000;

  bool is_satisfied(std::span<const double> samples, double spent_us) const;
};

}  // namespace gpuperf::stats
