#pragma once

// All that selection asks of the families: what a kernel costs, what the network is told of it, and which kernels
// like it suit another problem.

#include <array>
#include <limits>
#include <optional>

#include "gemm/families/hopper/rules.hpp"
#include "gemm/families/kernel.hpp"

namespace gpuperf::gemm {

/// Where the features of each family of Kernel start, and last where they end. Before them come the problem's, and the
/// cost model's estimate.
inline constexpr auto feature_starts = []<class... Gpu>(std::type_identity<std::variant<cpu::CpuKernel, Gpu...>>) {
  std::uint32_t end = problem_feature_count + 1;
  return std::array{end, end, (end += Gpu::feature_count)...};
}(std::type_identity<Kernel>());

/// With the defaults for the settings that the cost model does not see. Tuning them gains about 1% on the problem
/// that was tuned, and what suits it often loses far more on the next.
Kernel plain(Kernel kernel);

/// What the cost model says of a kernel, and what the network needs to correct that.
struct Appraisal {
  Obstacle obstacle;
  double estimated_us = 0;
  Features features{problem_feature_count};  ///< None with an obstacle, or on the CPU.
};

/// A problem on a device, with what all of its kernels' appraisals share. It refers to the last two arguments.
class Appraiser {
 public:
  Appraiser(const Problem& problem, const DeviceInfo& device, const FittedCosts& costs = built_in_costs);
  Appraiser(const Appraiser&) = delete;
  Appraiser& operator=(const Appraiser&) = delete;

  /// The problem's own, on a GPU.
  Features features() const { return problem_features(hopper_rules_[0].oriented(), device_); }
  /// For a kernel whose parameters are within their ranges. One that is slower than `hopeless_us` may get no features.
  Appraisal appraise(const Kernel& kernel, double hopeless_us = std::numeric_limits<double>::infinity()) const;

  /// The most similar plain kernel of those that the tuner would propose. It may still have an obstacle.
  Kernel adapted(const Kernel& kernel) const;
  /// Whether `adapted` makes good kernels even of those that were tuned on far shapes.
  bool adapts_far() const { return !obstacle_to_hopper_; }
  /// The kernel with other tiles, which fill the device's last wave.
  std::array<std::optional<Kernel>, 2> retiled(const Kernel& kernel) const;

 private:
  /// Null unless it is a Hopper kernel, and some such kernel can run the problem.
  const HopperRules* hopper_rules(const Kernel& kernel) const;
  Appraisal appraise_in_any_family(const Kernel& kernel) const;
  Appraisal appraise_hopper(const HopperKernel& kernel, const HopperRules& rules, double hopeless_us) const;
  void begin_features(Appraisal& appraisal, const Kernel& kernel) const;

  Problem problem_;  ///< as_real
  const DeviceInfo& device_;
  const FittedCosts& costs_;
  double least_us_;
  double complex_passes_us_;
  Obstacle obstacle_to_hopper_;
  std::array<HopperRules, 2> hopper_rules_;
};

}  // namespace gpuperf::gemm
