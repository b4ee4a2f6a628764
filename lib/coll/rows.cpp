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

/// How the logarithms of processes' times scatter round the mean of their own setting.
struct Scatter {
  double squares = 0;
  std::size_t freedom = 0;

  friend Scatter operator+(Scatter one, Scatter other) {
    return {one.squares + other.squares, one.freedom + other.freedom};
  }
  bool is_telling() const { return freedom >= 6; }
  double deviation() const {
    constexpr double least = 0.003;  // One sweep's processes are closer than those of different days.
    return std::max(std::sqrt(squares / static_cast<double>(freedom)), least);
  }
};

using SettingScatters = std::vector<std::pair<Setting, Scatter>>;

std::map<Point, SettingScatters> scatters_of(const Study& study) {
  std::map<Point, SettingScatters> scatters;
  std::set<std::pair<Setting, std::vector<double>>> counted;  // one measurement may be listed under several sweeps
  for (const Row& row : rows_of(study)) {
    if (!row.is_usable() || !counted.emplace(row.setting, row.samples_us()).second) continue;
    std::vector<double> logarithms;
    for (const results::Case& run : runs_of(row)) logarithms.push_back(std::log(run.metrics.front().value));
    const std::size_t freedom = logarithms.size() - 1;
    const double squares = std::pow(stats::standard_deviation(logarithms), 2) * static_cast<double>(freedom);
    if (freedom > 0) scatters[row.point].emplace_back(row.setting, Scatter{squares, freedom});
  }
  return scatters;
}

/// The variation between processes at one point, pooled over the settings. One setting that had a wild process widens
/// only its own comparisons. Several are a sign of the machine, and widen all.
class PooledVariation {
 public:
  explicit PooledVariation(const SettingScatters& scatters) {
    constexpr double wild_ratio = 20;  // Lower, it finds little more, and raises more false alarms on a busy machine.
    const auto& widest =
        *std::ranges::max_element(scatters, {}, [](const auto& one) { return one.second.deviation(); });
    for (const auto& one : scatters) {
      if (&one != &widest) others_ = others_ + one.second;
    }
    all_ = others_ + widest.second;
    if (others_.is_telling() && widest.second.deviation() > wild_ratio * others_.deviation()) wild_ = widest.first;
  }

  /// A standard deviation, as a share of the time. Nothing if the replicates are too few to show it.
  std::optional<double> for_contrast(const Contrast& contrast) const {
    const bool is_spared = wild_ && wild_ != contrast.baseline->setting && wild_ != contrast.other->setting;
    return all_.is_telling() ? std::optional((is_spared ? others_ : all_).deviation()) : std::nullopt;
  }

 private:
  Scatter all_;
  Scatter others_;
  std::optional<Setting> wild_;
};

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

std::vector<double> Row::rank_us() const {
  std::vector<double> medians(replicates.front()->rank_us.size());
  for (std::size_t rank = 0; rank < medians.size(); ++rank) {
    std::vector<double> times_us;
    for (const Observation* one : replicates) {
      if (one->rank_us.size() == medians.size()) times_us.push_back(one->rank_us[rank]);
    }
    medians[rank] = std::round(stats::median(times_us) * 1e3) / 1e3;
  }
  return medians;
}

bool Row::is_usable() const { return outcome() == results::Outcome::ok && !samples_us().empty(); }

std::vector<std::string> knobs_of(const Study& study) {
  std::set<std::string> names;
  for (const Observation& one : study.observations) {
    for (const auto& [name, value] : one.setting) names.insert(name);
  }
  names.erase(knob::rule_file);
  return in_display_order(names);
}

std::vector<Row> rows_of(const Study& study) {
  std::vector<std::string> knobs = knobs_of(study);
  knobs.emplace_back(knob::rule_file);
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
  std::map<Point, PooledVariation> variations;
  for (const auto& [point, scatters] : scatters_of(study)) variations.emplace(point, scatters);
  std::vector<stats::Difference> differences;
  for (const auto& [baseline, other] : contrasts) {
    results::Gate gate;
    if (variations.contains(other->point)) gate.variation = variations.at(other->point).for_contrast({baseline, other});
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
  if (study.shares_gpus()) {  // the time is that of the ranks' turns on it, whatever the setting
    for (Verdict& verdict : verdicts) verdict = {.change = verdict.change};
  }
  return verdicts;
}

}  // namespace gpuperf::coll
