#include "exch/builder.hpp"

#include <algorithm>

#include "exch/encoder.hpp"

namespace gpuperf::exch {
namespace {

/// check_phase's limit on cycles keeps a phase below 2^23 jobs.
constexpr int bundle_bits = 24;

/// Gaps far behind a lane's end have been passed over many times. Leaving them be keeps a pass linear.
constexpr std::ptrdiff_t lookback_slots = 128;

std::uint32_t bundle_in(std::uint64_t entry) { return static_cast<std::uint32_t>(entry) & ((1U << bundle_bits) - 1); }

/// For entries that are in the order of their bundles. A long line goes by digits, in linear time.
void sort_by_key(std::vector<std::uint64_t>& line) {
  constexpr int digit_bits = 11;
  constexpr std::size_t digit_values = 1 << digit_bits;
  if (line.size() < digit_values) return static_cast<void>(std::ranges::sort(line));
  for (int shift = bundle_bits; shift < bundle_bits + 32; shift += digit_bits) {
    line = Buckets<std::uint64_t>(digit_values, [&](const auto& add) {
             for (const std::uint64_t entry : line) add((entry >> shift) % digit_values, entry);
           }).joined();
  }
}

}  // namespace

Builder::Builder(Timetable& timetable, const Bounds& bounds, bool keep_encodable)
    : timetable_(timetable),
      problem_(timetable.problem()),
      loads_(bounds.loads),
      keep_encodable_(keep_encodable),
      gaps_(problem_, bounds),
      tile_rank_(problem_.tiles.size()),
      bundle_of_(problem_.has_links() ? problem_.jobs.size() : 0) {}

void Builder::select(const Component& component) {
  component_ = component;
  std::uint16_t rank = 0;
  for (const int tile : component.tiles) tile_rank_[tile] = rank++;
  bundles_.clear();
  const Job* previous = nullptr;
  for (const JobId& id : component.jobs) {
    const Job& job = problem_.jobs[id];
    const bool joins = previous != nullptr && previous->source == job.source && problem_.predecessors_of(id).empty() &&
                       std::ranges::equal(problem_.landings_of(*previous), problem_.landings_of(job), {},
                                          &Landing::tile, &Landing::tile);
    if (!joins) bundles_.push_back({{&id, 0}});
    Bundle& bundle = bundles_.back();
    bundle = {{bundle.jobs.data(), &id + 1}, bundle.items + job.items};
    if (problem_.has_links()) bundle_of_[id] = static_cast<BundleId>(bundles_.size() - 1);
    previous = &job;
  }
}

Cycle Builder::build(Strategy strategy, Cycle limit) {
  timetable_.clear(component_.jobs, component_.tiles);
  gaps_.clear(component_.tiles);
  ready_.clear();
  line_up(strategy);
  return strategy == Strategy::dispatch ? dispatch(limit) : place_in_order(limit);
}

void Builder::release(BundleId bundle) {
  if (--waiting_for_[bundle] == 0) ready_.push_back(bundle);
}

void Builder::release_successors(JobId id) {
  for (const Link& link : problem_.successors_of(id)) release(bundle_of_[link.job]);
}

std::uint32_t Builder::sort_key(Strategy strategy, const Bundle& bundle) const {
  const Job& job = problem_.jobs[bundle.jobs.front()];
  constexpr int step_bits = 11;
  const auto descending = [](Cycle cycles) {
    constexpr Cycle most = (1 << (32 - step_bits)) - 1;
    return static_cast<std::uint32_t>(most - std::min(cycles, most)) << step_bits;
  };
  if (strategy == Strategy::listed) return 0;
  if (strategy == Strategy::busiest_first) {
    Cycle load = 0;
    problem_.for_each_resource(job, [&](ResourceId resource, Cycle) { load = std::max(load, loads_[resource]); });
    const Cycle arrival = job.head + problem_.landings[job.first_landing].write_delay;
    return descending(load) + std::min(arrival, (1 << step_bits) - 1);
  }
  // Counted so that a receiver meets its senders in rising order, which is usually that of its addresses too.
  int step = tile_rank_[job.source] - tile_rank_[problem_.landings[job.first_landing].tile];
  if (step < 0) step += static_cast<int>(component_.tiles.size());
  return step + (strategy == Strategy::rotation ? 0 : descending(bundle.items + job.tail - job.duration()));
}

Cycle Builder::search_start(const Job& job) const {
  Cycle from = job.head;
  const auto limit = [&](const Lane& lane, Cycle delay) {
    if (lane.size() > lookback_slots) from = std::max(from, lane.end()[-lookback_slots].begin - delay);
  };
  limit(timetable_.sends(job.source), 0);
  for (const Landing& landing : problem_.landings_of(job))
    limit(timetable_.receives(landing.tile), landing.write_delay);
  return from;
}

Cycle Builder::first_fit(JobId id, Cycle from) const {
  const Job& job = problem_.jobs[id];
  if (!gaps_.is_kept() || job.landing_count > 1) return timetable_.first_fit(id, from);
  for (from = timetable_.after_predecessors(id, from);;) {
    const Cycle start = gaps_.first_fit(job, from);
    from = timetable_.skip_clashes_beyond_lanes(job, start);
    if (from == start) return start;
  }
}

Cycle Builder::place(JobId id, Cycle first_fit) {
  const Cycle start = keep_encodable_ ? place_encodably(timetable_, id, first_fit) : first_fit;
  if (!keep_encodable_) timetable_.place(id, start);
  gaps_.occupy(problem_.jobs[id], start);
  return start;
}

Cycle Builder::place_bundle(const Bundle& bundle) {
  Cycle horizon = 0;
  Cycle previous_end = 0;
  Cycle previous_items = no_limit;
  for (const JobId id : bundle.jobs) {
    const Job& job = problem_.jobs[id];
    // What was too small for the job before is too small for one as long.
    const bool look_back = job.items < previous_items || problem_.has_links();
    const Cycle from = look_back ? search_start(job) : std::max(previous_end, job.head);
    const Cycle start = place(id, first_fit(id, from));
    release_successors(id);
    previous_end = start + job.items;
    previous_items = job.items;
    horizon = std::max(horizon, start + job.tail);
  }
  return horizon;
}

void Builder::line_up(Strategy strategy) {
  line_.clear();
  waiting_for_.clear();
  for (BundleId id = 0; id < bundles_.size(); ++id) {
    line_.push_back(std::uint64_t{sort_key(strategy, bundles_[id])} << bundle_bits | id);
    waiting_for_.push_back(1 + static_cast<std::uint32_t>(problem_.predecessors_of(bundles_[id].jobs.front()).size()));
  }
  if (strategy != Strategy::listed) sort_by_key(line_);
}

/// A sorted line jumps about in memory, which a large phase does not keep in the cache. Each link from an entry to its
/// landings is asked for a few turns before the next one is. GCC may drop a call that only prefetches, so it is
/// inlined.
[[gnu::always_inline]] inline void Builder::prefetch_after(std::size_t turn) const {
  constexpr std::size_t turns_per_link = 3;
  if (turn + 4 * turns_per_link >= line_.size()) return;
  const auto coming = [&](std::size_t links) { return bundle_in(line_[turn + links * turns_per_link]); };
  __builtin_prefetch(&waiting_for_[coming(4)]);
  __builtin_prefetch(&bundles_[coming(4)]);
  __builtin_prefetch(bundles_[coming(3)].jobs.data());
  const Job& job = problem_.jobs[bundles_[coming(2)].jobs.front()];
  __builtin_prefetch(&job);
  __builtin_prefetch(&job.paired);  // it may lie across two lines
  __builtin_prefetch(problem_.landings_of(problem_.jobs[bundles_[coming(1)].jobs.front()]).data());
  if (!gaps_.is_kept()) return;
  const Job& next = problem_.jobs[bundles_[bundle_in(line_[turn + 1])].jobs.front()];
  const int destination = problem_.landings[next.first_landing].tile;
  gaps_.prefetch(Problem::outgoing_lane(next.source));
  gaps_.prefetch(Problem::incoming_lane(destination));
  for (const Lane* lane : {&timetable_.receives(next.source), &timetable_.sends(destination)})
    __builtin_prefetch(lane->end());
  for (const Lane* lane : {&timetable_.sends(next.source), &timetable_.receives(destination)}) {
    __builtin_prefetch(lane->end());
    if (lane->size() > lookback_slots) __builtin_prefetch(lane->end() - lookback_slots);
  }
}

Cycle Builder::place_in_order(Cycle limit) {
  Cycle horizon = 0;
  for (std::size_t turn = 0; turn < line_.size(); ++turn) {
    prefetch_after(turn);
    release(bundle_in(line_[turn]));
    while (!ready_.empty()) {
      const Bundle& bundle = bundles_[ready_.back()];
      ready_.pop_back();
      horizon = std::max(horizon, place_bundle(bundle));
    }
    if (std::max(horizon, gaps_.least_horizon()) > limit) return gave_up;
  }
  return horizon;
}

/// The key only grows as other jobs are placed, so a stale entry can wait until it comes to the top.
std::uint64_t Builder::dispatch_entry(BundleId bundle) {
  auto& [placed, earliest_start] = progress_[bundle];
  const JobId id = bundles_[bundle].jobs[placed];
  const Job& job = problem_.jobs[id];
  earliest_start = first_fit(id, earliest_start == 0 ? search_start(job) : std::max(earliest_start, job.head));
  std::int64_t delay_sum = 0;
  std::int64_t load_sum = 0;
  std::int64_t resources = 0;
  Cycle peak_load = 0;
  problem_.for_each_resource(job, [&](ResourceId resource, Cycle delay) {
    delay_sum += delay;
    load_sum += remaining_loads_[resource];
    peak_load = std::max(peak_load, remaining_loads_[resource]);
    ++resources;
  });
  // Two cycles of work left on its resources, between their mean and their most, are worth a cycle of waiting.
  const std::int64_t urgency = (load_sum / resources + peak_load) / 4 + job.tail - job.duration();
  constexpr std::int64_t above_zero = std::int64_t{1} << 33;
  const std::int64_t key = above_zero + earliest_start + delay_sum / resources - urgency;
  return static_cast<std::uint64_t>(key) << bundle_bits | bundle;
}

Cycle Builder::dispatch(Cycle limit) {
  remaining_loads_.assign(loads_.begin(), loads_.end());
  progress_.assign(bundles_.size(), {});
  queue_.clear();
  // Each placement outdates the entries that share a lane with it, so only so many for each lane are let in at a time.
  constexpr std::int64_t entries_per_lane = 24;
  std::int64_t room = entries_per_lane * std::ssize(component_.tiles);
  auto next_in_line = line_.begin();
  const auto enqueue = [&](std::uint64_t entry) {
    queue_.push_back(entry);
    std::ranges::push_heap(queue_, std::greater());
  };
  constexpr std::size_t looks_per_job = 64;
  Cycle horizon = 0;
  for (std::size_t looks = looks_per_job * component_.jobs.size(); looks > 0; --looks) {
    while (next_in_line != line_.end() && (room > 0 || (queue_.empty() && ready_.empty()))) {
      const BundleId admitted = bundle_in(*next_in_line++);
      room -= problem_.jobs[bundles_[admitted].jobs.front()].landing_count;
      release(admitted);
    }
    for (const BundleId id : ready_) enqueue(dispatch_entry(id));
    ready_.clear();
    if (queue_.empty()) return horizon;
    std::ranges::pop_heap(queue_, std::greater());
    const BundleId bundle = bundle_in(queue_.back());
    queue_.pop_back();
    if (const std::uint64_t entry = dispatch_entry(bundle); !queue_.empty() && entry > queue_.front()) {
      enqueue(entry);
      continue;
    }
    auto& [placed, start] = progress_[bundle];
    const JobId id = bundles_[bundle].jobs[placed];
    const Job& job = problem_.jobs[id];
    start = place(id, start);
    horizon = std::max(horizon, start + job.tail);
    // Time moves on, so what a resource has left will mostly come after this job.
    Cycle expected_horizon = horizon;
    problem_.for_each_resource(job, [&, job_start = start](ResourceId resource, Cycle) {
      expected_horizon = std::max(expected_horizon, job_start + remaining_loads_[resource]);
      remaining_loads_[resource] -= job.items;
    });
    if (limit != no_limit && expected_horizon > limit) break;
    release_successors(id);
    if (++placed < bundles_[bundle].jobs.size()) {
      ready_.push_back(bundle);
    } else {
      room += job.landing_count;
    }
  }
  return gave_up;
}

}  // namespace gpuperf::exch
