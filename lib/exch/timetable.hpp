#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "exch/lane.hpp"
#include "exch/problem.hpp"

namespace gpuperf::exch {

/// A placed job forbids another to start in [from, to).
struct Clash {
  JobId job = 0;
  Cycle from = 0;
  Cycle to = 0;
};

/// The cycles, counted from its first write, on which a receive may have a control.
/// The pointer control counts even where it will be left out, so that a neighbour may move without a second look.
class ControlCycles {
 public:
  ControlCycles(Role role, Cycle items, Cycle mux_lead) {
    if (role == Role::word32) {
      cycles_ = {0, -mux_lead, items - mux_lead};
    } else {
      cycles_ = {0, -2, items - 2, -mux_lead - 1, items - mux_lead - 1};
      if (role == Role::pair_owner) count_ = 5;
    }
  }
  const Cycle* begin() const { return cycles_.data(); }
  const Cycle* end() const { return cycles_.data() + count_; }

 private:
  std::array<Cycle, 5> cycles_{};
  std::size_t count_ = 3;
};

/// The placed jobs of a phase, tile by tile. All that the scheduler knows of rules R2 to R8 is in for_each_clash.
class Timetable {
 public:
  static constexpr Cycle unplaced = -1;

  explicit Timetable(const Problem& problem);

  const Problem& problem() const { return problem_; }
  const Lane& sends(int tile) const { return lanes_[Problem::outgoing_lane(tile)]; }
  const Lane& receives(int tile) const { return lanes_[Problem::incoming_lane(tile)]; }
  Cycle start(JobId id) const { return starts_[id]; }
  const std::vector<Cycle>& starts() const { return starts_; }

  /// The end of the longest row. Every job must be placed.
  Cycle horizon() const;

  void place(JobId id, Cycle start);
  void remove(JobId id);
  /// Goes back to an earlier value of starts(), in which every job was placed.
  void restore(std::span<const Cycle> starts);
  /// Removes `jobs`, which must be all that use `tiles`.
  void clear(std::span<const JobId> jobs, std::span<const std::uint16_t> tiles);
  /// Places such `jobs` as they are in another timetable of the same problem.
  void copy_from(const Timetable& other, std::span<const JobId> jobs, std::span<const std::uint16_t> tiles);

  /// The earliest legal start at or after `from`, for a job that is not placed and has no placed successor.
  Cycle first_fit(JobId id, Cycle from) const;

  // Two steps of first_fit, for a caller that has its own way to search the lanes.
  Cycle after_predecessors(JobId id, Cycle from) const {
    for (const auto& [earlier, lag] : problem_.predecessors_of(id)) from = std::max(from, starts_[earlier] + lag);
    return from;
  }
  /// `start` if no rule but those of lanes and links forbids it, and else a later cycle to go on from.
  Cycle skip_clashes_beyond_lanes(const Job& job, Cycle start) const;

  /// Calls `visit(Clash)` for each clash that forbids a start in [first, last], and for some that lie just outside.
  template <class Visit>
  void for_each_clash(JobId id, Cycle first, Cycle last, const Visit& visit) const {
    const Job& job = problem_.jobs[id];
    visit_lane(sends(job.source), 0, job.items, first, last, visit);
    if (job.paired) visit_lane(sends(partner_of(job.source)), 0, job.items, first, last, visit);
    for (const Landing& landing : problem_.landings_of(job)) {
      visit_lane(receives(landing.tile), landing.write_delay, job.items, first, last, visit);
    }
    visit_beyond_lanes(job, first, last, visit);
    for (const auto& [earlier, lag] : problem_.predecessors_of(id)) {
      if (starts_[earlier] != unplaced) visit(Clash{earlier, 0, starts_[earlier] + lag});
    }
    for (const auto& [later, lag] : problem_.successors_of(id)) {
      if (starts_[later] != unplaced) visit(Clash{later, starts_[later] - lag + 1, last + job.items + 1});
    }
  }

 private:
  /// R2 and R3.1.
  template <class Visit>
  static void visit_lane(const Lane& lane, Cycle delay, Cycle items, Cycle first, Cycle last, const Visit& visit) {
    for (const Slot* slot = lane.first_ending_after(first + delay);
         slot != lane.end() && slot->begin < last + delay + items; ++slot) {
      visit(Clash{slot->job, slot->begin - delay - items + 1, slot->end - delay});
    }
  }

