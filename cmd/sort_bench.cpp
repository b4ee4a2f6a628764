#include <fmt/format.h>

#include "base/files.hpp"
#include "base/preset.hpp"
#include "base/text.hpp"
#include "choice_flag.hpp"
#include "console.hpp"
#include "device/compile_cache.hpp"
#include "device_flag.hpp"
#include "output.hpp"
#include "progress.hpp"
#include "results/compare/report.hpp"
#include "sort/bench/axes.hpp"
#include "sort/bench/report.hpp"
#include "sort/tune/tuner.hpp"
#include "worker.hpp"

namespace gpuperf::cmd {
namespace {

struct SortBenchFlags {
  sort::MatrixRequest matrix;
  std::string device;
  std::filesystem::path cccl;
  std::filesystem::path tuning;
  bool no_vendor = false;
  bool dry_run = false;
  std::string tune;
  sort::SearchOptions search;
  std::filesystem::path out;
  std::filesystem::path trials;
  OutputFlags output;
};

/// The whole matrix would take a CPU hours.
std::vector<sort::SortCase> sort_cases(const SortBenchFlags& flags, bool is_for_cpu) {
  sort::MatrixRequest matrix = flags.matrix;
  if (matrix.preset.empty()) matrix.preset = is_for_cpu ? "quick" : "radix-sort-pairs";
  return sort::expand_matrix(matrix);
}

ExitStatus run_sort_benchmark(const SortBenchFlags& flags, const DeviceInfo& device) {
  if (!flags.cccl.empty() && device.id.backend != Backend::cuda) throw MachineError("--cccl needs a CUDA GPU");
  const sort::BenchmarkRequest request{
      .cases = sort_cases(flags, device.id.backend == Backend::cpu),
      .device = device,
      .has_peer = !flags.no_vendor,
      .cccl = flags.cccl,
      .tuning = flags.tuning.empty() ? sort::Tuning() : sort::read_tuning(flags.tuning, device)};
  exit_on_interrupt("\ngpuperf: interrupted\n");
  ConsoleProgress progress("Narrow it with --axis, as in --axis Elements=2^20.");
  const sort::BenchmarkResult result = sort::run_benchmark(request, progress);
  for (const std::string& line : sort::benchmark_warnings(result)) warn(line);
  const results::Table table = sort::benchmark_table(result);
  emit(flags.output, table, sort::to_run(result));
  if (std::ranges::any_of(result.cases, [](const auto& each) { return !each.failure().empty(); }))
    return ExitStatus::check_failed;
  return table.rows.empty() ? ExitStatus::machine_lacks : ExitStatus::done;
}

std::filesystem::path default_sort_tuning(const DeviceInfo& device) {
  const auto folder = cache_folder("tunings");
  if (!folder) throw InputError("there is no cache to keep the tuning in; give --out");
  return *folder / fmt::format("sort-{}.toml", device.architecture);
}

ExitStatus run_sort_tuning(const SortBenchFlags& flags, const DeviceInfo& device) {
  const sort::TuneRequest request{.target = flags.tune == "cub" ? sort::Target::cub : sort::Target::ours,
                                  .cases = sort_cases(flags, false),
                                  .device = device,
                                  .cccl = flags.cccl,
                                  .search = flags.search,
                                  .out = flags.out.empty() ? default_sort_tuning(device) : flags.out,
                                  .worker_command = worker_command("sort-bench")};
  exit_on_interrupt("\ngpuperf: interrupted; the same command goes on from here\n");
  ConsoleProgress progress("Narrow it with --axis, as in --axis KeyT=I32. It can be interrupted and resumed.");
  const sort::TuneResult result = sort::tune(request, progress);
  note(fmt::format("tuning: {}", request.out.string()));
  if (!flags.trials.empty()) replace_file(flags.trials, render(sort::variant_table(result), results::Format::csv));

  std::vector<results::Table> tables;
  if (!result.tuned.cases.empty())
    tables = results::comparison_tables(results::compare({&result.standard, 1}, {&result.tuned, 1}));
  tables.push_back(sort::tuning_table(result));
  emit(flags.output, tables, result.tuned);
  return result.found_wrong_output ? ExitStatus::check_failed : ExitStatus::done;
}

ExitStatus run_sort_bench(const SortBenchFlags& flags, bool tunes) {
  const std::vector<sort::SortCase> cases = sort_cases(flags, equal_ignoring_case(flags.device, "cpu"));
  if (flags.dry_run) {
    print_table(flags.output, sort::case_table(cases));
    return ExitStatus::done;
  }
  check_output_paths(flags.output, {{flags.matrix.keys_file, flags.tuning},
                                    flags.matrix.preset,
                                    {{"--out", flags.out}, {"--trials", flags.trials}}});
  const DeviceInfo device = chosen_device(flags.device);
  return tunes ? run_sort_tuning(flags, device) : run_sort_benchmark(flags, device);
}

}  // namespace

Action define_sort_bench(CLI::App& command) {
  const auto flags = std::make_shared<SortBenchFlags>();
  command.description("Check, time and tune radix sorts: gpuperf's own beside CUB's");
  command.add_option("--preset", flags->matrix.preset, preset_flag_help("sort-bench"))->type_name("NAME|FILE");
  command
      .add_option("--axis", flags->matrix.axes,
                  "Values for KeyT, ValueT, OffsetT, Elements, Entropy, Order or Data, as in Elements=2^20,1000")
      ->type_name("NAME=VALUES");
  command
      .add_option("--keys", flags->matrix.keys_file,
                  "Sort the raw keys in this file; give their type with --axis KeyT=")
      ->type_name("FILE");
  add_device_flag(command, flags->device);
  auto* cccl = command.add_option("--cccl", flags->cccl, "Take CUB from this CCCL checkout, not from the toolkit")
                   ->type_name("DIR");
  command.add_flag("--no-vendor", flags->no_vendor, "Leave out the peer")->excludes(cccl);
  command.add_flag("--dry-run", flags->dry_run, "List the cases without a device");
  auto* tune = add_choice_flag(command, "--tune", flags->tune, {"gpuperf", "cub"},
                               "Search the policies of our sort, or with 'cub' those of CUB's onesweep")
                   ->expected(0, 1)
                   ->default_str("gpuperf")
                   ->type_name("[gpuperf|cub]");
  command.add_option("--out", flags->out, "The tuning to write or add to (default: one in the cache)")
      ->type_name("TUNING")
      ->needs(tune);
  command
      .add_flag("--allow-losses", flags->search.allows_losses,
                "Keep a tuning that wins overall but clearly loses somewhere")
      ->needs(tune);
  command.add_flag("--exhaustive", flags->search.is_exhaustive, "Time every one of CUB's variants")->needs(tune);
  command.add_option("--trials", flags->trials, "Also save every variant's score, as CSV")
      ->type_name("FILE")
      ->needs(tune);
  command.add_option("--tuning", flags->tuning, "Run both sorts as this file tunes them")
      ->type_name("TUNING")
      ->excludes(tune);
  add_output_flags(command, flags->output);
  return [flags, tune] { return run_sort_bench(*flags, tune->count() > 0); };
}

}  // namespace gpuperf::cmd
