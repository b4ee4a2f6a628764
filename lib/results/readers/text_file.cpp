#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "gpuperf/error.hpp"
#include "results/readers/readers.hpp"

namespace gpuperf::results::readers {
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

}  // namespace gpuperf::results::readers
