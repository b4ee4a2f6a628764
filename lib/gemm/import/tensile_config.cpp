#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>

#include "base/text.hpp"
#include "base/yaml.hpp"
#include "gemm/import/readers.hpp"
#include "gemm/import/tensile_epilogue.hpp"
#include "gemm/import/tensile_problem_type.hpp"
#include "gemm/import/tensile_sizes.hpp"

namespace gpuperf::gemm {
namespace {

const std::string ignored_settings_heading = "ignored Tensile settings";

/// Configs circulate with two faults, for which a YAML parser's own message would be no help.
void explain_known_damage(std::string_view text, const std::string& file) {
  std::size_t colon_line = 0;
  std::size_t operation_line = 0;
  std::size_t line_number = 0;
  bool indented = false;
  for (const std::string_view line : split_lines(text)) {
    ++line_number;
    const std::string_view content = trimmed(line.substr(0, line.find('#')));
    if (content == "GlobalParameters" && colon_line == 0) colon_line = line_number;
    if (content.starts_with("OperationType") && operation_line == 0) operation_line = line_number;
    indented = indented || (line.starts_with("  ") && !content.empty());
  }
  const bool collapsed = !indented && operation_line != 0;
  constexpr std::string_view collapse =
      "the indentation has been collapsed, as happens to text copied from a web page, and YAML needs it; download the "
      "raw file instead";
  if (colon_line != 0) {
    throw InputError(
        file, colon_line,
        fmt::format("the colon after GlobalParameters is missing; change this line to 'GlobalParameters:'{}{}",
                    collapsed ? ". Also, " : "", collapsed ? collapse : ""));
  }
  if (collapsed) throw InputError(file, operation_line, collapse);
}

/// DataInitTypeAlpha and DataInitTypeBeta: codes 0, 1 and 2 stand for those values, and 2 is Tensile's default.
double scalar_from_fill_code(const ConfigNode& globals, std::string_view key, WorkloadBuilder& workload) {
  constexpr std::int64_t general_value = 2;
  const std::int64_t code = globals.integer_or(key, general_value, 0);
  if (code > general_value) workload.note(fmt::format("{} {} names no fixed value, so 2 is used", key, code));
  return static_cast<double>(std::min(code, general_value));
}

/// The fields that a config's GlobalParameters decide.
Problem read_global_parameters(const ConfigNode& config, WorkloadBuilder& workload) {
  for (const ConfigNode& entry : config.entries()) {
    constexpr std::array<std::string_view, 5> read_keys = {"GlobalParameters", "BenchmarkProblems", "ProblemType",
                                                           "BenchmarkCommonParameters", "ForkParameters"};
    if (std::ranges::count(read_keys, entry.key) == 0) workload.note(ignored_settings_heading, entry.key);
  }
  const ConfigNode& globals = config.at_or_null("GlobalParameters");
  for (const ConfigNode& entry : globals.entries()) {
    if (entry.key != "CEqualD" && entry.key != "DataInitTypeAlpha" && entry.key != "DataInitTypeBeta")
      workload.note(ignored_settings_heading, entry.key);
  }
  return {.alpha = scalar_from_fill_code(globals, "DataInitTypeAlpha", workload),
          .beta = scalar_from_fill_code(globals, "DataInitTypeBeta", workload),
          .in_place = globals.bool_or("CEqualD", false)};
}

/// A problem type, read once for all of its groups.
struct DeclaredType {
  TensileProblemType type;
  InputPlace place;

  DeclaredType(const ConfigNode& node, WorkloadBuilder& workload)
      : type(read_tensile_problem_type(node)), place(node.place()) {
    if (!why_left_out().empty()) return;
    for (const std::string& key : type.unknown_keys) workload.note(ignored_settings_heading, key);
  }

