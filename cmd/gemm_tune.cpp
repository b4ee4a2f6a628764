#include <fmt/format.h>

#include "base/files.hpp"
#include "base/preset.hpp"
#include "console.hpp"
#include "device_flag.hpp"
#include "gemm/problem_columns.hpp"
#include "gemm/tune/campaign.hpp"
#include "gemm/tune/report.hpp"
#include "output.hpp"
#include "progress.hpp"
#include "worker.hpp"

namespace gpuperf::cmd {
namespace {

struct GemmTuneFlags {
  std::vector<std::filesystem::path> inputs;
  std::string preset;
  std::string device;
  std::filesystem::path out;
  std::filesystem::path trials;
  std::string budget;
  std::string space = "auto";
  std::string math = "auto";
  std::size_t candidates = gemm::SearchSettings().candidates;
  bool dry_run = false;
  OutputFlags output;
};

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

gemm::TuningRequest tuning_request(const GemmTuneFlags& flags, const gemm::Workload& workload) {
  gemm::TuningRequest request{
      .search = {.space = flags.space == "config" ? gemm::Space::config : gemm::Space::automatic,
                 .math = flags.math == "ieee" ? gemm::Math::ieee : gemm::Math::automatic,
                 .candidates = flags.candidates},
      .worker_command = worker_command("gemm-tune")};
  if (!flags.budget.empty()) request.budget = parse_duration(flags.budget);
  request.devices = chosen_devices(flags.device);
  request.library =
      flags.out.empty() ? gemm::default_library_path(workload, request.devices.front(), request.search) : flags.out;
  return request;
}

ExitStatus run_gemm_tune(const GemmTuneFlags& flags) {
  const gemm::Workload workload = workload_to_tune(flags);
  if (flags.dry_run) {
    print_table(flags.output, problem_table(workload));
    return ExitStatus::done;
  }
  check_output_paths(flags.output);
  if (!flags.trials.empty()) require_writable(flags.trials);
  const gemm::TuningRequest request = tuning_request(flags, workload);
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
  return count(results::Outcome::ok) > 0 ? ExitStatus::done : ExitStatus::machine_lacks;
}

}  // namespace

Action define_gemm_tune(CLI::App& command) {
  const auto flags = std::make_shared<GemmTuneFlags>();
  command.description("Find the fastest correct GEMM kernel for each problem, and write a library");
  command
      .add_option("input", flags->inputs,
                  "Tensile configs, CSV or TOML lists of problems, BLAS logs, or folders of them")
      ->type_name("FILE");
  command.add_option("--preset", flags->preset, preset_flag_help("gemm-tune"))->type_name("NAME|FILE");
  command.add_option("--out", flags->out, "The library to write or add to (default: one in the cache)")
      ->type_name("LIBRARY");
  add_device_flag(command, flags->device);
  command
      .add_option("--budget", flags->budget, "Stop after about this long, as in 10m; the heaviest problems go first")
      ->type_name("TIME");
  command.add_option("--space", flags->space, "Search our own kernels, or only a Tensile config's solutions")
      ->check(CLI::IsMember({"auto", "config"}));
  command.add_option("--math", flags->math, "With ieee, sgemm uses plain f32 arithmetic only")
      ->check(CLI::IsMember({"auto", "ieee"}));
  command.add_option("--candidates", flags->candidates, "How many of the cost model's best to time first")
      ->check(CLI::Range(1, 1'000'000))
      ->capture_default_str();
  command.add_option("--trials", flags->trials, "Also save every candidate's timing, as CSV")->type_name("FILE");
  command.add_flag("--dry-run", flags->dry_run, "List the problems without a device");
  add_output_flags(command, flags->output);
  return [flags] { return run_gemm_tune(*flags); };
}

}  // namespace gpuperf::cmd
