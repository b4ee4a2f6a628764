#include "gemm/runtime/substitutes.hpp"

#include <algorithm>
#include <set>

#include "device/compile_cache.hpp"
#include "gemm/runtime/workspace_limit.hpp"

namespace gpuperf::gemm {

std::vector<Selection> substitutes(const Selector& selector, const Problem& problem, std::size_t most_workspace_bytes) {
  const DeviceInfo& device = selector.device();
  const Deployment* deployment = selector.libraries().deployment.get();
  std::vector<Kernel> kernels =
      deployment ? selector.libraries().table.kernels : candidates(problem, device, selector.math());
  rank(kernels, problem, device);
  std::vector<Selection> found;
  for (const Kernel& kernel : kernels) {
    const auto is_same_family = [&](const Selection& earlier) { return earlier.kernel->index() == kernel.index(); };
    if (std::ranges::any_of(found, is_same_family) || obstacle_in_math(kernel, problem, selector.math())) continue;
    const Plan plan = plan_of(kernel, problem, device);
    if (cluster_blocks_of(plan) > 1 || plan.workspace_bytes > most_workspace_bytes) continue;
    if (deployment && !deployment->has(kernel, problem, device)) continue;
    found.emplace_back(selector.force(as_computed(problem), name_of(kernel))).match = Match::model;
  }
  // It needs a workspace only for a complex problem.
  const Problem for_fallback = as_computed(as_fallback_sees(problem));
  const Selection fallback = selector.force(for_fallback, name_of(fallback_kernel));
  found.emplace_back(within_limit(selector, for_fallback, fallback, most_workspace_bytes)).match = Match::fallback;
  return found;
}

Selection first_that_compiles(const Selection& selection, const std::function<std::vector<Selection>()>& others,
                              const std::function<void(const Selection&)>& build) {
  try {
    build(selection);
    return selection;
  } catch (const CompileError&) {
    for (const Selection& other : others()) {
      try {
        build(other);
        return other;
      } catch (const CompileError&) {
        continue;
      }
    }
    throw;
  }
}

void precompile_selections(const Selector& selector, std::span<const Problem> problems,
                           std::span<const Selection> selections) {
  if (selector.libraries().deployment) return;
  std::set<std::string> sources;
  for (std::size_t i = 0; i < problems.size(); ++i) {
    for (std::string& source : sources_of(selections[i], problems[i], selector.device()))
      sources.insert(std::move(source));
  }
  precompile(std::vector(sources.begin(), sources.end()), selector.device().architecture);
}

void replace_uncompilable(const Selector& selector, std::span<const Problem> problems, std::span<Selection> selections,
                          std::size_t most_workspace_bytes) {
  const DeviceInfo& device = selector.device();
  if (selector.libraries().deployment || device.id.backend == Backend::cpu) return;
  precompile_selections(selector, problems, selections);
  for (std::size_t i = 0; i < problems.size(); ++i) {
    if (selections[i].match == Match::forced) continue;
    const auto compile_all = [&](const Selection& each) {
      for (const std::string& source : sources_of(each, problems[i], device)) {
        if (!is_cached(source, device.architecture)) compile_cached(source, device.architecture);
      }
    };
    selections[i] = first_that_compiles(
        selections[i], [&] { return substitutes(selector, problems[i], most_workspace_bytes); }, compile_all);
  }
}

unsigned cluster_blocks_of(const Plan& plan) {
  unsigned most = 1;
  for (const PlannedLaunch& launch : plan.launches) most = std::max(most, launch.shape.cluster_blocks);
  return most;
}

}  // namespace gpuperf::gemm
