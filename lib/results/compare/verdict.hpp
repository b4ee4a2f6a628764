#pragma once

// The rules that give one case its status, in the order in which they are tried.

#include <optional>
#include <string>

#include "results/compare/compare.hpp"
#include "results/compare/match.hpp"

namespace gpuperf::results {

struct Verdict {
  Status status;
  std::string note;
};

/// For a case that failed, or that one side did not measure.
std::optional<Verdict> verdict_on_outcomes(const MatchedCase& matched, const ComparedCase& row, bool cmp_run_failed);

/// For figures of which no ratio can be taken.
std::optional<Verdict> verdict_without_ratio(const ComparedCase& row);

double relative_change(const ComparedCase& row);

/// Each sets the status and the interval of a row that has its change.
void judge_as_nvbench(ComparedCase& row, double threshold);
void judge(ComparedCase& row, const stats::Difference& difference, double threshold, stats::Margins& margins);

}  // namespace gpuperf::results
