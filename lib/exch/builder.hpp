#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "exch/components.hpp"
#include "exch/gap_index.hpp"
#include "exch/timetable.hpp"

namespace gpuperf::exch {

/// The order in which jobs are placed. None wins everywhere.
enum class Strategy : std::uint8_t {
  listed,         ///< Usually the order of addresses, which saves pointer controls.
  rotation,       ///< All senders step the same distance round the tiles, so an all-to-all falls into waves.
  longest_first,  ///< Waves of like length, with the short jobs left to fill the gaps.
  busiest_first,  ///< The most loaded resources are packed first, each from the job that can reach it soonest.
  dispatch,  ///< Whichever job can start soonest, leaning to resources with much left. Suits overlapping multicasts.
};

/// Fills the timetable one component at a time, putting each job in the first gap that takes it.
class Builder {
 public:
  static constexpr Cycle no_limit = std::numeric_limits<Cycle>::max();
  static constexpr Cycle gave_up = std::numeric_limits<Cycle>::max();

  /// With `keep_encodable` each placement is also held to R10, which is several times slower.
  Builder(Timetable& timetable, const Bounds& bounds, bool keep_encodable);

  void select(const Component& component);

  /// Places the selected component afresh and returns its horizon. Gives up, leaving it partly placed, on heading past
  /// `limit`; dispatch also does when it takes more than linear time.
  Cycle build(Strategy strategy, Cycle limit);

 private:
  using BundleId = std::uint32_t;

  /// Jobs that are listed together and join the same tiles. They share their routes, so they pack without gaps.
  /// Only the first may have predecessors.
  struct Bundle {
    std::span<const JobId> jobs;
    Cycle items = 0;
  };

  /// How far dispatch has come with a bundle.
  struct Progress {
    std::uint32_t placed = 0;
    Cycle earliest_start = 0;
  };

  std::uint32_t sort_key(Strategy strategy, const Bundle& bundle) const;
  Cycle search_start(const Job& job) const;
  /// As the timetable's, but quicker where lanes are long.
  Cycle first_fit(JobId id, Cycle from) const;
  /// Returns the job's start, which is later than `first_fit` only for the sake of R10.
  Cycle place(JobId id, Cycle first_fit);
  Cycle place_bundle(const Bundle& bundle);
  void line_up(Strategy strategy);
  void prefetch_after(std::size_t turn) const;
  Cycle place_in_order(Cycle limit);
  std::uint64_t dispatch_entry(BundleId bundle);
  Cycle dispatch(Cycle limit);
  /// A bundle waits for its predecessors and for its turn in line. After the last of those it joins ready_.
  void release(BundleId bundle);
  void release_successors(JobId id);

  Timetable& timetable_;
  const Problem& problem_;
  std::span<const Cycle> loads_;
  bool keep_encodable_;
  GapIndex gaps_;
  Component component_;
  std::vector<std::uint16_t> tile_rank_;
  std::vector<Bundle> bundles_;
  std::vector<BundleId> bundle_of_;         ///< By job, if there are links.
  std::vector<std::uint32_t> waiting_for_;  ///< By bundle.
  std::vector<BundleId> ready_;
  // An entry of these two has a key in its high bits, and a bundle in the low ones.
  std::vector<std::uint64_t> line_;
  std::vector<std::uint64_t> queue_;
  std::vector<Progress> progress_;
  std::vector<Cycle> remaining_loads_;
};

}  // namespace gpuperf::exch
