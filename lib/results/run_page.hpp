#pragma once

// The parts of a page that suit any run.

#include "results/model.hpp"
#include "results/page.hpp"

namespace gpuperf::results {

/// Each case's first metric, its speed against the metric "vendor_time" where there is one,
/// and the samples of the noisiest cases.
void add_default_plots(Page& page, const Run& run);

/// A table of the run's machine and versions.
void add_facts(Page& page, const Run& run);

}  // namespace gpuperf::results
