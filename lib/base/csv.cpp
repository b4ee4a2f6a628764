#include "base/csv.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/copy_budget.hpp"
#include "base/text.hpp"

namespace gpuperf {
namespace {

class CsvScanner {
 public:
  CsvScanner(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  bool at_end() const { return rest_.empty(); }
  bool quote_left_open() const { return quote_left_open_; }

  CsvRow next_row() {
    CsvRow row{.line = line_};
    for (row.cells.push_back(next_cell()); take(separator_);) row.cells.push_back(next_cell());
    take('\r');
    take('\n');
    ++line_;
    return row;
  }

 private:
  bool take(char wanted) {
    const bool found = rest_.starts_with(wanted);
    if (found) rest_.remove_prefix(1);
    return found;
  }

  std::string next_cell() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
    std::string cell = take('"') ? rest_of_quoted_text() : "";
    const auto* end = std::ranges::find_if(rest_, [&](char c) { return c == separator_ || c == '\n' || c == '\r'; });
    cell.append(rest_.begin(), end);
    rest_ = {end, rest_.end()};
    return std::string(trimmed(cell));
  }

  std::string rest_of_quoted_text() {
    std::string text;
    while (!at_end()) {
      const char c = rest_.front();
      rest_.remove_prefix(1);
      if (c == '"' && !take('"')) return text;
      if (c == '\n' || (c == '\r' && !rest_.starts_with('\n'))) ++line_;
      text += c;
    }
    quote_left_open_ = true;
    return text;
  }

