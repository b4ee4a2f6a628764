// NVBench's CSV: one table for all benchmarks, with repeated column names and nothing quoted.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "results/readers/readers.hpp"

namespace gpuperf::results::readers {
namespace {

constexpr std::array<std::string_view, 3> nvbench_csv_columns = {"Benchmark", "Device", "Skipped"};

/// Puts quotes round the cells of a row that holds commas: those inside brackets, and those in the benchmark's name.
std::string with_commas_quoted(std::string_view line) {
  std::vector<std::string> cells;
  std::ptrdiff_t depth = 0;
  for (const std::string_view piece : split(line, ',')) {
    const bool in_name = cells.size() == 1 && !piece.empty() && !parse_number<unsigned>(piece);
    if (depth > 0 || in_name) {
      cells.back().append(",").append(piece);
    } else {
      cells.emplace_back(piece);
    }
    for (const char c : piece)
      depth += static_cast<int>(mentions("<([{", {&c, 1})) - static_cast<int>(mentions(">)]}", {&c, 1}));
    depth = std::max<std::ptrdiff_t>(depth, 0);
  }
  return fmt::format("\"{}\"", fmt::join(cells, "\",\""));
}

std::string with_rows_repaired(std::string_view text) {
  std::string repaired;
  std::ptrdiff_t header_commas = 0;
  for (const std::string_view line : split_lines(text)) {
    const auto commas = std::ranges::count(line, ',');
    if (header_commas == 0 && line.starts_with("Benchmark,")) header_commas = commas;
    const bool overfull = header_commas > 0 && commas > header_commas && !mentions(line, "\"");
    repaired.append(overfull ? with_commas_quoted(line) : std::string(line)).push_back('\n');
  }
  return repaired;
}

/// Rows share a class if the columns seen so far do not tell them apart.
struct StateClasses {
  std::vector<std::size_t> of_row;
  std::size_t count = 1;

  StateClasses split_by(const std::vector<const CsvRow*>& rows, std::size_t column) const {
    std::map<std::pair<std::size_t, std::string_view>, std::size_t> classes;
    StateClasses finer = *this;
    for (std::size_t row = 0; row < rows.size(); ++row)
      finer.of_row[row] = classes.try_emplace({of_row[row], rows[row]->cells[column]}, classes.size()).first->second;
    finer.count = classes.size();
    return finer;
  }
};

class NvbenchCsv {
 public:
  explicit NvbenchCsv(const CsvTable& table)
      : table_(table),
        benchmark_(*table.find_column("Benchmark")),
        device_(*table.find_column("Device")),
        skipped_(*table.find_column("Skipped")) {
    for (const std::string& title : table.header().cells) titles_.push_back(lower_cased(title));
  }

  const std::string& benchmark(const CsvRow& row) const { return row.cells[benchmark_]; }
  bool is_skipped(const CsvRow& row) const { return equal_ignoring_case(row.cells[skipped_], "yes"); }

  /// The first benchmark's axes lie left of Skipped. Another's lie among the summaries, where an axis is a column of
  /// words, a power of two, or a column without which two of its rows would be the same state.
  std::vector<std::size_t> axis_columns(const std::vector<const CsvRow*>& rows) const {
    std::vector<std::size_t> columns;
    StateClasses states{.of_row = std::vector<std::size_t>(rows.size())};
    states = states.split_by(rows, device_);
    for (std::size_t column = 0; column < titles_.size(); ++column) {
      if (!may_be_axis(column) || std::ranges::any_of(rows, [&](auto* row) { return row->cells[column].empty(); }))
        continue;
      StateClasses finer = states.split_by(rows, column);
      const bool is_words = rows.front()->cells[column].find_first_not_of("+-.,e0123456789") != std::string::npos;
      if (column > skipped_ && !is_words && finer.count == states.count) continue;
      columns.push_back(column);
      states = std::move(finer);
    }
    return columns;
  }

  Field axis(const CsvRow& row, std::size_t column) const {
    const std::string& title = table_.header().cells[column];
    const std::string& cell = row.cells[column];
    if (titles_[column].ends_with(power_suffix)) return {title.substr(0, title.size() - power_suffix.size()), cell};
    const auto real = mentions(cell, ".") && cell.size() > 6 ? parse_number<double>(cell) : std::nullopt;
    return {title, real ? nvbench_float_axis(*real) : cell};
  }

