#include "gemm/tune/campaign.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "device/compile_cache.hpp"
#include "device/device_facts.hpp"
#include "gemm/check/passes.hpp"
#include "gemm/problem_text.hpp"
#include "gemm/select/library_file.hpp"
#include "gemm/tune/tuner.hpp"
#include "gemm/tune/tuning_worker.hpp"
#include "search/supervisor.hpp"

namespace gpuperf::gemm {
namespace {

/// Expands each group's forks, and tells the user what became of them.
GroupKernels expand_groups(const Workload& workload, const TuningRequest& request, Progress& progress) {
  const bool is_config_space = request.search.space == Space::config;
  const bool is_cpu = request.devices.front().id.backend == Backend::cpu;
  if (is_config_space && workload.tensile_groups.empty())
    throw InputError("--space config needs a Tensile config as input");
  if (is_config_space && is_cpu) throw MachineError("--space config needs a GPU: a config's solutions are GPU kernels");
  GroupKernels kernels(workload.tensile_groups.size());
  if (is_cpu) return kernels;
  ForkSpace all;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    ForkSpace space = expand_forks(workload.tensile_groups[i]);
    for (const TensileSolution& solution : space.solutions) kernels[i].emplace_back(kernel_of(solution));
    all.permutation_count += space.permutation_count;
    all.valid_count += space.valid_count;
    for (const auto& [reason, count] : space.rejection_counts) all.rejection_counts[reason] += count;
    all.ignored_parameters.merge(space.ignored_parameters);
  }
  if (!all.ignored_parameters.empty()) {
    progress.note(
        fmt::format("ignored, as they mean nothing to our kernels: {}", fmt::join(all.ignored_parameters, ", ")));
  }
  if (is_config_space) {
    progress.note(fmt::format("{} of the config's {} solutions are valid", all.valid_count, all.permutation_count));
    for (const auto& [reason, count] : all.rejection_counts)
      progress.note(fmt::format("  {} rejected: {}", count, reason));
  }
  return kernels;
}

/// Timings are reused only by the same program, with the same compiler and settings, on the same kind of device.
std::string journal_identity(const TuningRequest& request, const GroupKernels& kernels) {
  const DeviceInfo& device = request.devices.front();
  const auto compiler = device.id.backend == Backend::cpu ? std::nullopt : find_compiler(device.id.backend);
  return fmt::format("{} {} {} {} {} {}", content_hash(read_bytes("/proc/self/exe")), compiler ? compiler->version : "",
                     device.name, device.architecture, device.processor_count,
                     tuning_setup({device.id.backend}, request.search, kernels));
}

/// With a budget, the problems on which the workload spends the most time come first.
std::vector<std::size_t> tuning_order(std::span<const search::Task> tasks, bool has_budget) {
  std::vector<std::size_t> order(tasks.size());
  std::iota(order.begin(), order.end(), 0);
  if (has_budget) std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return tasks[i].weight; });
  return order;
}

search::Task task_for(const WorkloadEntry& entry, const TuningRequest& request, const GroupKernels& kernels) {
  const DeviceInfo& device = request.devices.front();
  const std::size_t shortlisted = request.search.space == Space::config
                                      ? kernels_of_groups(kernels, entry.tensile_groups).size()
                                      : std::min<std::size_t>(request.search.candidates, 300);
  return {.text = tuning_task(entry),
          .label = short_description(entry.problem),
          .expected = expected_tuning_time(entry.problem, device, shortlisted),
          .weight = static_cast<double>(entry.calls) * least_time_us(entry.problem, device)};
}

Measurement measurement_from(search::TaskResult result, const Problem& problem) {
  if (result.record) return decode_measurement(*std::move(result.record));
  if (!result.failure.empty())
    return {.problem = problem, .outcome = results::Outcome::failed, .reason = result.failure};
  return {.problem = problem,
          .outcome = results::Outcome::skipped,
          .reason = "the budget ran out; the same command goes on from here"};
}

LibraryEntry library_entry(const Measurement& measurement) {
  constexpr std::size_t runners_up_kept = 8;
  LibraryEntry entry{.problem = measurement.problem,
                     .kernel = *parse_kernel(measurement.kernel),
                     .us = measurement.timing.median_us()};
  if (measurement.vendor_timing) entry.vendor_us = measurement.vendor_timing->median_us();
  // Brief timings compare only with each other, so they are kept as ratios to the winner's.
  const double winner_brief_us = std::ranges::find(measurement.trials, measurement.kernel, &Trial::kernel)->us;
  for (const Trial& trial : measurement.trials) {
    if (!trial.failure.empty() || trial.kernel == measurement.kernel || winner_brief_us <= 0) continue;
    entry.runners_up.push_back({*parse_kernel(trial.kernel), trial.us / winner_brief_us});
  }
  std::ranges::sort(entry.runners_up, {}, &RunnerUp::time_ratio);
  entry.runners_up.resize(std::min(entry.runners_up.size(), runners_up_kept));
  return entry;
}

