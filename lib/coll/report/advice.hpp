#pragma once

// What to set. The sweep's results only nominate, since the fastest of many is partly luck. A fresh run against the
// library's defaults decides; without one, the sweep's own results against its reference do.

#include <optional>
#include <vector>

#include "coll/rows.hpp"

namespace gpuperf::coll {

/// A nominee at one point, beside the baseline.
struct Showing {
  Point point;
  Setting setting;
  double us = 0;
  double baseline_us = 0;
  Verdict verdict;
};

struct Rule {
  Point point;
  Setting setting;
  Execution ran;
};

struct Advice {
  bool is_confirmed = false;
  Setting baseline;
  std::vector<Showing> overall;  ///< The best single setting, at each point.
  std::vector<Showing> by_size;  ///< Each point's best of settings that differ only in what rules can express.
  std::vector<Showing> fastest;  ///< Each point's best of all, by the sweep's results against its reference.
  Setting exports;          ///< The best single setting if its real gains outweigh its real losses, else the baseline.
  std::vector<Rule> rules;  ///< They agree in what no rule can express.
};

/// The nominees and the defaults; none if there is nothing to choose between.
std::vector<Entry> confirmation_entries(const Study& study);

/// Nothing if no setting ran properly.
std::optional<Advice> advise(const Study& study);

}  // namespace gpuperf::coll
