#include "gemm/runtime/workspace_limit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>

#include "base/integers.hpp"
#include "base/parallel.hpp"
#include "base/units.hpp"
#include "gemm/families/complex/real_form.hpp"
#include "gemm/problem/rules.hpp"
#include "gemm/runtime/substitutes.hpp"

namespace gpuperf::gemm {
namespace {

/// Every CPU kernel needs some scratch memory. This much is taken from the caller's stack if the limit is lower.
constexpr std::size_t stack_workspace_bytes = 64 << 10;

/// What a panel adds to its kernel's time, in launches and in the gaps between them.
constexpr double panel_overhead_us = 2;
/// Whole tiles of most kernels. A shorter k would lose the tensor cores.
constexpr std::int64_t panel_side_unit = 128;
constexpr std::int64_t panel_depth_unit = 64;
/// The shapes of panel that are tried, as k over the longer of m and n. The last cuts k only when nothing else is left.
constexpr std::array panel_aspects = {0.5, 0.3, 0.2, 0.1, 0.8, 2.0, 1e9};
constexpr int most_cuts_per_aspect = 8;
constexpr std::size_t most_kernels_per_cut = 3;
/// Finer cuts are slower, but for how their tiles fill the last wave, which is worth about this much.
constexpr double wave_luck = 1.1;

class WithStackWorkspace final : public Runnable {
 public:
  explicit WithStackWorkspace(std::unique_ptr<Runnable> inner) : inner_(std::move(inner)) {
    if (inner_->workspace_bytes() > stack_workspace_bytes) throw std::logic_error("a workspace outgrew the stack");
  }

  std::size_t workspace_bytes() const override { return 0; }

  void run(const Call& call) const override {
    std::array<std::byte, stack_workspace_bytes> workspace;
    Call with_workspace = call;
    with_workspace.workspace = workspace.data();
    inner_->run(with_workspace);
  }

 private:
  std::unique_ptr<Runnable> inner_;
};

std::size_t kernel_workspace_bytes(const Kernel& kernel, const Problem& problem, const DeviceInfo& device) {
  if (device.id.backend == Backend::cpu) return prepare(kernel, problem, nullptr)->workspace_bytes();
  return plan_of(kernel, problem, device).workspace_bytes;
}

/// A CPU kernel's workspace holds a block of each matrix for each thread, so it shrinks with those.
cpu::CpuKernel with_smaller_blocks(cpu::CpuKernel kernel, const Problem& problem, std::size_t most_bytes) {
  constexpr int least_block = 32;
  kernel.small = false;
  while (cpu::prepare(kernel, problem)->workspace_bytes() > most_bytes) {
    int* largest = std::ranges::max({&kernel.block_n, &kernel.block_k, &kernel.block_m}, {},
                                    [](const int* block) { return *block; });
    if (*largest > least_block) {
      *largest /= 2;
    } else if (kernel.threads > 1) {
      kernel.threads /= 2;
    } else {  // this one fits the stack whatever the problem
      return {.instruction_set = kernel.instruction_set, .block_m = least_block, .block_n = 4, .block_k = least_block};
    }
  }
  return kernel;
}

double volume_of(const Panels& panels) {
  return static_cast<double>(panels.m * panels.n) * static_cast<double>(panels.batch) *
         static_cast<double>(std::max<std::int64_t>(panels.k, 1));
}

/// The next size below `size` that is a multiple of `unit` and cuts `total` about evenly.
std::int64_t next_even_size(std::int64_t total, std::int64_t size, std::int64_t unit) {
  const std::int64_t most = std::max((size - 1 - size / 16) / unit, std::int64_t{1}) * unit;
  return round_up(divide_rounding_up(total, divide_rounding_up(total, most)), unit);
}

/// Cuts the batch, which costs least, and then whichever side is longest for the aspect. False if none can be cut.
bool cut_finer(Panels& panels, const Problem& problem, double aspect) {
  const std::int64_t longer_side = std::max(panels.m, panels.n);
  const bool has_side = can_cut_entries(problem) && longer_side > panel_side_unit;
  const bool has_depth = can_cut_k(problem) && panels.k > panel_depth_unit;
  if (panels.batch > 1) {
    panels.batch = next_even_size(problem.batch, panels.batch, 1);
  } else if (has_depth && (!has_side || static_cast<double>(panels.k) > aspect * static_cast<double>(longer_side))) {
    panels.k = next_even_size(problem.k, panels.k, panel_depth_unit);
  } else if (!has_side) {
    return false;
  } else if (panels.m > panels.n) {
    panels.m = next_even_size(problem.m, panels.m, panel_side_unit);
  } else {
    panels.n = next_even_size(problem.n, panels.n, panel_side_unit);
  }
  return true;
}

/// Looks for the fastest panels that keep a limit. One kernel runs them all, so that little is compiled.
class PanelSearch {
 public:
  /// `forced` may be null. `best` is the selection to beat, if there is one.
  PanelSearch(const Selector& selector, const Problem& problem, std::size_t most_bytes, const Kernel* forced,
              std::optional<Selection> best)
      : selector_(selector), problem_(problem), most_bytes_(most_bytes), forced_(forced), best_(best) {}

