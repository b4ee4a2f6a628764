// Usage: bench_exch [--high] [SNAPSHOT...]
//
// Without snapshots, schedules generated phases at two sizes. With them, sets each against the existing scheduler's
// log beside it (NAME.peer.log for NAME.json.gz), whose times it scales to this machine.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <queue>

#include "bench_main.hpp"
#include "exch/runner.hpp"
#include "random_phase.hpp"
#include "results/read.hpp"
#include "results/table.hpp"
#include "stats/summary.hpp"

namespace gpuperf::exch {
namespace {

using results::Style;

/// How much longer this machine takes than the one that made the logs, for a loop much like that scheduler's.
double machine_factor() {
  constexpr double reference_seconds = 0.63;
  constexpr std::uint64_t check_value = 16949754566330494231ULL;
  double best_seconds = 1e9;
  for (int run = 0; run < 3; ++run) {
    const auto start = std::chrono::steady_clock::now();
    std::priority_queue<std::uint64_t> heap;
    std::uint64_t x = 1;
    for (int i = 0; i < 20'000'000; ++i) {
      heap.push(x = x * 6364136223846793005ULL + 1442695040888963407ULL);
      if (heap.size() <= 200'000) continue;
      x ^= heap.top() >> 7;
      heap.pop();
    }
    best_seconds = std::min(best_seconds, Seconds(std::chrono::steady_clock::now() - start).count());
    if (x != check_value) throw Error("the calibration loop gave the wrong value");
  }
  return best_seconds / reference_seconds;
}

std::vector<PhaseRun> measure(const Snapshot& snapshot, Effort effort) {
  std::vector<PhaseRun> runs =
      schedule_snapshot(snapshot, {.effort = effort, .iterations = effort == Effort::high ? 1U : 3U});
  for (const PhaseRun& run : runs) {
    if (run.violation) throw Error(fmt::format("phase {} breaks {}", run.phase->id, run.violation->rule));
  }
  return runs;
}

struct Totals {
  double cycles = 0;
  double words = 0;
  double us = 0;
};

results::Table against_logs(std::span<const std::filesystem::path> files, Effort effort) {
  const double factor = machine_factor();
  results::Table table{.title = fmt::format("Against the logs, their times multiplied by {:.3f}", factor),
                       .columns = {{"snapshot"},
                                   {"cycles", Style::plain, 0},
                                   {"horizon", Style::plain, 3},
                                   {"worst phase", Style::plain, 3},
                                   {"row words", Style::plain, 3},
                                   {"time", Style::microseconds},
                                   {"speed", Style::ratio, 1}}};
  std::vector<double> horizon_ratios;
  std::vector<double> speeds;
  for (const std::filesystem::path& file : files) {
    const std::string name = file.filename().string().substr(0, file.filename().string().find('.'));
    const results::Run log = results::read_results(file.parent_path() / (name + ".peer.log")).run;
    const Snapshot snapshot = read_snapshot(file);
    Totals ours;
    Totals theirs;
    double worst = 0;
    std::size_t index = 0;
    for (const PhaseRun& run : measure(snapshot, effort)) {
      const auto logged = [&phase = log.cases.at(index++)](const char* metric) {
        return find_metric(phase, metric)->value;
      };
      const double cycles = run.schedule->horizon_cycles;
      ours = {ours.cycles + cycles, ours.words + static_cast<double>(run.schedule->program.rows.word_count()),
              ours.us + stats::median(run.schedule_us)};
      theirs = {theirs.cycles + logged("horizon"), theirs.words + logged("row_words"),
                theirs.us + factor * logged("time")};
      if (cycles > 0) worst = std::max(worst, cycles / logged("horizon"));
    }
    horizon_ratios.push_back(ours.cycles / theirs.cycles);
    speeds.push_back(theirs.us / ours.us);
    table.rows.push_back(
        {name, ours.cycles, horizon_ratios.back(), worst, ours.words / theirs.words, ours.us, speeds.back()});
  }
  table.rows.push_back(
      {"geometric mean", {}, stats::geometric_mean(horizon_ratios), {}, {}, {}, stats::geometric_mean(speeds)});
  return table;
}

results::Table on_generated_phases(Effort effort) {
  results::Table table{.title = "Exchange scheduling on one thread: random traffic within groups of tiles",
                       .columns = {{"group"},
                                   {"fan-out"},
                                   {"transfers"},
                                   {"over bound", Style::ratio},
                                   {"time", Style::microseconds},
                                   {"us per destination"}}};
  for (const auto& [group, fan] : {std::pair(16U, 1U), {1472U, 1U}, {1472U, 6U}}) {
    for (const std::uint32_t sends : {8U, 80U}) {
      const Snapshot snapshot{.phases = {bench::random_phase(group, sends, fan)}};
      const PhaseRun run = measure(snapshot, effort).front();
      const double us = stats::median(run.schedule_us);
      table.rows.push_back({group, fan, sends * chip_tiles,
                            1.0 * run.schedule->horizon_cycles / run.schedule->tight_bound_cycles, us,
                            us / (sends * chip_tiles * fan)});
    }
  }
  return table;
}

void run_bench(const std::vector<std::string>& arguments) {
  std::vector<std::filesystem::path> files(arguments.begin(), arguments.end());
  const Effort effort = std::erase(files, "--high") > 0 ? Effort::high : Effort::normal;
  const results::Table table = files.empty() ? on_generated_phases(effort) : against_logs(files, effort);
  fmt::print("{}", render(table, results::Format::markdown));
}

}  // namespace
}  // namespace gpuperf::exch

int main(int argc, char** argv) { return gpuperf::bench::bench_main(argc, argv, gpuperf::exch::run_bench); }
