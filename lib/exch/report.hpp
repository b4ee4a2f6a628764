#pragma once

#include <span>

#include "exch/runner.hpp"
#include "results/page.hpp"

namespace gpuperf::exch {

/// Each horizon against its bounds, and timelines of the tiles that matter in each distinct phase.
void add_plots(results::Page& page, std::span<const PhaseRun> runs, std::uint16_t tile_count);

}  // namespace gpuperf::exch