  /// Takes the fastest of these that keeps the limit without a cut.
  void weigh_uncut(std::span<const Kernel> kernels) {
    Ranking ranking = selector_.ranker().rank(problem_, kernels);
    std::ranges::stable_sort(ranking.candidates, {}, &Candidate::predicted_us);
    for (const Candidate& each : ranking.candidates) {
      if (each.predicted_us >= best_us() || adopt_if_faster(each.kernel, as_one_panel(problem_), Match::model)) return;
    }
  }

  std::optional<Selection> run() {
    for (const double aspect : panel_aspects) descend(aspect);
    if (best_) return best_;
    Panels finest = as_one_panel(problem_);
    while (cut_finer(finest, problem_, 1)) continue;
    weigh(finest);
    finest.k = problem_.k;  // for a kernel that cannot add to D
    weigh(finest);
    return best_;
  }

 private:
  struct Prospect {
    double least_us = std::numeric_limits<double>::infinity();  ///< With the fastest kernel, whatever it needs.
    double share_to_keep = 1;  ///< Of the volume. No kernel that was tried can keep the limit on a larger panel.
  };

  double best_us() const { return best_ ? best_->us : std::numeric_limits<double>::max(); }

  void descend(double aspect) {
    Panels panels = as_one_panel(problem_);
    Prospect prospect = weigh(panels);
    for (int cuts = 0; cuts < most_cuts_per_aspect; ++cuts) {
      const double most_volume = volume_of(panels) * prospect.share_to_keep;
      if (!cut_finer(panels, problem_, aspect)) return;
      while (volume_of(panels) > most_volume && cut_finer(panels, problem_, aspect)) continue;
      prospect = weigh(panels);
      if (prospect.least_us / wave_luck > best_us()) return;
    }
  }

  Prospect weigh(const Panels& panels) {
    const auto [found, is_new] = prospects_.try_emplace(panels);
    Prospect& prospect = found->second;
    if (!is_new) return prospect;
    const Problem panel = typical_panel(problem_, panels);
    Ranking ranking = forced_ ? rank_one(*forced_, panel) : selector_.rank(panel);
    std::ranges::stable_sort(ranking.candidates, {}, &Candidate::predicted_us);
    const double count = volume_of(as_one_panel(problem_)) / volume_of(panels);
    std::optional<std::size_t> least_bytes;
    for (std::size_t i = 0; i < std::min(ranking.candidates.size(), most_kernels_per_cut); ++i) {
      const Candidate& candidate = ranking.candidates[i];
      const double us = count * (candidate.predicted_us + panel_overhead_us);
      prospect.least_us = std::min(prospect.least_us, us);
      if (us >= best_us()) break;
      const std::size_t bytes = kernel_workspace_bytes(candidate.kernel, panel, selector_.device());
      least_bytes = std::min(least_bytes.value_or(bytes), bytes);
      if (bytes <= most_bytes_ && adopt_if_faster(candidate.kernel, panels, match_of(ranking))) break;
    }
    if (least_bytes > most_bytes_)
      prospect.share_to_keep = static_cast<double>(most_bytes_) / static_cast<double>(*least_bytes);
    return prospect;
  }

