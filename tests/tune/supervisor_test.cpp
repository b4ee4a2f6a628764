#include "tune/supervisor.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "base/text.hpp"
#include "gpuperf/error.hpp"
#include "support/catch.hpp"
#include "support/harness.hpp"

namespace gpuperf::test {
namespace {

/// A task is a list of candidates, each of which does what its name says; one in brackets is not announced.
/// The record lists those that came through.
std::string follow_script(std::string_view task, tune::Attempt& attempt) {
  std::string survivors;
  for (const std::string_view word : split_words(task)) {
    if (std::ranges::count(attempt.faults, word, &tune::Fault::candidate) > 0) continue;
    attempt.announce(word.starts_with('(') ? "" : word, {});
    if (word == "crash" || word == "(crash)") std::raise(SIGKILL);
    if (word == "exit") _exit(7);
    if (word == "throw") throw MachineError("planted");
    if (word == "hang" || word == "(hang)") std::this_thread::sleep_for(std::chrono::hours(1));
    if (word == "process") return std::to_string(getpid());
    survivors += word == "allowance" ? fmt::format("{:.0f}", attempt.time_allowed.count() / 10) : word;
  }
  return survivors;
}

tune::Campaign scripted_campaign(const std::vector<std::string>& tasks, std::size_t workers = 1) {
  tune::Campaign campaign{.worker_command = {"/proc/self/exe", "[scripted-worker]", "--out", "/dev/null"},
                          .worker_setups = std::vector<std::string>(workers, "sound"),
                          .patience = Seconds(1)};
  for (const std::string& task : tasks) campaign.tasks.push_back({.text = task, .label = task});
  return campaign;
}

struct Notes final : Progress {
  void note(std::string_view message) override { text.append(message).push_back('\n'); }
  std::string text;
};

}  // namespace

TEST_CASE("the worker that the supervisor's tests start", "[.][scripted-worker]") {
  tune::serve_tasks([](std::string_view setup) {
    if (setup == "bad input") throw InputError("no such thing");
    if (setup == "no device") throw MachineError("it is gone");
    return follow_script;
  });
  _exit(0);
}

TEST_CASE("a crash, an exit, an exception and a hang each cost one candidate") {
  Notes notes;
  const auto results =
      run_campaign(scripted_campaign({"a crash b exit c", "d throw e hang f", "g"}, 2), nullptr, notes);
  CHECK(results.at(0).record == "abc");
  CHECK(results.at(1).record == "def");
  CHECK(results.at(2).record == "g");
  CHECK_THAT(notes.text, contains("passing over crash: the worker was killed by signal 9") &&
                             contains("passing over exit: the worker exited with status 7") &&
                             contains("passing over throw: planted") &&
                             contains("passing over hang: it did not finish"));
}

TEST_CASE("a kept worker serves the next campaign, until it dies") {
  std::unique_ptr<WorkerProcess> kept;
  const auto process_of = [&](const std::string& task) {
    tune::Campaign campaign = scripted_campaign({task});
    campaign.kept_worker = &kept;
    Notes notes;
    return run_campaign(campaign, nullptr, notes).at(0).record.value();
  };
  const std::string first = process_of("process");
  CHECK(process_of("process") == first);
  const std::string second = process_of("crash process");
  CHECK(second != first);
  kill(std::stoi(second), SIGKILL);
  CHECK(process_of("process") != second);
}

TEST_CASE("a task that kills workers with no candidate to blame fails alone") {
  Notes notes;
  const auto results = run_campaign(scripted_campaign({"a (crash)", "b"}), nullptr, notes);
  CHECK(!results.at(0).record);
  CHECK_THAT(results.at(0).failure, contains("signal 9"));
  CHECK(results.at(1).record == "b");
}

TEST_CASE("a worker that cannot start ends the run with its own error") {
  Notes notes;
  tune::Campaign campaign = scripted_campaign({"a"});
  campaign.worker_setups = {"bad input"};
  CHECK_THROWS_AS(run_campaign(campaign, nullptr, notes), InputError);
  campaign.worker_setups = {"no device"};
  CHECK_THROWS_AS(run_campaign(campaign, nullptr, notes), MachineError);
}

TEST_CASE("a budget is shared by weight, passes over what cannot fit, and ends a task that overruns") {
  Notes notes;
  tune::Campaign campaign = scripted_campaign({"too long", "allowance", "b"});
  campaign.budget = Seconds(100);
  campaign.tasks[0].least = Seconds(1000);
  campaign.tasks[2].weight = 4;
  auto results = run_campaign(campaign, nullptr, notes);
  CHECK(!results.at(0).record);
  CHECK(results.at(1).record == "2");
  CHECK(results.at(2).record == "b");

  campaign = scripted_campaign({"(hang)", "b"});
  campaign.budget = Seconds(0);
  const ScratchDir folder;
  for (const bool is_rerun : {false, true}) {
    tune::Journal journal(folder.path() / "journal", "same");
    results = run_campaign(campaign, &journal, notes);
    CHECK(!results.at(0).record);
    CHECK(results.at(0).failure.empty());
    CHECK(results.at(1).record.has_value() == is_rerun);
  }
  CHECK(results.at(0).exceeds_budget);
}

TEST_CASE("records and faults come back from the journal, and another job's stay there") {
  const ScratchDir folder;
  const auto path = folder.path() / "journal";
  const tune::Campaign first = scripted_campaign({"a", "crash b (crash)"});
  const tune::Campaign other = scripted_campaign({"c"});
  for (const tune::Campaign* campaign : {&first, &other}) {
    Notes notes;
    tune::Journal journal(path, "same");
    run_campaign(*campaign, &journal, notes);
    if (campaign == &other) forget_tasks(other.tasks, journal);
  }
  Notes notes;
  tune::Journal journal(path, "same");
  CHECK(finished_tasks(other.tasks, &journal) == std::vector{false});
  CHECK(run_campaign(first, &journal, notes).at(0).record == "a");
  CHECK(notes.text == "resuming: 1 of 2 are in the journal already\n");
  forget_tasks(first.tasks, journal);
  CHECK(!exists(path));
}

}  // namespace gpuperf::test
