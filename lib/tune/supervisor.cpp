#include "tune/supervisor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "gpuperf/error.hpp"
#include "tune/messages.hpp"

namespace gpuperf::tune {
namespace {

using Clock = std::chrono::steady_clock;

/// Starting a driver, or compiling, can take minutes on a loaded machine.
constexpr Seconds patience_with_no_candidate{600};
/// Cost models can be far out on hardware that they do not know.
constexpr double overrun_allowed = 100;
constexpr int most_blameless_deaths = 2;

Seconds grace_after(Seconds budget) { return std::max(budget / 10, Seconds(3)); }

Clock::time_point time_after(Seconds wait) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(std::min<Seconds>(wait, std::chrono::years(1)));
}

struct TaskState {
  TaskResult result;
  std::vector<Fault> faults;
  int blameless_deaths = 0;
  Seconds least{};  ///< The task's own figure, or more if a run has had to abandon it.

  /// Otherwise every rerun would spend its whole budget on the same task.
  void note_abandoned(Seconds after) { least = std::max(least, 1.25 * after); }
};

std::vector<TaskState> states_from_journal(std::span<const Task> tasks, const Journal* journal) {
  std::vector<TaskState> states(tasks.size());
  for (std::size_t i = 0; i < tasks.size(); ++i) states[i].least = tasks[i].least;
  if (!journal) return states;
  std::unordered_map<std::string_view, std::size_t> positions;
  for (std::size_t i = 0; i < tasks.size(); ++i) positions.emplace(tasks[i].text, i);
  for (const std::string& line : journal->earlier_records()) {
    auto message = decode<Message>(line);
    const auto found = positions.find(message.task);
    if (found == positions.end()) continue;
    TaskState& state = states[found->second];
    if (message.kind == Message::Kind::record) state.result.record = std::move(message.text);
    if (message.kind == Message::Kind::abandoned) state.note_abandoned(message.time);
    std::ranges::move(message.faults, std::back_inserter(state.faults));
  }
  return states;
}

class Supervisor {
 public:
  Supervisor(const Campaign& campaign, Journal* journal, Progress& progress)
      : campaign_(campaign),
        journal_(journal),
        progress_(progress),
        states_(states_from_journal(campaign.tasks, journal)),
        hard_stop_(time_after(campaign.budget ? *campaign.budget + grace_after(*campaign.budget) : Seconds::max())) {
    Seconds expected{};
    for (std::size_t i = campaign.tasks.size(); i-- > 0;) {
      if (states_[i].result.record) {
        if (campaign.on_record) campaign.on_record(i, *states_[i].result.record);
        continue;
      }
      waiting_.push_back(i);
      waiting_weight_ += campaign.tasks[i].weight;
      expected += campaign.tasks[i].expected;
    }
    if (journal && journal->was_stale()) {
      progress.note("starting afresh: the journal is from another build of gpuperf, compiler or kind of device");
    }
    if (const std::size_t resumed = states_.size() - waiting_.size(); resumed > 0) {
      progress.note(fmt::format("resuming: {} of {} are in the journal already", resumed, states_.size()));
    }
    expected /= static_cast<double>(campaign.worker_setups.size());
    time_scale_ = std::min(1.0, campaign.budget.value_or(expected) / std::max(expected, Seconds(1e-9)));
    progress.start(waiting_.size(), expected * time_scale_);
    time_scale_ /= static_cast<double>(campaign.worker_setups.size());
  }

  std::vector<TaskResult> run() {
    for (const std::string& setup : campaign_.worker_setups) {
      if (slots_.size() < waiting_.size()) start_worker(slots_.emplace_back(Slot{.setup = setup}));
    }
    while (has_workers() && Clock::now() < hard_stop_) attend_to_next();
    for (const Slot& slot : slots_) abandon_task(slot);
    for (TaskState& state : states_)
      state.result.exceeds_budget =
          campaign_.budget && state.least > *campaign_.budget + grace_after(*campaign_.budget);
    std::vector<TaskResult> results(states_.size());
    std::ranges::transform(states_, results.begin(), [](TaskState& state) { return std::move(state.result); });
    return results;
  }

 private:
  struct Slot {
    std::string setup;
    std::unique_ptr<WorkerProcess> process;
    std::optional<std::size_t> task;
    std::string candidate;
    Clock::time_point deadline;
    Clock::time_point assigned;
  };

  static void allow(Slot& slot, Seconds time) { slot.deadline = time_after(time); }

  bool has_workers() {
    std::erase_if(slots_, [](const Slot& slot) { return !slot.process; });
    return !slots_.empty();
  }

  void start_worker(Slot& slot) {
    if (campaign_.kept_worker && *campaign_.kept_worker) {
      slot.process = std::move(*campaign_.kept_worker);
      return assign_task(slot);
    }
    slot.process = std::make_unique<WorkerProcess>(campaign_.worker_command);
    slot.process->channel().send(encode(Message{.kind = Message::Kind::setup, .text = slot.setup}));
    allow(slot, patience_with_no_candidate);
  }

  void attend_to_next() {
    std::vector<const LineChannel*> channels(slots_.size());
    std::ranges::transform(slots_, channels.begin(), [](Slot& slot) { return &slot.process->channel(); });
    Slot& most_urgent = *std::ranges::min_element(slots_, {}, &Slot::deadline);
    const auto ready = LineChannel::wait_for_any(channels, std::min(most_urgent.deadline, hard_stop_));
    if (!ready && hard_stop_ <= most_urgent.deadline) return;
    if (!ready) return replace_worker(most_urgent, "it did not finish, and was stopped");
    Slot& slot = slots_[*ready];
    auto line = slot.process->channel().receive();
    if (!line) return replace_worker(slot, "the worker " + slot.process->stop());
    handle(slot, decode<Message>(*line));
  }

