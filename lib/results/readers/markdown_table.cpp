#include <fmt/format.h>

#include <algorithm>

#include "base/copy_budget.hpp"
#include "results/readers/readers.hpp"

namespace gpuperf::results::readers {
namespace {

std::string_view without_quotation_marks(std::string_view line) {
  while (trimmed(line).starts_with('>')) line = trimmed(line).substr(1);
  return line;
}

std::string_view without_emphasis(std::string_view text) {
  text = trimmed(text);
  while (text.size() > 2 && text.front() == text.back() && mentions("*`", text.substr(0, 1))) {
    text = text.substr(1, text.size() - 2);
  }
  return text;
}

/// Empty for a line that is no table row. A row that opens with a bar and does not close with one loses its last cell.
std::vector<std::string> markdown_cells(std::string_view line) {
  const bool has_bars = mentions(line, "|");
  auto pieces = has_bars ? split(trimmed(line), '|') : split(trimmed(line), '\t');
  if (pieces.size() < 2) return {};
  if (has_bars && pieces.front().empty()) pieces = {pieces.begin() + 1, pieces.end() - 1};
  std::vector<std::string> cells;
  cells.reserve(pieces.size());
  for (const std::string_view piece : pieces) cells.emplace_back(without_emphasis(piece));
  if (cells.empty()) cells.emplace_back();
  return cells;
}

bool is_rule(const std::vector<std::string>& cells) {
  return std::ranges::all_of(cells, [](const std::string& cell) {
    return mentions(cell, "-") && cell.find_first_not_of("-: ") == std::string::npos;
  });
}

bool has_measurement(const std::vector<std::string>& cells) {
  return std::ranges::any_of(
      cells, [](const std::string& cell) { return !cell.empty() && cell.front() >= '0' && cell.front() <= '9'; });
}

/// Where the next table lies.
void enter_heading(MarkdownTable& next, std::string_view line) {
  const std::string_view title = without_emphasis(line.substr(std::min(line.find_first_not_of('#'), line.size())));
  const std::size_t bracket = title.find(']');
  if (!title.starts_with('[') || bracket == std::string_view::npos ||
      !parse_number<int>(title.substr(1, bracket - 1))) {
    next = {.section = title};
    return;
  }
  if (!next.device.empty()) ++next.device_position;
  next.device = without_emphasis(title.substr(bracket + 1));
}

/// Each row becomes a case that is named after its table's heading and titles.
void require_short_titles(const TextFile& file, const std::vector<MarkdownTable>& tables) {
  CopyBudget copies(file.text.size());
  for (const MarkdownTable& table : tables) {
    std::size_t bytes = table.section.size();
    for (const std::string& title : table.header.cells) bytes += title.size();
    if (!copies.spend(bytes, table.rows.size()))
      file.fail(table.header.line, "this table's heading and titles are far longer than its rows; shorten them");
  }
}

}  // namespace

std::optional<std::size_t> MarkdownTable::find_column(std::string_view name) const {
  const auto found = std::ranges::find_if(header.cells, [&](auto& cell) { return equal_ignoring_case(cell, name); });
  return found == header.cells.end() ? std::nullopt : std::optional<std::size_t>(found - header.cells.begin());
}

void MarkdownTable::require_whole_rows(const TextFile& file) const {
  if (header.cells.size() > max_table_columns)
    file.fail(header.line, fmt::format("more than {} columns; split the table", max_table_columns));
  if (rows.empty()) file.fail_cut_short(header.line, "this table has no rows");
  for (const CsvRow& row : rows) {
    if (row.cells.size() == header.cells.size()) continue;
    const auto counts = fmt::format("this row has {} cells and its header {}", row.cells.size(), header.cells.size());
    if (row.cells.size() < header.cells.size()) file.fail_cut_short(row.line, counts);
    file.fail(row.line, counts);
  }
}

std::vector<MarkdownTable> find_markdown_tables(const TextFile& file) {
  require_few_cells(file.text, "|\t", file.name);
  std::vector<MarkdownTable> tables;
  MarkdownTable next;
  bool in_table = false;
  bool after_gap = false;
  std::size_t number = 0;
  for (const std::string_view quoted : split_lines(file.text)) {
    ++number;
    const std::string_view line = without_quotation_marks(quoted);
    auto cells = markdown_cells(line);
    if (cells.empty()) {
      if (trimmed(line).starts_with('#')) enter_heading(next, trimmed(line));
      in_table = in_table && trimmed(line).empty();
      after_gap = true;
    } else if (!is_rule(cells)) {
      // Rows go on after a blank line, and after a line of prose if they still fit the header.
      const bool fits = !tables.empty() && cells.size() == tables.back().header.cells.size();
      const bool continues = in_table && !tables.back().rows.empty() && !after_gap;
      if (continues || (has_measurement(cells) && (in_table || fits))) {
        tables.back().rows.push_back({number, std::move(cells)});
      } else {
        tables.emplace_back(next).header = {number, std::move(cells)};
      }
      in_table = true;
      after_gap = false;
    }
  }
  require_short_titles(file, tables);
  return tables;
}

}  // namespace gpuperf::results::readers
