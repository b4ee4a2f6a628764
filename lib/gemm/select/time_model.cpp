#include "gemm/select/time_model.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "base/integers.hpp"

namespace gpuperf::gemm {
namespace {

using Trait = std::uint16_t;

/// More would slow the opening of a large library, where near neighbours make up for it.
constexpr std::size_t most_fitted_timings = 20'000;
constexpr int fitting_passes = 4;
constexpr float learning_rate = 0.02F;
constexpr float weight_decay = 0.2F;
/// Beyond 5% an error pulls no harder, since how badly a loser loses does not matter.
constexpr float largest_error = 0.05F;
/// An error that all of a problem's kernels share does not change their order.
constexpr float shared_error_share = 0.2F;

/// Its high bits are the good ones.
template <class... Values>
constexpr std::uint64_t hash_of_values(Values... values) {
  std::uint64_t hash = 1;
  ((hash = (std::rotl(hash, 27) ^ static_cast<std::uint64_t>(values)) * 0x9E3779B97F4A7C15ULL), ...);
  return hash;
}

int doublings(std::int64_t count) { return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count))); }

class Traits {
 public:
  Traits(const Kernel& kernel, const Situation& situation) : situation_(situation) {
    std::visit([&](const auto& in_family) { add_settings(in_family); }, kernel);
    if (const auto* hopper = std::get_if<HopperKernel>(&kernel)) add_fit(*hopper);
  }

  std::span<const Trait> all() const { return std::span(traits_).first(count_); }

 private:
  void add(std::uint64_t kind, std::uint64_t property) {
    traits_.at(count_++) = static_cast<Trait>((kind ^ property) >> 48);
  }

  void add_in_each_kind(std::uint64_t property) {
    for (const auto kind : {situation_.by_width, situation_.by_duration, situation_.by_transposes, situation_.by_depth})
      add(kind, property);
  }

  static void add_settings(const cpu::CpuKernel& /*kernel*/) {}

  /// The family, each setting that departs from its default, and the kernel as a whole.
  template <class Family>
  void add_settings(const Family& kernel) {
    static constexpr auto parameters = Family::parameters();
    static constexpr Family defaults;
    constexpr std::uint64_t family = hash_of_values(Family::family.front());
    add_in_each_kind(family);
    std::uint64_t whole = family;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const int value = kernel.*parameters[i].member;
      if (value == defaults.*parameters[i].member) continue;
      const std::uint64_t setting = hash_of_values(family, i, value);
      add_in_each_kind(setting);
      whole = hash_of_values(whole, setting);
    }
    add_in_each_kind(whole);
  }

  void add_fit(const HopperKernel& kernel) {
    const Problem& problem = situation_.problem;
    const bool swaps = kernel.swap != 0;
    const std::int64_t tiles_x = divide_rounding_up(swaps ? problem.n : problem.m, kernel.tile_x);
    const std::int64_t tiles_y = divide_rounding_up(swaps ? problem.m : problem.n, kernel.tile_y);
    const std::int64_t quarter_waves =
        (4 * tiles_x * tiles_y * problem.batch * kernel.splits - 1) / situation_.device.processor_count;
    const std::int64_t fill = std::min<std::int64_t>(quarter_waves, 4) + doublings(quarter_waves / 8);
    const int steps = doublings(problem.k / kernels::step_depth / kernel.splits);
    const bool x_k_major = swaps ? !problem.transpose_b : problem.transpose_a;
    const bool y_k_major = swaps ? problem.transpose_a : !problem.transpose_b;
    const int cluster = 2 * kernel.cluster_x + kernel.cluster_y;
    int number = 0;
    const auto together = [&](std::uint64_t kind, auto... values) { add(kind, hash_of_values(++number, values...)); };
    const std::uint64_t anywhere = situation_.by_width;
    together(situation_.by_duration, fill);
    together(anywhere, fill, kernel.splits);
    together(anywhere, fill, kernel.blocks_per_processor, kernel.teams);
    together(anywhere, steps, kernel.splits, kernel.streaming);
    together(anywhere, kernel.tile_x, kernel.tile_y, kernel.teams);
    together(anywhere, kernel.swap, kernel.store, kernel.tile_y / kernel.splits);
    together(situation_.by_duration, kernel.swap, problem.m > problem.n);
    // How the operands arrive.
    together(anywhere, x_k_major, y_k_major, kernel.tile_y);
    together(anywhere, kernel.feed_x, x_k_major, kernel.tile_x);
    together(anywhere, kernel.feed_y, y_k_major, kernel.tile_y);
    together(anywhere, kernel.feed_x, doublings(tiles_y));
    together(anywhere, kernel.feed_y, doublings(tiles_x));
    together(anywhere, kernel.feed_x, kernel.feed_y, kernel.loaders, kernel.groups);
    together(anywhere, cluster, kernel.swap, kernel.tile_x);
    together(anywhere, cluster, steps);
    together(anywhere, kernel.cluster_x * kernel.cluster_y, fill);
    together(situation_.by_duration, cluster, kernel.swap, tiles_x > tiles_y);
  }

  const Situation& situation_;
  std::array<Trait, 128> traits_;
  std::size_t count_ = 0;
};