  std::string why_left_out() const {
    if (!type.why_no_gemm.empty()) return type.why_no_gemm;
    if (!type.types.as_type()) return type.types.why_lacking();
    return type.extras.empty() ? "" : fmt::format("gpuperf's kernels lack {}", fmt::join(type.extras, ", "));
  }
};

void read_tensile_group(const DeclaredType& declared, const ConfigNode& group, std::span<const ConfigNode> sizes,
                        Problem pattern, WorkloadBuilder& workload) {
  if (const std::string reason = declared.why_left_out(); !reason.empty()) return workload.skip(declared.place, reason);
  const TensileProblemType& type = declared.type;
  pattern.type = *type.types.as_type();
  pattern.out_type = type.types.out_type();
  pattern.transpose_a = type.transpose_a;
  pattern.transpose_b = type.transpose_b;
  pattern.conjugate_a = type.conjugate_a;
  pattern.conjugate_b = type.conjugate_b;
  pattern.batching = type.batching;
  if (!type.uses_beta) pattern.beta = 0;
  const std::size_t position = workload.add_tensile_group(
      {fmt::format("{}:{}", *group.file, group.line), pattern.type, type.transpose_a, type.transpose_b,
       group.at_or_null("BenchmarkCommonParameters"), group.at_or_null("ForkParameters")});
  for (const Problem& each :
       with_tensile_epilogues(pattern, type, group.at_or_null("BenchmarkFinalParameters"), workload))
    add_tensile_sizes(sizes, each, type.batched, position, workload);
}

/// The group's ProblemSizes, once its keys have been checked.
std::span<const ConfigNode> sizes_of_group(const ConfigNode& group, WorkloadBuilder& workload) {
  constexpr auto read_keys =
      std::to_array<std::string_view>({"BenchmarkCommonParameters", "ForkParameters", "BenchmarkFinalParameters"});
  // The first four are the steps of Tensile's retired staged search.
  constexpr auto unread_keys =
      std::to_array<std::string_view>({"InitialSolutionParameters", "BenchmarkForkParameters", "JoinParameters",
                                       "BenchmarkJoinParameters", "CustomKernels", "InternalSupportParams"});
  for (const ConfigNode& entry : group.entries()) {
    if (std::ranges::count(read_keys, entry.key) > 0 || entry.is_null()) continue;
    // A misspelt key, or sizes in the wrong place, would lose problems or solutions.
    const bool holds_sizes = entry.key == "ProblemSizes" || entry.key == "Exact" || entry.key == "Range";
    const std::string remedy = suggest_name(entry.key, read_keys);
    if (holds_sizes) entry.fail("these sizes are not under BenchmarkFinalParameters; indent them further");
    if (std::ranges::count(unread_keys, entry.key) == 0 && remedy.ends_with('?'))
      entry.fail(fmt::format("unknown key '{}'; {}", entry.key, remedy));
    workload.note(ignored_settings_heading, entry.key);
  }
  const ConfigNode& final_parameters = group.at("BenchmarkFinalParameters");
  const ConfigNode* sizes = nullptr;
  for (const ConfigNode& item : final_parameters.items()) {
    for (const ConfigNode& entry : item.entries()) {
      if (entry.key == "Exact" || entry.key == "Range")
        entry.fail("this size is not under ProblemSizes; indent it further");
      if (entry.key == "ProblemSizes" && sizes) entry.fail("the group has ProblemSizes already; join the two lists");
      if (entry.key == "ProblemSizes") {
        sizes = &entry;
      } else if (!is_tensile_epilogue_key(entry.key)) {
        workload.note(ignored_settings_heading, entry.key);
      }
    }
  }
  if (!sizes) final_parameters.fail("BenchmarkFinalParameters has no ProblemSizes; add them");
  return sizes->items();
}

}  // namespace

bool is_tensile_config(std::string_view text) {
  return has_line_starting_with(text, {"GlobalParameters", "BenchmarkProblems", "ForkParameters"});
}

bool is_tensile_size_list(std::string_view text) {
  return has_line_starting_with(text, {"- Exact", "- Range", "- {Exact", "- {Range"});
}

void TensileReader::read_config(std::string_view text, const std::string& file) try {
  ConfigNode config = parse_yaml(text, file);
  if (!config.is_table()) config.fail("not a Tensile config: expected the keys GlobalParameters and BenchmarkProblems");
  if (config.find("ProblemType") && !config.find("BenchmarkProblems"))
    return configs_without_sizes_.push_back(std::move(config));
  const Problem pattern = read_global_parameters(config, workload_);
  for (const ConfigNode& problem : config.at("BenchmarkProblems").items()) {
    if (!problem.is_list() || problem.children.size() < 2)
      problem.fail("each item of BenchmarkProblems is a list: the problem type, then its groups");
    const DeclaredType type(problem.children.front(), workload_);
    for (const ConfigNode& group : problem.items().subspan(1)) {
      read_tensile_group(type, group, sizes_of_group(group, workload_), pattern, workload_);
    }
  }
} catch (const InputError&) {
  explain_known_damage(text, file);
  throw;
}

void TensileReader::read_size_list(std::string_view text, const std::string& file) {
  std::ranges::copy(parse_yaml(text, file).items(), std::back_inserter(listed_sizes_));
}

void TensileReader::finish() {
  if (configs_without_sizes_.empty() && !listed_sizes_.empty()) {
    listed_sizes_.front().fail(
        "this list of sizes names no problem type; also give the config that it belongs to, with ProblemType at its "
        "top level");
  }
  for (const ConfigNode& config : configs_without_sizes_) {
    if (listed_sizes_.empty())
      config.at("ProblemType")
          .fail("a config in the alternate layout has no sizes; also give the file that lists them");
    read_tensile_group({config.at("ProblemType"), workload_}, config, listed_sizes_,
                       read_global_parameters(config, workload_), workload_);
  }
}

}  // namespace gpuperf::gemm
