#include "exch/gap_index.hpp"

#include <algorithm>
#include <limits>

namespace gpuperf::exch {

GapIndex::GapIndex(const Problem& problem, const Bounds& bounds) : problem_(problem), bounds_(bounds) {
  constexpr std::size_t long_lane_slots = 48;
  const std::size_t jobs = problem.jobs.size();
  if (jobs < long_lane_slots * problem.tiles.size() || problem.landings.size() >= 2 * jobs) return;
  shortest_job_ = std::ranges::min(problem.jobs, {}, &Job::items).items;
  std::size_t count = 0;
  for (const TileUse& tile : problem.tiles) count += tile.send_count + tile.receive_count + 2;
  storage_.resize(count);
  lost_cycles_.resize(problem.lane_count());
  Gap* next = storage_.data();
  for (const TileUse& tile : problem.tiles) {
    for (const std::uint32_t slots : {tile.send_count, tile.receive_count}) {
      lanes_.emplace_back(next, 0);
      next += slots + 1;
    }
  }
}

void GapIndex::clear(std::span<const std::uint16_t> tiles) {
  if (!is_kept()) return;
  least_horizon_ = 0;
  for (const int tile : tiles) {
    for (const ResourceId lane : {Problem::outgoing_lane(tile), Problem::incoming_lane(tile)}) {
      lanes_[lane] = {lanes_[lane].data(), 1};
      lanes_[lane].front() = {bounds_.releases[lane], std::numeric_limits<Cycle>::max()};
      lost_cycles_[lane] = 0;
    }
  }
}

void GapIndex::occupy(const Job& job, Cycle start) {
  if (!is_kept()) return;
  problem_.for_each_resource(job, [&](ResourceId resource, Cycle delay) {
    if (resource < lanes_.size()) occupy_lane(resource, {start + delay, start + delay + job.items});
  });
}

void GapIndex::occupy_lane(ResourceId lane, Gap taken) {
  std::span<Gap>& gaps = lanes_[lane];
  Gap* const end = gaps.data() + gaps.size();
  Gap* gap = end - 1;
  while (gap->begin > taken.begin) --gap;
  const Gap before{gap->begin, taken.begin};
  const Gap after{taken.end, gap->end};
  const bool keeps_before = before.end - before.begin >= shortest_job_;
  const bool keeps_after = after.end - after.begin >= shortest_job_;
  lost_cycles_[lane] += (keeps_before ? 0 : before.end - before.begin) + (keeps_after ? 0 : after.end - after.begin);
  least_horizon_ = std::max(least_horizon_, bounds_.unbroken[lane] + lost_cycles_[lane]);
  if (keeps_before && keeps_after) {
    std::copy_backward(gap + 1, end, end + 1);
    gap[0] = before;
    gap[1] = after;
    gaps = {gaps.data(), end + 1};
  } else if (keeps_before || keeps_after) {
    *gap = keeps_before ? before : after;
  } else {
    gaps = {gaps.data(), std::copy(gap + 1, end, gap)};
  }
}

Cycle GapIndex::first_fit(const Job& job, Cycle from) const {
  const Landing& landing = problem_.landings[job.first_landing];
  const Cycle delay = landing.write_delay;
  const auto first_ending_after = [&](ResourceId lane, Cycle cycle) {
    const std::span<const Gap> gaps = lanes_[lane];
    return gaps.size() <= few_gaps ? gaps.data() : &*std::ranges::upper_bound(gaps, cycle, {}, &Gap::end);
  };
  const Gap* outgoing = first_ending_after(Problem::outgoing_lane(job.source), from);
  const Gap* incoming = first_ending_after(Problem::incoming_lane(landing.tile), from + delay);
  for (;;) {
    while (outgoing->end - std::max(from, outgoing->begin) < job.items) ++outgoing;
    const Cycle start = std::max(from, outgoing->begin);
    while (incoming->end - std::max(start + delay, incoming->begin) < job.items) ++incoming;
    from = std::max(start, incoming->begin - delay);
    if (from + job.items <= outgoing->end) return from;
  }
}

}  // namespace gpuperf::exch