/// The library's timings as a problem of regression.
class ModelFit {
 public:
  void add_timing(const Traits& traits, double measured_over_estimated) {
    timings_.push_back({traits_.size(), traits.all().size(), static_cast<float>(std::log(measured_over_estimated))});
    traits_.insert(traits_.end(), traits.all().begin(), traits.all().end());
  }
  void end_problem() {
    if (timings_.size() > problem_ends_.back()) problem_ends_.push_back(timings_.size());
  }

  /// Stochastic gradient descent, a problem at a time, in a fixed scattered order.
  void solve(std::vector<float>& weights) {
    constexpr std::size_t large_prime = 1'000'003;
    const std::size_t problems = problem_ends_.size() - 1;
    for (int pass = 0; pass < fitting_passes; ++pass) {
      for (std::size_t i = 0; i < problems; ++i) {
        const std::size_t problem = i * large_prime % problems;
        const std::size_t begin = problem_ends_[problem];
        descend(std::span(timings_).subspan(begin, problem_ends_[problem + 1] - begin),
                learning_rate / static_cast<float>(1 + pass), weights);
      }
    }
  }

 private:
  struct Timing {
    std::size_t first_trait;
    std::size_t trait_count;
    float target;
    float error = 0;
  };

  std::span<const Trait> traits_of(const Timing& timing) const {
    return std::span(traits_).subspan(timing.first_trait, timing.trait_count);
  }

  void descend(std::span<Timing> timings, float rate, std::vector<float>& weights) const {
    const auto count = static_cast<float>(timings.size());
    float shared_error = 0;
    for (Timing& timing : timings) {
      float correction = 0;
      for (const Trait trait : traits_of(timing)) correction += weights[trait];
      timing.error = timing.target - correction;
      shared_error += timing.error / count;
    }
    const auto bounded = [](float error) { return std::clamp(error, -largest_error, largest_error); };
    const float step = rate / std::sqrt(count);
    for (const Timing& timing : timings) {
      const float error = bounded(timing.error - shared_error) + shared_error_share * bounded(shared_error);
      for (const Trait trait : traits_of(timing)) weights[trait] += step * (error - weight_decay * weights[trait]);
    }
  }

  std::vector<Trait> traits_;
  std::vector<Timing> timings_;
  std::vector<std::size_t> problem_ends_ = {0};
};

}  // namespace

Kernel plain(Kernel kernel) {
  std::visit(
      []<class Family>(Family& in_family) {
        if constexpr (requires { in_family.band; }) in_family.band = Family().band;
        if constexpr (requires { in_family.handover; }) in_family.handover = Family().handover;
        if constexpr (std::is_same_v<Family, HopperKernel>) in_family.stages = Family().stages;
      },
      kernel);
  return kernel;
}

Situation::Situation(const Problem& of, const DeviceInfo& on) : problem(of), device(on) {
  const int width = element_bytes(problem.type);
  const int duration = doublings(static_cast<std::int64_t>(1.4 * std::min(least_time_us(problem, device), 200.0)));
  by_width = hash_of_values(0, width);
  by_duration = hash_of_values(1, width, duration);
  by_transposes = hash_of_values(2, width, problem.transpose_a, problem.transpose_b);
  by_depth = hash_of_values(3, width, duration / 2, doublings(std::clamp<std::int64_t>(problem.k, 16, 8000)) / 2);
}

TimeModel::TimeModel(const LibraryTable& table, std::span<const std::uint32_t> entries)
    : weights_(std::numeric_limits<Trait>::max() + 1) {
  ModelFit fit;
  const std::size_t step = std::max<std::size_t>(divide_rounding_up(table.timed.size(), most_fitted_timings), 1);
  for (std::size_t i = 0; i < entries.size(); i += step) {
    const TableEntry& entry = table.entries[entries[i]];
    if (entry.us <= 0) continue;
    const Situation situation(entry.problem, table.device);
    for (const TimedKernel timed : table.timed_of(entry)) {
      const Kernel& kernel = table.kernels[timed.kernel];
      if (kernel != plain(kernel) || obstacle(kernel, entry.problem, table.device)) continue;
      fit.add_timing({kernel, situation},
                     entry.us * timed.time_ratio / estimate_us(kernel, entry.problem, table.device));
    }
    fit.end_problem();
  }
  fit.solve(weights_);
}

double TimeModel::predict_us(const Kernel& kernel, const Situation& situation) const {
  const Traits traits(kernel, situation);
  float correction = 0;
  for (const Trait trait : traits.all()) correction += weights_[trait];
  return estimate_us(kernel, situation.problem, situation.device) * std::exp(correction);
}

}  // namespace gpuperf::gemm
