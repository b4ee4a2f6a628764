#include "output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/embedded.hpp"
#include "base/files.hpp"
#include "console.hpp"
#include "flags.hpp"
#include "gpuperf/error.hpp"
#include "results/run_page.hpp"

namespace gpuperf::cmd {
namespace {

bool is_built_in_name(const std::filesystem::path& preset) {
  return std::ranges::any_of(embedded_files(), [&](const EmbeddedFile& file) {
    return file.path.starts_with("presets/") && std::filesystem::path(file.path).stem() == preset;
  });
}

std::string report_page(const OutputFlags& flags, const Findings& findings) {
  results::Page page(flags.report_title);
  if (!findings.run.failure.empty()) page.add_paragraph("The run failed: " + findings.run.failure);
  for (const results::Table& table : findings.tables) page.add_table(table);
  findings.add_plots ? findings.add_plots(page) : results::add_default_plots(page, findings.run);
  results::add_facts(page, findings.run);
  return page.html();
}

ExitStatus status_of_cases(const results::Run& run) {
  const auto has = [&](results::Outcome outcome) {
    return std::ranges::find(run.cases, outcome, &results::Case::outcome) != run.cases.end();
  };
  if (has(results::Outcome::failed)) return ExitStatus::check_failed;
  return has(results::Outcome::ok) || run.cases.empty() ? ExitStatus::done : ExitStatus::machine_lacks;
}

}  // namespace

void add_format_flag(CLI::App& command, OutputFlags& flags) {
  add_choice<results::Format>(command, "--format", {"table", "markdown", "csv", "json"}, flags.format,
                              "What standard output carries");
}

void add_output_flags(CLI::App& command, OutputFlags& flags) {
  add_format_flag(command, flags);
  add_value(command, "--results FILE", flags.results, "Also save the measurements, for compare");
  add_value(command, "--report FILE.html", flags.report, "Also write a page with tables and plots");
  flags.report_title = "gpuperf " + command.get_name();
}

void check_output_paths(const OutputFlags& flags, NamedFiles files) {
  if (!is_built_in_name(files.preset)) files.inputs.push_back(files.preset);
  files.outputs.insert(files.outputs.end(), {{"--results", flags.results}, {"--report", flags.report}});
  std::error_code ignored;
  const auto resolved = [&](const std::filesystem::path& path) { return weakly_canonical(absolute(path), ignored); };
  std::map<std::filesystem::path, std::string_view> roles;
  for (const std::filesystem::path& input : files.inputs) {
    if (!input.empty()) roles.emplace(resolved(input), "an input");
  }
  for (const auto& [flag, path] : files.outputs) {
    if (path.empty()) continue;
    require_writable(path);
    if (is_other(status(path, ignored))) continue;  // as /dev/null, which holds nothing to lose
    if (const auto [found, is_new] = roles.emplace(resolved(path), flag); !is_new)
      throw InputError(path.string(), 0, fmt::format("is both {} and {}; give each its own file", found->second, flag));
  }
}

ExitStatus save_files(std::span<const OutputFile> files) {
  ExitStatus worst = ExitStatus::done;
  for (const OutputFile& file : files) {
    if (file.path.empty()) continue;
    worst = std::max(worst, reporting_errors([&] {
                       replace_file(file.path, file.content());
                       return ExitStatus::done;
                     }));
  }
  return worst;
}

ExitStatus emit(const OutputFlags& flags, Findings findings) {
  findings.files.push_back({flags.results, [&] { return results::to_json(findings.run); }});
  findings.files.push_back({flags.report, [&] { return report_page(flags, findings); }});
  const ExitStatus saved = save_files(findings.files);
  print(findings.printed ? *findings.printed : results::render(findings.tables, flags.format));
  if (flags.format == results::Format::csv) {
    for (const results::Table& table : findings.tables) std::ranges::for_each(table.footnotes, note);
  }
  return std::max(findings.status.value_or(status_of_cases(findings.run)), saved);
}

ExitStatus print_table(const OutputFlags& flags, const results::Table& table) {
  print(results::render(table, flags.format));
  return ExitStatus::done;
}

}  // namespace gpuperf::cmd
