#include "results/page.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "results/escape.hpp"

namespace gpuperf::results {
namespace {

constexpr std::string_view page_style = R"(
:root { color-scheme: light dark; --faint: #8884; }
body { font: 14px/1.45 system-ui, sans-serif; max-width: 1240px; margin: 2em auto; padding: 0 1em; }
h1 { font-size: 1.5em; } h2 { font-size: 1.15em; margin: 1.8em 0 .6em; }
.rows { max-height: 38em; overflow: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .2em .6em; text-align: left; border-bottom: 1px solid var(--faint); }
th { position: sticky; top: 0; background: Canvas; }
.number { text-align: right; white-space: nowrap; }
.bad { color: #d55e00; font-weight: 600; } .good { color: #009e73; font-weight: 600; }
figure { display: inline-block; vertical-align: top; max-width: 100%; margin: 1em 12px .4em 0; }
figcaption { font-weight: 600; overflow-wrap: anywhere; }
.legend span { margin-right: 1em; white-space: nowrap; }
.legend i { display: inline-block; width: .75em; height: .75em; margin-right: .35em; }
svg text { font-size: 12px; fill: currentColor; }
polyline { fill: none; stroke-width: 1.6; pointer-events: none; }
.grid { stroke: var(--faint); } .reference { stroke: currentColor; stroke-dasharray: 4 3; }
)";

std::string_view cell_class(std::string_view text, bool numeric) {
  if (numeric) return R"( class="number")";
  if (text == "SLOW" || text == "FAIL" || text == "FAILED") return R"( class="bad")";
  return text == "FAST" || text == "PASS" ? R"( class="good")" : "";
}

std::string label_of(const Case& measured) { return case_label(measured.benchmark, measured.axes); }

PlotAxis metric_axis(const Metric& metric) {
  if (metric.unit == "us") return {.label = metric.name, .style = Style::microseconds};
  return {.label = fmt::format("{} ({})", metric.name, metric.unit)};
}

/// Bars while each case can have a row, and beyond that dots in the order of the run.
void add_values_plot(Page& page, const std::vector<const Case*>& cases) {
  constexpr std::size_t most_bars = 40;
  const Metric& first = cases.front()->metrics.front();
  PlotAxis axis = metric_axis(first);
  const auto [least, most] = std::ranges::minmax(cases, {}, [](const Case* one) { return one->metrics[0].value; });
  axis.logarithmic = least->metrics[0].value > 0 && most->metrics[0].value > 30 * least->metrics[0].value;
  BarPlot bars{.title = "Each case", .axis = axis};
  LinePlot dots{.title = bars.title, .x = {.label = "case"}, .y = axis, .series = {{.joined = false}}};
  for (const Case* one : cases) {
    bars.rows.push_back({label_of(*one), {one->metrics[0].value}});
    dots.series[0].points.push_back({static_cast<double>(bars.rows.size()), one->metrics[0].value, label_of(*one)});
  }
  cases.size() <= most_bars ? page.add_plot(bars) : page.add_plot(dots);
}

void add_vendor_plot(Page& page, const std::vector<const Case*>& cases) {
  LinePlot plot{.title = "Speed against the vendor's (above 1x is faster)",
                .x = {.label = "the vendor's time", .style = Style::microseconds, .logarithmic = true},
                .y = {.label = "speed", .style = Style::ratio, .logarithmic = true, .reference = 1}};
  for (const Case* one : cases) {
    const Metric* vendor = find_metric(*one, "vendor_time");
    if (!vendor) continue;
    auto series = std::ranges::find(plot.series, one->benchmark, &LinePlot::Series::name);
    if (series == plot.series.end()) series = plot.series.insert(series, {.name = one->benchmark, .joined = false});
    series->points.push_back({vendor->value, vendor->value / one->metrics[0].value, label_of(*one)});
  }
  if (!plot.series.empty()) page.add_plot(plot);
}

void add_noisiest_samples(Page& page, std::vector<const Case*> cases) {
  constexpr std::size_t most_plots = 6;
  std::erase_if(cases, [](const Case* one) { return one->metrics[0].samples.size() < 5; });
  std::ranges::stable_sort(cases, std::greater(), [](const Case* one) { return one->metrics[0].noise; });
  cases.resize(std::min(cases.size(), most_plots));
  if (!cases.empty()) page.add_heading("Samples of the noisiest cases");
  for (const Case* one : cases) {
    DistributionPlot plot{.title = label_of(*one), .axis = metric_axis(one->metrics[0])};
    for (const Metric& metric : one->metrics) {
      const bool shares_axis = metric.unit == one->metrics[0].unit;
      if (shares_axis && !metric.samples.empty()) plot.series.push_back({metric.name, metric.samples});
    }
    page.add_plot(plot);
  }
}

}  // namespace

void Page::add_heading(std::string_view text) { body_ += fmt::format("<h2>{}</h2>\n", escape_markup(text)); }

void Page::add_paragraph(std::string_view text) { body_ += fmt::format("<p>{}</p>\n", escape_markup(text)); }

void Page::add_table(const Table& table) {
  if (!table.title.empty()) add_heading(table.title);
  std::vector<std::string> rows(1 + std::min(table.rows.size(), max_table_rows));
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    const Column& column = table.columns[index];
    if (column.audience == Audience::programs) continue;
    const bool numeric = is_numeric(table, index);
    rows[0] += fmt::format("<th{}>{}</th>", cell_class("", numeric),
                           escape_markup(column.heading.empty() ? column.name : column.heading));
    for (std::size_t row = 1; row < rows.size(); ++row) {
      const auto& cells = table.rows[row - 1];
      const std::string text = index < cells.size() ? display(cells[index], column) : "";
      rows[row] += fmt::format("<td{}>{}</td>", cell_class(text, numeric), escape_markup(text));
    }
  }
  body_ += fmt::format("<div class=\"rows\"><table>\n<tr>{}</tr>\n</table></div>\n", fmt::join(rows, "</tr>\n<tr>"));
  if (table.rows.size() > max_table_rows) {
    add_paragraph(fmt::format("{} more rows are left out; --format csv has all.", table.rows.size() - max_table_rows));
  }
  for (const auto& footnote : table.footnotes) add_paragraph(footnote);
}

std::string Page::html() const {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title>
<style>{1}</style>
</head>
<body>
<h1>{0}</h1>
{2}</body>
</html>
)",
                     escape_markup(title_), page_style, body_);
}

void add_default_plots(Page& page, const Run& run) {
  std::vector<const Case*> measured;
  for (const Case& one : run.cases) {
    if (one.outcome != Outcome::ok || one.metrics.empty()) continue;
    if (measured.empty() || one.metrics[0].unit == measured[0]->metrics[0].unit) measured.push_back(&one);
  }
  if (measured.empty()) return;
  const std::size_t stride = (measured.size() - 1) / Page::max_table_rows + 1;
  std::vector<const Case*> plotted;
  for (std::size_t index = 0; index < measured.size(); index += stride) plotted.push_back(measured[index]);
  if (stride > 1) page.add_paragraph(fmt::format("The plots show one case in {}.", stride));
  add_vendor_plot(page, plotted);
  add_values_plot(page, plotted);
  add_noisiest_samples(page, std::move(measured));
}

void add_facts(Page& page, const Run& run) {
  Table table{.title = "Machine", .columns = {{"fact"}, {"value"}}};
  for (const auto& [name, value] : run.facts) table.rows.push_back({name, value});
  if (!table.rows.empty()) page.add_table(table);
}

}  // namespace gpuperf::results
