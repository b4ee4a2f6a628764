#include "exch/log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "exch/activity.hpp"

namespace gpuperf::exch {
namespace {

using results::Cell;

/// As in the existing log: it takes the ceil(N * percent / 100)-th smallest, and never averages.
Cell percentile_ms(std::vector<double> samples_us, std::size_t percent) {
  if (samples_us.empty()) return {};
  std::ranges::sort(samples_us);
  return samples_us[std::max<std::size_t>((samples_us.size() * percent + 99) / 100, 1) - 1] / 1000;
}

std::string resource_name(const Resource& resource) {
  if (resource.kind == Resource::Kind::memory_element) return fmt::format("element@{:#x}", resource.element_address);
  return resource.kind == Resource::Kind::outgoing_lane ? "outgoing" : "incoming";
}

std::size_t longest_row(const Rows& rows) {
  std::size_t words = 0;
  for (std::size_t tile = 0; tile < rows.tile_count(); ++tile) words = std::max(words, rows[tile].size());
  return words;
}

struct LogField {
  const char* name;
  Cell value;                     ///< An empty one is left out of the line.
  const char* heading = nullptr;  ///< In the table for people, if it is there.
};

/// The same names in the same order for every run.
std::vector<LogField> log_fields(const PhaseRun& run) {
  const Schedule& schedule = *run.schedule;
  const Rows& rows = schedule.program.rows;
  std::size_t destinations = 0;
  for (const Transfer& transfer : run.phase->transfers) destinations += transfer.destinations.size();
  const Bottleneck bottleneck = schedule.bottleneck.value_or(Bottleneck());
  const Violation violation = run.violation.value_or(Violation());
  const bool valid = !run.violation;
  const bool ours = !run.schedule_us.empty();
  const bool bound = valid && schedule.bottleneck;
  const auto when = [](bool known, Cell value) { return known ? std::move(value) : Cell(); };
  return {
      {"phase", run.phase->id, "phase"},
      {"transfers", run.phase->transfers.size(), "transfers"},
      {"destinations", destinations},
      {"initialHorizonCycles", when(ours, schedule.initial_horizon_cycles)},
      {"horizonCycles", when(valid, schedule.horizon_cycles), "horizon"},
      {"endpointLowerBoundCycles", schedule.endpoint_bound_cycles, "endpoint bound"},
      {"lowerBoundGapCycles", when(valid, schedule.horizon_cycles - schedule.endpoint_bound_cycles)},
      {"neighborhoodImprovements", when(ours, schedule.repairs_kept)},
      {"rowWords", rows.word_count(), "row words"},
      {"maximumRowWords", longest_row(rows)},
      {"scheduleCodegenMinMs", percentile_ms(run.schedule_us, 0)},
      {"scheduleCodegenMedianMs", percentile_ms(run.schedule_us, 50), "ms"},
      {"scheduleCodegenP95Ms", percentile_ms(run.schedule_us, 95)},
      {"scheduleCodegenMaxMs", percentile_ms(run.schedule_us, 100)},
      {"validationMedianMs", percentile_ms(run.validation_us, 50)},
      {"invariants", valid ? "PASS" : "FAIL", "check"},
      {"tightLowerBoundCycles", schedule.tight_bound_cycles, "tight bound"},
      {"optimal", when(valid, schedule.optimal() ? "true" : "false"), "optimal"},
      {"boundTile", when(bound, bottleneck.resource.tile)},
      {"boundResource", when(bound, resource_name(bottleneck.resource))},
      {"boundLeadInCycles", when(bound, bottleneck.lead_in_cycles)},
      {"boundBusyCycles", when(bound, bottleneck.busy_cycles)},
      {"boundIdleCycles", when(bound, bottleneck.idle_cycles)},
      {"boundDrainCycles", when(bound, bottleneck.drain_cycles)},
      {"lastTile", bound ? Cell(last_tile(run)) : Cell()},
      {"sameAsPhase", run.same_as},
      {"failedRule", when(!valid, violation.rule)},
      {"failedTile", when(!valid, violation.tile)},
      {"failedCycle", when(!valid, violation.cycle)},
  };
}

results::Table bottleneck_table(std::span<const PhaseRun> runs) {
  results::Table table{.title = "What sets each bound, and how it spends the horizon"};
  for (const char* name :
       {"phase", "tile", "resource", "lead-in", "busy", "idle", "drain", "over bound", "last tile"}) {
    table.columns.push_back({name});
  }
  for (const PhaseRun& run : runs) {
    if (run.violation || !run.schedule->bottleneck) continue;
    const auto& [resource, lead_in, busy, idle, drain] = *run.schedule->bottleneck;
    table.rows.push_back({run.phase->id, resource.tile, resource_name(resource), lead_in, busy, idle, drain,
                          run.schedule->horizon_cycles - run.schedule->tight_bound_cycles, last_tile(run)});
  }
  return table;
}

}  // namespace

std::string log_line(const PhaseRun& run) {
  std::string line;
  for (const LogField& field : log_fields(run)) {
    std::visit(
        [&]<class Value>(const Value& value) {
          if constexpr (std::floating_point<Value>) {
            line += fmt::format("{}={:.3f} ", field.name, value);
          } else if constexpr (!std::same_as<Value, std::monostate>) {
            line += fmt::format("{}={} ", field.name, value);
          }
        },
        field.value.value);
  }
  line.back() = '\n';
  return line;
}

std::vector<results::Table> to_tables(std::span<const PhaseRun> runs) {
  results::Table table{.title = "Exchange phases, in cycles"};
  const Phase no_phase;
  for (const LogField& field : log_fields({&no_phase, std::make_shared<Schedule>()})) {
    table.columns.push_back({.name = field.name,
                             .decimals = 3,
                             .heading = field.heading ? field.heading : "",
                             .audience = field.heading ? results::Audience::everyone : results::Audience::programs});
  }
  for (const PhaseRun& run : runs) {
    std::vector<Cell>& row = table.rows.emplace_back();
    for (LogField& field : log_fields(run)) row.push_back(std::move(field.value));
    if (run.violation) table.footnotes.push_back(explain(run));
  }
  return {table, bottleneck_table(runs)};
}

std::vector<results::Case> to_cases(std::span<const PhaseRun> runs) {
  std::vector<results::Case> cases;
  for (const PhaseRun& run : runs) {
    results::Case& phase = cases.emplace_back(results::Case{"exchange", {{"phase", std::to_string(run.phase->id)}}});
    if (run.violation) {
      phase.outcome = results::Outcome::failed;
      phase.reason = explain(run);
      continue;
    }
    const Rows& rows = run.schedule->program.rows;
    phase.metrics = {results::exact_metric("horizon", "cycles", run.schedule->horizon_cycles),
                     results::exact_metric("row_words", "words", static_cast<double>(rows.word_count())),
                     results::exact_metric("longest_row", "words", static_cast<double>(longest_row(rows)))};
    if (run.schedule_us.empty()) continue;
    phase.metrics.push_back(results::time_metric("time", run.schedule_us, results::Meter::host_clock));
  }
  return cases;
}

std::string explain(const PhaseRun& run) {
  const std::uint32_t id = run.phase->id;
  if (run.violation) {
    const auto& [rule, tile, cycle, cause] = *run.violation;
    return fmt::format("phase {}, tile {}, cycle {}: rule {}: {}", id, tile, cycle, rule, cause);
  }
  const Schedule& schedule = *run.schedule;
  if (!schedule.bottleneck) return fmt::format("Phase {} has no transfers.", id);
  const auto& [resource, lead_in, busy, idle, drain] = *schedule.bottleneck;
  const std::string verdict =
      schedule.optimal() ? "which is optimal"
                         : fmt::format("{} over its bound", schedule.horizon_cycles - schedule.tight_bound_cycles);
  const std::string what = resource.kind == Resource::Kind::memory_element
                               ? fmt::format("memory element at {:#x}", resource.element_address)
                               : resource_name(resource) + " lane";
  return fmt::format(
      "Phase {} takes {} cycles, {}. The bound is set by tile {}'s {}, which waits {} cycles for its first transfer, "
      "is busy for {}, idles for {} in between, and is done {} before tile {} ends the phase.",
      id, schedule.horizon_cycles, verdict, resource.tile, what, lead_in, busy, idle, drain, last_tile(run));
}

}  // namespace gpuperf::exch
