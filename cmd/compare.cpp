#include "results/compare/compare.hpp"

#include <fmt/format.h>

#include <memory>

#include "base/files.hpp"
#include "base/preset.hpp"
#include "base/units.hpp"
#include "choice_flag.hpp"
#include "console.hpp"
#include "gpuperf/error.hpp"
#include "output.hpp"
#include "results/compare/match.hpp"
#include "results/compare/report.hpp"
#include "results/compare/self_check.hpp"
#include "results/escape.hpp"
#include "results/read.hpp"

namespace gpuperf::cmd {
namespace {

struct CompareFlags {
  std::vector<std::filesystem::path> files;
  std::vector<std::filesystem::path> ref;
  std::vector<std::filesystem::path> cmp;
  bool self_check = false;
  std::string preset;
  std::string rule;
  std::optional<std::string> threshold;
  std::optional<std::string> variation;
  std::optional<std::string> metric;
  std::vector<std::string> benchmarks;
  std::vector<std::string> axes;
  std::vector<std::string> statuses;
  std::filesystem::path junit;
  OutputFlags output;
};

results::CompareSettings compare_settings(const CompareFlags& flags) {
  auto settings = flags.preset.empty() ? results::CompareSettings() : results::load_compare_preset(flags.preset);
  if (!flags.rule.empty()) settings.rule = flags.rule == "nvbench" ? results::Rule::nvbench : results::Rule::standard;
  results::Gate& overriding = settings.gates.emplace_back(results::Gate{.metric = flags.metric});
  if (flags.threshold) overriding.threshold = parse_percent(*flags.threshold);
  if (flags.variation) overriding.variation = parse_percent(*flags.variation);
  settings.filter.benchmarks = flags.benchmarks;
  for (const std::string& axis : flags.axes) settings.filter.axes.push_back(results::parse_axis_filter(axis));
  return settings;
}

/// The reference's files first.
std::vector<std::filesystem::path> compare_inputs(const CompareFlags& flags) {
  const bool by_flags = flags.files.empty() && !flags.ref.empty() && !flags.cmp.empty() && !flags.self_check;
  const bool by_position =
      flags.ref.empty() && flags.cmp.empty() && !flags.files.empty() && (flags.self_check || flags.files.size() <= 2);
  if (!by_flags && !by_position) {
    throw InputError("compare takes REF CMP, or --ref FILE... --cmp FILE..., or one TABLE, or --self-check FILE...");
  }
  auto inputs = by_flags ? flags.ref : flags.files;
  inputs.insert(inputs.end(), flags.cmp.begin(), flags.cmp.end());
  return inputs;
}

/// A run for each file, or two from a comparison table that is given alone.
std::vector<results::Run> read_compared_runs(const std::vector<std::filesystem::path>& inputs) {
  std::vector<results::Run> runs;
  for (results::ResultFile& file : results::read_results(inputs)) {
    for (const std::string& warning : file.warnings) warn(warning);
    if (file.reference.has_value() != (inputs.size() == 1)) {
      throw InputError(inputs[runs.size()].string(), 0,
                       file.reference ? "is a comparison table, with both sides in it; give it alone"
                                      : "holds one run; give another to compare it with");
    }
    if (file.reference) runs.push_back(std::move(*file.reference));
    runs.push_back(std::move(file.run));
  }
  return runs;
}

ExitStatus run_self_check(const OutputFlags& output, std::span<const results::Run> runs,
                          const results::CompareSettings& settings) {
  const auto check = results::self_check(runs, settings);
  emit(output, results::self_check_table(check), results::pooled_run(runs),
       [&](results::Page& page) { results::add_self_check_plot(page, check); });
  return ExitStatus::done;
}

ExitStatus run_compare(const CompareFlags& flags) {
  const auto settings = compare_settings(flags);
  results::StatusFilter listed;
  for (const std::string& name : flags.statuses) listed.push_back(results::parse_status(name));
  const auto inputs = compare_inputs(flags);
  check_output_paths(flags.output, {inputs, flags.preset, {{"--junit", flags.junit}}});
  const auto runs = read_compared_runs(inputs);
  if (flags.self_check) return run_self_check(flags.output, runs, settings);

  const std::size_t ref_count = std::max<std::size_t>(flags.ref.size(), 1);
  const auto cmp = std::span(runs).subspan(ref_count);
  const auto comparison = results::compare(std::span(runs).first(ref_count), cmp, settings);
  const auto& [format, results_path, report_path] = flags.output;
  if (!results_path.empty()) replace_file(results_path, results::to_json(results::pooled_run(cmp)));
  if (!report_path.empty()) replace_file(report_path, results::to_html(comparison, listed));
  if (!flags.junit.empty()) replace_file(flags.junit, results::to_junit(comparison));
  print(results::render(comparison, format.value_or(results::Format::table), listed));
  if (format == results::Format::csv) {
    for (const std::string& line : comparison.notes) note(results::printable(line));
    note(results::verdict_line(comparison));
  }
  return comparison.passes() ? ExitStatus::done : ExitStatus::check_failed;
}

}  // namespace

Action define_compare(CLI::App& command) {
  auto flags = std::make_shared<CompareFlags>();
  command.description("Judge runs against a reference; status 1 if a case is slower or starts failing");
  command.add_option("FILE", flags->files, "REF CMP, or one comparison TABLE")->type_name("");
  command.add_option("--ref", flags->ref, "Runs of the reference")->type_name("FILE...");
  command.add_option("--cmp", flags->cmp, "Runs of the code under test")->type_name("FILE...");
  auto* self_check = command.add_flag("--self-check", flags->self_check,
                                      "The files are runs of unchanged code: report the smallest change detectable");
  command.add_option("--threshold", flags->threshold, "The smallest change that matters (1%; any for an exact metric)")
      ->type_name("PERCENT");
  command.add_option("--variation", flags->variation, "The standard deviation between processes, if you know it")
      ->type_name("PERCENT");
  command.add_option("--metric", flags->metric, "The metric to judge (each case's first)")->type_name("NAME");
  add_choice_flag(command, "--rule", flags->rule, {"standard", "nvbench"},
                  "nvbench gives the verdicts and table of NVBench's legacy script");
  command.add_option("--preset", flags->preset, preset_flag_help("compare"))->type_name("NAME|FILE");
  command.add_option("--benchmark", flags->benchmarks, "Judge only benchmarks that match; may be repeated")
      ->type_name("PATTERN")
      ->allow_extra_args(false);
  command.add_option("--axis", flags->axes, "Judge only cases with these values; may be repeated")
      ->type_name("NAME=VALUE,...")
      ->allow_extra_args(false);
  command.add_option("--status", flags->statuses, "List only these rows; the verdict still covers all")
      ->type_name("SLOW,FAILED,...")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->excludes(self_check);
  add_output_flags(command, flags->output);
  command.add_option("--junit", flags->junit, "Also write JUnit XML")->type_name("FILE.xml")->excludes(self_check);
  return [flags] { return run_compare(*flags); };
}

}  // namespace gpuperf::cmd