  std::vector<Metric> metrics(const CsvRow& row) const {
    std::vector<Metric> found;
    std::size_t count = 0;
    for (std::size_t column = skipped_; column < titles_.size(); ++column) {
      const std::string& title = titles_[column];
      if (row.cells[column].empty()) continue;
      if (title == "samples") count = static_cast<std::size_t>(std::max<std::int64_t>(0, table_.integer(row, column)));
      if (title == "gpu time (sec)") found.insert(found.begin(), time("time", Meter::gpu_timer, row, column, count));
      if (title == "cpu time (sec)") found.push_back(time("cpu_time", Meter::host_clock, row, column, count));
      if (title == "batch gpu (sec)") found.push_back(time("batch_time", Meter::gpu_timer, row, column, count));
      if (found.empty() || (title != "elem/s (elem/sec)" && title != "globalmem bw (bytes/sec)")) continue;
      Metric rate = found.front();
      rate.name = title.starts_with("elem") ? "item_rate" : "bandwidth";
      rate.unit = title.starts_with("elem") ? "items/s" : "B/s";
      rate.direction = Direction::higher_is_better;
      rate.value = table_.number(row, column);
      found.push_back(std::move(rate));
    }
    if (!found.empty() && found.front().name == "cpu_time") found.front().name = "time";
    return found;
  }

 private:
  static constexpr std::string_view power_suffix = " (pow2)";

  bool may_be_axis(std::size_t column) const {
    const std::string& title = titles_[column];
    constexpr std::array<std::string_view, 7> others = {"benchmark", "device",  "device name", "skipped",
                                                        "noise",     "samples", "bwutil"};
    if (std::ranges::find(others, title) != others.end()) return false;
    if (column > 0 && titles_[column - 1] == title + std::string(power_suffix)) return false;
    if (column < skipped_ || title.ends_with(power_suffix)) return true;
    return !title.ends_with(')') && table_.rows().front().cells[column].empty();
  }

  Metric time(std::string name, Meter meter, const CsvRow& row, std::size_t column, std::size_t count) const {
    Metric metric{.name = std::move(name), .unit = "us", .meter = meter, .sample_count = count};
    metric.value = table_.number(row, column) * 1e6;
    if (column + 1 < titles_.size() && titles_[column + 1] == "noise" &&
        row.cells[column + 1].find_first_of("0123456789") != std::string::npos) {
      metric.noise = table_.number(row, column + 1);
    }
    return metric;
  }

  const CsvTable& table_;
  std::size_t benchmark_;
  std::size_t device_;
  std::size_t skipped_;
  std::vector<std::string> titles_;
};

}  // namespace

std::optional<Run> read_nvbench_csv(const TextFile& file) {
  if (!CsvTable::has_header(file.text, nvbench_csv_columns)) return std::nullopt;
  const CsvTable table(with_rows_repaired(file.text), file.name, nvbench_csv_columns);
  require_whole_last_row(file, table);
  const NvbenchCsv csv(table);
  const std::size_t device_column = *table.find_column("Device");
  const std::size_t name_column = table.find_column("Device Name").value_or(device_column);
  std::map<std::string_view, std::vector<const CsvRow*>> rows_of;
  std::map<std::int64_t, std::string_view> devices;
  for (const CsvRow& row : table.rows()) {
    rows_of[csv.benchmark(row)].push_back(&row);
    if (!row.cells[device_column].empty()) devices.emplace(table.integer(row, device_column), row.cells[name_column]);
  }
  std::map<std::string_view, std::vector<std::size_t>> axes_of;
  for (const auto& [benchmark, rows] : rows_of) axes_of[benchmark] = csv.axis_columns(rows);
  std::string names;
  std::map<std::int64_t, std::size_t> positions;
  for (const auto& [id, name] : devices) {
    names.append(names.empty() ? "" : ", ").append(name);
    positions.emplace(id, positions.size());
  }
  Run run{.tool = "NVBench", .facts = {{"device", names}}};
  for (const CsvRow& row : table.rows()) {
    Case& state = run.cases.emplace_back(Case{.benchmark = csv.benchmark(row)});
    if (devices.size() > 1 && !row.cells[device_column].empty())
      state.axes.push_back({"Device", std::to_string(positions.at(table.integer(row, device_column)))});
    for (const std::size_t column : axes_of[state.benchmark]) state.axes.push_back(csv.axis(row, column));
    if (csv.is_skipped(row)) {
      state.outcome = Outcome::skipped;
      continue;
    }
    state.metrics = csv.metrics(row);
    if (state.metrics.empty())
      file.fail(
          row.line,
          "this row has no 'GPU Time (sec)' to the right of 'Skipped'; it is cut short, or not as NVBench wrote it");
  }
  return run;
}

}  // namespace gpuperf::results::readers
