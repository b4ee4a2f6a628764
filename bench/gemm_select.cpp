// Usage: bench_gemm_select [TUNED_LIBRARY [SECONDS]]. docs/selection.md explains the figures.
//
// With no arguments: how long selection takes, and on a Hopper GPU what a call costs the host. With a library of tuned
// problems: how near the built-in library's choices come to those winners, for as many as fit in the time.

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <map>
#include <random>
#include <set>

#include "base/files.hpp"
#include "base/parallel.hpp"
#include "base/units.hpp"
#include "device/compile_cache.hpp"
#include "gemm/check/checker.hpp"
#include "gemm/input/workload.hpp"
#include "gemm/problem_text.hpp"
#include "gemm/select/selector.hpp"
#include "gemm/vendor.hpp"
#include "gpuperf/gemm.hpp"
#include "stats/summary.hpp"

namespace gpuperf::gemm {
namespace {

using Clock = std::chrono::steady_clock;

/// The thread's own time, which other programs disturb less.
template <class Work>
double microseconds_of(const Work& work) {
  const auto now_us = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) * 1e6 + static_cast<double>(time.tv_nsec) / 1e3;
  };
  const double start_us = now_us();
  work();
  return now_us() - start_us;
}

LibraryTable built_in_table() {
  return parse_table(read_libraries(std::array<std::filesystem::path, 1>{"h100"}).front().text, "h100");
}

Selector selector_of(LibraryTable table) {
  LibrarySet libraries{.device = table.device, .own_entries = table.entries.size()};
  libraries.table = std::move(table);
  return {std::move(libraries), Math::automatic};
}

/// Of the size and variety that tuning these problems would give. Its times are predictions: it is only for timing.
LibraryTable imitation_library(std::span<const Problem> problems) {
  constexpr std::size_t kernels_per_entry = 9;
  const Selector built_in = selector_of(built_in_table());
  TableBuilder table(built_in.device());
  for (const Problem& problem : problems) {
    std::vector<Candidate> ranked = built_in.rank(problem).candidates;
    std::erase_if(ranked, [](const Candidate& each) { return each.obstacle.has_value(); });
    std::ranges::sort(ranked, {}, &Candidate::predicted_us);
    table.add_entry(problem, ranked.front().predicted_us, 2 * ranked.front().predicted_us);
    for (const Candidate& each : std::span(ranked).first(std::min(ranked.size(), kernels_per_entry)))
      table.add_timed(each.kernel, each.predicted_us / ranked.front().predicted_us);
  }
  return std::move(table).finish();
}

void time_selection(const std::string& title, const std::filesystem::path& file, std::span<const Problem> exact,
                    std::span<const Problem> fresh) {
  const Library sorter({.files = {file}});
  std::vector<Problem> nearby;
  std::vector<Problem> searched;
  for (const Problem& problem : fresh)
    (sorter.select(problem).match == "nearby" ? nearby : searched).push_back(problem);
  std::array<double, 5> least_us = {1e9, 1e9, 1e9, 1e9, 1e9};
  for (int round = 0; round < 7; ++round) {
    std::optional<Library> library;
    const auto each_us = [&](std::span<const Problem> problems) {
      const auto select_each = [&] {
        for (const Problem& problem : problems) library->select(problem);
      };
      return microseconds_of(select_each) / static_cast<double>(problems.size());
    };
    const std::array us = {microseconds_of([&] { library.emplace(LibraryOptions{.files = {file}}); }), each_us(exact),
                           each_us(nearby), each_us(searched), each_us(fresh)};
    std::ranges::transform(least_us, us, least_us.begin(), std::ranges::min);
  }
  const double searched_share = static_cast<double>(searched.size()) / static_cast<double>(fresh.size());
  fmt::print(
      "{}: opens in {:.1f} ms; exact {:.0f} ns; repeated {:.0f} ns; new {:.1f} us on average: {:.1f} us nearby, "
      "and {:.0f} us for the {} that are searched\n",
      title, least_us[0] / 1e3, least_us[1] * 1e3, least_us[4] * 1e3,
      std::lerp(least_us[2], least_us[3], searched_share), least_us[2], least_us[3], format_percent(searched_share, 0));
}

