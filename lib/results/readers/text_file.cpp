#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "gpuperf/error.hpp"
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
    next = {.section = std::string(title)};
    return;
  }
  if (!next.device.empty()) ++next.device_position;
  next.device = without_emphasis(title.substr(bracket + 1));
}

}  // namespace

std::string without_decoration(std::string_view text) {
  constexpr std::string_view no_break_space = "\u00A0";
  std::string plain;
  plain.reserve(text.size());
  while (!text.empty()) {
    std::size_t taken = 1;
    if (text.starts_with("\033[")) {
      taken = std::min(text.find_first_not_of(";0123456789", 2), text.size() - 1) + 1;
    } else if (text.starts_with("```")) {
      taken = std::min(text.find_first_of("|\r\n"), text.size());
    } else if (text.starts_with(no_break_space)) {
      taken = no_break_space.size();
      plain += ' ';
    } else {
      plain += text.front();
    }
    text.remove_prefix(taken);
  }
  return plain;
}

void TextFile::fail(std::size_t line, std::string_view cause) const { throw InputError(name, line, cause); }

void TextFile::fail_cut_short(std::size_t line, std::string_view evidence) const {
  fail(line, fmt::format("cut short: {}; the run may not have finished, or only a part was copied", evidence));
}

double TextFile::number(std::string_view cell, std::size_t line) const {
  const auto value = parse_number<double>(trimmed(cell));
  if (!value) fail(line, fmt::format("expected a number, found '{:.40}'", cell));
  return *value;
}

double printed_step(std::string_view number) {
  const std::string_view digits = number.substr(0, number.find_first_of("eE"));
  const int exponent = digits == number ? 0 : parse_number<int>(number.substr(digits.size() + 1)).value_or(0);
  const std::size_t decimals = mentions(digits, ".") ? digits.size() - digits.find('.') - 1 : 0;
  return std::pow(10, exponent - static_cast<double>(decimals));
}

void require_whole_last_row(const TextFile& file, const CsvTable& table) {
  const auto& rows = table.rows();
  if (file.text.ends_with('\n') || file.text.ends_with('\r') || rows.size() < 2) return;
  const auto last_cell_bytes = [](const CsvRow& row) { return row.cells.back().size(); };
  const std::string_view last_line = file.text.substr(file.text.find_last_of("\r\n") + 1);
  const auto separators = std::ranges::count_if(last_line, [](char c) { return c == ',' || c == ';' || c == '\t'; });
  const std::size_t shortest =
      last_cell_bytes(*std::ranges::min_element(rows.begin(), rows.end() - 1, {}, last_cell_bytes));
  const std::size_t last = last_cell_bytes(rows.back());
  if (separators + 1 < std::ssize(table.header().cells) || (last > 0 && last + 1 < shortest)) {
    file.fail_cut_short(rows.back().line, "the last row is unfinished");
  }
}

std::optional<std::size_t> MarkdownTable::find_column(std::string_view name) const {
  const auto found = std::ranges::find_if(header.cells, [&](auto& cell) { return equal_ignoring_case(cell, name); });
  return found == header.cells.end() ? std::nullopt : std::optional<std::size_t>(found - header.cells.begin());
}

void MarkdownTable::require_whole_rows(const TextFile& file) const {
  if (rows.empty()) file.fail_cut_short(header.line, "this table has no rows");
  for (const CsvRow& row : rows) {
    if (row.cells.size() == header.cells.size()) continue;
    const auto counts = fmt::format("this row has {} cells and its header {}", row.cells.size(), header.cells.size());
    if (row.cells.size() < header.cells.size()) file.fail_cut_short(row.line, counts);
    file.fail(row.line, counts);
  }
}

std::vector<MarkdownTable> find_markdown_tables(std::string_view text) {
  std::vector<MarkdownTable> tables;
  MarkdownTable next;
  bool in_table = false;
  bool after_gap = false;
  std::size_t number = 0;
  for (const std::string_view quoted : split_lines(text)) {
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
  return tables;
}

}  // namespace gpuperf::results::readers
