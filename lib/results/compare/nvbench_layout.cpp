#include "results/compare/nvbench_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/units.hpp"
#include "results/escape.hpp"

namespace gpuperf::results {
namespace {

using RowPointers = std::vector<const ComparedCase*>;

/// The script picks the unit by the signed value, so a negative difference is always in microseconds.
std::string nvbench_quantity(double value, const std::string& unit) {
  if (unit != "us") return display_quantity(value, unit);
  if (value >= 1e6) return fmt::format("{:.3f} s", value / 1e6);
  return value >= 1e3 ? fmt::format("{:.3f} ms", value / 1e3) : fmt::format("{:.3f} us", value);
}

std::vector<std::string> nvbench_cells(const ComparedCase& row) {
  const auto noise = [](const std::vector<Reading>& side) {
    return side.front().metric->noise ? format_percent(*side.front().metric->noise) : "inf";
  };
  std::vector<std::string> cells;
  for (const Field& axis : row.axes) cells.push_back(escape_markdown(axis.value));
  cells.insert(cells.end(),
               {escape_markdown(nvbench_quantity(*row.ref, row.unit)), noise(row.ref_readings),
                escape_markdown(nvbench_quantity(*row.cmp, row.unit)), noise(row.cmp_readings),
                escape_markdown(nvbench_quantity(*row.change * *row.ref, row.unit)), format_percent(*row.change),
                std::string(row.status == Status::unsure ? "????" : status_name(row.status))});
  return cells;
}

/// Axes and the status are centred, and figures are set to the right.
std::string nvbench_table(std::span<const ComparedCase* const> rows) {
  const std::size_t axis_count = rows.front()->axes.size();
  std::vector<std::vector<std::string>> lines(1);
  for (const Field& axis : rows.front()->axes) lines[0].push_back(escape_markdown(axis.name));
  lines[0].insert(lines[0].end(), {"Ref Time", "Ref Noise", "Cmp Time", "Cmp Noise", "Diff", "%Diff", "Status"});
  for (const ComparedCase* row : rows) lines.push_back(nvbench_cells(*row));
  std::vector<std::size_t> widths;
  for (const std::string& title : lines[0]) widths.push_back(title.size() + 2);
  for (const auto& cells : lines) {
    for (std::size_t column = 0; column < cells.size(); ++column) {
      widths[column] = std::max(widths[column], std::min<std::size_t>(cells[column].size(), 100));
    }
  }
  std::string text;
  for (const auto& cells : lines) {
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const bool centred = column < axis_count || column + 1 == cells.size();
      text += centred ? fmt::format("| {:^{}} ", cells[column], widths[column])
                      : fmt::format("| {:>{}} ", cells[column], widths[column]);
    }
    text += "|\n";
    if (&cells != &lines.front()) continue;
    for (const std::size_t width : widths) text.append("|").append(width + 2, '-');
    text += "|\n";
  }
  return text;
}

std::string nvbench_sections(const RowPointers& rows, const std::string& device) {
  std::string text;
  for (auto first = rows.begin(); first != rows.end();) {
    const auto last = std::find_if(first, rows.end(), [&](const ComparedCase* row) {
      return row->benchmark != (*first)->benchmark ||
             !std::ranges::equal(row->axes, (*first)->axes, {}, &Field::name, &Field::name);
    });
    text += fmt::format("# {}\n\n", escape_markdown((*first)->benchmark));
    if (!device.empty()) text += fmt::format("## [0] {}\n\n", escape_markdown(device));
    text += nvbench_table({first, last}) + '\n';
    first = last;
  }
  return text;
}

}  // namespace

std::string in_nvbench_layout(const Comparison& comparison, const StatusFilter& listed, std::size_t most_rows) {
  RowPointers compared;
  std::string others;
  std::size_t row_count = 0;
  for (const ComparedCase& row : comparison.cases) {
    if (!is_listed(row, listed) || ++row_count > most_rows) continue;
    if (row.change) {
      compared.push_back(&row);
    } else {
      const auto line = fmt::format("{} {}{}{:.300}", status_name(row.status), case_label(row.benchmark, row.axes),
                                    row.note.empty() ? "" : ": ", row.note);
      others += fmt::format("- {}\n", escape_markdown(line));
    }
  }
  std::ranges::sort(compared, {}, &ComparedCase::position);
  const auto count = [&](Status status) {
    return std::ranges::count_if(comparison.cases, [&](auto& row) { return row.change && row.status == status; });
  };
  const auto changed = count(Status::slow) + count(Status::fast);
  std::string text = nvbench_sections(compared, comparison.device);
  text += fmt::format(
      "# Summary\n\n- Total Matches: {}\n  - Pass    (diff <= min_noise): {}\n  - Unknown (infinite noise):    {}\n"
      "  - Failure (diff > min_noise):  {}\n",
      count(Status::same) + count(Status::unsure) + changed, count(Status::same), count(Status::unsure), changed);
  if (!others.empty()) text += "\n# Not compared\n\n" + others;
  if (row_count > most_rows) text += fmt::format("\n{}\n", rows_left_out(row_count - most_rows));
  for (const std::string& note : comparison.notes) text += fmt::format("\n{}\n", escape_markdown(note));
  return fmt::format("{}\n{}\n", text, verdict_line(comparison));
}

}  // namespace gpuperf::results
