// A plain table of times in microseconds, as a sweep's script writes one and as our own CSV output is.

#include <algorithm>
#include <array>
#include <functional>
#include <set>
#include <unordered_map>

#include "results/readers/readers.hpp"

namespace gpuperf::results::readers {
namespace {

constexpr std::array<std::string_view, 3> time_titles = {"time_us", "us", "median us"};

bool is_one_of(std::string_view title, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(names, [&](std::string_view name) { return equal_ignoring_case(title, name); });
}

bool reports_failure(const CsvRow& header, const CsvRow& row) {
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    const std::string& cell = row.cells[column];
    if (is_one_of(header.cells[column], {"check"}) && is_one_of(cell, {"FAIL", "FAILED"})) return true;
    if (is_one_of(header.cells[column], {"wrong"}) && parse_number<double>(cell).value_or(0) != 0) return true;
  }
  return false;
}

/// Those left of the time, less the ones that count repeats. If they do not tell the rows apart, so are those on the
/// right that hold no measurements.
std::vector<std::size_t> timing_axis_columns(const CsvRow& header, const std::vector<CsvRow>& rows,
                                             std::size_t time_column) {
  std::vector<std::size_t> columns;
  const auto tell_rows_apart = [&] {
    std::set<std::vector<std::string_view>> seen;
    return std::ranges::all_of(rows, [&](const CsvRow& row) {
      std::vector<std::string_view> identity(columns.size());
      std::ranges::transform(columns, identity.begin(),
                             [&](std::size_t column) -> std::string_view { return row.cells[column]; });
      return seen.insert(std::move(identity)).second;
    });
  };
  for (std::size_t column = 0; column < header.cells.size(); ++column) {
    if (column == time_column && tell_rows_apart()) break;
    const auto is_fraction = [&](const CsvRow& row) {
      return row.cells[column].find_first_of(".,%") != std::string::npos;
    };
    if (column == time_column || (column > time_column && std::ranges::any_of(rows, is_fraction))) continue;
    if (!is_one_of(header.cells[column], {"", "replicate", "cycle", "run", "sample", "kernel", "check", "wrong"}))
      columns.push_back(column);
  }
  return columns;
}

/// Rows that agree in their axes are samples of one case.
Run timing_run(const CsvRow& header, const std::vector<CsvRow>& rows, std::size_t time_column,
               const std::function<double(const CsvRow&)>& time_us) {
  const bool is_collective = std::ranges::any_of(header.cells, [](auto& title) {
    return is_one_of(title, {"busbw", "channels"});
  });
  const auto axis_columns = timing_axis_columns(header, rows, time_column);
  Run run{.tool = "table of times"};
  std::unordered_map<std::string, std::size_t> positions;
  for (const CsvRow& row : rows) {
    Fields axes;
    for (const std::size_t column : axis_columns) axes.push_back({header.cells[column], row.cells[column]});
    const auto [position, is_new] = positions.try_emplace(to_string(axes), run.cases.size());
    if (is_new) {
      const Metric time{.name = "time", .unit = "us", .meter = is_collective ? Meter::collective : Meter::host_clock};
      run.cases.push_back({.benchmark = "table", .axes = std::move(axes), .metrics = {time}});
    }
    Case& measured = run.cases[position->second];
    if (reports_failure(header, row)) {
      measured.outcome = Outcome::failed;
      measured.reason = "its check failed";
    }
    if (!row.cells[time_column].empty()) measured.metrics.front().samples.push_back(time_us(row));
  }
  for (Case& measured : run.cases) {
    Metric& time = measured.metrics.front();
    if (time.samples.empty() && measured.outcome == Outcome::ok) measured.outcome = Outcome::skipped;
    time.samples.empty() ? measured.metrics.clear() : set_samples(time, std::move(time.samples));
  }
  return run;
}

}  // namespace

std::optional<Run> read_timing_csv(const TextFile& file) {
  for (const std::string_view& title : time_titles) {
    if (!CsvTable::has_header(file.text, {&title, 1})) continue;
    const CsvTable table(file.text, file.name, {&title, 1});
    require_whole_last_row(file, table);
    const std::size_t column = *table.find_column(title);
    return timing_run(table.header(), table.rows(), column,
                      [&](const CsvRow& row) { return table.number(row, column); });
  }
  return std::nullopt;
}

std::optional<Run> read_timing_markdown(const TextFile& file, const std::vector<MarkdownTable>& tables) {
  for (const MarkdownTable& table : tables) {
    for (const std::string_view title : time_titles) {
      const auto column = table.find_column(title);
      if (!column) continue;
      table.require_whole_rows(file);
      return timing_run(table.header, table.rows, *column,
                        [&](const CsvRow& row) { return file.number(row.cells[*column], row.line); });
    }
  }
  return std::nullopt;
}

}  // namespace gpuperf::results::readers
