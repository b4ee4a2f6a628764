#include "sort/bench/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/units.hpp"
#include "device/device_facts.hpp"
#include "sort/bench/axes.hpp"
#include "stats/summary.hpp"

namespace gpuperf::sort {
namespace {

using results::Audience;
using results::Style;

/// People see 2^20 where programs get the number, and see Order and Data only if some case departs from the default.
std::vector<results::Column> axis_columns(std::span<const SortCase> cases) {
  std::vector<results::Column> columns;
  for (const results::Field& axis : axes_of({})) {
    const bool is_shown = std::ranges::any_of(cases, [&](const SortCase& sort_case) {
      return results::find_field(identifying_axes(sort_case), axis.name) != nullptr;
    });
    if (axis.name == "Elements") columns.push_back({.name = axis.name, .audience = Audience::people});
    columns.push_back(
        {.name = axis.name, .audience = is_shown && axis.name != "Elements" ? Audience::everyone : Audience::programs});
  }
  return columns;
}

std::vector<results::Cell> axis_cells(const SortCase& sort_case) {
  std::vector<results::Cell> cells;
  for (const results::Field& axis : axes_of(sort_case)) {
    cells.emplace_back(axis.value);
    if (axis.name == "Elements") cells.emplace_back(sort_case.count);
  }
  return cells;
}

/// Nothing for a wrong output, whose speed means nothing, or where there was no work.
std::optional<double> speedup_of(const CaseResult& result) {
  if (!result.peer || !result.failure().empty() || result.sort_case.count == 0) return std::nullopt;
  return result.peer->timing.median_us() / result.ours.timing.median_us();
}

std::vector<std::string> speed_summary(const BenchmarkResult& result) {
  constexpr std::size_t most_sizes_listed = 8;
  std::vector<double> all;
  std::map<std::size_t, std::vector<double>> by_count;
  const CaseResult* worst = nullptr;
  for (const CaseResult& each : result.cases) {
    const auto speedup = speedup_of(each);
    if (!speedup) continue;
    all.push_back(*speedup);
    by_count[each.sort_case.count].push_back(*speedup);
    if (worst == nullptr || *speedup < *speedup_of(*worst)) worst = &each;
  }
  if (all.size() < 2) return {};
  std::vector<std::string> lines = {fmt::format(
      "{:.2f} times the speed of {} over {} cases (geometric mean); least {:.2f}, at {}.", stats::geometric_mean(all),
      result.peer_name, all.size(), *speedup_of(*worst), results::to_string(identifying_axes(worst->sort_case)))};
  if (by_count.size() < 2 || by_count.size() > most_sizes_listed) return lines;
  std::vector<std::string> sizes;
  sizes.reserve(by_count.size());
  for (const auto& [count, speedups] : by_count) {
    sizes.push_back(fmt::format("{:.2f} at {}", stats::geometric_mean(speedups),
                                *results::find_field(axes_of({.count = count}), "Elements")));
  }
  lines.push_back(fmt::format("By size: {}.", fmt::join(sizes, ", ")));
  return lines;
}

std::vector<results::Cell> measured_cells(const CaseResult& result, const DeviceInfo& device) {
  const double us = result.ours.timing.median_us();
  const double per_second = static_cast<double>(result.sort_case.count) / us * 1e6;
  std::optional<double> bandwidth_share;
  if (device.memory_gb_per_s > 0)
    bandwidth_share = 2 * pair_bytes(result.sort_case.format) * per_second / 1e9 / device.memory_gb_per_s;
  return {us,
          stats::relative_noise(result.ours.timing.samples_us),
          per_second / 1e9,
          per_second,
          bandwidth_share,
          result.ours.scratch_bytes,
          result.peer ? results::Cell(result.peer->timing.median_us()) : results::Cell(),
          speedup_of(result),
          result.failure().empty() ? "PASS" : "FAIL"};
}

}  // namespace

results::Table case_table(std::span<const SortCase> cases) {
  results::Table table{.columns = axis_columns(cases), .footnotes = {format_count(cases.size(), "case") + "."}};
  for (const SortCase& sort_case : cases) table.rows.push_back(axis_cells(sort_case));
  return table;
}

results::Table benchmark_table(const BenchmarkResult& result) {
  std::vector<SortCase> cases(result.cases.size());
  std::ranges::transform(result.cases, cases.begin(), &CaseResult::sort_case);
  results::Table table{.title = "sort-bench on " + describe(result.device),
                       .columns = axis_columns(cases),
                       .footnotes = speed_summary(result)};
  const auto shown_if = [](bool is_known) { return is_known ? Audience::everyone : Audience::programs; };
  const Audience of_peer = shown_if(!result.peer_name.empty());
  table.columns.insert(
      table.columns.end(),
      {{.name = "us", .style = Style::microseconds, .heading = "time"},
       {.name = "noise", .style = Style::percent},
       {.name = "Gelem/s", .decimals = 3, .audience = Audience::people},
       {.name = "elements_per_s", .audience = Audience::programs},
       {.name = "bandwidth_share",
        .style = Style::percent,
        .heading = "bandwidth",
        .audience = shown_if(result.device.memory_gb_per_s > 0)},
       {.name = "scratch_bytes", .style = Style::bytes, .heading = "scratch"},
       {.name = "vendor_us", .style = Style::microseconds, .heading = result.peer_name, .audience = of_peer},
       {.name = "speedup", .style = Style::ratio, .audience = of_peer},
       {.name = "check"}});
  for (const CaseResult& each : result.cases) {
    if (!each.skipped.empty()) continue;
    std::vector<results::Cell>& row = table.rows.emplace_back(axis_cells(each.sort_case));
    std::ranges::move(measured_cells(each, result.device), std::back_inserter(row));
  }
  return table;
}

std::vector<std::string> benchmark_warnings(const BenchmarkResult& result) {
  std::vector<std::string> lines;
  for (const CaseResult& each : result.cases) {
    const std::string name = results::to_string(identifying_axes(each.sort_case));
    if (!each.skipped.empty()) lines.push_back(fmt::format("skipped {}: it {}", name, each.skipped));
    if (!each.failure().empty()) lines.push_back(fmt::format("{} failed with {}", name, each.failure()));
    if (each.ours.timing.kept_throttled)
      lines.push_back(fmt::format("{} was timed while the device was throttled", name));
  }
  return lines;
}

results::Case result_case(const SortCase& sort_case) {
  return {.benchmark = sort_case.format.value_bytes > 0 ? "radix_sort.pairs" : "radix_sort.keys",
          .axes = identifying_axes(sort_case)};
}

results::Run to_run(const BenchmarkResult& result) {
  results::Run run{.tool = "gpuperf sort-bench", .facts = machine_facts(result.device)};
  if (!result.peer_name.empty()) run.facts.push_back({"vendor", result.peer_name});
  const auto meter = result.device.id.backend == Backend::cpu ? results::Meter::host_clock : results::Meter::gpu_timer;
  for (const CaseResult& each : result.cases) {
    results::Case& measured = run.cases.emplace_back(result_case(each.sort_case));
    measured.reason = each.skipped + each.failure();
    if (!measured.reason.empty()) {
      measured.outcome = each.skipped.empty() ? results::Outcome::failed : results::Outcome::skipped;
      continue;
    }
    measured.metrics.push_back(results::time_metric("time", each.ours.timing.samples_us, meter));
    if (each.peer) measured.metrics.push_back(results::time_metric("vendor_time", each.peer->timing.samples_us, meter));
    measured.metrics.push_back(results::exact_metric("scratch", "bytes", static_cast<double>(each.ours.scratch_bytes)));
  }
  return run;
}

}  // namespace gpuperf::sort
