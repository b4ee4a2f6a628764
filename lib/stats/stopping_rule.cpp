#include "stats/stopping_rule.hpp"

#include <cmath>

#include "stats/summary.hpp"

namespace gpuperf::stats {

bool StoppingRule::is_satisfied(std::span<const double> samples, double spent_us) const {
  if (samples.size() < least_samples) return false;
  if (samples.size() >= most_samples || spent_us >= most_us) return true;
  constexpr double median_over_mean_error = 1.2533;  // sqrt(pi / 2), for normal data
  return median_over_mean_error * relative_noise(samples) <=
         target_error * std::sqrt(static_cast<double>(samples.size()));
}

}  // namespace gpuperf::stats
