#include <fmt/format.h>

#include "base/files.hpp"
#include "base/preset.hpp"
#include "base/text.hpp"
#include "choice_flag.hpp"
#include "console.hpp"
#include "device/device_facts.hpp"
#include "device_flag.hpp"
#include "gemm/problem_columns.hpp"
#include "gemm/tune/campaign.hpp"
#include "gemm/tune/fit.hpp"
#include "gemm/tune/report.hpp"
#include "gemm/tune/shards.hpp"
#include "output.hpp"
#include "progress.hpp"
#include "worker.hpp"

namespace gpuperf::cmd {
namespace {

constexpr std::int64_t most_gemm_candidates = 1'000'000;

struct GemmTuneFlags {
  std::vector<std::filesystem::path> inputs;
  std::string preset;
  std::string device;
  std::filesystem::path out;
  std::filesystem::path trials;
  std::string budget;
  std::string patience;
  std::string space;
  std::string math;
  std::optional<std::size_t> candidates;
  std::string shard;
  std::string architecture;
  bool merge = false;
  bool dry_run = false;
  OutputFlags output;
};

GemmTuneFlags with_preset_settings(GemmTuneFlags flags) {
  const ConfigNode preset = flags.preset.empty() ? ConfigNode() : load_preset("gemm-tune", flags.preset);
  const auto take_choice = [&](std::string& flag, std::string_view key, std::array<std::string_view, 2> names) {
    if (preset.find(key) && flag.empty()) flag = names.at(preset.at(key).as_choice(names));
  };
  const auto take_duration = [&](std::string& flag, std::string_view key) {
    if (!preset.find(key) || !flag.empty()) return;
    flag = preset.at(key).as_string();
    try {
      parse_duration(flag);
    } catch (const InputError& error) {
      preset.at(key).fail(error.what());
    }
  };
  take_choice(flags.space, "space", {"auto", "config"});
  take_choice(flags.math, "math", {"auto", "ieee"});
  take_duration(flags.budget, "budget");
  take_duration(flags.patience, "patience");
  if (preset.find("device") && flags.device.empty()) flags.device = preset.at("device").as_string();
  if (preset.find("candidates") && !flags.candidates)
    flags.candidates = preset.at("candidates").as_integer(1, most_gemm_candidates);
  return flags;
}

gemm::Workload workload_to_tune(const GemmTuneFlags& flags) {
  if (flags.inputs.empty() && flags.preset.empty()) {
    throw InputError("nothing to tune; name a Tensile config, a CSV file or a log, or try --preset quick");
  }
  gemm::Workload workload = gemm::read_workload(flags.inputs, flags.preset);
  for (const std::string& line : workload.notes) note(line);
  for (const gemm::Omission& omission : workload.skipped) warn(describe(omission));
  return workload;
}

results::Table problem_table(const gemm::Workload& workload) {
  std::vector<gemm::Problem> problems(workload.entries.size());
  std::ranges::transform(workload.entries, problems.begin(), &gemm::WorkloadEntry::problem);
  results::Table table{.columns = gemm::problem_columns(problems),
                       .footnotes = {fmt::format("{} distinct problems.", problems.size())}};
  table.columns.push_back({.name = "calls"});
  for (const gemm::WorkloadEntry& entry : workload.entries) {
    table.rows.emplace_back(gemm::problem_cells(entry.problem)).emplace_back(entry.calls);
  }
  return table;
}

/// All but the devices, the library and the shard.
gemm::TuningRequest tuning_request(const GemmTuneFlags& flags) {
  gemm::TuningRequest request{
      .search = {.space = flags.space == "config" ? gemm::Space::config : gemm::Space::automatic,
                 .math = flags.math == "ieee" ? gemm::Math::ieee : gemm::Math::automatic,
                 .candidates = flags.candidates.value_or(gemm::SearchSettings().candidates)},
      .worker_command = worker_command("gemm-tune")};
  if (!flags.budget.empty()) request.budget = parse_duration(flags.budget);
  if (!flags.patience.empty()) request.patience = parse_duration(flags.patience);
  return request;
}

/// Unless --device says which, the processes that a launcher starts on one machine take a GPU each.
std::vector<DeviceInfo> devices_of_process(const std::string& flag, std::optional<std::size_t> index_on_host) {
  std::vector<DeviceInfo> devices = chosen_devices(flag);
  const Backend backend = devices.front().id.backend;
  if (!index_on_host || backend == Backend::cpu || !(flag.empty() || equal_ignoring_case(flag, name_of(backend))))
    return devices;
  devices = list_devices();
  std::erase_if(devices, [&](const DeviceInfo& device) { return device.id.backend != backend; });
  if (*index_on_host >= devices.size()) {
    warn(
        fmt::format("process {} on this machine sees {} GPUs; unless they are its own, shards disturb each other's "
                    "timings, so start one for each GPU",
                    *index_on_host, devices.size()));
  }
  return {devices[*index_on_host % devices.size()]};
}

ExitStatus merge_shards(const GemmTuneFlags& flags) {
  const gemm::MergeSummary summary = gemm::merge_libraries(flags.inputs, flags.out);
  for (const std::string& gap : summary.gaps) warn("gap: " + gap);
  print_table(flags.output, {.title = "gemm-tune --merge for " + describe(summary.device),
                             .columns = {{"library"}, {"merged"}, {"problems"}, {"complete"}},
                             .rows = {{flags.out.string(), summary.library_count, summary.problem_count,
                                       summary.gaps.empty() ? "yes" : "no"}}});
  return summary.gaps.empty() ? ExitStatus::done : ExitStatus::check_failed;
}

ExitStatus report_fit(const GemmTuneFlags& flags, const gemm::Workload& workload, gemm::SearchSettings settings) {
  if (flags.space.empty() && !workload.tensile_groups.empty()) settings.space = gemm::Space::config;
  ConsoleProgress progress("Give it fewer configs at a time.");
  const auto fits =
      gemm::compile_candidates(workload, {flags.architecture, settings, worker_command("gemm-fit")}, progress);
  print_table(flags.output, gemm::fit_table(fits, flags.architecture));
  return ExitStatus::done;
}

ExitStatus tune_and_report(const GemmTuneFlags& flags, const gemm::Workload& workload,
                           const gemm::TuningRequest& request) {
  const DeviceInfo& device = request.devices.front();
  exit_on_interrupt("\ngpuperf: interrupted; the same command goes on from here\n");
  ConsoleProgress progress("Bound it with --budget, as in --budget 10m. It can be interrupted and resumed.");
  const std::vector<gemm::Measurement> measurements = gemm::tune_workload(workload, request, progress);

  for (const std::string& line : gemm::warnings(measurements)) warn(line);
  const auto count = [&](results::Outcome outcome) {
    return std::ranges::count(measurements, outcome, &gemm::Measurement::outcome);
  };
  if (count(results::Outcome::ok) > 0 && !request.library.empty())
    note(fmt::format("library: {}", request.library.string()));
  if (!flags.trials.empty())
    replace_file(flags.trials, render(gemm::trials_table(measurements, device), results::Format::csv));
  emit(flags.output, gemm::tuning_table(workload, measurements, device),
       gemm::to_run("gpuperf gemm-tune", measurements, device));
  if (count(results::Outcome::failed) > 0) return ExitStatus::check_failed;
  return count(results::Outcome::ok) > 0 || measurements.empty() ? ExitStatus::done : ExitStatus::machine_lacks;
}

ExitStatus run_gemm_tune(GemmTuneFlags flags) {
  if (flags.merge) return merge_shards(flags);
  gemm::TuningRequest request = tuning_request(flags);
  gemm::Workload workload = workload_to_tune(flags);
  search::LaunchedShard place;
  if (!flags.shard.empty()) {
    place =
        flags.shard == "auto" ? search::shard_from_launcher() : search::LaunchedShard{search::parse_shard(flags.shard)};
    const std::size_t all = workload.entries.size();
    request.shard = gemm::keep_shard(workload, place.shard);
    note(fmt::format("shard {}/{}: {} of the {} problems", place.shard.index, place.shard.count,
                     workload.entries.size(), all));
  }
  if (flags.dry_run) {
    ConsoleProgress progress;
    if (request.search.space == gemm::Space::config) gemm::expand_groups(workload, request.search.space, progress);
    print_table(flags.output, problem_table(workload));
    return ExitStatus::done;
  }
  if (!flags.architecture.empty()) return report_fit(flags, workload, request.search);

  for (std::filesystem::path* path : {&flags.out, &flags.trials, &flags.output.results, &flags.output.report}) {
    if (flags.shard == "auto" && !path->empty()) *path = search::shard_path(*path, place.shard);
  }
  check_output_paths(flags.output, {flags.inputs, flags.preset, {{"--out", flags.out}, {"--trials", flags.trials}}});
  request.devices = devices_of_process(flags.device, place.index_on_host);
  request.library =
      flags.out.empty() ? gemm::default_library_path(workload, request.devices.front(), request.search) : flags.out;
  if (flags.out.empty() && request.shard && !request.library.empty())
    request.library = search::shard_path(request.library, place.shard);
  return tune_and_report(flags, workload, request);
}

}  // namespace

Action define_gemm_tune(CLI::App& command) {
  const auto flags = std::make_shared<GemmTuneFlags>();
  command.description("Find the fastest correct GEMM kernel for each problem, and write a library");
  command
      .add_option("input", flags->inputs,
                  "Tensile configs, CSV or TOML lists of problems, BLAS logs, or folders of them")
      ->type_name("FILE");
  auto* preset = command.add_option("--preset", flags->preset, preset_flag_help("gemm-tune"))->type_name("NAME|FILE");
  auto* out = command.add_option("--out", flags->out, "The library to write or add to (default: one in the cache)")
                  ->type_name("LIBRARY");
  add_device_flag(command, flags->device);
  command
      .add_option("--budget", flags->budget, "Stop after about this long, as in 10m; the heaviest problems go first")
      ->type_name("TIME");
  add_choice_flag(command, "--space", flags->space, {"auto", "config"},
                  "Search our own kernels, or only a Tensile config's solutions");
  add_choice_flag(command, "--math", flags->math, {"auto", "ieee"}, "With ieee, sgemm uses plain f32 arithmetic only");
  command
      .add_option("--candidates", flags->candidates,
                  fmt::format("How many of the cost model's best to time first (default {})",
                              gemm::SearchSettings().candidates))
      ->check(CLI::Range(std::int64_t{1}, most_gemm_candidates).description(""))
      ->type_name("N");
  command.add_option("--patience", flags->patience, "Stop a candidate that overruns by this long (default 20s)")
      ->type_name("TIME");
  auto* shard = command.add_option("--shard", flags->shard, "Tune one part, from 0; auto asks Slurm or mpirun which")
                    ->type_name("I/N|auto");
  auto* architecture =
      command.add_option("--arch", flags->architecture, "Only compile for a GPU, as in gfx1032, and say what fits")
          ->type_name("TARGET")
          ->excludes(out);
  command.add_option("--trials", flags->trials, "Also save every candidate's timing, as CSV")->type_name("FILE");
  auto* dry_run = command.add_flag("--dry-run", flags->dry_run, "List the problems without a device");
  auto* merge =
      command.add_flag("--merge", flags->merge, "Join the libraries named, or the shards of --out, into --out")
          ->needs(out)
          ->excludes(preset, shard, architecture, dry_run);
  add_output_flags(command, flags->output);
  for (CLI::Option* measures_nothing : {merge, architecture})
    measures_nothing->excludes("--results", "--report", "--trials");
  return [flags] { return run_gemm_tune(with_preset_settings(*flags)); };
}

}  // namespace gpuperf::cmd
