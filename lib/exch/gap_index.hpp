#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "exch/bounds.hpp"
#include "exch/problem.hpp"

namespace gpuperf::exch {

/// The free time of each lane, less the gaps that are too short for any job. A well-packed lane has several times fewer
/// bytes of those than of slots, so a search through them reads less, and mostly from the cache. Phases with short
/// lanes or many multicasts would not repay the upkeep, and for them it is not kept.
class GapIndex {
 public:
  GapIndex(const Problem& problem, const Bounds& bounds);

  bool is_kept() const { return !lanes_.empty(); }

  void clear(std::span<const std::uint16_t> tiles);
  void occupy(const Job& job, Cycle start);

  /// No way to place the remaining jobs ends sooner, since the gaps that were left out stay empty.
  Cycle least_horizon() const { return least_horizon_; }

  /// The first start from `from` on at which both lanes of a unicast are free. The index must be kept.
  Cycle first_fit(const Job& job, Cycle from) const;

  /// GCC may drop a call that only prefetches, so it is inlined.
  [[gnu::always_inline]] void prefetch(ResourceId lane) const {
    constexpr std::size_t gaps_per_line = 64 / sizeof(Gap);
    const std::span<const Gap> gaps = lanes_[lane];
    for (std::size_t back = 0; back < std::min(gaps.size(), few_gaps); back += gaps_per_line)
      __builtin_prefetch(&gaps.back() - back);
  }

 private:
  struct Gap {
    Cycle begin = 0;
    Cycle end = 0;
  };

  /// So many are quicker to read in order than to search by halves.
  static constexpr std::size_t few_gaps = 64;

  void occupy_lane(ResourceId lane, Gap taken);

  const Problem& problem_;
  const Bounds& bounds_;
  Cycle shortest_job_ = 0;
  Cycle least_horizon_ = 0;
  std::vector<Cycle> lost_cycles_;  ///< By lane.
  std::vector<Gap> storage_;
  std::vector<std::span<Gap>> lanes_;  ///< Each in order of time. The last gap never ends.
};

}  // namespace gpuperf::exch
