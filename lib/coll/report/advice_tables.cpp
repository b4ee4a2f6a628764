#include <fmt/format.h>

#include <algorithm>

#include "coll/report/columns.hpp"
#include "coll/report/report.hpp"
#include "coll/report/rules.hpp"

namespace gpuperf::coll {
namespace {

results::Table showing_table(std::string title, std::string_view baseline, const Study& study,
                             const std::vector<std::pair<const char*, const std::vector<Showing>*>>& kinds) {
  using results::Style;
  std::vector<Point> points;
  std::ranges::transform(study.observations, std::back_inserter(points), &Measurement::point);
  const CaseColumns columns(knobs_of(study), points);
  results::Table table{
      .title = std::move(title),
      .columns = columns.with({{"nominee"}}, {{"us", Style::plain, 3},
                                              {"baseline_us", Style::plain, 3, fmt::format("{} us", baseline)},
                                              {"change", Style::change},
                                              {"noise", Style::percent, 1},
                                              {"verdict"}})};
  for (const auto& [kind, showings] : kinds) {
    for (const Showing& one : *showings) {
      table.rows.push_back(columns.cells(
          {kind}, one.setting, one.point,
          {one.us, one.baseline_us, one.verdict.change, unless_zero(one.verdict.margin), one.verdict.name()}));
    }
  }
  return table;
}

/// NCCL leaves LL128 out where the hardware may tear its stores, and a forced one is used there all the same.
bool forces_unproven_ll128(const Study& study, const Advice& advice) {
  return value_of(advice.exports, knob::protocol) == "LL128" &&
         std::ranges::none_of(study.observations, [](const Observation& one) {
           return !one.setting.contains(knob::protocol) && one.ran.protocol == "LL128";
         });
}

std::string verdict_in_words(const Study& study, const Advice& advice) {
  const bool keeps_baseline = advice.exports == advice.baseline;
  if (advice.is_confirmed) {
    if (keeps_baseline) {
      return fmt::format(
          "For all sizes at once, keep {}'s defaults: in a fresh run no single setting beat them beyond the noise.",
          title_of(study.library));
    }
    return fmt::format("For all sizes at once, use {}: a fresh run confirmed it against {}'s defaults.",
                       describe(advice.exports), title_of(study.library));
  }
  return fmt::format("For all sizes at once, {} {}: {}. This is not confirmed by a fresh run against the defaults.",
                     keeps_baseline ? "keep" : "use", describe(advice.exports),
                     keeps_baseline ? "no setting beat it beyond the noise" : "it beat the reference");
}

}  // namespace

std::vector<results::Table> advice_tables(const Study& study, const std::optional<Advice>& advice,
                                          const std::filesystem::path& rules) {
  const auto is_other = [&](const Observation& one) { return one.setting != study.observations.front().setting; };
  if (std::ranges::none_of(study.observations, is_other)) return {};
  results::Table closing{.title = "Recommendation"};
  if (!advice || advice->by_size.empty()) {
    closing.footnotes = {"There is none: no setting ran properly beside a baseline that did."};
    return {closing};
  }
  std::vector<std::string>& lines = closing.footnotes;
  if (study.shares_gpus()) lines.emplace_back("The ranks shared a GPU, so do not carry this to a real fabric.");
  lines.push_back(verdict_in_words(study, *advice));
  std::ranges::move(export_lines(study, *advice), std::back_inserter(lines));
  if (forces_unproven_ll128(study, *advice)) {
    lines.emplace_back(
        "NCCL never chose LL128 by itself here. Where the hardware does not support it, forcing it corrupts data.");
  }
  const auto changed =
      std::ranges::count_if(advice->rules, [&](const Rule& rule) { return rule.setting != advice->baseline; });
  const std::string gain = fmt::format("Rules by size change {} of {} cases", changed, advice->rules.size());
  if (changed == 0) {
    lines.emplace_back("Rules by size would gain nothing beyond the noise.");
  } else if (rules.empty()) {
    lines.push_back(gain + "; --out writes them.");
  } else {
    lines.push_back(gain + ". To use them instead:");
    std::ranges::move(rule_export_lines(study, *advice, rules), std::back_inserter(lines));
  }
  return {showing_table("Best setting for each size", "reference", study, {{"fastest", &advice->fastest}}),
          showing_table(advice->is_confirmed ? "Confirmation: a fresh run against the defaults" : "Nominees",
                        advice->is_confirmed ? "default" : "reference", study,
                        {{"all sizes", &advice->overall}, {"rule", &advice->by_size}}),
          closing};
}

}  // namespace gpuperf::coll
