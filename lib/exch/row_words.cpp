#include "exch/row_words.hpp"

namespace gpuperf::exch {
namespace {

/// The words saved because `after` is the next in its lane after `before`.
int saving_between(const Problem& problem, const Slot& before, const Slot& after) {
  const int touching = before.end == after.begin ? 1 : 0;
  if (before.landing >= Slot::lent_lane) return touching;
  const Landing& first = problem.landings[before.landing];
  const Landing& second = problem.landings[after.landing];
  if (first.role != Role::word32 || second.role != Role::word32) return 0;
  return touching + (first.address + 4 * (before.end - before.begin) == second.address ? 1 : 0);
}

int saving_in_lane(const Problem& problem, const Lane& lane, const Slot& slot) {
  const Slot* next = lane.first_ending_after(slot.begin);
  int saving = 0;
  if (next != lane.begin()) saving += saving_between(problem, next[-1], slot);
  if (next != lane.end()) saving += saving_between(problem, slot, *next);
  if (next != lane.begin() && next != lane.end()) saving -= saving_between(problem, next[-1], *next);
  return saving;
}

}  // namespace

std::int64_t estimate_words(const Timetable& timetable, std::span<const std::uint16_t> tiles) {
  std::int64_t words = 0;
  const auto add = [&](const Lane& lane, int words_each) {
    words += words_each * static_cast<std::int64_t>(lane.size());
    for (std::size_t i = 1; i < lane.size(); ++i) {
      words -= saving_between(timetable.problem(), lane.begin()[i - 1], lane.begin()[i]);
    }
  };
  for (const int tile : tiles) {
    words += 2;  // The last delay, and the return.
    add(timetable.sends(tile), 2);
    add(timetable.receives(tile), 3);
  }
  return words;
}

int words_saved_at(const Timetable& timetable, JobId id, Cycle start) {
  const Problem& problem = timetable.problem();
  const Job& job = problem.jobs[id];
  int saving = saving_in_lane(problem, timetable.sends(job.source), {start, start + job.items, id, Slot::own_send});
  std::uint32_t index = job.first_landing;
  for (const Landing& landing : problem.landings_of(job)) {
    const Cycle begin = start + landing.write_delay;
    saving += saving_in_lane(problem, timetable.receives(landing.tile), {begin, begin + job.items, id, index++});
  }
  return saving;
}

}  // namespace gpuperf::exch
