#include "kernel/tuner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/parallel.hpp"
#include "device/device_facts.hpp"
#include "kernel/tuning_file.hpp"
#include "tune/codec.hpp"
#include "tune/supervisor.hpp"

namespace gpuperf::kernel {
namespace {

using Step = WorkerTask::Step;

/// The fastest trial is partly the luckiest, so this many for each goal are timed again.
constexpr std::size_t finalists_per_goal = 4;

DeviceInfo device_for(const Job& job, std::optional<DeviceId> wanted) {
  const bool is_for_gpu = job.program.is_for_gpu();
  if (wanted && is_for_gpu != (wanted->backend != Backend::cpu)) {
    job.program.kernel.fail(is_for_gpu ? "this is a GPU kernel, since it has a grid; leave out --device cpu"
                                       : "this is a host function, since it has no grid and block; leave out --device");
  }
  DeviceInfo device = find_device(is_for_gpu ? wanted : DeviceId{});
  if (is_for_gpu && device.id.backend == Backend::cpu)
    throw MachineError("this kernel needs a GPU, and there is none; --dry-run checks its space without one");
  return device;
}

/// Without comments and lines, so that they may change.
std::string flattened(const ConfigNode& node) {
  std::string text = fmt::format("{}={}(", node.key, node.text);
  for (const ConfigNode& child : node.children) text += flattened(child);
  return text + ")";
}

std::string hashes_of_data(const Job& job) {
  std::map<std::filesystem::path, std::string> hashes;
  for (const Argument& argument : job.arguments) {
    for (const auto& file : {argument.initial.file, argument.expected.value_or(Content()).file}) {
      for (const Settings& size : file ? job.sizes : std::vector<Settings>()) {
        if (const auto path = path_in(*file, size); !hashes.contains(path))
          hashes[path] = file->place().locate_errors([&] { return content_hash(read_bytes(path)); });
      }
    }
  }
  return tune::encode(hashes);
}

Effort effort_for(const Job& job, const TuneRequest& request) {
  Effort effort = request.effort;
  if (!effort.most_trials && !effort.budget) {
    effort.most_trials = job.effort.most_trials;
    effort.budget = job.effort.budget;
  }
  constexpr std::size_t least_rounds = 8;  // for the search to learn between
  if (!effort.batch)
    effort.batch = std::min(std::max<std::size_t>(effort.trial_limit() / least_rounds, 2), core_count());
  return effort;
}

class KernelTuner {
 public:
  KernelTuner(const Job& job, const TuneRequest& request, Progress& progress)
      : job_(job),
        request_(request),
        progress_(progress),
        effort_(effort_for(job, request)),
        setup_{job.file, job.text, device_for(job, request.device), request.protocol},
        study_{.kernel = job.program.kernel.text,
               .device = describe(setup_.device),
               .facts = machine_facts(setup_.device),
               .parameters = job.parameters,
               .sizes = job.sizes,
               .warnings = job.warnings} {
    setup_.identity = Builders(job, setup_.device, request.protocol).identity();
    const std::string identity =
        fmt::format("{} {} {} {} {} {}", tune::timing_identity(setup_.device), setup_.identity, flattened(job.tree),
                    hashes_of_data(job), tune::encode(request.protocol), effort_.seed);
    if (std::error_code ignored; request.only.empty() && !is_other(request.out, ignored))
      journal_.emplace(tune::journal_path(request.out), identity);
  }

  Study run() {
    resume();
    search();
    while (!choose_and_confirm()) continue;
    const std::span<const Measurement> standard = of_default();
    if (const auto failed = std::ranges::find(standard, std::optional<double>(), &Measurement::median_us);
        failed != standard.end())
      study_.warnings.push_back("the default failed, so nothing is compared with it: " + describe(*failed));
    if (journal_ && study_.ending == Ending::exhausted) journal_->remove();
    return std::move(study_);
  }

 private:
  std::span<const Measurement> of_default() const {
    const auto trial = std::ranges::find(study_.trials, job_.default_point, &Trial::point);
    return trial == study_.trials.end() ? std::span<const Measurement>() : trial->at_size;
  }

