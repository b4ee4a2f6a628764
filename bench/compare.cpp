// Times the whole `gpuperf compare` command, which must lie beside this program, on generated result files.

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <random>

#include "base/files.hpp"
#include "results/model.hpp"

namespace {

using namespace gpuperf;
namespace fs = std::filesystem;

void write_run(const fs::path& path, std::size_t case_count, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution jitter(1.0, 0.003);
  results::Run run{.tool = "bench"};
  for (std::size_t index = 0; index < case_count; ++index) {
    std::vector<double> samples_us(10, static_cast<double>(10 + index % 5000) * jitter(random));
    for (double& sample : samples_us) sample = std::round(sample * jitter(random) * 1e3) / 1e3;
    run.cases.push_back({.benchmark = fmt::format("benchmark{}", index % 7),
                         .axes = {{"M", std::to_string(index % 100)}, {"N", std::to_string(index / 100)}},
                         .metrics = {results::time_metric("time", samples_us, results::Meter::gpu_timer)}});
  }
  replace_file(path, results::to_json(run));
}

/// Runs `body` in a child, whose peak memory is then its own. Returns that peak in MB.
template <class Body>
double in_child(Body body) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) _exit(body());
  int status = 0;
  rusage usage{};
  if (wait4(child, &status, 0, &usage) != child || !WIFEXITED(status) || WEXITSTATUS(status) > 1) std::abort();
  return static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}

void time_command() {
  const fs::path binary = fs::read_symlink("/proc/self/exe").replace_filename("gpuperf");
  const fs::path ref = binary.parent_path() / "bench-compare-ref.json";
  const fs::path cmp = binary.parent_path() / "bench-compare-cmp.json";
  fmt::print("{:>9} {:>10} {:>8}\n", "cases", "ms", "MB");
  for (const std::size_t case_count : {36, 10'000, 100'000, 1'000'000}) {
    in_child([&] {
      write_run(ref, case_count, 1);
      write_run(cmp, case_count, 2);
      return 0;
    });
    std::chrono::duration<double, std::milli> least = std::chrono::hours(1);
    double megabytes = 0;
    for (int repeat = 0; repeat < (case_count > 100'000 ? 1 : 5); ++repeat) {
      const auto start = std::chrono::steady_clock::now();
      megabytes = in_child([&] {
        dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
        execl(binary.c_str(), "gpuperf", "compare", ref.c_str(), cmp.c_str(), nullptr);
        return 2;
      });
      least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
    }
    fmt::print("{:>9} {:>10.1f} {:>8.0f}\n", case_count, least.count(), megabytes);
  }
  fs::remove(ref);
  fs::remove(cmp);
}

}  // namespace

int main() {
  try {
    time_command();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
