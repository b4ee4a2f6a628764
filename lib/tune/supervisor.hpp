#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/progress.hpp"
#include "base/worker_process.hpp"
#include "tune/journal.hpp"
#include "tune/worker.hpp"

namespace gpuperf::tune {

struct Task {
  std::string text;   ///< What the worker gets. It also identifies the task in the journal.
  std::string label;  ///< For progress.
  Seconds expected{};
  double weight = 1;  ///< Its claim on a budget.
  Seconds least{};    ///< What it takes however hurried. It is not started with less of the budget left.
  std::string hint;   ///< The worker gets it after `text`. It is no part of the identity, so it may change on resuming.
};

struct Campaign {
  std::vector<std::string> worker_command;  ///< A program that calls serve_tasks.
  std::vector<std::string> worker_setups;   ///< One worker runs for each, as on each of several GPUs.
  std::vector<Task> tasks;                  ///< Handed out in this order.
  /// No task is started after this. Those in hand get a tenth more, or 3 s if that is longer, and are then abandoned.
  std::optional<Seconds> budget;
  /// A candidate counts as hung after this long, plus a multiple of the time that it announced.
  Seconds patience{20};
  /// Hears of each record by its task's position: first those from the journal, then the rest as they arrive.
  std::function<void(std::size_t task, const std::string& record)> on_record;
  /// If given, a worker that is found here is used, and the last is left here. Campaigns of one set-up then share it.
  std::unique_ptr<WorkerProcess>* kept_worker = nullptr;
};

struct TaskResult {
  std::optional<std::string> record;  ///< Nothing if the task failed or the budget ran out first.
  std::string failure;                ///< Why workers kept dying with no candidate to blame.
  bool exceeds_budget = false;        ///< It is known to take longer than the whole budget.
};

/// Whether the journal already has each task's record.
std::vector<bool> finished_tasks(std::span<const Task> tasks, const Journal* journal);

/// Takes these tasks out of the journal once their results are safe elsewhere. What another job left there stays.
void forget_tasks(std::span<const Task> tasks, Journal& journal);

/// Runs the tasks that the journal, which may be null, does not have yet. Records and faults go to it as they arrive.
/// A worker that dies or hangs is replaced, and its task tried again without the candidate in hand.
std::vector<TaskResult> run_campaign(const Campaign& campaign, Journal* journal, Progress& progress);

}  // namespace gpuperf::tune
