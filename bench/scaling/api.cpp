#include <algorithm>
#include <numeric>
#include <random>

#include "gpuperf/benchmark.hpp"
#include "gpuperf/gemm.hpp"
#include "gpuperf/sort.hpp"
#include "inputs.hpp"
#include "job.hpp"
#include "results/read.hpp"

namespace gpuperf::bench {
namespace {

void require_right(bool is_right) {
  if (!is_right) throw Error("the output is wrong");
}

void open_and_select(std::size_t count, const Timed& timed) {
  const std::vector<gemm::Problem> problems = random_problems(count, 16384);
  timed([&] {
    const gemm::Library library({.files = {"h100"}});
    for (const gemm::Problem& problem : problems) require_right(!library.select(problem).kernel.empty());
  });
}

/// Small whole numbers make every sum exact, so D's sum must be that of A's columns' sums times B's rows' sums.
void prepare_and_multiply(std::size_t side, const Timed& timed) {
  std::mt19937 random(1);
  std::vector<float> a(side * side);
  std::vector<float> b(side * side);
  std::vector<float> d(side * side);
  for (std::vector<float>* input : {&a, &b})
    std::ranges::generate(*input, [&] { return static_cast<float>(random() % 8); });
  timed([&] {
    const auto length = static_cast<std::int64_t>(side);
    const gemm::Gemm gemm =
        gemm::Library({.device = "cpu"}).prepare(gemm::packed({.m = length, .n = length, .k = length}));
    struct alignas(256) Block {
      std::byte bytes[256];
    };
    std::vector<Block> workspace(gemm.workspace_bytes() / sizeof(Block) + 1);
    gemm.run({a.data(), b.data(), nullptr, d.data()}, workspace.data());
  });
  double expected = 0;
  for (std::size_t k = 0; k < side; ++k) {
    double of_a = 0;
    double of_b = 0;
    for (std::size_t i = 0; i < side; ++i) {
      of_a += a[i + k * side];
      of_b += b[k + i * side];
    }
    expected += of_a * of_b;
  }
  require_right(std::accumulate(d.begin(), d.end(), 0.0) == expected);
}

/// Each value is its key's position, so rising pairs that lead back to their keys are the one stable order.
void sort_pairs(std::size_t count, const Timed& timed) {
  constexpr sort::Format format{sort::KeyType::u32, 4};
  std::vector<std::uint32_t> keys(count);
  std::vector<std::uint32_t> values(count);
  std::vector<std::uint32_t> keys_out(count);
  std::vector<std::uint32_t> values_out(count);
  std::vector<std::byte> scratch(sort::cpu_scratch_bytes(format, count));
  std::ranges::generate(keys, std::mt19937(1));
  std::iota(values.begin(), values.end(), 0);
  timed([&] {
    sort::sort_on_cpu(format, {keys.data(), keys_out.data(), values.data(), values_out.data(), count},
                      {scratch.data(), scratch.size()});
  });
  for (std::size_t i = 0; i < count; ++i) {
    require_right(keys.at(values_out[i]) == keys_out[i]);
    require_right(i == 0 || std::pair(keys_out[i - 1], values_out[i - 1]) < std::pair(keys_out[i], values_out[i]));
  }
}

void schedule_and_validate(std::size_t transfers, const Timed& timed) {
  const exch::Phase phase = all_to_all_phase(transfers);
  timed([&] { require_right(!exch::find_violation(phase, exch::schedule_phase(phase).program)); });
}

void add_and_save(std::size_t cases, const Timed& timed) {
  timed([&] {
    Benchmark benchmark("bench", "cpu");
    for (std::size_t index = 0; index < cases; ++index)
      benchmark.add({"case", {{"N", std::to_string(index)}}}, {10, 11, 12, 13, 14});
    benchmark.save("saved.json");
  });
  require_right(results::read_results(std::filesystem::path("saved.json")).run.cases.size() == cases);
}

}  // namespace

std::vector<Job> api_jobs() {
  const Inputs cubes = {"m, n and k", {32, 1024, 2206}};  // the last is ten times the work
  const Inputs phases = {"transfers", {transfer_counts.begin(), transfer_counts.end()}};
  return {{"gemm::Library of h100, and select", {"problems", {1, 5'000, 50'000}}, open_and_select},
          {"gemm::Library on the CPU, prepare and run", cubes, prepare_and_multiply},
          {"sort::sort_on_cpu", {"pairs", {1000, 1'000'000, 10'000'000}}, sort_pairs},
          {"exch::schedule_phase and find_violation", phases, schedule_and_validate},
          {"Benchmark::add and save", {"cases", {36, 10'000, 100'000}}, add_and_save}};
}

}  // namespace gpuperf::bench
