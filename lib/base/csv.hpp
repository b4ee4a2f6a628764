#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpuperf {

struct CsvRow {
  std::size_t line = 0;            ///< Where the row starts, counting from 1.
  std::vector<std::string> cells;  ///< Unquoted and trimmed.
};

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
  /// Each has exactly as many cells as the header.
  const std::vector<CsvRow>& rows() const { return rows_; }
  /// Ignores letter case, and takes a blank for an underscore. A name that two columns have is an error.
  std::optional<std::size_t> find_column(std::string_view name) const;

  /// Numbers may have a decimal comma, grouped thousands or an exponent. One that can be read in two ways, such as
  /// 1,000, is read as the file's other numbers are, else with a decimal point if commas part the cells, else refused.
  double number(const CsvRow& row, std::size_t column) const;
  std::int64_t integer(const CsvRow& row, std::size_t column) const;

  [[noreturn]] void fail(const CsvRow& row, std::string_view cause) const;

 private:
  double read_number(const CsvRow& row, std::size_t column, bool whole) const;

  std::string file_;
  CsvRow header_;
  std::vector<CsvRow> rows_;
  std::optional<char> decimal_mark_;
};

}  // namespace gpuperf
