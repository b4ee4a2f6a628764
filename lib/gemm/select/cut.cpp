#include "gemm/select/cut.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <queue>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace gpuperf::gemm {
namespace {

/// The kernels to choose among: those selected most often, as many as keep the table of losses within 80 MB.
std::vector<const Kernel*> kernel_pool(std::span<const Assignment> assignments) {
  constexpr std::size_t most_losses = 20'000'000;
  std::map<const Kernel*, std::size_t> uses;
  std::vector<const Kernel*> pool;
  for (const Assignment& each : assignments) {
    if (uses[each.kernel]++ == 0) pool.push_back(each.kernel);
  }
  std::ranges::stable_sort(pool, std::greater(), [&](const Kernel* kernel) { return uses[kernel]; });
  pool.resize(std::min(pool.size(), std::max<std::size_t>(most_losses / assignments.size(), 16)));
  return pool;
}

/// For each kernel of the pool and each problem, the logarithm of its time over that of the problem's own kernel.
class Losses {
 public:
  Losses(std::span<const Assignment> assignments, std::span<const Kernel* const> pool, const Selector& selector)
      : of_kernels(pool.size(), std::vector<float>(assignments.size())), of_fallback(assignments.size()) {
    std::vector<Kernel> kernels(pool.size());
    std::ranges::transform(pool, kernels.begin(), [](const Kernel* kernel) { return *kernel; });
    parallel_for(assignments.size(), [&](std::size_t i) { fill(i, assignments[i], kernels, selector); });
  }

  std::vector<std::vector<float>> of_kernels;
  std::vector<float> of_fallback;

 private:
  void fill(std::size_t position, const Assignment& own, std::span<const Kernel> kernels, const Selector& selector) {
    const auto predicted_us = [&](const Kernel& kernel, const Problem& problem) {
      return selector.ranker().rank(problem, std::array{kernel}).candidates.front().predicted_us;
    };
    const auto loss = [](double ratio) { return static_cast<float>(std::log(std::max(ratio, 1.0))); };
    const double own_us = predicted_us(*own.kernel, own.problem);
    const TableEntry* entry = selector.find(own.problem);
    const Ranking ranking = selector.ranker().rank(own.problem, kernels);
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      const Candidate& candidate = ranking.candidates[i];
      const auto measured =
          candidate.obstacle ? std::nullopt : measured_ratio(selector.libraries().table, entry, kernels[i]);
      // A kernel that the tuner passed over is not believed to equal its winner.
      const double least = entry ? 1.02 : 1;
      of_kernels[i][position] = loss(measured.value_or(std::max(candidate.predicted_us / own_us, least)));
    }
    of_fallback[position] =
        loss(std::clamp(predicted_us(fallback_kernel, as_fallback_sees(own.problem)) / own_us, 1.1, 1e6));
  }
};

}  // namespace

KeepRule parse_keep_rule(std::string_view text) {
  if (const auto count = parse_number<std::size_t>(text); count && *count > 0) return {.kernels = *count};
  const double speed = text.ends_with('%') ? parse_percent(text) : 0;
  if (speed > 0 && speed <= 1) return {.speed = speed};
  throw InputError(fmt::format("cannot keep '{}'; give a number of kernels, as in 12, or a speed, as in 98%", text));
}

std::optional<double> measured_ratio(const LibraryTable& table, const TableEntry* entry, const Kernel& kernel) {
  if (!entry || entry->us == 0) return std::nullopt;
  for (const TimedKernel timed : table.timed_of(*entry)) {
    if (table.kernels[timed.kernel] == kernel) return std::max(timed.time_ratio, 1.0F);
  }
  return std::nullopt;
}

void cut_down(std::span<Assignment> assignments, const Selector& selector, KeepRule rule) {
  const std::vector<const Kernel*> pool = kernel_pool(assignments);
  const Losses losses(assignments, pool, selector);
  std::vector<float> current = losses.of_fallback;
  std::vector<const Kernel*> given(assignments.size());
  const auto gain_of = [&](std::size_t kernel) {
    return std::transform_reduce(current.begin(), current.end(), losses.of_kernels[kernel].begin(), 0.0, std::plus(),
                                 [](float now, float with_it) { return std::max(now - with_it, 0.0F); });
  };
  // Greedily. A kernel's gain only falls as others are kept, so it is worked out again only when it comes to the top.
  std::priority_queue<std::pair<double, std::size_t>> gains;
  for (std::size_t i = 0; i < pool.size(); ++i) gains.emplace(gain_of(i), i);
  const double allowed_loss = -std::log(rule.speed) * static_cast<double>(assignments.size());
  for (std::size_t kept = 0; kept < rule.kernels && !gains.empty();) {
    const std::size_t kernel = gains.top().second;
    gains.pop();
    if (const double gain = gain_of(kernel); !gains.empty() && gain < gains.top().first) {
      gains.emplace(gain, kernel);
      continue;
    }
    for (std::size_t i = 0; i < current.size(); ++i) {
      if (losses.of_kernels[kernel][i] >= current[i]) continue;
      current[i] = losses.of_kernels[kernel][i];
      given[i] = pool[kernel];
    }
    ++kept;
    if (std::reduce(current.begin(), current.end(), 0.0) <= allowed_loss) break;
  }
  for (std::size_t i = 0; i < assignments.size(); ++i) {
    Assignment& each = assignments[i];
    if (given[i] == each.kernel) continue;
    each.kernel = given[i];
    each.speed = std::exp(-current[i]);
    each.is_predicted = each.kernel == nullptr ||
                        !measured_ratio(selector.libraries().table, selector.find(each.problem), *each.kernel);
  }
}

}  // namespace gpuperf::gemm
