#include <fmt/format.h>

#include <algorithm>

#include "base/preset.hpp"
#include "choice_flag.hpp"
#include "console.hpp"
#include "device_flag.hpp"
#include "gemm/input/workload.hpp"
#include "gemm/problem_fields.hpp"
#include "gemm/select/answers.hpp"
#include "gemm/select/export.hpp"
#include "gemm/tune/report.hpp"
#include "output.hpp"
#include "progress.hpp"

namespace gpuperf::cmd {
namespace {

struct GemmSelectFlags {
  std::vector<std::filesystem::path> libraries;
  std::vector<std::string> problems;
  std::vector<std::filesystem::path> inputs;
  std::string preset;
  std::string device;
  std::string math = "auto";
  std::string kernel;
  std::filesystem::path misses;
  std::filesystem::path export_folder;
  std::string keep;
  bool all = false;
  bool explain = false;
  bool run = false;
  OutputFlags output;
};

std::vector<gemm::Problem> problems_to_select(const GemmSelectFlags& flags) {
  std::vector<gemm::Problem> problems(flags.problems.size());
  std::ranges::transform(flags.problems, problems.begin(), gemm::parse_problem);
  if (!flags.inputs.empty() || !flags.preset.empty()) {
    const gemm::Workload workload = gemm::read_workload(flags.inputs, flags.preset);
    for (const std::string& line : workload.notes) note(line);
    for (const gemm::Omission& omission : workload.skipped) warn(describe(omission));
    std::ranges::transform(workload.entries, std::back_inserter(problems), &gemm::WorkloadEntry::problem);
  }
  if (problems.empty() && !flags.all && flags.export_folder.empty())
    throw InputError("no problem to select for; try --problem sgemm,NT,1024,512,1,256, or --problems FILE");
  return problems;
}

bool is_tensile_logic(const gemm::LibraryText& library) {
  return !library.text.starts_with('{') && gemm::is_logic_file(library.text);
}

ExitStatus answer_as_tensile(const GemmSelectFlags& flags, std::span<const gemm::LibraryText> files,
                             std::span<const gemm::Problem> problems) {
  if (!std::ranges::all_of(files, is_tensile_logic))
    throw InputError("Tensile's logic files and gpuperf's libraries hold different kernels; give one kind at a time");
  if (flags.run || flags.all || !flags.export_folder.empty() || !flags.kernel.empty() || !flags.misses.empty())
    throw InputError(
        "a logic file only names Tensile's kernels; --run, --all, --export, --kernel and --misses need ours");
  gemm::TensileLibrary library;
  for (const gemm::LibraryText& file : files) library.add(file.text, file.name);
  for (const std::string& line : library.notes()) note(line);
  if (problems.size() == 1 && !library.select(problems.front())) {
    throw InputError(fmt::format("no kernel for {}: {}", gemm::short_description(problems.front()),
                                 library.why_no_choice(problems.front())));
  }
  print_table(flags.output, gemm::tensile_table(library, problems));
  return ExitStatus::done;
}

void export_selections(const GemmSelectFlags& flags, const gemm::Selector& selector,
                       std::span<const gemm::Problem> problems) {
  const auto keep = flags.keep.empty() ? std::nullopt : std::optional(gemm::parse_keep_rule(flags.keep));
  const auto selections = gemm::select_all(selector, problems, flags.kernel);
  for (const std::string& line : gemm::export_deployment(flags.export_folder, selector, problems, selections, keep))
    note(line);
}

ExitStatus answer_from_libraries(const GemmSelectFlags& flags, const gemm::Selector& selector,
                                 std::span<const gemm::Problem> problems) {
  const std::vector<gemm::Selection> selections = gemm::select_all(selector, problems, flags.kernel);
  std::vector<gemm::Measurement> measurements;
  if (flags.run) {
    ConsoleProgress progress;
    measurements = gemm::run_selections(selector, problems, selections, progress);
    for (const std::string& line : gemm::warnings(measurements)) warn(line);
  }
  std::vector<results::Table> tables;
  tables.push_back(gemm::selection_table(selector, problems, selections, measurements));
  for (std::size_t i = 0; flags.explain && i < problems.size(); ++i) {
    results::Table explanation = gemm::explanation_table(selector, problems[i], selections[i]);
    if (flags.output.format == results::Format::csv) {  // which holds one table
      note(render(explanation, results::Format::table));
    } else {
      tables.push_back(std::move(explanation));
    }
  }
  emit(flags.output, tables,
       flags.run ? gemm::to_run("gpuperf gemm-select", measurements, selector.device()) : results::Run());
  const auto count = [&](results::Outcome outcome) {
    return std::ranges::count(measurements, outcome, &gemm::Measurement::outcome);
  };
  if (count(results::Outcome::failed) > 0) return ExitStatus::check_failed;
  return flags.run && count(results::Outcome::ok) == 0 ? ExitStatus::machine_lacks : ExitStatus::done;
}

ExitStatus run_gemm_select(const GemmSelectFlags& flags) {
  if (!flags.run && !(flags.output.results.empty() && flags.output.report.empty()))
    throw InputError("--results and --report save measurements, so they need --run");
  NamedFiles named{flags.libraries, flags.preset, {{"--misses", flags.misses}}};
  named.inputs.insert(named.inputs.end(), flags.inputs.begin(), flags.inputs.end());
  check_output_paths(flags.output, std::move(named));
  std::vector<gemm::Problem> problems = problems_to_select(flags);
  std::vector<gemm::LibraryText> files = gemm::read_libraries(flags.libraries);
  if (std::ranges::any_of(files, is_tensile_logic)) return answer_as_tensile(flags, files, problems);

  const gemm::Selector selector(
      gemm::combine_libraries(std::move(files), chosen_device(flags.device), !flags.device.empty()),
      flags.math == "ieee" ? gemm::Math::ieee : gemm::Math::automatic, flags.misses);
  for (const std::string& line : selector.libraries().warnings) warn(line);
  const bool only_exports = problems.empty() && !flags.all && !flags.run;
  if (flags.all || problems.empty()) {
    for (const std::uint32_t entry : selector.entries())
      problems.push_back(selector.libraries().table.entries[entry].problem);
  }
  if (problems.empty()) throw InputError("no library has a problem for this device; name a library, or some problems");
  if (!flags.export_folder.empty()) export_selections(flags, selector, problems);
  return only_exports ? ExitStatus::done : answer_from_libraries(flags, selector, problems);
}

}  // namespace

Action define_gemm_select(CLI::App& command) {
  const auto flags = std::make_shared<GemmSelectFlags>();
  command.description("Choose a GEMM kernel for any problem; run it, or export it");
  command
      .add_option("library", flags->libraries,
                  "Libraries from gemm-tune, an export, Tensile logic files, or h100 (the default on Hopper GPUs)")
      ->type_name("LIBRARY");
  command.add_option("--problem", flags->problems, "As in sgemm,NT,M,N,BATCH,K; may be repeated")
      ->allow_extra_args(false)
      ->type_name("PROBLEM");
  command.add_option("--problems", flags->inputs, "Any input of gemm-tune; may be repeated")
      ->allow_extra_args(false)
      ->type_name("INPUT");
  command.add_option("--preset", flags->preset, preset_flag_help("gemm-tune"))->type_name("NAME|FILE");
  command.add_flag("--all", flags->all, "Every problem that the libraries have");
  add_device_flag(command, flags->device);
  add_choice_flag(command, "--math", flags->math, {"auto", "ieee"}, "With ieee, sgemm uses plain f32 arithmetic only");
  command.add_option("--kernel", flags->kernel, "Use this kernel, whatever the libraries say")->type_name("NAME");
  command.add_flag("--explain", flags->explain, "Show the runners-up, and why others were ruled out");
  command.add_flag("--run", flags->run, "Check each choice, and time it beside the vendor's");
  command.add_option("--misses", flags->misses, "Append the problems with no exact match, for gemm-tune")
      ->type_name("FILE");
  CLI::Option* folder =
      command.add_option("--export", flags->export_folder, "Write a library with compiled kernels, and their sources");
  folder->type_name("DIR");
  command
      .add_option("--keep", flags->keep, "Export only so many kernels, or the fewest that keep so much of the speed")
      ->needs(folder)
      ->type_name("N|P%");
  add_output_flags(command, flags->output);
  return [flags] { return run_gemm_select(*flags); };
}

}  // namespace gpuperf::cmd
