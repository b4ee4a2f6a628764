#include "kernel/run/worker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "base/integers.hpp"
#include "base/parallel.hpp"
#include "device/compiler.hpp"
#include "kernel/run/testbed.hpp"
#include "tune/codec.hpp"

namespace gpuperf::kernel {
namespace {

constexpr std::string_view wrong_output_mark = "wrong output: ";

const tune::Fault* fault_of(const tune::Attempt& attempt, std::string_view name) {
  const auto found = std::ranges::find(attempt.faults, name, &tune::Fault::candidate);
  return found == attempt.faults.end() ? nullptr : &*found;
}

Measurement measurement_of(const tune::Fault& fault) {
  if (fault.reason.starts_with(wrong_output_mark))
    return {Outcome::correctness, fault.reason.substr(wrong_output_mark.size())};
  return mentions(fault.reason, "did not finish") ? Measurement{Outcome::timeout, "raise --timeout if it is only slow"}
                                                  : Measurement{Outcome::runtime, fault.reason};
}

/// Thrown for a configuration that has failed and done no harm.
struct Failure {
  Measurement measurement;
};

class KernelWorker {
 public:
  explicit KernelWorker(const WorkerSetup& setup)
      : setup_(setup),
        job_(parse_job(setup.text, setup.file)),
        builders_(job_, setup.device, setup.protocol),
        testbeds_(job_.sizes.size()) {}

  WorkerRecord run(const WorkerTask& task, tune::Attempt& attempt) {
    attempt_ = &attempt;
    WorkerRecord record;
    try {
      if (task.step == WorkerTask::Step::compile) {
        compile_all(task.points);
        return record;
      }
      for (const tune::Point& point : task.points) record.trials.push_back({point, {}});
      for (std::size_t size = 0; size < job_.sizes.size(); ++size) measure(task, size, record.trials);
    } catch (const InputError& error) {
      record.input_error = error.what();
    }
    return record;
  }

 private:
  /// The supervisor waits for its patience and 100 times what is announced.
  void announce_compiling(std::string_view name, std::size_t turns = 1) {
    attempt_->announce(name, setup_.protocol.compile_time() * turns / 100);
  }

  Device& device() {
    if (!device_) device_ = open_device(find_device(setup_.device.id));
    return *device_;
  }

  /// If the compiler brings this down, the next worker compiles one at a time, and so finds which is to blame.
  void compile_all(std::span<const tune::Point> points) {
    if (Builders(job_, setup_.device, setup_.protocol).identity() != setup_.identity)
      throw InputError("the source or a header changed during the run; run the command again");
    constexpr std::string_view name = "compiling several at once";
    if (fault_of(*attempt_, name)) return;
    announce_compiling(name, divide_rounding_up(points.size() + 1, core_count()));
    std::vector<std::string> errors(points.size() + 1);
    auto compiling = std::async(std::launch::async, [&] {
      parallel_for(points.size() + (job_.reference ? 1 : 0), [&](std::size_t i) {
        try {
          i < points.size() ? builders_.of_candidates.build(job_.settings(points[i]))
                            : builders_.of_reference->build(job_.reference_settings);
        } catch (const CompileError& error) {
          errors[i] = error.what();
        } catch (const Error&) {
          return;  // its own turn will meet that again
        }
      });
    });
    device();  // which on a GPU takes about as long
    compiling.get();
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (!errors[i].empty()) compile_errors_[points[i]] = errors[i];
    }
  }

  /// Compiles, loads, and runs once on fresh arguments. Throws Failure.
  Runner run_once(const std::string& label, const Builder& builder, const Settings& configuration, std::size_t size) {
    const std::string compiling = "compiling " + label;
    Runner runner{fmt::format("{} {}", label, spelled(job_.sizes[size]))};
    if (const tune::Fault* fault = fault_of(*attempt_, compiling)) throw Failure{{Outcome::compile, fault->reason}};
    if (const tune::Fault* fault = fault_of(*attempt_, runner.name)) throw Failure{measurement_of(*fault)};
    const Testbed& arguments = testbed(size);
    std::chrono::steady_clock::time_point start;
    try {
      announce_compiling(compiling);
      const Binary binary = builder.build(configuration);
      attempt_->announce(runner.name, {});
      runner.call = arguments.call_of(builder.program(), configuration, binary);
      arguments.restore();
      start = std::chrono::steady_clock::now();
      runner.call();
    } catch (const CompileError& error) {
      throw Failure{{Outcome::compile, error.what()}};
    } catch (const Error& error) {
      throw Failure{{Outcome::runtime, error.what()}};
    }
    device().synchronize();
    runner.first_call = std::chrono::steady_clock::now() - start;
    return runner;
  }

