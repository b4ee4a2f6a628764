#include "output.hpp"

#include <fmt/format.h>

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

void check_output_paths(const OutputFlags& flags, NamedFiles files) {
  if (files.preset.has_extension()) files.inputs.push_back(files.preset);  // a built-in name has none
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
