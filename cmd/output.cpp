#include "output.hpp"

#include <map>

#include "base/files.hpp"
#include "console.hpp"
#include "gpuperf/error.hpp"

namespace gpuperf::cmd {

void add_format_flag(CLI::App& command, OutputFlags& flags) {
  using results::Format;
  static const std::map<std::string, Format> formats = {
      {"table", Format::table}, {"markdown", Format::markdown}, {"csv", Format::csv}, {"json", Format::json}};
  command
      .add_option_function<std::string>(
          "--format", [&flags](const std::string& name) { flags.format = formats.at(name); },
          "What standard output carries")
      ->transform(CLI::IsMember(formats, CLI::ignore_case).description(""))
      ->type_name("table|markdown|csv|json");
}

void add_output_flags(CLI::App& command, OutputFlags& flags) {
  add_format_flag(command, flags);
  command.add_option("--results", flags.results, "Also save the measurements, for compare")->type_name("FILE");
  command.add_option("--report", flags.report, "Also write a page with tables and plots")->type_name("FILE.html");
}

void check_output_paths(const OutputFlags& flags) {
  if (!flags.results.empty()) require_writable(flags.results);
  if (flags.report.empty()) return;
  require_writable(flags.report);
  if (flags.report.lexically_normal() == flags.results.lexically_normal()) {
    throw InputError(flags.report.string(), 0, "named by both --results and --report; give each its own file");
  }
}

void save_outputs(const OutputFlags& flags, std::span<const results::Table> tables, const results::Run& run,
                  const AddPlots& add_plots) {
  if (!flags.results.empty()) replace_file(flags.results, results::to_json(run));
  if (flags.report.empty()) return;
  results::Page page(run.tool);
  if (!run.failure.empty()) page.add_paragraph("The run failed: " + run.failure);
  for (const results::Table& table : tables) page.add_table(table);
  add_plots ? add_plots(page) : results::add_default_plots(page, run);
  results::add_facts(page, run);
  replace_file(flags.report, page.html());
}

void emit(const OutputFlags& flags, std::span<const results::Table> tables, const results::Run& run,
          const AddPlots& add_plots) {
  // The files come first, since a closed pipe ends the process.
  std::exception_ptr not_saved;
  try {
    save_outputs(flags, tables, run, add_plots);
  } catch (const Error&) {
    not_saved = std::current_exception();
  }
  print(results::render(tables, flags.format.value_or(results::Format::table)));
  if (not_saved) std::rethrow_exception(not_saved);
}

void emit(const OutputFlags& flags, const results::Table& table, const results::Run& run, const AddPlots& add_plots) {
  emit(flags, std::span(&table, 1), run, add_plots);
}

void print_table(const OutputFlags& flags, const results::Table& table) {
  print(results::render(table, flags.format.value_or(results::Format::table)));
}

}  // namespace gpuperf::cmd