  std::string_view rest_;
  char separator_;
  std::size_t line_ = 1;
  bool quote_left_open_ = false;
};

bool names_column(std::string_view cell, std::string_view name) {
  const auto canonical = [](std::string_view text) {
    std::string lower = lower_cased(text);
    std::ranges::replace(lower, ' ', '_');
    return lower;
  };
  return cell.size() == name.size() && canonical(cell) == canonical(name);
}

/// The row that lacks the fewest of the required columns.
struct HeaderSearch {
  char separator = ',';
  std::size_t line = 0;
  std::vector<std::string_view> missing;
};

HeaderSearch search_for_header(std::string_view text, std::span<const std::string_view> required) {
  constexpr std::size_t searched_bytes = 1 << 16;
  HeaderSearch best{.missing = {required.begin(), required.end()}};
  for (const char separator : {',', ';', '\t'}) {
    for (CsvScanner scanner(text.substr(0, searched_bytes), separator); !scanner.at_end() && !best.missing.empty();) {
      const CsvRow row = scanner.next_row();
      std::vector<std::string_view> missing(required.begin(), required.end());
      for (const auto& cell : row.cells) std::erase_if(missing, [&](auto name) { return names_column(cell, name); });
      if (missing.size() < best.missing.size()) best = {separator, row.line, std::move(missing)};
    }
  }
  return best;
}

/// The digits without the marks between their groups of three; nothing if the marks lie elsewhere.
std::optional<std::string> ungrouped(std::string_view digits, char decimal_mark) {
  const auto marks = std::to_array<std::string_view>({decimal_mark == '.' ? "," : ".", " ", "'", "\u202F", "\u2019"});
  const auto* mark = std::ranges::find_if(marks, [&](std::string_view each) { return mentions(digits, each); });
  if (mark == marks.end()) return std::string(digits);
  std::string plain(digits.substr(0, digits.find(*mark)));
  const auto leading = parse_number<int>(plain);
  if (!leading || *leading == 0 || *leading <= -1000 || *leading >= 1000) return std::nullopt;
  const std::size_t group_bytes = mark->size() + 3;
  for (digits.remove_prefix(plain.size()); !digits.empty(); digits.remove_prefix(group_bytes)) {
    if (!digits.starts_with(*mark) || digits.size() < group_bytes) return std::nullopt;
    plain += digits.substr(mark->size(), 3);
  }
  return plain;
}

/// With a decimal point and no groups; nothing if it is not a finite number under that decimal mark.
std::optional<std::string> plain_number(std::string_view text, char decimal_mark) {
  constexpr std::size_t longest_number = 400;
  if (text.size() > longest_number) return std::nullopt;
  const std::size_t mark_at = text.find(decimal_mark);
  auto plain = ungrouped(text.substr(0, mark_at), decimal_mark);
  if (!plain) return std::nullopt;
  if (mark_at != std::string_view::npos) plain->append(".").append(text.substr(mark_at + 1));
  const auto value = parse_number<double>(*plain);
  return value && std::isfinite(*value) ? plain : std::nullopt;
}

std::optional<double> number_with_decimal_mark(std::string_view text, char decimal_mark) {
  const auto plain = plain_number(text, decimal_mark);
  return plain ? parse_number<double>(*plain) : std::nullopt;
}

std::optional<char> find_decimal_mark(const std::vector<CsvRow>& rows, char separator) {
  bool point_seen = false;
  bool comma_seen = false;
  for (const CsvRow& row : rows) {
    for (const std::string& cell : row.cells) {
      if (cell.find_first_of(".,") == std::string::npos) continue;
      const bool with_point = plain_number(cell, '.').has_value();
      if (with_point != plain_number(cell, ',').has_value()) (with_point ? point_seen : comma_seen) = true;
    }
  }
  if (point_seen != comma_seen) return point_seen ? '.' : ',';
  return separator == ',' && !comma_seen ? std::optional('.') : std::nullopt;
}

}  // namespace

void require_few_cells(std::string_view text, std::string_view separators, std::string_view file) {
  constexpr std::size_t most_cells = std::size_t{1} << 25;
  if (has_more_pieces_than(most_cells, text, separators))
    throw InputError(file, 0, fmt::format("more than {} cells; split the file", most_cells));
}

std::vector<CsvRow> split_csv(std::string_view text, char separator, std::string_view file) {
  require_few_cells(text, {&separator, 1}, file);
  std::vector<CsvRow> rows;
  for (CsvScanner scanner(text, separator); !scanner.at_end();) {
    CsvRow row = scanner.next_row();
    if (scanner.quote_left_open()) throw InputError(file, row.line, "a quote is never closed; add the closing \"");
    if (!std::ranges::all_of(row.cells, &std::string::empty)) rows.push_back(std::move(row));
  }
  return rows;
}

bool CsvTable::has_header(std::string_view text, std::span<const std::string_view> required_columns) {
  return search_for_header(text, required_columns).missing.empty();
}

CsvTable::CsvTable(std::string_view text, std::string file, std::span<const std::string_view> required_columns)
    : file_(std::move(file)) {
  const HeaderSearch found = search_for_header(text, required_columns);
  if (!found.missing.empty()) {
    throw InputError(file_, found.line,
                     fmt::format("the header lacks '{}'; it needs the columns {}", fmt::join(found.missing, "', '"),
                                 fmt::join(required_columns, ",")));
  }
  std::vector<CsvRow> all_rows = split_csv(text, found.separator, file_);
  for (CsvRow& row : all_rows) {
    if (row.line < found.line) continue;
    const std::size_t written_cells = row.cells.size();
    while (row.cells.back().empty() && (header_.line == 0 || row.cells.size() > header_.cells.size())) {
      row.cells.pop_back();
    }
    if (header_.line == 0) {
      header_ = std::move(row);
    } else if (row.cells.size() > header_.cells.size()) {
      fail(row, fmt::format("{} cells under a header of {}; put quotes round a cell that holds the separator",
                            written_cells, header_.cells.size()));
    } else if (!std::ranges::equal(row.cells, header_.cells, names_column)) {
      rows_.push_back(std::move(row));
    }
  }
  pad_rows(text.size());
  const std::optional<char> decimal_mark = find_decimal_mark(rows_, found.separator);
  decimal_marks_.assign(header_.cells.size(), decimal_mark);
  for (std::size_t column = 0; column < header_.cells.size(); ++column) respell_numbers(column, decimal_mark);
}

void CsvTable::pad_rows(std::size_t file_bytes) {
  if (header_.cells.size() > max_table_columns)
    fail(header_, fmt::format("more than {} columns; split the table", max_table_columns));
  std::size_t title_bytes = 0;  // Readers name each row's cells after them.
  for (const std::string& title : header_.cells) title_bytes += sizeof(std::string) + title.size();
  if (!CopyBudget(file_bytes).spend(title_bytes, rows_.size()))
    fail(header_, "the header is far longer than its rows; shorten it, or fill the rows");
  for (CsvRow& row : rows_) row.cells.resize(header_.cells.size());
}

void CsvTable::respell_numbers(std::size_t column, std::optional<char> decimal_mark) {
  const std::string_view plain_letters = decimal_mark == '.' ? "0123456789.-+eE" : "0123456789-+eE";
  const auto is_plain = [&](const CsvRow& row) {
    return row.cells[column].find_first_not_of(plain_letters) == std::string::npos;
  };
  const auto plainly = [&](const CsvRow& row) {
    const std::string& cell = row.cells[column];
    auto plain = cell.empty() ? cell : plain_number(cell, decimal_mark.value_or('.'));
    return cell.empty() || decimal_mark || plain == plain_number(cell, ',') ? plain : std::nullopt;
  };
  if (std::ranges::all_of(rows_, is_plain)) return;
  if (!std::ranges::all_of(rows_, [&](const CsvRow& row) { return plainly(row).has_value(); })) return;
  for (CsvRow& row : rows_) row.cells[column] = *plainly(row);
  decimal_marks_[column] = '.';
}

std::optional<std::size_t> CsvTable::find_column(std::string_view name) const {
  const auto matches = [&](const std::string& cell) { return names_column(cell, name); };
  const auto found = std::ranges::find_if(header_.cells, matches);
  if (found == header_.cells.end()) return std::nullopt;
  if (std::any_of(found + 1, header_.cells.end(), matches)) {
    fail(header_, fmt::format("two columns are named '{}'; remove or rename one", name));
  }
  return found - header_.cells.begin();
}

double CsvTable::read_number(const CsvRow& row, std::size_t column, bool whole) const {
  const std::string& cell = row.cells.at(column);
  const std::string& name = header_.cells.at(column);
  if (cell.empty()) fail(row, fmt::format("{} is empty; it needs a number", name));
  const auto reading = [&](char mark) {
    constexpr double largest_exact = 0x1p53;
    const auto value =
        decimal_marks_[column].value_or(mark) == mark ? number_with_decimal_mark(cell, mark) : std::nullopt;
    return value && whole && (*value != std::floor(*value) || std::abs(*value) > largest_exact) ? std::nullopt : value;
  };
  const auto with_point = reading('.');
  const auto with_comma = reading(',');
  if (with_point && with_comma && *with_point != *with_comma) {
    fail(row, fmt::format("{} is '{}', which could mean {} or {}; save numbers with no mark between thousands", name,
                          cell, *with_point, *with_comma));
  }
  if (with_point) return *with_point;
  if (with_comma) return *with_comma;
  fail(row, fmt::format("{} is '{:.60}', which is not a {}", name, cell, whole ? "whole number in range" : "number"));
}

double CsvTable::number(const CsvRow& row, std::size_t column) const { return read_number(row, column, false); }

std::int64_t CsvTable::integer(const CsvRow& row, std::size_t column) const {
  if (const auto plain = parse_number<std::int64_t>(row.cells.at(column))) return *plain;
  return static_cast<std::int64_t>(read_number(row, column, true));
}

}  // namespace gpuperf
