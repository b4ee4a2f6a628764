#pragma once

#include <cstdint>
#include <limits>
#include <random>
#include <span>
#include <vector>

#include "exch/cost_profile.hpp"
#include "exch/timetable.hpp"

namespace gpuperf::exch {

/// Counts the clashes looked at, each about 10 ns. A clock would make results differ from run to run.
using Work = std::int64_t;

/// Improves a full timetable by ejection chains: a job that ends too late takes the start where it disturbs others
/// least, and those that it ejects look for a place in their turn. A job grows harder to eject each time that it had to
/// force its way in, which keeps chains from going in circles. Between calls the timetable is full and legal.
class Repairer {
 public:
  explicit Repairer(Timetable& timetable);

  /// Lowers the horizon round by round, until `bound` or the end of the budget. Returns the rounds that succeeded.
  int shorten(Cycle bound, Work budget);

  /// Gives `jobs` other starts, with nothing ending after `target`. On failure nothing has moved.
  bool displace(std::span<const JobId> jobs, Cycle target, Work budget);

  /// Moves jobs to free places that save row words, with nothing ending after `target`.
  void save_words(Cycle target, Work budget);

 private:
  struct History {
    std::int32_t weight = 1;
    std::uint32_t last_move = 0;
    Cycle banned_start = Timetable::unplaced;
  };

  bool settle_pool(Cycle target, Work budget);
  void chart_costs(JobId id, Cycle first, Cycle last);
  void reinsert(JobId id, Cycle target);

  Timetable& timetable_;
  const Problem& problem_;
  std::vector<History> history_;
  std::vector<Cycle> saved_starts_;
  std::vector<JobId> pool_;  ///< Jobs that need a new start.
  CostProfile costs_;
  std::minstd_rand random_;  ///< Its sequence is fixed by the standard.
  /// What a round aims to take off the horizon: an eighth of the gap, or less while that fails.
  Cycle step_ = std::numeric_limits<Cycle>::max();
  Work work_done_ = 0;
  std::uint32_t moves_;
};

}  // namespace gpuperf::exch
