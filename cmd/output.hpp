#pragma once

// The flags --format, --results and --report, which mean the same in every subcommand:
//
//   add_output_flags(command, flags->output);   when defining it
//   check_output_paths(flags->output, files);   before the work
//   emit(flags->output, table, run);            after it

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "results/model.hpp"
#include "results/page.hpp"
#include "results/table.hpp"
#include "subcommands.hpp"

namespace gpuperf::cmd {

struct OutputFlags {
  std::optional<results::Format> format;  ///< Unset without the flag, which `emit` takes as a table.
  std::filesystem::path results;
  std::filesystem::path report;
};

/// Adds a subcommand's own plots to its report, in place of results::add_default_plots.
using AddPlots = std::function<void(results::Page&)>;

/// `flags` must outlive the parsing.
void add_output_flags(CLI::App& command, OutputFlags& flags);

/// Only --format, for a subcommand that measures nothing.
void add_format_flag(CLI::App& command, OutputFlags& flags);

/// The files that a command names beside --results and --report. Empty paths stand for flags that were not given.
struct NamedFiles {
  std::vector<std::filesystem::path> inputs;
  std::filesystem::path preset;
  std::vector<std::pair<std::string_view, std::filesystem::path>> outputs;  ///< Each with its flag.
};

/// Throws if an output could not be written, or would replace an input or another output, so that nothing is lost and
/// a long run fails before it starts.
void check_output_paths(const OutputFlags& flags, NamedFiles files);

/// Writes the result file and the report, if they were asked for.
void save_outputs(const OutputFlags& flags, std::span<const results::Table> tables, const results::Run& run,
                  const AddPlots& add_plots = {});

/// save_outputs, and the tables on standard output. A failure of one does not lose the other.
void emit(const OutputFlags& flags, std::span<const results::Table> tables, const results::Run& run,
          const AddPlots& add_plots = {});
void emit(const OutputFlags& flags, const results::Table& table, const results::Run& run,
          const AddPlots& add_plots = {});

/// Only standard output, as for --dry-run.
void print_table(const OutputFlags& flags, const results::Table& table);

}  // namespace gpuperf::cmd
