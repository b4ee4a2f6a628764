#include <algorithm>
#include <numeric>
#include <optional>

#include "exch/alignment.hpp"
#include "exch/bounds.hpp"
#include "exch/builder.hpp"
#include "exch/checks.hpp"
#include "exch/decoder.hpp"
#include "exch/repair.hpp"
#include "exch/row_words.hpp"

namespace gpuperf::exch {
namespace {

/// The percent of row words that a percent of horizon is worth. An order may cost more than repair, since the listed
/// one can be unusually small, and far from short.
constexpr double words_per_horizon_of_orders = 12;
constexpr double words_per_horizon_in_repair = 4;

/// The orders to try. The listed one tends to take fewest words, so it has the first chance to meet the bound.
std::vector<Strategy> choose_strategies(const Problem& problem, Effort effort) {
  using enum Strategy;
  const bool multicasts = problem.landings.size() > problem.jobs.size();
  if (effort == Effort::low) return {multicasts || problem.has_links() ? listed : longest_first};
  if (effort == Effort::high) return {listed, longest_first, rotation, busiest_first, dispatch};
  // Repair serves unicasts better than dispatch would in the same time, but multicasts are hard to move.
  if (multicasts) return {listed, longest_first, dispatch};
  return {listed, longest_first, rotation, busiest_first};
}

class PhaseSolver {
 public:
  PhaseSolver(const Problem& problem, Effort effort)
      : problem_(problem), effort_(effort), bounds_(find_bounds(problem)), timetable_(problem) {}

  Schedule solve() {
    schedule_.endpoint_bound_cycles = bounds_.endpoint;
    schedule_.tight_bound_cycles = bounds_.tight;
    schedule_.initial_horizon_cycles = build(false);
    if (effort_ == Effort::high || (effort_ == Effort::normal && timetable_.horizon() > bounds_.tight)) improve();
    Rows rows = encode_aligned(timetable_, [&] {
      build(true);
      schedule_.repairs_kept = 0;
    });
    schedule_.horizon_cycles = timetable_.horizon();
    check_by_decoding(rows);
    schedule_.program = {std::move(rows), {}, timetable_.starts(), schedule_.horizon_cycles};
    schedule_.bottleneck =
        account_for(problem_, bounds_.tightest_resource, timetable_.starts(), schedule_.horizon_cycles);
    return std::move(schedule_);
  }

 private:
  /// A component need only end with the longest so far, and begins with the order that won last. So in a phase of
  /// many like components, most take one pass. Returns the horizon of the first passes.
  Cycle build(bool keep_encodable) {
    const Components components(problem_, bounds_.loads);
    Builder builder(timetable_, bounds_, keep_encodable);
    std::vector<Strategy> strategies = choose_strategies(problem_, effort_);
    Cycle horizon = bounds_.tight;
    Cycle first_horizon = 0;
    for (std::size_t index = 0; index < components.size(); ++index) {
      builder.select(components[index]);
      const auto [first, best] = build_component(builder, components[index], strategies, horizon);
      first_horizon = std::max(first_horizon, first);
      horizon = best;
    }
    saved_.reset();
    return first_horizon;
  }

  /// Returns the horizon of the first pass, and the best horizon or `allowed` if that is more.
  std::pair<Cycle, Cycle> build_component(Builder& builder, const Component& component, std::span<Strategy> strategies,
                                          Cycle allowed) {
    // Dispatch can give up even without a limit; the others cannot.
    auto winner = strategies.begin();
    Cycle first_horizon = builder.build(*winner, Builder::no_limit);
    if (first_horizon == Builder::gave_up) first_horizon = builder.build(*++winner, Builder::no_limit);
    if (is_enough(first_horizon, allowed)) return {first_horizon, allowed};

    Outcome best{std::max(first_horizon, allowed), estimate_words(timetable_, component.tiles)};
    save(component);
    bool best_is_placed = true;
    for (auto strategy = winner + 1; strategy != strategies.end() && !is_enough(best.horizon, allowed); ++strategy) {
      if (!is_worth_trying(*strategy, best.horizon, allowed)) continue;
      const Cycle horizon = builder.build(*strategy, best.horizon);
      best_is_placed = false;
      if (horizon == Builder::gave_up) continue;
      const Outcome outcome{std::max(horizon, allowed), estimate_words(timetable_, component.tiles)};
      if (!outcome.beats(best, words_per_horizon_of_orders)) continue;
      best = outcome;
      winner = strategy;
      best_is_placed = true;
      save(component);
    }
    if (!best_is_placed) timetable_.copy_from(*saved_, component.jobs, component.tiles);
    std::rotate(strategies.begin(), winner, winner + 1);
    return {first_horizon, best.horizon};
  }

