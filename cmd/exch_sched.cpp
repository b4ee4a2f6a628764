#include <fmt/format.h>

#include <array>
#include <chrono>
#include <memory>

#include "base/files.hpp"
#include "base/parallel.hpp"
#include "base/preset.hpp"
#include "base/text.hpp"
#include "choice_flag.hpp"
#include "console.hpp"
#include "exch/activity.hpp"
#include "exch/log.hpp"
#include "exch/report.hpp"
#include "exch/rows_file.hpp"
#include "output.hpp"
#include "progress.hpp"
#include "results/escape.hpp"

namespace gpuperf::cmd {
namespace {

/// In the order of exch::Effort.
constexpr std::array<std::string_view, 3> exch_effort_names{"low", "default", "high"};
constexpr std::int64_t exch_max_runs = 1'000'000;
constexpr std::int64_t exch_max_threads = 4096;

struct ExchFlags {
  std::filesystem::path snapshot;
  std::vector<std::uint32_t> phases;
  std::string preset;
  std::string effort;
  std::optional<std::size_t> warmup;
  std::optional<std::size_t> iterations;
  std::optional<std::size_t> threads;
  bool first_iteration_only = false;
  bool explain = false;
  std::optional<std::uint16_t> dump_tile;
  std::filesystem::path out;
  std::filesystem::path verify;
  std::filesystem::path trace;
  OutputFlags output;
};

exch::RunRequest exch_request(const ExchFlags& flags) {
  const ConfigNode preset = flags.preset.empty() ? ConfigNode() : load_preset("exch-sched", flags.preset);
  preset.allow_only({"effort", "warmup", "iterations", "threads"});
  exch::RunRequest request{
      .warmup = flags.warmup.value_or(preset.integer_or("warmup", 0, 0, exch_max_runs)),
      .iterations = flags.iterations.value_or(preset.integer_or("iterations", 1, 1, exch_max_runs)),
      .threads = flags.threads.value_or(
          preset.integer_or("threads", static_cast<std::int64_t>(core_count()), 1, exch_max_threads))};
  if (const ConfigNode* effort = preset.find("effort")) {
    request.effort = static_cast<exch::Effort>(effort->as_choice(exch_effort_names));
  }
  if (!flags.effort.empty()) {
    request.effort =
        static_cast<exch::Effort>(std::ranges::find(exch_effort_names, flags.effort) - exch_effort_names.begin());
  }
  return request;
}

exch::Snapshot selected_snapshot(const ExchFlags& flags) {
  exch::Snapshot snapshot = exch::read_snapshot(flags.snapshot);
  if (!flags.phases.empty()) exch::keep_phases(snapshot, flags.phases);
  if (flags.first_iteration_only) exch::keep_first_iteration(snapshot);
  if (flags.dump_tile >= snapshot.tile_count) {
    throw InputError(
        fmt::format("--dump-tile {}: the snapshot has tiles 0 to {}", *flags.dump_tile, snapshot.tile_count - 1));
  }
  return snapshot;
}

std::map<std::uint32_t, exch::Program> programs_to_verify(const ExchFlags& flags, const exch::Snapshot& snapshot) {
  auto programs = exch::read_rows(flags.verify);
  for (const exch::Phase& phase : snapshot.phases) {
    if (programs.contains(phase.id)) continue;
    throw InputError(flags.verify.string(), 0,
                     fmt::format("has no rows for phase {}; choose phases with --phase", phase.id));
  }
  if (flags.phases.empty() && programs.size() > snapshot.phases.size()) {
    throw InputError(flags.verify.string(), 0, "has phases that the snapshot lacks; choose phases with --phase");
  }
  return programs;
}

/// What --dump-tile and --explain add about a phase.
std::string phase_remarks(const ExchFlags& flags, const exch::PhaseRun& run, std::uint16_t tile_count) {
  return (flags.dump_tile ? exch::dump_tile(run, *flags.dump_tile, tile_count) : "") +
         (flags.explain ? exch::explain(run) + "\n" : "");
}

results::Fields log_header(const ExchFlags& flags, const exch::RunRequest& request, const exch::Snapshot& snapshot) {
  const std::string effort(exch_effort_names.at(static_cast<std::size_t>(request.effort)));
  return {{"snapshot", results::printable(flags.snapshot.string())},
          {"tiles", std::to_string(snapshot.tile_count)},
          {"phases", std::to_string(snapshot.phases.size())},
          {"warmup", std::to_string(request.warmup)},
          {"iterations", std::to_string(request.iterations)},
          {"repeatAware", flags.first_iteration_only ? "false" : "true"},
          flags.verify.empty() ? results::Field{"effort", effort}
                               : results::Field{"verify", results::printable(flags.verify.string())}};
}

results::Run exch_results(const ExchFlags& flags, results::Fields header, std::span<const exch::PhaseRun> runs) {
  // Only the name, as `compare` takes it from a log: a snapshot is the same wherever it lies, and gzipped or not.
  const std::string file = flags.snapshot.filename().string();
  header.front().value = file.substr(0, file.find(".json"));
  results::Run measured{"gpuperf exch-sched", std::move(header), exch::to_cases(runs)};
  std::ranges::move(results::host_facts(), std::back_inserter(measured.facts));
  return measured;
}

ExitStatus run_exch_sched(const ExchFlags& flags) {
  ConsoleProgress progress;
  exch::RunRequest request = exch_request(flags);
  request.progress = &progress;
  check_output_paths(flags.output,
                     {{flags.snapshot, flags.verify}, flags.preset, {{"--out", flags.out}, {"--trace", flags.trace}}});
  const exch::Snapshot snapshot = selected_snapshot(flags);
  auto programs = flags.verify.empty() ? std::nullopt : std::optional(programs_to_verify(flags, snapshot));
  const auto start = std::chrono::steady_clock::now();
  const std::vector<exch::PhaseRun> runs = programs ? exch::verify_snapshot(snapshot, std::move(*programs), request)
                                                    : exch::schedule_snapshot(snapshot, request);
  const std::chrono::duration<double, std::milli> total = std::chrono::steady_clock::now() - start;

  const bool valid = std::ranges::none_of(runs, [](const auto& run) { return run.violation.has_value(); });
  if (valid && !flags.out.empty()) replace_file(flags.out, exch::rows_to_json(runs));
  if (!flags.trace.empty()) replace_file(flags.trace, exch::to_chrome_trace(runs, snapshot.tile_count));
  const results::Fields header = log_header(flags, request, snapshot);
  const results::Run measured = exch_results(flags, header, runs);
  const std::vector<results::Table> tables = exch::to_tables(runs);
  const auto add_plots = [&](results::Page& page) { exch::add_plots(page, runs, snapshot.tile_count); };
  if (flags.output.format) {
    emit(flags.output, tables, measured, add_plots);
    for (const exch::PhaseRun& run : runs) {
      if (flags.dump_tile || flags.explain) note(trimmed(phase_remarks(flags, run, snapshot.tile_count)));
    }
  } else {
    save_outputs(flags.output, tables, measured, add_plots);
    print(results::to_string(header) + "\n");
    for (const exch::PhaseRun& run : runs) print(phase_remarks(flags, run, snapshot.tile_count) + exch::log_line(run));
    print(fmt::format("totalMs={:.3f}\n", total.count()));
  }
  for (const exch::PhaseRun& run : runs) {
    if (run.violation) note("gpuperf: invalid schedule: " + exch::explain(run));
  }
  return valid ? ExitStatus::done : ExitStatus::check_failed;
}

}  // namespace

Action define_exch_sched(CLI::App& command) {
  command.description("Schedule, encode and validate the exchange phases of a Graphcore IPU");
  const auto flags = std::make_shared<ExchFlags>();
  const auto count = [](std::int64_t least, std::int64_t most) { return CLI::Range(least, most).description(""); };
  command.add_option("snapshot", flags->snapshot, "The transfers of each phase, in JSON")
      ->required()
      ->type_name("FILE");
  command.add_option("--phase", flags->phases, "Only this phase; may be repeated")
      ->allow_extra_args(false)
      ->type_name("ID");
  command.add_option("--preset", flags->preset, preset_flag_help("exch-sched"))->type_name("NAME|FILE");
  auto* effort =
      add_choice_flag(command, "--effort", flags->effort, {exch_effort_names.begin(), exch_effort_names.end()},
                      "More gives shorter schedules, later");
  auto* warmup = command.add_option("--warmup", flags->warmup, "Untimed runs of each phase (default 0)")
                     ->check(count(0, exch_max_runs))
                     ->type_name("N");
  auto* iterations = command.add_option("--iterations", flags->iterations, "Timed runs of each phase (default 1)")
                         ->check(count(1, exch_max_runs))
                         ->type_name("N");
  command.add_option("--threads", flags->threads, "Phases to work on at once (default: one for each core)")
      ->check(count(1, exch_max_threads))
      ->type_name("N");
  command.add_flag("--first-iteration-only", flags->first_iteration_only,
                   "Ignore all source addresses but the first; unsafe inside a Repeat");
  command.add_option("--dump-tile", flags->dump_tile, "List this tile's transfers and disassemble its row")
      ->type_name("TILE");
  command.add_flag("--explain", flags->explain, "Say in words what sets each bound and where the cycles go");
  auto* out = command.add_option("--out", flags->out, "Write the rows")->type_name("ROWS");
  command.add_option("--verify", flags->verify, "Validate these rows instead of scheduling")
      ->excludes(out, effort, warmup, iterations)
      ->type_name("ROWS");
  command.add_option("--trace", flags->trace, "Write every tile's timeline in Chrome's trace format, for Perfetto")
      ->type_name("FILE.json");
  add_output_flags(command, flags->output);
  return [flags] { return run_exch_sched(*flags); };
}

}  // namespace gpuperf::cmd
