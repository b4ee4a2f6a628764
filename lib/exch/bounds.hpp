#pragma once

#include <optional>
#include <span>
#include <vector>

#include "exch/problem.hpp"

namespace gpuperf::exch {

struct Bounds {
  Cycle endpoint = 0;
  Cycle tight = 0;
  ResourceId tightest_resource = 0;
  std::vector<Cycle> loads;     ///< The cycles that each resource is held for.
  std::vector<Cycle> releases;  ///< By resource: the first cycle that a job can use.
  std::vector<Cycle> unbroken;  ///< By resource: the least horizon if it never idles from then to its last job.
};

/// The tight bound schedules each resource alone, with interruptions allowed, between its jobs' heads and tails.
Bounds find_bounds(const Problem& problem);

/// How `resource` spends the horizon when the jobs start at `starts`. Nothing for an empty phase.
std::optional<Bottleneck> account_for(const Problem& problem, ResourceId resource, std::span<const Cycle> starts,
                                      Cycle horizon);

}  // namespace gpuperf::exch
