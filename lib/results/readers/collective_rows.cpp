#include "results/readers/collective_rows.hpp"

#include <fmt/format.h>

#include <climits>
#include <cmath>
#include <map>

#include "base/text.hpp"

namespace gpuperf::results::readers {
namespace {

Fields collective_axes(const CollectiveRow& row) {
  Fields axes = {{"type", row.type}};
  if (!row.redop.empty() && row.redop != "none") axes.push_back({"redop", row.redop});
  if (!row.root.empty() && row.root != "-1") axes.push_back({"root", row.root});
  axes.push_back({"bytes", std::to_string(row.bytes)});
  axes.push_back({"placement", row.in_place ? "in-place" : "out-of-place"});
  return axes;
}

Metric bandwidth_metric(std::string name) {
  constexpr double printed_step_gbps = 0.01;
  return {.name = std::move(name),
          .unit = "GB/s",
          .direction = Direction::higher_is_better,
          .meter = Meter::collective,
          .resolution = printed_step_gbps};
}

}  // namespace

std::string collective_name(std::string_view program) {
  program = trimmed(program).substr(trimmed(program).rfind('/') + 1, NAME_MAX);
  std::string name = lower_cased(program.substr(0, program.find("_perf")));
  if (name == "allreduce" || name == "allgather") name.insert(3, 1, '_');
  return name == "reducescatter" ? "reduce_scatter" : name;
}

std::string nccl_version_name(std::int64_t code) {
  return fmt::format("{}.{}.{}", code / 10000, code / 100 % 100, code % 100);
}

void add_collective_cases(Run& run, const std::string& collective, std::size_t ranks,
                          const std::vector<CollectiveRow>& rows) {
  std::map<std::string, std::size_t> positions;
  for (const CollectiveRow& row : rows) {
    Fields axes = collective_axes(row);
    const auto [position, is_new] = positions.try_emplace(to_string(axes), run.cases.size());
    if (is_new) {
      run.cases.push_back({.benchmark = collective,
                           .axes = std::move(axes),
                           .notes = ranks == 0 ? Fields() : Fields{{"ranks", std::to_string(ranks)}},
                           .metrics = {{.name = "time", .unit = "us", .meter = Meter::collective},
                                       bandwidth_metric("busbw"),
                                       bandwidth_metric("algbw")}});
    }
    Case& measured = run.cases[position->second];
    if (row.wrong_count.value_or(0) != 0) {
      measured.outcome = Outcome::failed;
      measured.reason = fmt::format("{:g} wrong elements", *row.wrong_count);
      if (run.failure.empty()) run.failure = fmt::format("{} gave wrong results", collective);
    }
    if (row.wrong_count) {
      std::erase_if(measured.notes, [](const Field& note) { return note.name == "check"; });
      measured.notes.push_back({"check", measured.outcome == Outcome::failed ? "FAIL" : "PASS"});
    }
    measured.metrics[0].resolution = std::max(measured.metrics[0].resolution, row.resolution_us);
    std::size_t next = 0;
    for (const double figure : {row.time_us, row.busbw, row.algbw}) {
      if (std::isfinite(figure)) measured.metrics[next].samples.push_back(figure);
      ++next;
    }
  }
  for (const auto& [axes, position] : positions) {
    for (Metric& metric : run.cases[position].metrics) set_samples(metric, std::move(metric.samples));
  }
  if (ranks != 0 && !find_field(run.facts, "ranks")) run.facts.push_back({"ranks", std::to_string(ranks)});
}

}  // namespace gpuperf::results::readers
