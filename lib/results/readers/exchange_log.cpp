// The key=value log of exch-sched, and of the scheduler that it replaces.

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <filesystem>
#include <map>

#include "results/readers/readers.hpp"

namespace gpuperf::results::readers {
namespace {

using LogFields = std::map<std::string_view, std::string_view>;

LogFields log_fields(std::string_view line) {
  LogFields fields;
  for (const std::string_view word : split_words(line)) {
    if (const std::size_t equals = word.find('='); equals != std::string_view::npos) {
      fields.emplace(word.substr(0, equals), word.substr(equals + 1));
    }
  }
  return fields;
}

Case phase_case(const TextFile& file, std::size_t line, LogFields& fields, std::size_t iterations) {
  Case phase{"exchange", {{"phase", std::string(fields["phase"])}}};
  if (fields["invariants"] == "FAIL") {
    phase.outcome = Outcome::failed;
    phase.reason = "the schedule breaks a rule";
    return phase;
  }
  if (fields["invariants"] != "PASS") file.fail_cut_short(line, "this phase does not end in invariants=PASS");
  const auto number = [&](std::string_view key) {
    if (!fields.contains(key)) file.fail(line, fmt::format("this phase lacks {}", key));
    return file.number(fields[key], line);
  };
  phase.metrics = {exact_metric("horizon", "cycles", number("horizonCycles")),
                   exact_metric("row_words", "words", number("rowWords"))};
  if (fields.contains("maximumRowWords")) {
    phase.metrics.push_back(exact_metric("longest_row", "words", number("maximumRowWords")));
  }
  if (fields.contains("scheduleCodegenMedianMs")) {
    phase.metrics.push_back({.name = "time",
                             .unit = "us",
                             .value = number("scheduleCodegenMedianMs") * 1e3,
                             .sample_count = iterations,
                             .resolution = 1});
  }
  return phase;
}

}  // namespace

std::optional<Run> read_exchange_log(const TextFile& file) {
  if (!mentions(file.text, "horizonCycles=") && !trimmed(file.text).starts_with("snapshot=")) return std::nullopt;
  Run run{.tool = "exchange scheduler"};
  std::vector<std::string> snapshots;  // One for each case.
  std::string snapshot;
  std::size_t announced_phases = 0;
  std::size_t iterations = 1;
  std::size_t number = 0;
  bool ended = false;
  for (const std::string_view padded : split_lines(file.text)) {
    ++number;
    const std::string_view line = trimmed(padded);
    LogFields fields = log_fields(line);
    if (line.starts_with("snapshot=")) {
      const std::string name = std::filesystem::path(line.substr(9, line.rfind(" tiles=") - 9)).filename();
      snapshot = name.substr(0, std::min<std::size_t>(name.find(".json"), NAME_MAX));
      announced_phases += parse_number<std::size_t>(fields["phases"]).value_or(0);
      iterations = parse_number<std::size_t>(fields["iterations"]).value_or(1);
      ended = false;
    } else if (line.starts_with("phase=") && !fields.contains("tile")) {
      run.cases.push_back(phase_case(file, number, fields, iterations));
      snapshots.push_back(snapshot);
      if (run.cases.back().outcome == Outcome::failed) run.failure = "a schedule breaks a rule";
    } else if (line.starts_with("totalMs=")) {
      ended = true;
    } else if (line.starts_with("Error:")) {
      run.failure = line;
    }
  }
  if (run.failure.empty() && !ended) file.fail_cut_short(number, "the log does not end in totalMs");
  if (run.failure.empty() && run.cases.size() < announced_phases) {
    file.fail_cut_short(0, fmt::format("the log has {} of its {} phases", run.cases.size(), announced_phases));
  }
  if (std::ranges::count(snapshots, snapshot) == std::ssize(snapshots)) {
    run.facts = {{"snapshot", snapshot}};
    return run;
  }
  for (std::size_t index = 0; index < run.cases.size(); ++index) {
    run.cases[index].axes.insert(run.cases[index].axes.begin(), {"snapshot", snapshots[index]});
  }
  return run;
}

}  // namespace gpuperf::results::readers