  bool adopt_if_faster(const Kernel& kernel, const Panels& panels, Match match) {
    const bool is_cut = panels != as_one_panel(problem_);
    const std::vector<PanelKind> kinds = panel_kinds(problem_, panels);
    double us = 0;
    for (const auto& [panel, count] : kinds) {
      us += static_cast<double>(count) *
            (rank_one(kernel, panel).candidates.front().predicted_us + (is_cut ? panel_overhead_us : 0));
    }
    const auto can_run = [&](const PanelKind& kind) {
      const Deployment* deployment = selector_.libraries().deployment.get();
      return kernel_workspace_bytes(kernel, kind.problem, selector_.device()) <= most_bytes_ &&
             (deployment == nullptr || deployment->has(kernel, kind.problem, selector_.device()));
    };
    if (us >= best_us() || !std::ranges::all_of(kinds, can_run)) return false;
    best_ = selector_.force(kinds.front().problem, name_of(kernel));
    best_->us = us;
    if (!forced_) best_->match = match;
    if (is_cut) best_->panels = panels;
    return true;
  }

  Ranking rank_one(const Kernel& kernel, const Problem& panel) const {
    return selector_.ranker().rank(panel, std::array{kernel});
  }

  const Selector& selector_;
  const Problem& problem_;
  std::size_t most_bytes_;
  const Kernel* forced_;
  std::optional<Selection> best_;
  std::map<Panels, Prospect> prospects_;
};

Selection forced_within(const Selector& selector, const Problem& problem, const Selection& forced,
                        std::size_t most_bytes, std::size_t limit_bytes) {
  if (const auto found = PanelSearch(selector, problem, most_bytes, forced.kernel, {}).run()) return *found;
  throw InputError(fmt::format(
      "{} needs {} of workspace for {}, and cannot keep the limit of {} even in panels; raise it{}", forced.name,
      format_bytes(workspace_bytes_of(forced, problem, selector.device())), short_description(problem),
      format_bytes(limit_bytes), is_complex(problem) ? "" : ", or name no kernel"));
}

/// Packing an operand pays only if several tiles read it, so the kernels that suit this problem pack nothing.
Problem as_batch_of_tiles(Problem problem) {
  const std::int64_t tiles =
      divide_rounding_up(problem.m, panel_side_unit) * divide_rounding_up(problem.n, panel_side_unit);
  constexpr std::int64_t enough_tiles = 1 << 12;
  problem.batch = std::min(std::min(tiles, enough_tiles) * problem.batch, enough_tiles);
  problem.m = std::min(problem.m, panel_side_unit);
  problem.n = std::min(problem.n, panel_side_unit);
  return problem;
}

Selection selected_within(const Selector& selector, const Problem& problem, const Selection& selected,
                          std::size_t most_bytes) {
  if (const auto* for_cpu = std::get_if<cpu::CpuKernel>(selected.kernel)) {
    const std::size_t kernel_bytes = is_complex(problem) ? most_bytes / 4 : most_bytes;
    Selection smaller =
        selector.force(problem, cpu::name_of(with_smaller_blocks(*for_cpu, as_real(problem), kernel_bytes)));
    if (is_complex(problem)) smaller = within_limit(selector, problem, smaller, most_bytes);
    smaller.match = Match::model;
    return smaller;
  }
  const Selection uncut = std::ranges::min(substitutes(selector, problem, most_bytes), {}, &Selection::us);
  PanelSearch search(selector, problem, most_bytes, nullptr, uncut);
  if (!selector.libraries().deployment)
    search.weigh_uncut(candidates(as_batch_of_tiles(problem), selector.device(), selector.math()));
  return search.run().value_or(uncut);
}

}  // namespace

Selection within_limit(const Selector& selector, const Problem& problem, const Selection& selection,
                       std::size_t most_workspace_bytes) {
  if (most_workspace_bytes == no_workspace_limit) return selection;
  const DeviceInfo& device = selector.device();
  const Problem computed = as_computed(normalized(problem));
  const std::size_t most_bytes =
      std::max(most_workspace_bytes, device.id.backend == Backend::cpu ? stack_workspace_bytes : 0);
  Selection kept = selection;
  if (workspace_bytes_of(selection, computed, device) > most_bytes) {
    kept = selection.match == Match::forced
               ? forced_within(selector, computed, selection, most_bytes, most_workspace_bytes)
               : selected_within(selector, computed, selection, most_bytes);
  }
  kept.uses_stack =
      most_bytes > most_workspace_bytes && workspace_bytes_of(kept, computed, device) > most_workspace_bytes;
  return kept;
}

void hold_to_limit(const Selector& selector, std::span<const Problem> problems, std::span<Selection> selections,
                   std::size_t most_workspace_bytes) {
  parallel_for(problems.size(), [&](std::size_t i) {
    selections[i] = within_limit(selector, problems[i], selections[i], most_workspace_bytes);
  });
}

void add_panels_to_export(const Selector& selector, std::vector<Problem>& problems, std::vector<Selection>& selections,
                          std::size_t most_workspace_bytes) {
  std::vector<Selection> kept = selections;
  hold_to_limit(selector, problems, kept, most_workspace_bytes);
  for (std::size_t i = 0; i < kept.size(); ++i) {
    if (!kept[i].panels) {
      selections[i] = kept[i];
      continue;
    }
    for (const Problem& panel : problems_to_run(problems[i], kept[i])) {
      problems.push_back(panel);
      selections.push_back({kept[i].kernel, kept[i].name, kept[i].match});
    }
  }
}

std::size_t workspace_bytes_of(const Selection& selection, const Problem& problem, const DeviceInfo& device) {
  if (selection.uses_stack) return 0;
  std::size_t most = 0;
  for (const Problem& each : problems_to_run(problem, selection))
    most = std::max(most, kernel_workspace_bytes(*selection.kernel, each, device));
  return most;
}

std::vector<Problem> problems_to_run(const Problem& problem, const Selection& selection) {
  if (!selection.panels) return {problem_to_run(problem, selection)};
  std::vector<Problem> problems;
  for (const PanelKind& kind : panel_kinds(as_computed(problem), *selection.panels)) problems.push_back(kind.problem);
  return problems;
}

std::vector<std::string> sources_of(const Selection& selection, const Problem& problem, const DeviceInfo& device) {
  std::vector<std::string> sources;
  for (const Problem& each : problems_to_run(problem, selection))
    std::ranges::move(sources_of(*selection.kernel, each, device), std::back_inserter(sources));
  return sources;
}

std::unique_ptr<Runnable> prepare(const Selection& selection, const Problem& problem, KernelLoader* loader) {
  const auto prepare_kernel = [&](const Problem& each) { return prepare(*selection.kernel, each, loader); };
  auto runnable = selection.panels ? prepare_in_panels(as_computed(problem), *selection.panels, prepare_kernel)
                                   : prepare_kernel(problem_to_run(problem, selection));
  if (selection.uses_stack) return std::make_unique<WithStackWorkspace>(std::move(runnable));
  return runnable;
}

}  // namespace gpuperf::gemm