  /// A later record of a point takes the place of an earlier one.
  void resume() {
    if (!journal_) return;
    if (journal_->was_stale())
      progress_.note("starting afresh: the journal is from another space, source, seed, device or build of gpuperf");
    std::map<tune::Point, std::size_t> positions;
    for (const std::string& record : journal_->earlier_records()) {
      auto trial = tune::decode<Trial>(record);
      const auto [position, is_new] = positions.emplace(trial.point, study_.trials.size());
      (is_new ? study_.trials.emplace_back() : study_.trials[position->second]) = std::move(trial);
    }
    study_.trials.resize(std::min(study_.trials.size(), effort_.trial_limit()));
    if (!study_.trials.empty())
      progress_.note(fmt::format("resuming after {} in the journal", format_count(study_.trials.size(), "trial")));
  }

  void search() {
    std::vector<tune::Point> first = {job_.default_point};
    for (const tune::Point& point : request_.only) add_new(first, point);
    if (!request_.only.empty()) effort_ = {.most_trials = first.size()};
    std::vector<tune::Space> spaces;
    for (Goal goal = 0; goal <= job_.overall_goal(); ++goal) spaces.push_back(job_.space(goal, effort_.shard));
    const double most = std::min(static_cast<double>(effort_.trial_limit()), std::min(spaces[0].combinations(), 1e6));
    const std::size_t steps = std::max(static_cast<std::size_t>(most), study_.trials.size()) - study_.trials.size();
    const Seconds expected = guessed_trial_time * steps;
    is_bound_by_budget_ = effort_.budget && *effort_.budget < expected;
    progress_.start(steps, is_bound_by_budget_ ? *effort_.budget : expected);
    study_.ending =
        explore(std::move(spaces), first, effort_, std::bind_front(&KernelTuner::glance, this), study_.trials);
    if (!request_.only.empty()) study_.ending = Ending::merged;
  }

  /// The worker first compiles all the points.
  void run_tasks(std::span<const tune::Point> points, std::span<const WorkerTask> tasks, std::optional<Seconds> budget,
                 const std::function<void(Trial)>& on_trial) {
    tune::Campaign campaign{.worker_command = request_.worker_command,
                            .worker_setups = {tune::encode(setup_)},
                            .tasks = {{tune::encode(WorkerTask{Step::compile, {points.begin(), points.end()}})}},
                            .budget = budget,
                            .patience = request_.protocol.timeout};
    // Opening a GPU takes longer than a batch. A host function could leave anything behind in its process.
    if (job_.program.is_for_gpu()) campaign.kept_worker = &worker_;
    for (const WorkerTask& task : tasks) campaign.tasks.push_back({tune::encode(task)});
    campaign.on_record = [&](std::size_t /*task*/, const std::string& text) {
      auto record = tune::decode<WorkerRecord>(text);
      if (!record.input_error.empty()) throw InputError(record.input_error);
      for (Trial& trial : record.trials) on_trial(std::move(trial));
    };
    Progress silent;  // it would count each batch from 0, and the report lists the failures
    for (const tune::TaskResult& result : tune::run_campaign(campaign, nullptr, silent)) {
      if (!result.failure.empty()) throw MachineError(result.failure);
    }
  }

  std::vector<Trial> glance(std::span<const tune::Point> points, std::optional<Seconds> time_left) {
    std::vector<std::optional<double>> best_us(job_.sizes.size());
    for (Goal size = 0; size < best_us.size(); ++size) {
      for (const std::size_t best : fastest(study_.trials, size, 1)) best_us[size] = study_.trials[best].time_us(size);
    }
    std::vector<WorkerTask> tasks;
    for (const tune::Point& point : points) tasks.push_back({Step::glance, {point}, best_us});
    std::vector<Trial> trials;
    // However small the budget, the first batch is tried, so that there is a result.
    run_tasks(points, tasks, study_.trials.empty() ? std::nullopt : time_left, [&](Trial trial) {
      if (journal_) journal_->append(tune::encode(trial));
      const auto now = std::chrono::steady_clock::now();
      const Seconds taken = now - std::exchange(last_trial_ended_, now);
      progress_.advance(spelled(job_.settings(trial.point)), is_bound_by_budget_ ? taken : guessed_trial_time);
      trials.push_back(std::move(trial));
    });
    return trials;
  }

