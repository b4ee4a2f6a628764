#include "results/compare/compare.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "base/text.hpp"
#include "gpuperf/error.hpp"
#include "results/compare/match.hpp"
#include "results/compare/verdict.hpp"

namespace gpuperf::results {
namespace {

constexpr std::array<std::string_view, 7> status_names = {"FAILED", "SLOW", "REMOVED", "UNSURE",
                                                          "ADDED",  "FAST", "SAME"};

std::string default_metric(const MatchedCase& matched) {
  for (const auto* side : {&matched.ref, &matched.cmp}) {
    for (const Case* repeat : *side) {
      if (repeat->outcome == Outcome::ok && !repeat->metrics.empty()) return repeat->metrics.front().name;
    }
  }
  return "";
}

void sort_worst_first(std::vector<ComparedCase>& cases) {
  std::vector<std::tuple<Status, double, std::size_t>> order;
  order.reserve(cases.size());
  for (const ComparedCase& row : cases) {
    double loss = row.change.value_or(row.is_skipped() ? -INFINITY : INFINITY);
    if (row.change && row.direction == Direction::higher_is_better) loss = -loss;
    order.emplace_back(row.status, row.status == Status::fast ? loss : -loss, order.size());
  }
  std::ranges::sort(order);
  std::vector<ComparedCase> sorted;
  sorted.reserve(cases.size());
  for (const auto& [status, rank, index] : order) sorted.push_back(std::move(cases[index]));
  cases = std::move(sorted);
}

std::vector<std::string> differing_facts(std::span<const Run> ref, std::span<const Run> cmp) {
  std::map<std::string_view, std::array<std::set<std::string_view>, 2>> values;
  for (const std::size_t side : {0, 1}) {
    for (const Run& run : side == 0 ? ref : cmp) {
      values["tool"][side].insert(run.tool);
      for (const auto& [name, value] : run.facts) values[name][side].insert(value);
    }
  }
  std::vector<std::string> notes;
  for (const auto& [name, sides] : values) {
    if (name == "time" || sides[0].empty() || sides[1].empty() || (sides[0] == sides[1] && sides[0].size() == 1))
      continue;
    notes.push_back(fmt::format("The runs differ in {}: {} in ref, {} in cmp.", name, fmt::join(sides[0], " and "),
                                fmt::join(sides[1], " and ")));
  }
  return notes;
}

class Comparer {
 public:
  Comparer(std::span<const Run> ref, std::span<const Run> cmp, const CompareSettings& settings)
      : ref_(ref), cmp_(cmp), settings_(settings), matches_(match_cases(ref, cmp, settings.filter)) {
    result_ = {.rule = settings.rule, .notes = differing_facts(ref, cmp)};
    if (const std::string* device = find_field(cmp.front().facts, "device")) result_.device = *device;
  }

  Comparison run() {
    result_.cases.reserve(matches_.size() + ref_.size() + cmp_.size());
    add_failed_runs(ref_, "the reference run failed");
    const bool cmp_run_failed = add_failed_runs(cmp_, "the run failed");
    for (const MatchedCase& matched : matches_) add_case(matched, cmp_run_failed);
    if (compared_count_ == 0) require_known_metric();
    if (compared_count_ == 0 && result_.passes()) fail_nothing_compared();
    stats::Margins margins(differences_);
    for (std::size_t index = 0; index < differences_.size(); ++index) {
      judge(result_.cases[undecided_[index].position], differences_[index], undecided_[index].threshold, margins);
    }
    add_notes(margins);
    matches_ = {};
    sort_worst_first(result_.cases);
    return std::move(result_);
  }

 private:
  bool add_failed_runs(std::span<const Run> runs, std::string_view what) {
    const std::size_t before = result_.cases.size();
    for (const Run& run : runs) {
      if (run.failure.empty()) continue;
      result_.cases.push_back({.benchmark = run.tool,
                               .position = result_.cases.size(),
                               .status = Status::failed,
                               .note = fmt::format("{}: {}", what, run.failure)});
    }
    return result_.cases.size() > before;
  }

  void add_case(const MatchedCase& matched, bool cmp_run_failed) {
    const Gate gate = settings_.gate_for(matched.any());
    if (gate.ignore.value_or(false)) {
      ++ignored_count_;
      return;
    }
    ComparedCase& row =
        result_.cases.emplace_back(ComparedCase{.benchmark = matched.any().benchmark,
                                                .axes = matched.axes(),
                                                .position = result_.cases.size(),
                                                .metric = gate.metric.value_or(default_metric(matched))});
    row.ref_readings = readings_of(matched.ref, row.metric);
    row.cmp_readings = readings_of(matched.cmp, row.metric);
    if (!row.ref_readings.empty()) row.ref = central_value(row.ref_readings);
    if (!row.cmp_readings.empty()) row.cmp = central_value(row.cmp_readings);
    if (row.ref || row.cmp) {
      const Metric& metric = *(row.cmp ? row.cmp_readings : row.ref_readings).front().metric;
      row.unit = metric.unit;
      row.direction = gate.direction.value_or(metric.direction);
    }
    auto verdict = verdict_on_outcomes(matched, row, cmp_run_failed);
    if (!verdict) {
      ++compared_count_;
      verdict = verdict_without_ratio(row);
    }
    if (verdict) {
      row.status = verdict->status;
      row.note = std::move(verdict->note);
    } else {
      add_change(row, gate);
    }
  }

