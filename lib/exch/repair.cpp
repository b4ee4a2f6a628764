#include "exch/repair.hpp"

#include <algorithm>
#include <limits>

#include "exch/row_words.hpp"

namespace gpuperf::exch {
namespace {

/// What ejecting a job costs at the least, in cycles of overlap with it. A small overlap is cheap, since the other job
/// can often just slide along.
constexpr std::int64_t ejection_cycles = 48;

/// A job that was placed within so many moves costs so many times as much to eject.
constexpr std::uint32_t recent_moves = 4;
constexpr std::int64_t recency_factor = 16;

constexpr std::int32_t max_weight = 1 << 12;
constexpr std::int64_t banned_cost = std::int64_t{1} << 50;
constexpr Work work_per_move = 24;
constexpr std::size_t slots_per_work = 16;

/// The cycles in which a job looks for a place: enough for some dozens of its like, whatever the horizon.
Cycle window_cycles(const Job& job) { return std::clamp(64 * job.items, 512, 1 << 16); }

}  // namespace

Repairer::Repairer(Timetable& timetable)
    : timetable_(timetable), problem_(timetable.problem()), history_(problem_.jobs.size()), moves_(recent_moves) {}

int Repairer::shorten(Cycle bound, Work budget) {
  const Work end = work_done_ + budget;
  int rounds_kept = 0;
  Cycle horizon = timetable_.horizon();
  constexpr int max_stalls = 16;
  for (int stalls = 0; horizon > bound && work_done_ < end && stalls < max_stalls;) {
    step_ = std::max(1, std::min(step_, (horizon - bound) / 8));
    const Cycle target = horizon - step_;
    pool_.clear();
    for (JobId id = 0; id < problem_.jobs.size(); ++id) {
      if (timetable_.start(id) + problem_.jobs[id].tail > target) pool_.push_back(id);
    }
    if (settle_pool(target, std::min(end - work_done_, budget / 3))) {
      ++rounds_kept;
      horizon = timetable_.horizon();
      stalls = 0;
      step_ += 1 + step_ / 4;
    } else {
      stalls += step_ == 1 ? 1 : 0;
      step_ /= 4;
    }
  }
  return rounds_kept;
}

bool Repairer::displace(std::span<const JobId> jobs, Cycle target, Work budget) {
  pool_.assign(jobs.begin(), jobs.end());
  for (const JobId id : jobs) history_[id].banned_start = timetable_.start(id);
  return settle_pool(target, budget);
}

bool Repairer::settle_pool(Cycle target, Work budget) {
  const Work end = work_done_ + budget;
  work_done_ += static_cast<Work>(problem_.jobs.size() / 4);
  saved_starts_ = timetable_.starts();
  const std::size_t most_waiting = 2 * pool_.size() + 256;  // Past this the chains multiply faster than they end.
  while (!pool_.empty() && pool_.size() <= most_waiting && work_done_ < end) {
    std::swap(pool_.back(), pool_[random_() % pool_.size()]);
    const JobId id = pool_.back();
    pool_.pop_back();
    // The pool's first jobs stay in place until their turn, and may have been ejected and settled before it.
    if (const Cycle start = timetable_.start(id); start != Timetable::unplaced) {
      if (start != saved_starts_[id]) continue;
      timetable_.remove(id);
    }
    reinsert(id, target);
  }
  if (pool_.empty()) return true;
  timetable_.restore(saved_starts_);
  for (History& history : history_) history.weight = 1;
  return false;
}

void Repairer::chart_costs(JobId id, Cycle first, Cycle last) {
  const Cycle items = problem_.jobs[id].items;
  Work clashes = 0;
  costs_.open(first, last);
  timetable_.for_each_clash(id, first, last, [&](const Clash& clash) {
    ++clashes;
    if (clash.to <= first || clash.from > last) return;
    const Job& other = problem_.jobs[clash.job];
    const History& history = history_[clash.job];
    const std::int64_t weight = std::int64_t{history.weight} * (1 + other.landing_count) *
                                (moves_ - history.last_move < recent_moves ? recency_factor : 1);
    const Cycle ramp = std::min({items, other.items, (clash.to - clash.from) / 2}) - 1;
    costs_.add(clash.from, clash.to, weight * ejection_cycles, weight, ramp);
  });
  if (const Cycle banned = history_[id].banned_start; banned >= first)
    costs_.add(banned, banned + 1, banned_cost, 0, 0);
  // A move also shifts the slots behind it in each lane, which counts where a tile has thousands.
  const Job& job = problem_.jobs[id];
  const std::size_t slots =
      timetable_.sends(job.source).size() + timetable_.receives(problem_.landings[job.first_landing].tile).size();
  work_done_ += work_per_move + clashes + static_cast<Work>(slots / slots_per_work);
}

void Repairer::reinsert(JobId id, Cycle target) {
  const Job& job = problem_.jobs[id];
  Cycle first = job.head;
  Cycle last = target - job.tail;
  if (const Cycle width = window_cycles(job); last - first > width) {
    first = std::clamp(first - width / 2 + static_cast<Cycle>(random_() % (last - first)), first, last - width);
    last = first + width;
  }
  chart_costs(id, first, last);
  const auto salt = static_cast<std::uint32_t>(random_());
  std::int64_t best_rank = std::numeric_limits<std::int64_t>::max();
  Cycle start = 0;
  costs_.drain([&](Cycle cycle, std::int64_t cost) {
    const std::int64_t rank = cost << 8 | (cycle + salt) * 0x9e3779b1U >> 24;  // The low byte breaks ties at random.
    start = rank < best_rank ? cycle : start;
    best_rank = std::min(best_rank, rank);
  });

  if (best_rank >> 8 > 0) {
    const std::size_t waiting = pool_.size();
    timetable_.for_each_clash(id, start, start, [&](const Clash& clash) {
      if (clash.from > start || clash.to <= start) return;
      if (std::ranges::count(std::span(pool_).subspan(waiting), clash.job) == 0) pool_.push_back(clash.job);
    });
    for (const JobId ejected : std::span(pool_).subspan(waiting)) timetable_.remove(ejected);
    history_[id].weight = std::min(history_[id].weight + 1, max_weight);
  }
  timetable_.place(id, start);
  history_[id].last_move = ++moves_;
}

void Repairer::save_words(Cycle target, Work budget) {
  const Work end = work_done_ + budget;
  for (bool improved = true; std::exchange(improved, false);) {
    for (JobId id = 0; id < problem_.jobs.size() && work_done_ < end; ++id) {
      const Job& job = problem_.jobs[id];
      Cycle best_start = timetable_.start(id);
      timetable_.remove(id);
      int best_saving = words_saved_at(timetable_, id, best_start);
      const Cycle reach = window_cycles(job) / 2;
      chart_costs(id, std::max(job.head, best_start - reach), std::min(target - job.tail, best_start + reach));
      costs_.drain([&](Cycle cycle, std::int64_t cost) {
        if (cost != 0) return;
        const int saving = words_saved_at(timetable_, id, cycle);
        work_done_ += 2 * Work{job.landing_count + 1};
        if (saving <= best_saving) return;
        best_saving = saving;
        best_start = cycle;
        improved = true;
      });
      timetable_.place(id, best_start);
    }
  }
}

}  // namespace gpuperf::exch