  Testbed& testbed(std::size_t size) {
    if (testbeds_[size]) return *testbeds_[size];
    attempt_->announce("", {});
    Testbed& made = testbeds_[size].emplace(device(), job_, job_.sizes[size]);
    try {
      if (job_.reference) run_once("the reference", *builders_.of_reference, job_.reference_settings, size);
    } catch (const Failure& failure) {
      job_.reference->kernel.fail(fmt::format("the reference, {} with {}, {}", job_.reference->kernel.text,
                                              spelled(job_.reference_settings), describe(failure.measurement)));
    }
    made.expect_as_it_is();
    return made;
  }

  Runner checked(const tune::Point& point, std::size_t size) {
    if (!job_.allows(point, size)) throw Failure{{Outcome::constraints}};
    if (const auto error = compile_errors_.find(point); error != compile_errors_.end()) {
      testbed(size);  // whose own failure to compile is the better news
      throw Failure{{Outcome::compile, error->second}};
    }
    const Settings configuration = job_.settings(point);
    Runner runner = run_once(spelled(configuration), builders_.of_candidates, configuration, size);
    // A wrong kernel may have written anywhere, so this ends the worker. The next one reports it.
    if (const std::string fault = testbed(size).fault(); !fault.empty())
      throw std::runtime_error(std::string(wrong_output_mark) + fault);
    return runner;
  }

  static stats::StoppingRule rule_for(const WorkerTask& task, std::size_t size, Seconds first_call) {
    const auto rivals = static_cast<double>(task.points.size());
    if (task.step == WorkerTask::Step::race) return {.least_samples = 10, .most_us = 100'000 * rivals};
    const double us = first_call.count() * 1e6;
    const bool is_far_slower = us > 5'000 && us > 4 * task.best_us[size].value_or(us);
    return {.least_samples = is_far_slower ? 1U : 5U,
            .most_samples = 30,
            .target_error = 0.01,
            .most_us = is_far_slower ? 0.0 : 30'000};
  }

  void measure(const WorkerTask& task, std::size_t size, std::vector<Trial>& trials) {
    std::vector<Runner> passed;
    std::vector<Measurement*> measurements;
    for (Trial& trial : trials) {
      Measurement& measured = trial.at_size.emplace_back();
      try {
        passed.push_back(checked(trial.point, size));
        measurements.push_back(&measured);
      } catch (const Failure& failure) {
        measured = failure.measurement;
      }
    }
    // If timing them in turn brings this down, the next worker times each alone.
    const std::string together = "timing several in turn " + spelled(job_.sizes[size]);
    const std::size_t group = fault_of(*attempt_, together) ? 1 : passed.size();
    for (std::size_t first = 0; first < passed.size(); first += group) {
      const auto rivals = std::span(passed).subspan(first, group);
      const Seconds slowest = std::ranges::max(rivals, {}, &Runner::first_call).first_call;
      attempt_->announce(group == 1 ? rivals[0].name : together, slowest * group);
      auto samples_us = testbed(size).time_us(rivals, setup_.protocol.is_cold, rule_for(task, size, slowest));
      for (std::size_t i = 0; i < group; ++i) measurements[first + i]->samples_us = std::move(samples_us[i]);
    }
  }

  WorkerSetup setup_;
  Job job_;
  Builders builders_;
  std::map<tune::Point, std::string> compile_errors_;
  std::unique_ptr<Device> device_;
  std::vector<std::optional<Testbed>> testbeds_;
  tune::Attempt* attempt_ = nullptr;
};

}  // namespace

Builders::Builders(const Job& job, const DeviceInfo& device, const Protocol& protocol)
    : of_candidates(job, job.program, device, protocol.compile_time()) {
  if (job.reference) of_reference.emplace(job, *job.reference, device, protocol.compile_time());
}

std::string Builders::identity() const {
  return of_candidates.identity() + (of_reference ? of_reference->identity() : "");
}

tune::TaskRunner start_worker(std::string_view setup) {
  const auto worker = std::make_shared<KernelWorker>(tune::decode<WorkerSetup>(setup));
  return [worker](std::string_view task, tune::Attempt& attempt) {
    return tune::encode(worker->run(tune::decode<WorkerTask>(task), attempt));
  };
}

}  // namespace gpuperf::kernel