  void add_change(ComparedCase& row, const Gate& gate) {
    row.change = relative_change(row);
    if (settings_.rule == Rule::nvbench) return judge_as_nvbench(row, gate.threshold.value_or(0));
    const bool exact = row.cmp_readings.front().metric->meter == Meter::exact;
    differences_.push_back(difference_between(row.ref_readings, row.cmp_readings, gate));
    undecided_.push_back({row.position, gate.threshold.value_or(exact ? 0 : default_threshold)});
  }

  void require_known_metric() const {
    std::set<std::string_view> shared_metrics;
    for (const MatchedCase& matched : matches_) {
      if (matched.ref.empty() || matched.cmp.empty()) continue;
      for (const Metric& metric : matched.ref.front()->metrics) {
        if (find_metric(*matched.cmp.front(), metric.name)) shared_metrics.insert(metric.name);
      }
    }
    const auto unknown = std::ranges::find_if(result_.cases, [&](const ComparedCase& row) {
      return !row.metric.empty() && !shared_metrics.contains(row.metric);
    });
    if (shared_metrics.empty() || unknown == result_.cases.end()) return;
    throw InputError(
        fmt::format("no case has the metric '{}' on both sides; {}", unknown->metric,
                    suggest_name(unknown->metric, std::vector(shared_metrics.begin(), shared_metrics.end()))));
  }

  [[noreturn]] void fail_nothing_compared() const {
    const auto example = [](const Run& run) {
      if (run.cases.empty()) return std::string("none");
      return fmt::format("'{}'", case_label(run.cases.front().benchmark, run.cases.front().axes));
    };
    throw InputError(fmt::format("the two sides have no measured case in common: ref starts with {}, and cmp with {}",
                                 example(ref_.front()), example(cmp_.front())));
  }

  void add_notes(const stats::Margins& margins) {
    auto& notes = result_.notes;
    if (std::ranges::any_of(differences_, [](const stats::Difference& one) {
          return one.degrees_of_freedom() == 0 && one.assumed_variance > 0 && !one.assumption_is_fixed;
        })) {
      notes.emplace_back(margins.extra_deviation() > 0
                             ? "Many cases moved each way, so more variation between processes is assumed than usual. "
                               "Give several runs a side to have it measured."
                             : "With one run a side, the variation between processes is assumed. "
                               "Give several to have it measured.");
    }
    if (ignored_count_ > 0) notes.push_back(fmt::format("Cases that the preset ignores: {}.", ignored_count_));
    for (const Gate& gate : settings_.gates) {
      if (std::ranges::any_of(matches_, [&](const MatchedCase& one) { return gate.scope.matches(one.any()); }))
        continue;
      if (gate.scope.benchmarks.empty()) continue;
      notes.push_back(
          fmt::format("The preset's settings for {} match no case.", fmt::join(gate.scope.benchmarks, ", ")));
    }
  }

  struct Undecided {
    std::size_t position;
    double threshold;
  };

  std::span<const Run> ref_;
  std::span<const Run> cmp_;
  const CompareSettings& settings_;
  std::vector<MatchedCase> matches_;
  Comparison result_;
  std::vector<stats::Difference> differences_;  ///< A margin depends on all of them, so they are judged last.
  std::vector<Undecided> undecided_;            ///< One for each difference.
  std::size_t compared_count_ = 0;
  std::size_t ignored_count_ = 0;
};

}  // namespace

std::string_view status_name(Status status) { return status_names[static_cast<std::size_t>(status)]; }

Status parse_status(std::string_view name) {
  if (const auto position = find_ignoring_case(status_names, name)) return static_cast<Status>(*position);
  throw InputError(fmt::format("unknown status '{}'; {}", name, suggest_name(name, status_names)));
}

bool Comparison::passes() const { return std::ranges::none_of(cases, &ComparedCase::fails_gate); }

Comparison compare(std::span<const Run> ref, std::span<const Run> cmp, const CompareSettings& settings) {
  if (ref.empty() || cmp.empty()) throw InputError("a comparison needs at least one run on each side");
  if (settings.rule == Rule::nvbench && ref.size() + cmp.size() > 2) {
    throw InputError("NVBench's rule takes one run a side; leave out --rule to use them all");
  }
  return Comparer(ref, cmp, settings).run();
}

}  // namespace gpuperf::results
