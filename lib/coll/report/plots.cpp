#include <fmt/format.h>

#include <algorithm>

#include "coll/report/report.hpp"

namespace gpuperf::coll {

void add_plots(results::Page& page, const Study& study) {
  std::map<std::string, std::map<std::string, results::LinePlot::Series>> series_of_plot;
  const std::vector<Row> rows = rows_of(study);
  const bool has_busbw = std::ranges::all_of(rows, [](const Row& row) { return bus_bandwidth(row.point, 1) > 0; });
  for (const Row& row : rows) {
    if (!row.is_usable()) continue;
    Setting moved = row.setting;
    if (row.sweep != sweep_name::confirmation) {
      for (const auto& [name, value] : study.reference) moved.emplace(name, "default");
      std::erase_if(moved, [&](const auto& entry) { return value_of(study.reference, entry.first) == entry.second; });
    }
    const std::string name = moved.empty() && !row.setting.empty() ? "reference" : describe(moved);
    const double us = *row.median_us();
    auto& series = series_of_plot[fmt::format("{}: {}", describe_operation(row.point), row.sweep)][name];
    series.name = name;
    series.points.push_back({static_cast<double>(row.point.bytes),
                             has_busbw ? *bus_bandwidth(row.point, us) : algorithm_bandwidth(row.point, us),
                             fmt::format("{}: {}", name, format_microseconds(us))});
  }
  for (auto& [title, all_series] : series_of_plot) {
    results::LinePlot plot{title,
                           {"size", results::Style::bytes, true},
                           {has_busbw ? "bus bandwidth (GB/s)" : "algorithm bandwidth (GB/s)"}};
    for (auto& [name, series] : all_series) plot.series.push_back(std::move(series));
    page.add_plot(plot);
  }
}

}  // namespace gpuperf::coll
