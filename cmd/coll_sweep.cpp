#include <fmt/format.h>

#include "base/files.hpp"
#include "base/preset.hpp"
#include "coll/report/report.hpp"
#include "coll/report/rules.hpp"
#include "coll/sweep.hpp"
#include "console.hpp"
#include "device_flag.hpp"
#include "output.hpp"
#include "progress.hpp"
#include "worker.hpp"

namespace gpuperf::cmd {
namespace {

struct CollSweepFlags {
  std::string preset;
  std::string backend;
  std::string device;
  std::string timeout = "60s";
  std::vector<std::filesystem::path> from;
  std::filesystem::path out;
  coll::PlanFlags plan;
  coll::RankRequest ranks;
  bool search = false;
  bool isolate = false;
  bool fresh = false;
  bool no_confirm = false;
  bool dry_run = false;
  OutputFlags output;
};

ConfigNode sweep_preset(const CollSweepFlags& flags) {
  return flags.preset.empty() ? ConfigNode() : load_preset("coll-sweep", flags.preset);
}

std::optional<coll::Library> library_asked_for(const CollSweepFlags& flags) {
  return flags.backend.empty() ? std::nullopt : std::optional(coll::parse_library(flags.backend));
}

coll::SweepRequest sweep_request(const CollSweepFlags& flags) {
  constexpr Seconds usual_budget = std::chrono::minutes(5);
  const ConfigNode preset = sweep_preset(flags);
  const auto device = flags.device.empty() ? std::nullopt : std::optional(parse_device_id(flags.device));
  const coll::Library library = coll::choose_library(library_asked_for(flags), device, coll::library_of_preset(preset));
  coll::SweepRequest request{
      .plan = coll::make_plan(library, preset, flags.plan),
      .ranks = flags.ranks,
      .running = {launchable_worker_command(), parse_duration(flags.timeout), flags.isolate, !flags.fresh},
      .confirms = !flags.no_confirm};
  if (request.running.patience < Seconds(1) || request.running.patience > std::chrono::weeks(1)) {
    throw InputError(fmt::format("--timeout must be from 1s to 7d, not {}", flags.timeout));
  }
  if (flags.search && !request.plan.budget) request.plan.budget = usual_budget;
  request.ranks.first_device = device ? device->index : 0;
  return request;
}

coll::Study study_from_files(const CollSweepFlags& flags) {
  const ConfigNode preset = sweep_preset(flags);
  coll::StudyHints hints{.library = flags.backend.empty() ? coll::library_of_preset(preset) : library_asked_for(flags)};
  if (flags.ranks.processes || flags.ranks.gpus_each) {
    hints.ranks = flags.ranks.processes.value_or(1) * flags.ranks.gpus_each.value_or(1);
  }
  const coll::Plan plan = coll::make_plan(hints.library.value_or(coll::Library::nccl), preset, flags.plan);
  hints.operation.collective = coll::collective_names.at(static_cast<std::size_t>(plan.collectives.front()));
  hints.reference = plan.reference;
  return coll::read_study(flags.from, hints);
}

coll::Study measured_study(const CollSweepFlags& flags) {
  const coll::SweepRequest request = sweep_request(flags);
  exit_on_interrupt("\ngpuperf: interrupted; the same command goes on from here\n");
  ConsoleProgress progress("Search with --budget instead, as in --budget 10m. It can be interrupted and resumed.");
  return coll::run_sweep(request, progress);
}

ExitStatus run_coll_sweep(const CollSweepFlags& flags) {
  if (flags.dry_run) {
    print_table(flags.output, coll::list_cases(sweep_request(flags)));
    return ExitStatus::done;
  }
  check_output_paths(flags.output, {flags.from, flags.preset, {{"--out", flags.out}}});
  const coll::Study study = flags.from.empty() ? measured_study(flags) : study_from_files(flags);
  const std::optional<coll::Advice> advice = coll::advise(study);
  const bool has_rules = advice && !advice->rules.empty();
  const std::filesystem::path rules = flags.out.empty() || !has_rules ? "" : absolute(flags.out).lexically_normal();
  if (!flags.out.empty() && !has_rules) warn("no rules were written, since no setting ran properly");
  const std::vector<results::Table> tables = coll::report_tables(study, advice, rules);
  if (flags.output.format == results::Format::csv) {
    for (const results::Table& table : tables) std::ranges::for_each(table.footnotes, note);
  }
  // The rules come first, since a closed pipe ends the process; a failure to write them must not lose the rest.
  std::exception_ptr not_saved;
  try {
    if (!rules.empty()) replace_file(rules, coll::rule_file(study, *advice, rules));
  } catch (const Error&) {
    not_saved = std::current_exception();
  }
  emit(flags.output, tables, coll::to_run(study), [&](results::Page& page) { coll::add_plots(page, study); });
  if (not_saved) std::rethrow_exception(not_saved);
  if (study.has_failure()) return ExitStatus::check_failed;
  const bool ran_any = std::ranges::count(study.observations, results::Outcome::ok, &coll::Measurement::outcome) > 0;
  return ran_any ? ExitStatus::done : ExitStatus::machine_lacks;
}

/// The short flags and their long names are those of nccl-tests.
void add_measurement_flags(CLI::App& command, coll::PlanFlags& flags) {
  const auto add = [&](const char* names, auto& value, const char* help, const char* type) {
    return command.add_option(names, value, help)->type_name(type)->group("What to measure");
  };
  const auto from = [](int least, int most = coll::most_repeats) { return CLI::Range(least, most).description(""); };
  add("--collective,--collectives", flags.collectives,
      "all_reduce (default), all_gather, reduce_scatter, broadcast, reduce, alltoall, sendrecv, or all", "NAME,...")
      ->delimiter(',');
  add("-b,--minbytes", flags.first_size, "The first size", "SIZE");
  add("-e,--maxbytes", flags.last_size, "The last size", "SIZE");
  add("-f,--stepfactor", flags.size_factor, "The factor between sizes", "N")->check(from(1));
  add("-i,--stepbytes", flags.size_step, "Without -f, the step between sizes (default: 1M)", "SIZE");
  add("-d,--datatype", flags.types, "float (default), half, bfloat16, double, int8, int32, ..., or all", "TYPE,...")
      ->delimiter(',');
  add("-o,--op", flags.reductions, "sum (default), prod, min, max, avg, or all", "OP,...")->delimiter(',');
  add("-r,--root", flags.root, "The root of broadcast and reduce (default: 0)", "RANK")->check(from(0));
  add("-n,--iters", flags.iterations, "Calls in a sample (default: 20)", "N")->check(from(1));
  add("-w,--warmup_iters", flags.warmups, "Calls before the first sample (default: 5)", "N")->check(from(0));
  add("-N,--run_cycles", flags.cycles, "Samples of each size in a process (default: 5)", "N")->check(from(1));
  add("-a,--average", flags.average, "Whose time: 0 rank 0's, 1 the mean (default), 2 the least, 3 the most", "N");
  add("-c,--check", flags.checks, "0 leaves the results unchecked", "0|1");
  add("--replicates", flags.replicates, "Fresh processes for each setting (default: 2)", "N")
      ->check(from(1, coll::most_replicates));
  add("--set", flags.fixed, "Give a knob or variable its value in the reference", "KNOB=VALUE");
  add("--vary", flags.varied, "Add a layer that moves a knob or variable", "KNOB=A,B,...");
  add("--budget", flags.budget, "Search the values for about this long, in place of the sweeps", "TIME");
}

}  // namespace

Action define_coll_sweep(CLI::App& command) {
  const auto flags = std::make_shared<CollSweepFlags>();
  command.description("Sweep the settings of NCCL, RCCL or Open MPI, explain them, and say which to use");
  command.add_option("--preset", flags->preset, preset_flag_help("coll-sweep"))->type_name("NAME|FILE");
  command.add_option("--backend", flags->backend, "Default: the first GPU's, else mpi")->type_name("nccl|rccl|mpi");
  add_device_flag(command, flags->device);
  command
      .add_option("--ranks", flags->ranks.processes, "How many to start (default: one for each GPU, and at least 2)")
      ->type_name("N")
      ->check(CLI::Range(1, coll::most_repeats).description(""));
  command.add_option("-g,--ngpus", flags->ranks.gpus_each, "Ranks for each of --ranks or of the launcher's processes")
      ->type_name("N")
      ->check(CLI::Range(1, coll::most_local_ranks).description(""));
  CLI::Option* launcher =
      command
          .add_option("--launcher", flags->ranks.launcher, "Start the ranks with this, as in 'srun' or 'mpirun -n 16'")
          ->type_name("CMD");
  command.add_option("--out", flags->out, "Write the best setting for each size as a rule file")->type_name("RULES");
  CLI::Option* dry_run = command.add_flag("--dry-run", flags->dry_run, "List the cases without a device");
  command.add_option("--from", flags->from, "Report on earlier results, a CSV of measurements or nccl-tests logs")
      ->type_name("FILE...")
      ->excludes(launcher, dry_run);
  command
      .add_option("--timeout", flags->timeout, "Ranks count as hung after this long without progress (default: 60s)")
      ->type_name("TIME");
  command.add_flag("--search", flags->search, "As --budget 5m");
  command.add_flag("--isolate", flags->isolate, "Start new processes for every setting");
  command.add_flag("--no-confirm", flags->no_confirm, "Leave out the fresh run against the defaults");
  command.add_flag("--fresh", flags->fresh, "Do not resume an earlier run");
  add_output_flags(command, flags->output);
  add_measurement_flags(command, flags->plan);
  return [flags] { return run_coll_sweep(*flags); };
}

}  // namespace gpuperf::cmd
