#include "coll/search.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "coll/rows.hpp"

namespace gpuperf::coll {
namespace {

/// A size's settings, the fastest first.
using Ranking = std::multimap<double, Setting>;
/// Each knob's values in all sweeps. They are sorted as OrderedValue.
using SearchSpace = std::map<std::string, std::vector<std::string>>;

std::map<Point, Ranking> rankings_of(const Study& study) {
  std::map<Point, Ranking> rankings;
  for (const Row& row : rows_of(study)) {
    if (row.is_usable()) rankings[row.point].emplace(*row.median_us(), row.setting);
  }
  return rankings;
}

SearchSpace space_of(const Plan& plan) {
  std::map<std::string, std::set<OrderedValue>> sorted;
  for (const Sweep& sweep : plan.sweeps) {
    for (Axis axis : sweep.axes) {
      axis.values.push_back(value_of(plan.reference, axis.knob));
      for (const std::string& value : axis.values) sorted[axis.knob].insert(ordered_value(value));
    }
  }
  SearchSpace space;
  for (const auto& [name, values] : sorted) {
    for (const auto& [number, value] : values) space[name].push_back(value);
  }
  return space;
}

/// With one knob moved: to any of its values, or if `is_near`, from a number only to the next ones.
std::vector<Setting> neighbours_of(const Setting& setting, const SearchSpace& space, bool is_near) {
  std::vector<Setting> neighbours;
  for (const auto& [name, values] : space) {
    const auto own = std::ranges::find(values, value_of(setting, name));
    for (auto other = values.begin(); other != values.end(); ++other) {
      const bool is_far = parse_number<std::int64_t>(*own) && std::abs(other - own) > 1;
      if (!is_near || !is_far) neighbours.push_back(with_knob(setting, name, *other));
    }
  }
  return neighbours;
}

/// Each knob at the value that did best when it was moved alone.
Setting combination_of_best(const Ranking& ranking, const Setting& reference, const SearchSpace& space) {
  Setting combined = reference;
  for (const auto& axis : space) {
    const std::string& name = axis.first;
    const auto best = std::ranges::find_if(ranking, [&](const auto& entry) {
      return with_knob(entry.second, name, value_of(reference, name)) == reference;
    });
    if (best != ranking.end()) combined = with_knob(combined, name, value_of(best->second, name));
  }
  return combined;
}

/// Whether anything is far enough ahead of the reference for a search round it to be more than a chase after noise.
bool is_promising(const Ranking& ranking, const Setting& reference) {
  constexpr double least_gain = 0.02;
  const auto own = std::ranges::find(ranking, reference, &Ranking::value_type::second);
  return own == ranking.end() || ranking.begin()->first < own->first * (1 - least_gain);
}

}  // namespace

std::vector<Setting> next_candidates(const Plan& plan, const Study& so_far) {
  std::set<Setting> seen;
  for (const Observation& one : so_far.observations) seen.insert(one.setting);
  std::vector<Setting> candidates;
  const auto propose = [&](const Setting& setting) {
    if (seen.insert(setting).second) candidates.push_back(setting);
  };
  const SearchSpace space = space_of(plan);
  propose(plan.reference);
  std::ranges::for_each(neighbours_of(plan.reference, space, false), propose);
  if (!candidates.empty()) return candidates;

  auto rankings = rankings_of(so_far);
  std::erase_if(rankings, [&](const auto& entry) { return !is_promising(entry.second, plan.reference); });
  for (const auto& [point, ranking] : rankings) propose(combination_of_best(ranking, plan.reference, space));
  if (!candidates.empty()) return candidates;

  for (const auto& [point, ranking] : rankings) {
    std::ranges::for_each(neighbours_of(ranking.begin()->second, space, true), propose);
  }
  return candidates;
}

std::vector<Setting> leading_settings(const Study& so_far) {
  std::set<Setting> leaders = {so_far.reference};
  for (const auto& [point, ranking] : rankings_of(so_far)) {
    leaders.insert(ranking.begin()->second);
    if (ranking.size() > 1) leaders.insert(std::next(ranking.begin())->second);
  }
  return {leaders.begin(), leaders.end()};
}

}  // namespace gpuperf::coll
