#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/worker_process.hpp"
#include "gpuperf/error.hpp"
#include "job.hpp"

namespace gpuperf::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int machine_lacks_status = 3;
constexpr const char* errors_file = "stderr";

Seconds seconds_of(timeval time) { return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec); }

int status_of(const std::function<void()>& body) {
  try {
    body();
    return 0;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return dynamic_cast<const MachineError*>(&error) ? machine_lacks_status : 1;
  }
}

Cost in_child(const std::function<void()>& body) {
  const Clock::time_point start = Clock::now();
  const pid_t child = fork();
  if (child == 0) {
    dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
    dup2(open(errors_file, O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR), STDERR_FILENO);
    _exit(status_of(body));
  }
  int status = 0;
  rusage usage{};
  if (child < 0 || wait4(child, &status, 0, &usage) != child) throw Error("cannot start a process");
  const Seconds wall = Clock::now() - start;
  if (status == 0)
    return {wall, seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime), std::size_t{1024} * usage.ru_maxrss};
  const std::string errors(trimmed(read_text(errors_file)));
  if (WIFEXITED(status) && WEXITSTATUS(status) == machine_lacks_status) throw MachineError(errors);
  throw Error(fmt::format("it {}: {}", describe_ending(status), errors));
}

/// Where a child leaves the times of its timed part.
std::optional<Cost>& shared_with_children() {
  static auto* const shared =
      new (mmap(nullptr, sizeof(std::optional<Cost>), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0))
          std::optional<Cost>();
  return *shared;
}

Cost run_once(const Job& job, std::size_t size) {
  std::optional<Cost>& part = shared_with_children();
  part.reset();
  const Timed timed = [&](const std::function<void()>& work) {
    const std::clock_t cpu_start = std::clock();
    const Clock::time_point start = Clock::now();
    work();
    part = {Clock::now() - start, Seconds(static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC)};
  };
  const Cost whole = in_child([&] { job.run(size, timed); });
  return part ? Cost{part->wall, part->cpu, whole.peak_bytes} : whole;
}

}  // namespace

Costs measure(const Job& job, std::size_t size) {
  constexpr int most_runs = 30;
  constexpr std::chrono::seconds time_for_runs{2};
  if (job.inputs.write) in_child([&] { job.inputs.write(size); });
  std::filesystem::remove_all(cache_name);
  const Cost first = run_once(job, size);
  const Clock::time_point deadline = Clock::now() + time_for_runs;
  Cost least = run_once(job, size);
  for (int runs = 1; runs < most_runs && Clock::now() < deadline; ++runs) {
    const Cost next = run_once(job, size);
    least = {std::min(least.wall, next.wall), std::min(least.cpu, next.cpu),
             std::max(least.peak_bytes, next.peak_bytes)};
  }
  return {first, least};
}

}  // namespace gpuperf::bench