void time_selection() {
  std::vector<Problem> problems;
  for (const WorkloadEntry& entry : workload_from_preset("navi23").entries) problems.push_back(entry.problem);
  std::mt19937 random(1);
  std::ranges::shuffle(problems, random);
  std::vector<Problem> fresh(problems.begin(), problems.begin() + 2000);
  for (Problem& problem : fresh) {
    for (std::int64_t* size : {&problem.m, &problem.n, &problem.k})
      *size += 8 * static_cast<std::int64_t>(1 + random() % (*size / 16 + 1));
    problem = packed(problem);
  }
  const auto file = std::filesystem::temp_directory_path() / fmt::format("bench_gemm_select.{}.gemmlib", getpid());
  replace_file(file, to_json(imitation_library(problems)));
  std::ranges::shuffle(problems, random);
  time_selection(fmt::format("{} problems", problems.size()), file, problems, fresh);
  std::filesystem::remove(file);
  problems.clear();
  for (const TableEntry& entry : built_in_table().entries) problems.push_back(entry.problem);
  time_selection(fmt::format("built in, {} problems", problems.size()), "h100", problems, fresh);
}

class PublicGemm final : public Runnable {
 public:
  explicit PublicGemm(Gemm gemm) : gemm_(std::move(gemm)) {}
  std::size_t workspace_bytes() const override { return gemm_.workspace_bytes(); }
  void run(const Operands& operands, void* workspace, driver::Stream stream) const override {
    gemm_.run(operands, workspace, stream);
  }

 private:
  Gemm gemm_;
};

void time_host_cost(const DeviceInfo& gpu) {
  constexpr int calls = 100;  // too few to fill the queue
  const auto device = open_device(gpu);
  const Testbed testbed(*device);
  const auto vendor = open_vendor_blas(*device);
  const Library library;
  const std::array buffers = {device->allocate(64 << 20), device->allocate(64 << 20), device->allocate(64 << 20),
                              device->allocate(256 << 20)};
  for (const Type type : {Type::hpa_hgemm, Type::sgemm}) {
    for (const std::int64_t size : {128, 2048}) {
      const Problem problem = packed({.type = type, .m = size, .n = size, .k = size, .in_place = true});
      const auto host_us = [&](const Runnable& gemm) {
        std::vector<double> samples_us(15);
        for (double& us : samples_us) {
          us = microseconds_of([&] {
            for (int i = 0; i < calls; ++i)
              gemm.run({buffers[0].get(), buffers[1].get(), buffers[2].get(), buffers[2].get()}, buffers[3].get(),
                       testbed.stream);
          });
          device->synchronize();
        }
        return stats::median(samples_us) / calls;
      };
      fmt::print("{}: the host spends {:.2f} us on a call, and {:.2f} us on the vendor's\n", short_description(problem),
                 host_us(PublicGemm(library.prepare(problem))), vendor ? host_us(*vendor->prepare(problem)) : NAN);
    }
  }
}

/// Whatever their types and transposes.
bool are_within_a_tenth(const Problem& entry, const Problem& of) {
  const auto is_close = [](std::int64_t size, std::int64_t to) { return 10 * std::abs(size - to) <= to; };
  return is_close(entry.m, of.m) && is_close(entry.n, of.n) && is_close(entry.batch, of.batch) &&
         is_close(entry.k, of.k);
}

/// Tensile's rule: of the same type and transposes if there is one that can run it, and blind to the batch count.
const Kernel& euclidean_choice(const LibraryTable& table, const Problem& to) {
  const auto remoteness = [&](const TableEntry& entry) {
    const Problem& p = entry.problem;
    return std::tuple(obstacle(table.winner_of(entry), to, table.device).has_value(),
                      element_bytes(p.type) != element_bytes(to.type), transposes_name(p) != transposes_name(to),
                      p.type != to.type, std::hypot(p.m - to.m, p.n - to.n, p.k - to.k));
  };
  return table.winner_of(*std::ranges::min_element(table.entries, {}, remoteness));
}

struct Contest {
  Problem problem;
  std::array<Kernel, 3> kernels;  ///< Tuned, selected, nearest.
  double expected_us = 0;
};

