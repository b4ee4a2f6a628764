#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"
#include "results/compare/report.hpp"

namespace gpuperf::results {
namespace {

/// In the order of the plots' colours: blue, red, green, amber.
const std::vector<std::string> plotted_statuses = {"SAME", "SLOW", "FAST", "UNSURE"};

std::size_t status_colour(Status status) {
  return std::ranges::find(plotted_statuses, status_name(status)) - plotted_statuses.begin();
}

std::string row_label(const ComparedCase& row) { return case_label(row.benchmark, row.axes); }

/// Where the names would crowd out the values that tell rows apart, only the values.
std::string short_row_label(const ComparedCase& row) {
  constexpr std::size_t room = 60;
  std::string label = row_label(row);
  if (label.size() <= room) return label;
  label = row.benchmark;
  for (const Field& axis : row.axes) label.append(" ").append(axis.value);
  return label;
}

PlotAxis value_axis(const ComparedCase& row) {
  if (row.unit == "us") return {.label = row.metric, .style = Style::microseconds};
  return {.label = row.unit.empty() ? row.metric : fmt::format("{} ({})", row.metric, row.unit)};
}

PlotAxis change_axis() { return {.label = "change", .style = Style::change, .reference = 0}; }

void add_intervals(Page& page, const std::vector<const ComparedCase*>& rows) {
  constexpr std::size_t most_rows = 40;
  IntervalPlot plot{.title = rows.size() > most_rows
                                 ? fmt::format("The first {} changes, with their intervals", most_rows)
                                 : "Each change, with its interval",
                    .axis = change_axis(),
                    .kinds = plotted_statuses};
  for (const ComparedCase* row : std::span(rows).first(std::min(rows.size(), most_rows))) {
    plot.rows.push_back({short_row_label(*row), row->low.value_or(*row->change), *row->change,
                         row->high.value_or(*row->change), status_colour(row->status)});
  }
  page.add_plot(plot);
}

void add_changes_by_size(Page& page, const std::vector<const ComparedCase*>& rows) {
  LinePlot plot{.title = "Change against the reference's " + rows.front()->metric,
                .x = value_axis(*rows.front()),
                .y = change_axis()};
  plot.x.logarithmic = true;
  for (const std::string& name : plotted_statuses) plot.series.push_back({.name = name, .joined = false});
  for (const ComparedCase* row : std::span(rows).first(std::min(rows.size(), Page::max_table_rows))) {
    if (row->unit != rows.front()->unit) continue;
    plot.series[status_colour(row->status)].points.push_back({*row->ref, *row->change, row_label(*row)});
  }
  page.add_plot(plot);
}

void add_axis_means(Page& page, const Comparison& comparison) {
  constexpr std::size_t most_bars = 80;
  BarPlot plot{.title = "Geometric mean by axis value", .axis = change_axis()};
  for (const GroupChange& group : changes_by_axis(comparison)) {
    if (plot.rows.size() == most_bars) break;
    plot.rows.push_back({group.value.empty() ? group.axis : group.axis + "=" + group.value, {group.change}});
  }
  if (plot.rows.size() > 1) page.add_plot(plot);
}

/// The samples where they were kept, and else each run's figure.
std::vector<double> samples_of(const std::vector<Reading>& side) {
  std::vector<double> samples;
  for (const auto& [measured, metric] : side) {
    samples.insert(samples.end(), metric->samples.begin(), metric->samples.end());
    if (metric->samples.empty()) samples.push_back(metric->value);
  }
  return samples;
}

void add_distributions(Page& page, const std::vector<const ComparedCase*>& rows) {
  constexpr std::size_t most_plots = 12;
  std::size_t count = 0;
  for (const ComparedCase* row : rows) {
    const DistributionPlot plot{
        .title = fmt::format("{}: {} {}", row_label(*row), status_name(row->status), format_change(*row->change)),
        .axis = value_axis(*row),
        .series = {{"ref", samples_of(row->ref_readings)}, {"cmp", samples_of(row->cmp_readings)}}};
    if (plot.series[0].samples.size() + plot.series[1].samples.size() <= 2) continue;
    if (count == 0) page.add_heading("Samples of the first cases");
    page.add_plot(plot);
    if (++count == most_plots) break;
  }
  if (count == 0) page.add_paragraph("The files keep no samples, so there are no distributions to draw.");
}

}  // namespace

std::string to_html(const Comparison& comparison, const StatusFilter& listed) {
  Page page("gpuperf compare");
  page.add_heading(verdict_line(comparison));
  for (const std::string& note : comparison.notes) page.add_paragraph(note);
  page.add_table(comparison_tables(comparison, listed).front());
  std::vector<const ComparedCase*> rows;
  for (const ComparedCase& row : comparison.cases) {
    if (row.change && is_listed(row, listed)) rows.push_back(&row);
  }
  if (rows.empty()) return page.html();
  // Where a plot has no room for all, sure changes go before unsure ones.
  std::ranges::stable_partition(rows,
                                [](auto* row) { return row->status == Status::slow || row->status == Status::fast; });
  page.add_heading("Changes");
  add_intervals(page, rows);
  add_changes_by_size(page, rows);
  add_axis_means(page, comparison);
  add_distributions(page, rows);
  return page.html();
}

}  // namespace gpuperf::results
