#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/input_place.hpp"

namespace gpuperf {

struct CsvRow {
  std::size_t line = 0;            ///< Where the row starts, counting from 1.
  std::vector<std::string> cells;  ///< Unquoted and trimmed.
};

inline constexpr std::size_t max_table_columns = 4096;

/// Throws InputError if the separators and line ends in the text make more cells than a file may have.
void require_few_cells(std::string_view text, std::string_view separators, std::string_view file);

/// The rows of a file with no header, leaving out empty ones. `file` is for messages.
std::vector<CsvRow> split_csv(std::string_view text, char separator, std::string_view file);

/// A table as people save one. Cells are parted by commas, semicolons or tabs. The header is the first row that has
/// all of the required columns, in any letter case; rows above it, empty rows and repeats of it are left out.
/// Every failure is an InputError with the file and line.
class CsvTable {
 public:
  CsvTable(std::string_view text, std::string file, std::span<const std::string_view> required_columns);

  /// Whether the text has a header with these columns: for telling kinds of file apart.
  static bool has_header(std::string_view text, std::span<const std::string_view> required_columns);

  const CsvRow& header() const { return header_; }
  /// Each has exactly as many cells as the header. A column of numbers is spelled plainly, as 1024.5 for "1.024,5".
  const std::vector<CsvRow>& rows() const { return rows_; }
  /// Ignores letter case, and takes a blank for an underscore. A name that two columns have is an error.
  std::optional<std::size_t> find_column(std::string_view name) const;

  /// Numbers may have a decimal comma, grouped thousands or an exponent. One that can be read in two ways, such as
  /// 1,000, is read as the file's other numbers are, else with a decimal point if commas part the cells, else refused.
  double number(const CsvRow& row, std::size_t column) const;
  std::int64_t integer(const CsvRow& row, std::size_t column) const;

  InputPlace place(const CsvRow& row) const { return {file_, row.line}; }
  [[noreturn]] void fail(const CsvRow& row, std::string_view cause) const { place(row).fail(cause); }

 private:
  void pad_rows(std::size_t file_bytes);
  void respell_numbers(std::size_t column, std::optional<char> decimal_mark);
  double read_number(const CsvRow& row, std::size_t column, bool whole) const;

  std::string file_;
  CsvRow header_;
  std::vector<CsvRow> rows_;
  std::vector<std::optional<char>> decimal_marks_;  ///< By column.
};

}  // namespace gpuperf