/// The library that the run adds to. It is read before the run, so that a wrong one is refused before time is spent.
LibraryFile library_to_extend(const TuningRequest& request) {
  const DeviceInfo& device = request.devices.front();
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(request.library, ignored) ||
      std::filesystem::is_empty(request.library, ignored))
    return {.device = device};
  LibraryFile library = read_library(request.library);
  if (!is_same_kind(library.device, device)) {
    throw InputError(request.library.string(), 0,
                     fmt::format("was tuned on {}, and this is {}; choose another --out", describe(library.device),
                                 describe(device)));
  }
  library.device = device;
  return library;
}

}  // namespace

std::vector<Measurement> tune_workload(const Workload& workload, const TuningRequest& request, Progress& progress) {
  const DeviceInfo& device = request.devices.front();
  const GroupKernels kernels = expand_groups(workload, request, progress);
  if (device.id.backend != Backend::cpu)
    compile_cached(passes_source(workload.entries.front().problem.type), device.architecture);
  std::optional<search::Journal> journal;
  if (!request.library.empty()) {
    require_writable(request.library);
    library_to_extend(request);
    if (!std::filesystem::is_other(request.library))
      journal.emplace(request.library.string() + ".journal", journal_identity(request, kernels));
  }

  std::vector<search::Task> tasks;
  tasks.reserve(workload.entries.size());
  for (const WorkloadEntry& entry : workload.entries) tasks.push_back(task_for(entry, request, kernels));
  const std::vector<std::size_t> order = tuning_order(tasks, request.budget.has_value());
  search::Campaign campaign{.worker_command = request.worker_command, .budget = request.budget};
  for (const std::size_t position : order) campaign.tasks.push_back(std::move(tasks[position]));
  for (const DeviceInfo& each : request.devices)
    campaign.worker_setups.push_back(tuning_setup(each.id, request.search, kernels));

  const std::vector<bool> finished = search::finished_tasks(campaign.tasks, journal ? &*journal : nullptr);
  const auto sources_of_task = [&](std::size_t task) {
    const WorkloadEntry& entry = workload.entries[order[task]];
    std::vector<std::string> sources = {passes_source(entry.problem.type)};
    if (finished[task] || Checker::bytes_needed(entry.problem) > device.memory_bytes) return sources;
    for (const Kernel& kernel :
         shortlist(entry.problem, device, request.search, kernels_of_groups(kernels, entry.tensile_groups))) {
      std::ranges::move(sources_of(kernel, entry.problem, device), std::back_inserter(sources));
    }
    return sources;
  };
  const BackgroundCompiler compiler(device.id.backend == Backend::cpu ? 0 : order.size(), sources_of_task,
                                    device.architecture);
  std::vector<search::TaskResult> results = search::run_campaign(campaign, journal ? &*journal : nullptr, progress);

  const bool is_complete =
      std::ranges::all_of(results, [](const auto& result) { return result.record || !result.failure.empty(); });
  std::vector<Measurement> measurements(order.size());
  std::vector<LibraryEntry> winners;
  for (std::size_t task = 0; task < order.size(); ++task) {
    measurements[order[task]] = measurement_from(std::move(results[task]), workload.entries[order[task]].problem);
    if (measurements[order[task]].outcome == results::Outcome::ok)
      winners.push_back(library_entry(measurements[order[task]]));
  }
  if (!request.library.empty() && !winners.empty()) {
    LibraryFile library = library_to_extend(request);
    replace_entries(library, std::move(winners));
    write_library(request.library, library);
  }
  if (journal && is_complete) journal->remove();
  return measurements;
}

std::filesystem::path default_library_path(const Workload& workload, const DeviceInfo& device,
                                           const SearchSettings& settings) {
  const auto folder = cache_folder("libraries");
  if (!folder) return {};
  std::string job = describe(device) + tuning_setup(device.id, settings, {});
  for (const WorkloadEntry& entry : workload.entries) job += tuning_task(entry) + '\n';
  return *folder / fmt::format("{}-{}.gemmlib", device.architecture, content_hash(job).substr(0, 10));
}

}  // namespace gpuperf::gemm
