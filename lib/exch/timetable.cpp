#include "exch/timetable.hpp"

#include <utility>

namespace gpuperf::exch {

Timetable::Timetable(const Problem& problem) : problem_(problem), starts_(problem.jobs.size(), unplaced) {
  std::size_t slot_count = 0;
  for (const TileUse& tile : problem.tiles) slot_count += tile.send_count + tile.receive_count;
  storage_.resize(slot_count);
  lanes_.reserve(problem.lane_count());
  Slot* next = storage_.data();
  for (const TileUse& tile : problem.tiles) {
    lanes_.emplace_back(next);
    lanes_.emplace_back(next + tile.send_count);
    next += tile.send_count + tile.receive_count;
  }
}

Cycle Timetable::horizon() const {
  Cycle horizon = 0;
  for (JobId id = 0; id < starts_.size(); ++id) horizon = std::max(horizon, starts_[id] + problem_.jobs[id].tail);
  return horizon;
}

void Timetable::place(JobId id, Cycle start) {
  const Job& job = problem_.jobs[id];
  const Cycle end = start + job.items;
  starts_[id] = start;
  lanes_[Problem::outgoing_lane(job.source)].insert({start, end, id, Slot::own_send});
  if (job.paired) lanes_[Problem::outgoing_lane(partner_of(job.source))].insert({start, end, id, Slot::lent_lane});
  std::uint32_t index = job.first_landing;
  for (const Landing& landing : problem_.landings_of(job)) {
    const Cycle delay = landing.write_delay;
    lanes_[Problem::incoming_lane(landing.tile)].insert({start + delay, end + delay, id, index++});
  }
}

void Timetable::remove(JobId id) {
  const Job& job = problem_.jobs[id];
  const Cycle start = std::exchange(starts_[id], unplaced);
  lanes_[Problem::outgoing_lane(job.source)].erase(start);
  if (job.paired) lanes_[Problem::outgoing_lane(partner_of(job.source))].erase(start);
  for (const Landing& landing : problem_.landings_of(job)) {
    lanes_[Problem::incoming_lane(landing.tile)].erase(start + landing.write_delay);
  }
}

void Timetable::restore(std::span<const Cycle> starts) {
  for (JobId id = 0; id < starts.size(); ++id) {
    if (starts_[id] != starts[id] && starts_[id] != unplaced) remove(id);
  }
  for (JobId id = 0; id < starts.size(); ++id) {
    if (starts_[id] == unplaced) place(id, starts[id]);
  }
}

void Timetable::clear(std::span<const JobId> jobs, std::span<const std::uint16_t> tiles) {
  for (const JobId id : jobs) starts_[id] = unplaced;
  for (const int tile : tiles) {
    lanes_[Problem::outgoing_lane(tile)].clear();
    lanes_[Problem::incoming_lane(tile)].clear();
  }
}

void Timetable::copy_from(const Timetable& other, std::span<const JobId> jobs, std::span<const std::uint16_t> tiles) {
  for (const JobId id : jobs) starts_[id] = other.starts_[id];
  for (const int tile : tiles) {
    lanes_[Problem::outgoing_lane(tile)].copy_from(other.sends(tile));
    lanes_[Problem::incoming_lane(tile)].copy_from(other.receives(tile));
  }
}

Cycle Timetable::skip_clashes_beyond_lanes(const Job& job, Cycle start) const {
  Cycle from = start;
  visit_beyond_lanes(job, start, start,
                     [&](const Clash& clash) { from = clash.from <= from && clash.to > from ? clash.to : from; });
  return from;
}

Cycle Timetable::first_fit(JobId id, Cycle from) const {
  const Job& job = problem_.jobs[id];
  from = after_predecessors(id, from);
  // Most jobs have only these two lanes, and a search goes to and fro between them many times.
  const std::span<const Landing> landings = problem_.landings_of(job);
  const Cycle delay = landings.front().write_delay;
  Lane::GapFinder outgoing(sends(job.source), from);
  Lane::GapFinder incoming(receives(landings.front().tile), from + delay);
  for (;;) {
    // Lanes rule out most starts and are quickest to ask, so they go first, in turn, until they agree.
    from = outgoing.first_gap(from, job.items);
    const Cycle start = from;
    if (job.paired) from = sends(partner_of(job.source)).first_gap(from, job.items);
    from = incoming.first_gap(from + delay, job.items) - delay;
    for (const Landing& landing : landings.subspan(1)) {
      from = receives(landing.tile).first_gap(from + landing.write_delay, job.items) - landing.write_delay;
    }
    if (from != start) continue;
    from = skip_clashes_beyond_lanes(job, start);
    if (from == start) return start;
  }
}

}  // namespace gpuperf::exch
