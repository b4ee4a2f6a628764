#include "coll/rows.hpp"

#include <algorithm>
#include <cmath>

#include "results/compare/noise_model.hpp"
#include "stats/summary.hpp"

namespace gpuperf::coll {
namespace {

const Observation& worst_of(const Row& row) {
  return **std::ranges::max_element(row.replicates, {}, &Measurement::outcome);
}

/// Each process is one run.
std::vector<results::Case> runs_of(const Row& row) {
  std::vector<results::Case> runs;
  for (const Observation* one : row.replicates) {
    if (one->out_of_place.samples_us.empty()) continue;
    runs.push_back(
        {.metrics = {results::time_metric("time", one->out_of_place.samples_us, results::Meter::collective)}});
  }
  return runs;
}

std::vector<results::Reading> time_readings(const std::vector<results::Case>& runs) {
  std::vector<results::Reading> readings(runs.size());
  std::ranges::transform(runs, readings.begin(), [](const results::Case& run) {
    return results::Reading{&run, run.metrics.data()};
  });
  return readings;
}

/// The standard deviation between processes, as a share of the time, pooled over the settings.
std::map<Point, double> variation_between_processes(const Study& study) {
  constexpr std::size_t least_freedom = 6;
  constexpr double least_variation = 0.003;  // One sweep's processes are closer than those of different days.
  std::map<Point, std::pair<double, std::size_t>> squares_and_freedom;
  std::set<std::pair<Setting, std::vector<double>>> counted;  // one measurement may be listed under several sweeps
  for (const Row& row : rows_of(study)) {
    if (!row.is_usable() || !counted.emplace(row.setting, row.samples_us()).second) continue;
    std::vector<double> logarithms;
    for (const results::Case& run : runs_of(row)) logarithms.push_back(std::log(run.metrics.front().value));
    auto& [squares, freedom] = squares_and_freedom[row.point];
    squares += std::pow(stats::standard_deviation(logarithms), 2) * static_cast<double>(logarithms.size() - 1);
    freedom += logarithms.size() - 1;
  }
  std::map<Point, double> variations;
  for (const auto& [point, sums] : squares_and_freedom) {
    if (sums.second < least_freedom) continue;
    variations[point] = std::max(std::sqrt(sums.first / static_cast<double>(sums.second)), least_variation);
  }
  return variations;
}

}  // namespace

results::Outcome Row::outcome() const { return worst_of(*this).outcome; }

std::string Row::reason() const { return worst_of(*this).reason; }

Check Row::check(Placement Measurement::*placement) const {
  Check worst = Check::unchecked;
  for (const Observation* one : replicates) worst = std::max(worst, (one->*placement).check);
  return worst;
}

Execution Row::ran() const {
  return (*std::ranges::max_element(replicates, {}, [](const Observation* one) { return one->ran.blocks > 0; }))->ran;
}

std::vector<double> Row::samples_us(Placement Measurement::*placement) const {
  std::vector<double> all;
  for (const Observation* one : replicates) std::ranges::copy((one->*placement).samples_us, std::back_inserter(all));
  return all;
}

std::optional<double> Row::median_us(Placement Measurement::*placement) const {
  const std::vector<double> all = samples_us(placement);
  return all.empty() ? std::nullopt : std::optional(stats::median(all));
}

bool Row::is_usable() const { return outcome() == results::Outcome::ok && !samples_us().empty(); }

std::vector<std::string> knobs_of(const Study& study) {
  std::set<std::string> names;
  for (const Observation& one : study.observations) {
    for (const auto& [name, value] : one.setting) names.insert(name);
  }
  return in_display_order(names);
}

std::vector<Row> rows_of(const Study& study) {
  const std::vector<std::string> knobs = knobs_of(study);
  std::map<std::tuple<std::string, Point, std::vector<OrderedValue>, std::uint64_t>, Row> sorted;
  for (const Observation& one : study.observations) {
    Point operation = one.point;
    operation.bytes = 0;
    std::vector<OrderedValue> values(knobs.size());
    std::ranges::transform(knobs, values.begin(),
                           [&](const std::string& name) { return ordered_value(value_of(one.setting, name)); });
    const auto place = sorted.try_emplace({one.sweep, operation, std::move(values), one.point.bytes},
                                          Row{one.sweep, one.setting, one.point});
    place.first->second.replicates.push_back(&one);
  }
  std::vector<Row> rows;
  rows.reserve(sorted.size());
  for (auto& [key, row] : sorted) rows.push_back(std::move(row));
  return rows;
}

std::string_view Verdict::name() const {
  if (!is_real) return margin == 0 ? "" : "noise";
  return change < 0 ? "faster" : "slower";
}

std::vector<Verdict> judge(const Study& study, std::span<const Contrast> contrasts) {
  const std::map<Point, double> variations = variation_between_processes(study);
  std::vector<stats::Difference> differences;
  for (const auto& [baseline, other] : contrasts) {
    results::Gate gate;
    if (variations.contains(other->point)) gate.variation = variations.at(other->point);
    differences.push_back(
        results::difference_between(time_readings(runs_of(*baseline)), time_readings(runs_of(*other)), gate));
  }
  stats::Margins margins(differences);
  std::vector<Verdict> verdicts;
  for (std::size_t i = 0; i < contrasts.size(); ++i) {
    const double ratio = *contrasts[i].other->median_us() / *contrasts[i].baseline->median_us();
    // The change that is shown is that of the pooled medians. The mean over the processes must clear the margin too,
    // so whatever it falls short of the shown change is noise as well.
    const double size = std::abs(std::log(ratio));
    const double shortfall = std::max(0.0, size - (ratio < 1 ? -differences[i].change : differences[i].change));
    const double margin = contrasts[i].other == contrasts[i].baseline ? 0 : margins.margin(differences[i]) + shortfall;
    verdicts.push_back({ratio - 1, ratio < 1 ? -std::expm1(-margin) : std::expm1(margin), size > margin});
  }
  return verdicts;
}

}  // namespace gpuperf::coll
