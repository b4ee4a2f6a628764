#include "results/run_page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "results/case_labels.hpp"

namespace gpuperf::results {
namespace {

std::string label_of(const Case& measured) { return case_label(measured.benchmark, measured.axes); }

PlotAxis metric_axis(const Metric& metric) { return quantity_axis(metric.name, metric.unit); }

/// Bars while each case can have a row, and beyond that dots in the order of the run.
void add_values_plot(Page& page, const std::vector<const Case*>& cases, const CaseLabels& labels) {
  constexpr std::size_t most_bars = 40;
  const Metric& first = cases.front()->metrics.front();
  PlotAxis axis = metric_axis(first);
  const auto [least, most] = std::ranges::minmax(cases, {}, [](const Case* one) { return one->metrics[0].value; });
  axis.logarithmic = least->metrics[0].value > 0 && most->metrics[0].value > 30 * least->metrics[0].value;
  BarPlot bars{.title = labels.title("Each case"), .axis = axis};
  LinePlot dots{.title = bars.title, .x = {.label = "case"}, .y = axis, .series = {{.joined = false}}};
  for (const Case* one : cases) {
    bars.rows.push_back({labels.of(one->benchmark, one->axes), {one->metrics[0].value}});
    dots.series[0].points.push_back({static_cast<double>(bars.rows.size()), one->metrics[0].value, label_of(*one)});
  }
  cases.size() <= most_bars ? page.add_plot(bars) : page.add_plot(dots);
}

/// Whether the first axis, which is a type in our own runs, gives a few groups that the benchmark does not.
bool groups_by_first_axis(const std::vector<const Case*>& cases) {
  constexpr std::size_t most_groups = 10;
  std::set<std::string_view> values;
  for (const Case* one : cases) {
    if (one->axes.empty() || one->benchmark != cases.front()->benchmark) return false;
    values.insert(one->axes.front().value);
  }
  return values.size() <= most_groups;
}

void add_vendor_plot(Page& page, const std::vector<const Case*>& cases, std::string_view vendor_name) {
  LinePlot plot{
      .title = fmt::format("Speed against {} (above 1x is faster)", vendor_name),
      .x = {.label = fmt::format("time of {}", vendor_name), .style = Style::microseconds, .logarithmic = true},
      .y = {.label = "speed", .style = Style::ratio, .logarithmic = true, .reference = 1}};
  const bool by_axis = groups_by_first_axis(cases);
  for (const Case* one : cases) {
    const Metric* vendor = find_metric(*one, "vendor_time");
    if (!vendor) continue;
    const std::string group = by_axis ? to_string(Fields{one->axes.front()}) : one->benchmark;
    auto series = std::ranges::find(plot.series, group, &LinePlot::Series::name);
    if (series == plot.series.end()) series = plot.series.insert(series, {.name = group, .joined = false});
    series->points.push_back({vendor->value, vendor->value / one->metrics[0].value, label_of(*one)});
  }
  if (!plot.series.empty()) page.add_plot(plot);
}

void add_noisiest_samples(Page& page, std::vector<const Case*> cases, const CaseLabels& labels) {
  constexpr std::size_t most_plots = 6;
  std::erase_if(cases, [](const Case* one) { return one->metrics[0].samples.size() < 5; });
  std::ranges::stable_sort(cases, std::greater(), [](const Case* one) { return one->metrics[0].noise; });
  cases.resize(std::min(cases.size(), most_plots));
  if (!cases.empty()) page.add_heading("Samples of the noisiest cases");
  for (const Case* one : cases) {
    DistributionPlot plot{.title = labels.of(one->benchmark, one->axes), .axis = metric_axis(one->metrics[0])};
    for (const Metric& metric : one->metrics) {
      const bool shares_axis = metric.unit == one->metrics[0].unit;
      if (shares_axis && !metric.samples.empty()) plot.series.push_back({metric.name, metric.samples});
    }
    page.add_plot(plot);
  }
}

}  // namespace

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
  CaseLabels labels;
  for (const Case* one : measured) labels.add(one->benchmark, one->axes);
  const std::string* vendor = find_field(run.facts, "vendor");
  if (stride > 1) page.add_paragraph(fmt::format("The plots show one case in {}.", stride));
  add_vendor_plot(page, plotted, vendor ? *vendor : "the vendor's");
  add_values_plot(page, plotted, labels);
  add_noisiest_samples(page, std::move(measured), labels);
}

void add_facts(Page& page, const Run& run) {
  Table table{.title = "Machine and settings", .columns = {{"fact"}, {"value"}}};
  for (const auto& [name, value] : run.facts) table.rows.push_back({name, value});
  if (!table.rows.empty()) page.add_table(table);
}

}  // namespace gpuperf::results