  void handle(Slot& slot, Message message) {
    if (message.kind == Message::Kind::bad_input) throw InputError(message.text);
    if (message.kind == Message::Kind::failure) return replace_worker(slot, message.text);
    if (message.kind == Message::Kind::announcement) {
      slot.candidate = std::move(message.text);
      return allow(slot, (slot.candidate.empty() ? patience_with_no_candidate : campaign_.patience) +
                             overrun_allowed * message.time);
    }
    if (message.kind == Message::Kind::record) {
      message.task = campaign_.tasks[*slot.task].text;
      if (journal_) journal_->append(encode(message));
      if (campaign_.on_record) campaign_.on_record(*slot.task, message.text);
      states_[*slot.task].result.record = std::move(message.text);
      report_done(*slot.task);
    }
    assign_task(slot);
  }

  void assign_task(Slot& slot) {
    const Seconds time_left = campaign_.budget ? *campaign_.budget - Seconds(Clock::now() - started_) : Seconds::max();
    for (; !waiting_.empty() && states_[waiting_.back()].least > hard_stop_ - Clock::now(); waiting_.pop_back())
      waiting_weight_ -= campaign_.tasks[waiting_.back()].weight;
    // However small the budget, a run tries to get something done.
    if (waiting_.empty() || (time_left <= Seconds() && tasks_done_ > 0)) {
      if (campaign_.kept_worker) *campaign_.kept_worker = std::move(slot.process);
      return slot.process.reset();
    }
    slot.task = waiting_.back();
    waiting_.pop_back();
    const Task& task = campaign_.tasks[*slot.task];
    const double share = std::min(1.0, static_cast<double>(slots_.size()) * task.weight / waiting_weight_);
    waiting_weight_ -= task.weight;
    slot.candidate.clear();
    slot.assigned = Clock::now();
    allow(slot, patience_with_no_candidate);
    slot.process->channel().send(
        encode(Message{.kind = Message::Kind::task,
                       .text = task.text + task.hint,
                       .time = campaign_.budget ? time_left * (share > 0 ? share : 1) : time_left,
                       .faults = states_[*slot.task].faults}));
  }

  void replace_worker(Slot& slot, const std::string& reason) {
    slot.process.reset();
    if (!slot.task) throw MachineError(reason);
    const std::size_t position = *std::exchange(slot.task, std::nullopt);
    const Task& task = campaign_.tasks[position];
    TaskState& state = states_[position];
    if (!slot.candidate.empty() && std::ranges::count(state.faults, slot.candidate, &Fault::candidate) == 0) {
      state.faults.push_back({slot.candidate, reason});
      if (journal_)
        journal_->append(
            encode(Message{.kind = Message::Kind::failure, .task = task.text, .faults = {state.faults.back()}}));
      progress_.note(fmt::format("{}: passing over {}: {}", task.label, slot.candidate, reason));
    } else if (++state.blameless_deaths == most_blameless_deaths) {
      state.result.failure = reason;
      report_done(position);
    }
    if (state.result.failure.empty()) {
      waiting_.push_back(position);
      waiting_weight_ += task.weight;
    }
    if (!waiting_.empty()) start_worker(slot);
  }

  void abandon_task(const Slot& slot) {
    if (!slot.task) return;
    const Seconds spent = Clock::now() - slot.assigned;
    states_[*slot.task].note_abandoned(spent);
    if (journal_)
      journal_->append(
          encode(Message{.kind = Message::Kind::abandoned, .task = campaign_.tasks[*slot.task].text, .time = spent}));
  }

  void report_done(std::size_t position) {
    ++tasks_done_;
    progress_.advance(campaign_.tasks[position].label, campaign_.tasks[position].expected * time_scale_);
  }

  const Campaign& campaign_;
  Journal* journal_;
  Progress& progress_;
  std::vector<TaskState> states_;
  Clock::time_point hard_stop_;
  std::vector<std::size_t> waiting_;  ///< The next is last.
  double waiting_weight_ = 0;
  double time_scale_ = 1;  ///< From a task's expected time to its part of the whole run's.
  std::size_t tasks_done_ = 0;
  std::vector<Slot> slots_;
  Clock::time_point started_ = Clock::now();
};

}  // namespace

std::vector<bool> finished_tasks(std::span<const Task> tasks, const Journal* journal) {
  std::vector<bool> finished;
  for (const TaskState& state : states_from_journal(tasks, journal))
    finished.push_back(state.result.record.has_value());
  return finished;
}

void forget_tasks(std::span<const Task> tasks, Journal& journal) {
  std::unordered_set<std::string_view> forgotten;
  for (const Task& task : tasks) forgotten.insert(task.text);
  std::vector<std::string> kept;
  std::ranges::copy_if(journal.earlier_records(), std::back_inserter(kept),
                       [&](const std::string& line) { return !forgotten.contains(decode<Message>(line).task); });
  journal.remove_all_but(kept);
}

std::vector<TaskResult> run_campaign(const Campaign& campaign, Journal* journal, Progress& progress) {
  return Supervisor(campaign, journal, progress).run();
}

}  // namespace gpuperf::tune
