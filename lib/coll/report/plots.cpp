#include <fmt/format.h>

#include <algorithm>

#include "coll/report/report.hpp"

namespace gpuperf::coll {
namespace {

/// One plot's lines, in the order of their first rows, which is that of the settings.
class PlotLines {
 public:
  /// The reference goes first, which gives it the same colour in every plot.
  void add(const std::string& name, bool is_reference, results::LinePlot::Point point) {
    const std::size_t place = places_.try_emplace(name, is_reference ? 0 : places_.size() + 1).first->second;
    lines_[place].name = name;
    lines_[place].points.push_back(std::move(point));
  }

  std::vector<results::LinePlot::Series> take() && {
    std::vector<results::LinePlot::Series> all;
    all.reserve(lines_.size());
    for (auto& [place, line] : lines_) all.push_back(std::move(line));
    return all;
  }

 private:
  std::map<std::string, std::size_t> places_;
  std::map<std::size_t, results::LinePlot::Series> lines_;
};

}  // namespace

void add_plots(results::Page& page, const Study& study) {
  std::map<std::string, PlotLines> lines_of_plot;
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
    const double bandwidth = has_busbw ? *bus_bandwidth(row.point, us) : algorithm_bandwidth(row.point, us);
    lines_of_plot[fmt::format("{}: {}", describe_operation(row.point), row.sweep)].add(
        name, moved.empty(),
        {static_cast<double>(row.point.bytes), bandwidth, fmt::format("{}: {}", name, format_microseconds(us))});
  }
  for (auto& [title, lines] : lines_of_plot) {
    page.add_plot(results::LinePlot{title,
                                    {"size", results::Style::bytes, true},
                                    {has_busbw ? "bus bandwidth (GB/s)" : "algorithm bandwidth (GB/s)"},
                                    std::move(lines).take()});
  }
}

}  // namespace gpuperf::coll