  /// High effort tries the other orders even so, for one with fewer words.
  bool is_enough(Cycle horizon, Cycle allowed) const { return horizon <= allowed && effort_ != Effort::high; }

  /// Dispatch costs as much as ten passes: too much for half a percent.
  bool is_worth_trying(Strategy strategy, Cycle horizon, Cycle allowed) const {
    return strategy != Strategy::dispatch || effort_ == Effort::high || horizon - allowed > horizon / 200;
  }

  void save(const Component& component) {
    if (!saved_) saved_.emplace(problem_);
    saved_->copy_from(timetable_, component.jobs, component.tiles);
  }

  Work repair_budget() const {
    const auto size = static_cast<Work>(problem_.jobs.size() + problem_.landings.size());
    if (effort_ == Effort::high) return std::min<Work>(20'000 * size, 200'000'000);
    // Within a few percent of the bound there is little to gain, so less is spent.
    const Cycle horizon = timetable_.horizon();
    const Work gap_permille = 1000 * Work{horizon - bounds_.tight} / horizon;
    return size * std::min<Work>(gap_permille + 10, 100) / 10;
  }

  /// Repair scatters transfers that were packed together, and its last cycles cost the most words. So high effort goes
  /// in ever longer stages, and keeps the last that was worth its words.
  void improve() {
    std::vector<std::uint16_t> tiles(problem_.tiles.size());
    std::iota(tiles.begin(), tiles.end(), 0);
    const Work whole_budget = repair_budget();
    Repairer repairer(timetable_);
    Outcome best{timetable_.horizon(), estimate_words(timetable_, tiles)};
    std::vector<Cycle> best_starts = timetable_.starts();
    int rounds = 0;
    for (int halvings = effort_ == Effort::high ? 6 : 0; halvings >= 0; halvings -= 2) {
      const Work budget = whole_budget >> halvings;
      rounds += repairer.shorten(bounds_.tight, budget);
      if (effort_ == Effort::high) repairer.save_words(timetable_.horizon(), budget / 4);
      const Outcome outcome{timetable_.horizon(), estimate_words(timetable_, tiles)};
      if (!outcome.beats(best, words_per_horizon_in_repair)) continue;
      best = outcome;
      best_starts = timetable_.starts();
      schedule_.repairs_kept = rounds;
    }
    timetable_.restore(best_starts);
  }

  void check_by_decoding(const Rows& rows) const {
    std::int64_t longest = 0;
    for (std::size_t tile = 0; tile < rows.tile_count(); ++tile) {
      longest = std::max(longest, row_cycles(rows[tile]).value_or(INT64_MAX));
    }
    if (longest == schedule_.horizon_cycles) return;
    throw Error("the encoded rows differ from their schedule: a bug in gpuperf");
  }

  const Problem& problem_;
  Effort effort_;
  Bounds bounds_;
  Timetable timetable_;
  std::optional<Timetable> saved_;  ///< The best so far, while other orders are tried.
  Schedule schedule_;
};

}  // namespace

Schedule schedule_phase(const Phase& phase, const ScheduleOptions& options) {
  check_phase(phase, options.tile_count);
  const Problem problem(phase, options.tile_count);
  return PhaseSolver(problem, options.effort).solve();
}

}  // namespace gpuperf::exch
