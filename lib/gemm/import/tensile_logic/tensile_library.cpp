#include "gemm/import/tensile_logic/tensile_library.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <tuple>
#include <utility>

#include "gemm/problem/fields.hpp"
#include "gpuperf/error.hpp"

namespace gpuperf::gemm {
namespace {

bool is_fallback_logic(const LogicFile& logic) { return logic.architecture == "fallback"; }

std::string hardware_of(const LogicFile& logic) {
  return logic.compute_units == 0 ? logic.architecture
                                  : fmt::format("{} with {} CUs", logic.architecture, logic.compute_units);
}

bool suit_one_gpu(const LogicFile& a, const LogicFile& b) {
  if (is_fallback_logic(a) || is_fallback_logic(b)) return true;
  return a.architecture == b.architecture &&
         (a.compute_units == 0 || b.compute_units == 0 || a.compute_units == b.compute_units);
}

std::string operation_of(const LogicFile& logic) {
  const TensileProblemType& type = logic.type;
  const auto own_type = type.types.as_type();
  std::vector<std::string> notes = {std::string(name_of(type.batching))};
  if (own_type && type.types.out_type()) notes.push_back("to " + type.types.d);
  if (type.has_bias)
    notes.push_back(type.bias_types.empty() ? "bias" : fmt::format("{} bias", fmt::join(type.bias_types, " or ")));
  if (type.activation != "none")
    notes.push_back(type.activation == any_tensile_activation ? "any activation" : type.activation);
  return fmt::format("{} {}{} ({})", own_type ? std::string(name_of(*own_type)) : type.types.description(),
                     transpose_letter(type.transpose_a, type.conjugate_a),
                     transpose_letter(type.transpose_b, type.conjugate_b), fmt::join(notes, ", "));
}

bool has_types_of(const Problem& problem, const ForeignTypes& types) {
  return types.as_type() == problem.type && types.out_type() == problem.out_type;
}

bool has_epilogue_of(const Problem& problem, const TensileProblemType& type) {
  // With these, the kernels' bias and activation are those of another operation.
  const auto is_for_training = [](std::string_view key) { return key == "Gradient" || key == "UseE"; };
  if (has_fusion(problem) && std::ranges::any_of(type.extras, is_for_training)) return false;
  const bool takes_our_bias =
      type.has_bias && (type.bias_types.empty() || std::ranges::count(type.bias_types, type.types.d) > 0);
  return (takes_our_bias || !problem.bias) &&
         (type.activation == any_tensile_activation || type.activation == name_of(problem.activation));
}

/// Levels are searched in this order, and files that are equal in it share a table.
auto search_rank(const LogicFile& logic) {
  return std::tuple(is_fallback_logic(logic), logic.compute_units == 0, !logic.only_on_request.empty(),
                    logic.type.extras, logic.type.has_alpha_vector, logic.type.has_bias,
                    logic.type.activation != "none", logic.kind, logic.dialect, logic.only_on_request,
                    operation_of(logic));
}

}  // namespace

std::string describe(const TensileChoice& choice) {
  if (choice.is_tuned_size) return "exact";
  const LogicSize& size = choice.row.size;
  return fmt::format("{} {}x{}x{} (batch {}) at distance {:.{}f}",
                     logic_kind_names.at(static_cast<std::size_t>(choice.kind)), size.m, size.n, size.k, size.batch,
                     choice.distance, choice.kind == LogicKind::grid_based ? 4 : 0);
}

void TensileLibrary::add(std::string_view text, const std::string& file) {
  LogicFile logic = parse_logic_file(text, file);
  for (const Level& level : levels_) {
    if (suit_one_gpu(level.header, logic)) continue;
    throw InputError(file, 0,
                     fmt::format("this logic file is for {} and an earlier one for {}; give one GPU's files at a time",
                                 hardware_of(logic), hardware_of(level.header)));
  }
  std::vector<LogicRow> rows = std::exchange(logic.rows, {});
  std::vector<LogicSolution> solutions = std::exchange(logic.solutions, {});
  const auto rank = search_rank(logic);
  auto level =
      std::ranges::partition_point(levels_, [&](const Level& other) { return search_rank(other.header) < rank; });
  if (level == levels_.end() || search_rank(level->header) != rank) {
    const bool keyed_by_batch = logic.kind == LogicKind::equality ||
                                (logic.kind == LogicKind::grid_based && logic.dialect == TensileDialect::hipblaslt);
    level = levels_.insert(level, {logic, LogicTable(logic.kind, keyed_by_batch)});
  }
  for (LogicRow& row : rows) row.solution += level->header.solutions.size();
  std::ranges::move(solutions, std::back_inserter(level->header.solutions));
  level->table.add(rows);
}

bool TensileLibrary::ignores_type() const {
  return !levels_.empty() && !levels_.front().header.type.types.as_type() &&
         std::ranges::all_of(
             levels_, [&](const Level& level) { return level.header.type.types == levels_.front().header.type.types; });
}

bool TensileLibrary::applies(const LogicFile& header, const Problem& problem) const {
  const TensileProblemType& type = header.type;
  const auto has_same_mode = [&](const Level& level) { return level.header.only_on_request == header.only_on_request; };
  return type.transpose_a == problem.transpose_a && type.transpose_b == problem.transpose_b &&
         type.conjugate_a == problem.conjugate_a && type.conjugate_b == problem.conjugate_b &&
         type.batching == problem.batching && (has_types_of(problem, type.types) || ignores_type()) &&
         has_epilogue_of(problem, type) &&
         (header.only_on_request.empty() || std::ranges::all_of(levels_, has_same_mode));
}

std::optional<TensileChoice> TensileLibrary::select(const Problem& problem) const {
  const LogicSize size{problem.m, problem.n, problem.batch, problem.k};
  for (const Level& level : levels_) {
    if (!applies(level.header, problem)) continue;
    const std::vector<LogicSolution>& solutions = level.header.solutions;
    if (const auto hit =
            level.table.find(size, [&](const LogicRow& row) { return solutions[row.solution].can_run(problem); })) {
      return TensileChoice{solutions[hit->row->solution].name(), level.header.kind, *hit->row, hit->distance,
                           hit->row->size == size};
    }
  }
  return std::nullopt;
}

std::string TensileLibrary::why_no_choice(const Problem& problem) const {
  std::set<std::string> operations;
  std::set<LogicKind> kinds_searched;
  for (const Level& level : levels_) {
    operations.insert(operation_of(level.header));
    if (applies(level.header, problem)) kinds_searched.insert(level.header.kind);
  }
  if (kinds_searched.empty()) return fmt::format("the logic files hold only {}", fmt::join(operations, ", "));
  if (kinds_searched == std::set{LogicKind::equality})
    return "the Equality table has no usable row of this size; also give the file with the nearest-size table";
  return "none of the logic files' kernels can run it";
}

std::vector<std::string> TensileLibrary::notes() const {
  std::set<std::string> notes;
  if (ignores_type()) {
    notes.insert(fmt::format("the logic files are for {}, which no problem can name, so answers are for that type",
                             levels_.front().header.type.types.description()));
  }
  for (const Level& level : levels_) {
    if (level.header.only_on_request.empty()) continue;
    notes.insert(fmt::format(
        "Tensile uses logic files for {} only when a call asks for that, and gpuperf only when given no others",
        level.header.only_on_request));
  }
  return {notes.begin(), notes.end()};
}

}  // namespace gpuperf::gemm