  /// Nothing if one of them fails where it had passed, as a kernel with a race may. Its trial then says so.
  std::optional<std::vector<Trial>> race(const std::vector<tune::Point>& points) {
    std::vector<Trial> raced;
    bool is_sound = true;
    run_tasks(points, std::array{WorkerTask{Step::race, points}}, std::nullopt, [&](Trial again) {
      Trial& trial = *std::ranges::find(study_.trials, again.point, &Trial::point);
      for (std::size_t size = 0; size < job_.sizes.size(); ++size) {
        if (!trial.time_us(size)) again.at_size[size] = trial.at_size[size];
        if (!trial.time_us(size) || again.time_us(size)) continue;
        trial.at_size[size] = again.at_size[size];
        is_sound = false;
        if (journal_) journal_->append(tune::encode(trial));
        study_.warnings.push_back(fmt::format("{} passed, and later did not ({}); the kernel may have a race",
                                              spelled(job_.settings(trial.point)), describe(trial.at_size[size])));
      }
      raced.push_back(std::move(again));
    });
    return is_sound ? std::optional(raced) : std::nullopt;
  }

  /// The fastest `most` for each goal.
  std::vector<tune::Point> leaders(std::span<const Trial> trials, std::size_t most) const {
    std::vector<tune::Point> points;
    for (Goal goal = 0; goal <= job_.overall_goal(); ++goal) {
      for (const std::size_t position : fastest(trials, goal, most)) add_new(points, trials[position].point);
    }
    return points;
  }

  /// The times that chose a winner flatter it, so those that are reported come from other processes.
  bool choose_and_confirm() {
    if (leaders(study_.trials, 1).empty()) return true;
    const auto finalists = race(leaders(study_.trials, finalists_per_goal));
    if (!finalists) return false;
    std::vector<tune::Point> rivals = leaders(*finalists, 1);
    if (std::ranges::count(of_default(), Outcome::correct, &Measurement::outcome) > 0)
      add_new(rivals, job_.default_point);
    std::vector<std::vector<Trial>> runs;
    // Processes differ more on a CPU, and cost less to start.
    while (runs.size() < (job_.program.is_for_gpu() ? 2U : 3U)) {
      worker_.reset();
      auto raced = race(rivals);
      if (!raced) return false;
      runs.push_back(*std::move(raced));
    }
    const results::Meter meter = job_.program.is_for_gpu() ? results::Meter::gpu_timer : results::Meter::host_clock;
    for (Goal goal = 0; goal <= job_.overall_goal(); ++goal) {
      for (const std::size_t best : fastest(*finalists, goal, 1)) {
        const std::vector<Winner> judged = judge(runs, (*finalists)[best].point, job_.default_point, goal, meter);
        std::ranges::copy(judged, std::back_inserter(goal < job_.sizes.size() ? study_.winners : study_.compromise));
      }
    }
    return true;
  }

  static constexpr Seconds guessed_trial_time{0.3};

  const Job& job_;
  const TuneRequest& request_;
  Progress& progress_;
  Effort effort_;
  WorkerSetup setup_;
  Study study_;
  std::optional<tune::Journal> journal_;
  std::unique_ptr<WorkerProcess> worker_;
  bool is_bound_by_budget_ = false;
  std::chrono::steady_clock::time_point last_trial_ended_ = std::chrono::steady_clock::now();
};

}  // namespace

Study tune_kernel(const Job& job, const TuneRequest& request, Progress& progress) {
  if (!job.obstacle.empty()) throw InputError(job.obstacle);
  return KernelTuner(job, request, progress).run();
}

std::vector<tune::Point> winners_of_shards(const Job& job, const std::filesystem::path& out, Progress& progress) {
  const std::vector<std::filesystem::path> files = tune::find_shard_paths(out);
  std::vector<tune::Point> points;
  for (const std::filesystem::path& file : files) {
    progress.note("merging " + file.string());
    for (const Settings& configuration : read_tuning(file)) {
      const auto point = point_of(job.parameters, configuration);
      if (!point)
        throw InputError(file.string(), 0, "is a tuning of another space; remove it, or tune its shard again");
      add_new(points, *point);
    }
  }
  if (points.empty()) throw InputError(out.string(), 0, "has no shards beside it; give the --out that they were given");
  return points;
}

}  // namespace gpuperf::kernel
