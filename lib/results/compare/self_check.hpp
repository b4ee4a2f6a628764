#pragma once

#include <span>
#include <vector>

#include "results/compare/compare.hpp"
#include "results/page.hpp"

namespace gpuperf::results {

/// What runs of unchanged code say of a machine. Changes are fractions.
struct SelfCheck {
  struct Row {
    std::string benchmark;
    Fields axes;
    std::string unit;
    double value = 0;
    double measured_variation = 0;
    double assumed_variation = 0;
    double detectable_with_one = 0;  ///< The smallest slowdown that is SLOW with one run a side,
    double detectable_with_all = 0;  ///< and with as many a side as were given.
  };
  std::size_t run_count = 0;
  std::vector<Row> rows;  ///< The least sensitive first.
  std::size_t pairs_tried = 0;
  std::size_t pairs_failed = 0;  ///< Each is a false alarm.
};

/// Throws InputError for fewer than three runs, a run that failed, or runs with no case in common.
SelfCheck self_check(std::span<const Run> runs, const CompareSettings& settings = {});

Table self_check_table(const SelfCheck& check);
void add_self_check_plot(Page& page, const SelfCheck& check);

}  // namespace gpuperf::results