std::vector<Contest> contests_for(const LibraryTable& tuned) {
  const LibraryTable built_in = built_in_table();
  std::vector<Contest> contests(tuned.entries.size());
  parallel_for(contests.size(), [&](std::size_t i) {
    const TableEntry& target = tuned.entries[i];
    LibraryTable table = built_in;
    std::erase_if(table.entries,
                  [&](const TableEntry& entry) { return are_within_a_tenth(entry.problem, target.problem); });
    contests[i] = {target.problem,
                   {tuned.winner_of(target), *selector_of(table).select(target.problem).kernel,
                    euclidean_choice(table, target.problem)},
                   target.us};
  });
  std::ranges::shuffle(contests, std::mt19937(1));  // so that a run that is cut short is still a fair sample
  return contests;
}

void precompile_contests(std::span<const Contest> contests, const DeviceInfo& gpu) {
  std::set<std::string> sources;
  for (const Contest& contest : contests) {
    sources.insert(passes_source(contest.problem.type));
    for (const Kernel& kernel : contest.kernels)
      std::ranges::move(sources_of(kernel, contest.problem, gpu), std::inserter(sources, sources.end()));
  }
  precompile(std::vector(sources.begin(), sources.end()), gpu.architecture);
}

void measure_quality(const LibraryTable& tuned, const DeviceInfo& gpu, Seconds allowed) {
  const std::vector<Contest> contests = contests_for(tuned);
  precompile_contests(contests, gpu);
  const auto device = open_device(gpu);
  Testbed testbed(*device);
  const auto vendor = open_vendor_blas(*device);
  if (!vendor) throw MachineError("this needs the vendor's BLAS");
  const Library library;
  std::map<std::string, std::vector<double>> speeds;
  const auto start = Clock::now();
  fmt::print("problem tuned_us selected_us nearest_us vendor_us selected\n");
  for (const auto& [problem, kernels, expected_us] : contests) {
    if (Clock::now() - start >= allowed) break;
    std::vector<PublicGemm> ours;
    Checker checker(testbed, problem, DataKind::whole_numbers);
    for (const Kernel& kernel : kernels) {
      const Verdict verdict = checker.check(PublicGemm(library.prepare(checker.problem(), name_of(kernel))));
      if (!verdict.passed())
        throw Error(fmt::format("{} on {}: {}", name_of(kernel), to_string(problem), verdict.failure));
      ours.emplace_back(library.prepare(problem, name_of(kernel)));
    }
    const auto theirs = vendor->prepare(problem);
    constexpr double sample_us = 1000;
    const auto timings = TimedOperands(testbed, problem, expected_us, sample_us)
                             .time(std::array<const Runnable*, 4>{ours.data(), &ours[1], &ours[2], theirs.get()},
                                   expected_us, sample_us, {.least_samples = 4, .most_samples = 4});
    std::array<double, 4> us{};
    std::ranges::transform(timings, us.begin(), &measure::Timing::median_us);
    fmt::print("{} {:.2f} {:.2f} {:.2f} {:.2f} {}\n", to_string(problem), us[0], us[1], us[2], us[3],
               name_of(kernels[1]));
    speeds["selected against tuned"].push_back(us[0] / us[1]);
    speeds["nearest against tuned"].push_back(us[0] / us[2]);
    speeds[fmt::format("selected against the vendor, {}", name_of(problem.type))].push_back(us[3] / us[1]);
  }
  for (const auto& [name, ratios] : speeds) {
    fmt::print("{}: geometric mean {:.3f}, tenth percentile {:.3f}, worst {:.3f}, of {}\n", name,
               stats::geometric_mean(ratios), stats::quantile(ratios, 0.1), std::ranges::min(ratios), ratios.size());
  }
}

void run_benchmark(std::span<char*> arguments) {
  if (arguments.empty()) time_selection();
  const DeviceInfo device = find_device(std::nullopt);
  if (device.compute_capability() != 90) return fmt::print("The rest is skipped: it needs a Hopper GPU.\n");
  if (arguments.empty()) return time_host_cost(device);
  measure_quality(parse_table(read_text(arguments[0]), arguments[0]), device,
                  arguments.size() > 1 ? parse_duration(arguments[1]) : Seconds::max());
}

}  // namespace
}  // namespace gpuperf::gemm

int main(int argc, char** argv) {
  try {
    gpuperf::gemm::run_benchmark({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
