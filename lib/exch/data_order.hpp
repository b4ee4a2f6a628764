#pragma once

#include <vector>

#include "exch/problem.hpp"

namespace gpuperf::exch {

struct Dependency {
  JobId earlier = 0;
  JobId later = 0;
  Cycle lag = 0;
};

/// The order that R8 puts on transfers that touch a common byte, without most of what follows by transitivity.
/// Uses the problem's jobs, landings and tiles.
std::vector<Dependency> find_dependencies(const Phase& phase, const Problem& problem);

}  // namespace gpuperf::exch
