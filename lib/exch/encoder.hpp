#pragma once

#include <vector>

#include "exch/timetable.hpp"

namespace gpuperf::exch {

struct Encoding {
  Rows rows;
  /// For each `sendpicp` that could not be aligned (R10), a job that must move. The rows are of no use unless empty.
  std::vector<JobId> misaligned;
};

/// Writes the rows of a timetable in which every job is placed.
Encoding encode_rows(const Timetable& timetable);

/// Places a job at its first fit from `from` that leaves its tiles' rows encodable nearby, and returns that start.
/// What it does to a distant `sendpicp`, through a long run of one-cycle instructions or a pointer control, is not
/// seen.
Cycle place_encodably(Timetable& timetable, JobId id, Cycle from);

}  // namespace gpuperf::exch