  template <class Visit>
  void visit_beyond_lanes(const Job& job, Cycle first, Cycle last, const Visit& visit) const {
    visit_receives_at_source(job, first, last, visit);
    for (const Landing& landing : problem_.landings_of(job)) {
      if (!sends(landing.tile).empty()) visit_sends_at_destination(job, landing, first, last, visit);
      if (problem_.tiles[landing.tile].receives_pairs) visit_paired_neighbours(job, landing, first, last, visit);
    }
  }

  /// R6 and R7 on the tile that sends.
  template <class Visit>
  void visit_receives_at_source(const Job& job, Cycle first, Cycle last, const Visit& visit) const {
    const Lane& lane = receives(job.source);
    const Cycle lead = mux_to_write_cycles(job.source);
    const Cycle reach = last + std::max(lead + 3, job.contested != 0 ? job.items : 0);
    const bool any_paired = problem_.tiles[job.source].receives_pairs;
    for (const Slot* slot = lane.first_ending_after(first - settle_cycles); slot != lane.end() && slot->begin < reach;
         ++slot) {
      const Landing& landing = problem_.landings[slot->landing];
      if (job.contested != 0 && (job.contested & landing.contested) != 0) {
        visit(Clash{slot->job, slot->begin - job.items + 1, slot->end + settle_cycles});
      }
      for (const Cycle control :
           ControlCycles(any_paired ? landing.role : Role::word32, slot->end - slot->begin, lead)) {
        visit(Clash{slot->job, slot->begin + control - 1, slot->begin + control + 1});
      }
    }
  }

  /// R6 and R7 on a tile that receives.
  template <class Visit>
  void visit_sends_at_destination(const Job& job, const Landing& landing, Cycle first, Cycle last,
                                  const Visit& visit) const {
    const Lane& lane = sends(landing.tile);
    const Cycle lead = mux_to_write_cycles(landing.tile);
    const Cycle delay = landing.write_delay;
    const ControlCycles controls(landing.role, job.items, lead);
    for (const Slot* slot = lane.first_ending_after(first + delay - lead - 2);
         slot != lane.end() && slot->begin < last + delay + job.items + settle_cycles; ++slot) {
      if (slot->landing == Slot::lent_lane) continue;
      if (landing.contested != 0 && (landing.contested & problem_.jobs[slot->job].contested) != 0) {
        visit(Clash{slot->job, slot->begin - delay - job.items - settle_cycles + 1, slot->end - delay});
      }
      for (const Cycle control : controls) {
        visit(Clash{slot->job, slot->begin - delay - control, slot->begin - delay - control + 2});
      }
    }
  }

  /// The cycles that R3.2 and R3.3 leave between the writes of two receives.
  static Cycle changeover_cycles(Role before, Role after, Cycle mux_lead) {
    if (before == Role::word32) return after == Role::word32 ? 0 : 2;
    if (before == Role::pair_owner || after == Role::pair_follower) return 0;
    return after == Role::word32 ? mux_lead - 2 : mux_lead - 1;
  }

  /// R3.2, R3.3 and R5, which add nothing between two 32-bit receives.
  template <class Visit>
  void visit_paired_neighbours(const Job& job, const Landing& landing, Cycle first, Cycle last,
                               const Visit& visit) const {
    const Lane& lane = receives(landing.tile);
    const Cycle lead = mux_to_write_cycles(landing.tile);
    const Cycle delay = landing.write_delay;
    for (const Slot* slot = lane.first_ending_after(first + delay - lead - 2);
         slot != lane.end() && slot->begin < last + delay + job.items + lead + 2; ++slot) {
      const Role role = problem_.landings[slot->landing].role;
      if (role == Role::word32 && landing.role == Role::word32) continue;
      const Clash overlap{slot->job, slot->begin - delay - job.items - changeover_cycles(landing.role, role, lead) + 1,
                          slot->end - delay + changeover_cycles(role, landing.role, lead)};
      visit(overlap);
      for (const Cycle theirs : ControlCycles(role, slot->end - slot->begin, lead)) {
        for (const Cycle ours : ControlCycles(landing.role, job.items, lead)) {
          const Cycle start = slot->begin + theirs - delay - ours;
          if (start < overlap.from || start >= overlap.to) visit(Clash{slot->job, start, start + 1});
        }
      }
    }
  }

  const Problem& problem_;
  std::vector<Slot> storage_;
  std::vector<Lane> lanes_;
  std::vector<Cycle> starts_;
};

}  // namespace gpuperf::exch
