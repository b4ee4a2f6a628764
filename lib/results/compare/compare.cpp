#include "results/compare/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "base/text.hpp"
#include "gpuperf/error.hpp"
#include "results/compare/match.hpp"
#include "results/read.hpp"

namespace gpuperf::results {
namespace {

constexpr std::array<std::string_view, 7> status_names = {"FAILED", "SLOW", "REMOVED", "UNSURE",
                                                          "ADDED",  "FAST", "SAME"};
constexpr double rounding_slack = 1e-12;

const Case* with_outcome(const std::vector<const Case*>& repeats, Outcome outcome) {
  const auto found = std::ranges::find(repeats, outcome, &Case::outcome);
  return found == repeats.end() ? nullptr : *found;
}

std::string because(std::string_view what, const Case& measured) {
  return measured.reason.empty() ? std::string(what) : fmt::format("{}: {}", what, measured.reason);
}

std::string default_metric(const MatchedCase& matched) {
  for (const auto* side : {&matched.ref, &matched.cmp}) {
    for (const Case* repeat : *side) {
      if (repeat->outcome == Outcome::ok && !repeat->metrics.empty()) return repeat->metrics.front().name;
    }
  }
  return "";
}

Status status_of_change(const ComparedCase& row, double change) {
  return (change > 0) == (row.direction == Direction::lower_is_better) ? Status::slow : Status::fast;
}

struct Verdict {
  Status status;
  std::string note;
};

/// The verdict on a case that failed, or that one side did not measure.
std::optional<Verdict> verdict_on_outcomes(const MatchedCase& matched, const ComparedCase& row, bool cmp_run_failed) {
  const Case* ref_failure = with_outcome(matched.ref, Outcome::failed);
  const Case* ref_skip = with_outcome(matched.ref, Outcome::skipped);
  const Case* cmp_skip = with_outcome(matched.cmp, Outcome::skipped);
  if (const Case* failure = with_outcome(matched.cmp, Outcome::failed)) {
    if (ref_failure && !with_outcome(matched.ref, Outcome::ok))
      return {{Status::unsure, because("fails on both sides", *failure)}};
    return {{Status::failed, failure->reason}};
  }
  if (row.ref && row.cmp) return std::nullopt;
  if (matched.cmp.empty()) {
    if (cmp_run_failed) return {{Status::failed, "missing from a run that failed"}};
    return {{Status::removed, ref_skip ? because("was skipped", *ref_skip) : ""}};
  }
  if (matched.ref.empty()) return {{Status::added, cmp_skip ? because("skipped", *cmp_skip) : ""}};
  if (row.ref) return {{Status::removed, cmp_skip ? because("now skipped", *cmp_skip) : "no longer has " + row.metric}};
  if (ref_failure) return {{row.cmp ? Status::added : Status::removed, because("failed before", *ref_failure)}};
  if (row.cmp) return {{Status::added, ref_skip ? because("was skipped", *ref_skip) : "did not have " + row.metric}};
  if (cmp_skip) return {{Status::same, because("skipped on both sides", *cmp_skip)}};
  return {{Status::same, fmt::format("neither side has {}", row.metric.empty() ? "a measurement" : row.metric)}};
}

/// The verdict on figures of which no ratio can be taken.
std::optional<Verdict> verdict_without_ratio(const ComparedCase& row) {
  const Metric& ref = *row.ref_readings.front().metric;
  if (ref.unit != row.unit) return {{Status::unsure, fmt::format("the unit was {} and is {}", ref.unit, row.unit)}};
  if (all_positive(row.ref_readings) && all_positive(row.cmp_readings)) return std::nullopt;
  if (!std::isfinite(*row.ref)) return {{Status::unsure, "the reference is not a number"}};
  if (!std::isfinite(*row.cmp)) return {{Status::failed, fmt::format("{} is not a number", row.metric)}};
  if (*row.ref == *row.cmp) return {{Status::same, ""}};
  if (row.unit == "us" && *row.cmp <= 0 && *row.ref > 0) return {{Status::failed, "no time was measured"}};
  const Status by_sign = status_of_change(row, *row.cmp - *row.ref);
  if (ref.meter == Meter::exact || (*row.cmp == 0 && by_sign == Status::slow)) return {{by_sign, ""}};
  return {{Status::unsure, "a figure is not positive, so there is no ratio"}};
}

/// A comparison table prints the difference with more digits than the times, unless someone has edited those.
double relative_change(const ComparedCase& row) {
  const auto& [measured, metric] = row.cmp_readings.front();
  const std::string* note =
      row.cmp_readings.size() == 1 ? find_field(measured->notes, printed_difference_note) : nullptr;
  const double rounded = *row.cmp - *row.ref;
  const double printed = note ? parse_number<double>(*note).value_or(rounded) : rounded;
  const double step = std::max(metric->resolution, row.ref_readings.front().metric->resolution);
  return (std::abs(printed - rounded) <= 1.5 * step ? printed : rounded) / *row.ref;
}

void judge_as_nvbench(ComparedCase& row, double threshold) {
  const Metric& ref = *row.ref_readings.front().metric;
  const Metric& cmp = *row.cmp_readings.front().metric;
  const double noise = std::min(ref.noise.value_or(INFINITY), cmp.noise.value_or(INFINITY));
  if (noise == 0 || std::isinf(noise)) {
    row.status = Status::unsure;
    row.note = "the noise is unknown";
    return;
  }
  // A printed noise has two decimals of a percent, and the change is compared at the same precision.
  const bool printed = ref.sample_count == 0 || (ref.resolution > 0 && ref.samples.empty());
  const double size = printed ? std::round(std::abs(*row.change) * 1e4) / 1e4 : std::abs(*row.change);
  row.status = size <= noise + rounding_slack || size < threshold ? Status::same : status_of_change(row, *row.change);
  row.low = *row.change - noise;
  row.high = *row.change + noise;
}

void judge(ComparedCase& row, const stats::Difference& difference, double threshold, stats::Margins& margins) {
  const double margin = margins.margin(difference);
  const double size = std::abs(difference.change);
  row.low = std::expm1(difference.change - margin);
  row.high = std::expm1(difference.change + margin);
  if (std::abs(*row.change) + rounding_slack < threshold || size <= difference.resolution + rounding_slack) return;
  if (size > margin) {
    row.status = status_of_change(row, difference.change);
    return;
  }
  row.status = Status::unsure;
  const std::size_t runs = margins.runs_to_settle(difference);
  row.more_runs = runs - std::min(difference.ref_runs, difference.cmp_runs);
  row.note = fmt::format("{}{} more run{} a side would settle it", runs == stats::Margins::most_runs ? "over " : "",
                         *row.more_runs, *row.more_runs == 1 ? "" : "s");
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
  const auto* found = std::ranges::find_if(status_names, [&](auto known) { return equal_ignoring_case(known, name); });
  if (found == status_names.end()) {
    throw InputError(fmt::format("unknown status '{}'; {}", name, suggest_name(name, status_names)));
  }
  return static_cast<Status>(found - status_names.begin());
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
