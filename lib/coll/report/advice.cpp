#include "coll/report/advice.hpp"

#include <algorithm>
#include <cmath>

namespace gpuperf::coll {
namespace {

/// Rows by point and setting, pooled over sweeps.
using Field = std::map<Point, std::map<Setting, Row>>;

Field field_of(const Study& study, bool of_confirmation) {
  Field field;
  for (const Observation& one : study.observations) {
    if ((one.sweep == sweep_name::confirmation) != of_confirmation || one.sweep == sweep_name::geometry) continue;
    Row& row = field[one.point].try_emplace(one.setting, Row{"", one.setting, one.point}).first->second;
    // A measurement that is listed under several sweeps is still one.
    const bool is_repeat = std::ranges::any_of(row.replicates, [&](const Observation* other) {
      return other->sweep != one.sweep && other->outcome == one.outcome &&
             other->out_of_place.samples_us == one.out_of_place.samples_us;
    });
    if (!is_repeat) row.replicates.push_back(&one);
  }
  return field;
}

const Row* usable_row(const Field& field, const Point& point, const Setting& setting) {
  const auto rows = field.find(point);
  if (rows == field.end()) return nullptr;
  const auto row = rows->second.find(setting);
  return row != rows->second.end() && row->second.is_usable() ? &row->second : nullptr;
}

/// Those that crashed, hung or gave a wrong result anywhere.
std::set<Setting> failed_settings(const Study& study, bool counts_confirmation) {
  std::set<Setting> failed;
  for (const Observation& one : study.observations) {
    const bool counts = counts_confirmation || one.sweep != sweep_name::confirmation;
    if (counts && one.outcome == results::Outcome::failed) failed.insert(one.setting);
  }
  return failed;
}

using Picks = std::map<Point, Setting>;

struct Nominees {
  Picks overall;
  Picks by_size;
  Picks fastest;
};

/// The sum of the logarithms of each setting's times. Where it was not measured it counts as the reference does, or
/// else as the slowest. One that the library refused where another ran has no score.
std::map<Setting, double> scores_of(const Field& field, const Setting& reference, const std::set<Setting>& failed) {
  std::map<Setting, double> scores;
  std::set<Setting> unfit = failed;
  for (const auto& [point, rows] : field) {
    double stand_in_us = 0;
    for (const auto& [setting, row] : rows) stand_in_us = std::max(stand_in_us, row.is_usable() ? *row.median_us() : 0);
    if (stand_in_us == 0) continue;
    if (const Row* own = usable_row(field, point, reference)) stand_in_us = *own->median_us();
    for (const auto& [setting, row] : rows) {
      if (row.is_usable()) {
        scores[setting] += std::log(*row.median_us() / stand_in_us);
      } else {
        unfit.insert(setting);
      }
    }
  }
  std::erase_if(scores, [&](const auto& entry) { return unfit.contains(entry.first); });
  return scores;
}

/// A point's usable settings, the fastest first.
using Standings = std::map<Point, std::multimap<double, Setting>>;

/// Settings that agree in what no rule can express.
struct Family {
  Picks best;        ///< At each point where it has a setting.
  double score = 0;  ///< The mean logarithm of their times.
};

std::map<Setting, Family> families_of(const Standings& standings) {
  std::map<Setting, Family> families;
  for (const auto& [point, ranking] : standings) {
    for (const auto& [us, setting] : ranking) {
      Family& family = families[beyond_rules(setting)];
      if (family.best.try_emplace(point, setting).second)
        family.score += std::log(us) / static_cast<double>(standings.size());
    }
  }
  return families;
}

/// Those of the best single setting's family, unless another does clearly better, since that costs another start.
Picks picks_for_rules(const Standings& standings, const Picks& overall) {
  constexpr double head_start = 0.02;
  const Setting own = beyond_rules(overall.begin()->second);
  Family chosen{overall, INFINITY};
  for (auto& [shared, family] : families_of(standings)) {
    if (shared == own) family.score -= head_start;
    if (family.best.size() == standings.size() && family.score < chosen.score) chosen = std::move(family);
  }
  return chosen.best;
}

std::optional<Nominees> nominate(const Study& study, const Field& field) {
  const std::set<Setting> failed = failed_settings(study, false);
  const std::map<Setting, double> scores = scores_of(field, study.reference, failed);
  if (scores.empty()) return std::nullopt;
  const Setting& overall = std::ranges::min_element(scores, {}, [](const auto& entry) { return entry.second; })->first;
  Standings standings;
  for (const auto& [point, rows] : field) {
    for (const auto& [setting, row] : rows) {
      if (row.is_usable() && !failed.contains(setting)) standings[point].emplace(*row.median_us(), setting);
    }
  }
  Nominees nominees;
  for (const auto& [point, ranking] : standings) {
    nominees.overall[point] = overall;
    nominees.fastest[point] = ranking.begin()->second;
  }
  nominees.by_size = picks_for_rules(standings, nominees.overall);
  return nominees;
}

/// Of the picks that have a usable row beside the baseline's.
std::vector<Showing> showings_of(const Study& study, const Picks& picks, const Field& field, const Setting& baseline,
                                 const std::set<Setting>& failed) {
  std::vector<Showing> showings;
  std::vector<Contrast> contrasts;
  for (const auto& [point, setting] : picks) {
    const Contrast contrast{usable_row(field, point, baseline), usable_row(field, point, setting)};
    if (!contrast.baseline || !contrast.other || failed.contains(setting)) continue;
    contrasts.push_back(contrast);
    showings.push_back({point, setting, *contrast.other->median_us(), *contrast.baseline->median_us()});
  }
  const std::vector<Verdict> verdicts = judge(study, contrasts);
  for (std::size_t i = 0; i < showings.size(); ++i) showings[i].verdict = verdicts[i];
  return showings;
}

bool gains_on_balance(const std::vector<Showing>& showings) {
  double balance = 0;
  for (const Showing& one : showings) balance += one.verdict.is_real ? std::log1p(one.verdict.change) : 0;
  return balance < 0;
}

std::vector<Rule> rules_of(const Advice& advice, const Field& field) {
  // What no rule can express holds for every size, so it is taken or left as a whole.
  const auto differs_beyond_rules = [&](const Showing& one) {
    return beyond_rules(one.setting) != beyond_rules(advice.baseline);
  };
  const bool is_package = std::ranges::any_of(advice.by_size, differs_beyond_rules);
  const bool takes_package = is_package && gains_on_balance(advice.by_size);
  std::vector<Rule> rules;
  for (const Showing& one : advice.by_size) {
    const bool is_taken = is_package ? takes_package : one.verdict.is_real && one.verdict.change < 0;
    const Setting& setting = is_taken ? one.setting : advice.baseline;
    rules.push_back({one.point, setting, usable_row(field, one.point, setting)->ran()});
  }
  return rules;
}

}  // namespace

std::vector<Entry> confirmation_entries(const Study& study) {
  const std::optional<Nominees> nominees = nominate(study, field_of(study, false));
  if (!nominees || knobs_of(study).empty()) return {};
  std::map<Setting, std::set<Point>> points_of;
  for (const Picks* picks : {&nominees->overall, &nominees->by_size}) {
    for (const auto& [point, setting] : *picks) {
      points_of[setting].insert(point);
      points_of[Setting()].insert(point);
    }
  }

  std::vector<Entry> entries;
  entries.reserve(points_of.size());
  for (const auto& [setting, points] : points_of) {
    entries.push_back({sweep_name::confirmation, setting, {points.begin(), points.end()}});
  }
  return entries;
}

std::optional<Advice> advise(const Study& study) {
  const Field swept = field_of(study, false);
  const Field confirmed = field_of(study, true);
  const std::optional<Nominees> nominees = nominate(study, swept);
  if (!nominees) return std::nullopt;
  const std::set<Setting> failed = failed_settings(study, true);
  Advice advice{.is_confirmed = !confirmed.empty() && !failed.contains({})};
  advice.baseline = advice.is_confirmed ? Setting() : study.reference;
  if (failed.contains(advice.baseline)) return std::nullopt;
  const Field& deciding = advice.is_confirmed ? confirmed : swept;
  advice.overall = showings_of(study, nominees->overall, deciding, advice.baseline, failed);
  advice.by_size = showings_of(study, nominees->by_size, deciding, advice.baseline, failed);
  advice.fastest = showings_of(study, nominees->fastest, swept, study.reference, failed);
  advice.exports = gains_on_balance(advice.overall) ? advice.overall.front().setting : advice.baseline;
  advice.rules = rules_of(advice, deciding);
  return advice;
}

}  // namespace gpuperf::coll
