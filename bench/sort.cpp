// 2^24 pairs of I32 on the CPU: our sort, std::stable_sort and Highway's vqsort, in turn.
// The GPU's benchmark is `gpuperf sort-bench` itself.

#include <fmt/format.h>

#ifdef GPUPERF_HAS_VQSORT
#include <hwy/contrib/sort/vqsort.h>
#endif

#include <algorithm>

#include "bench_main.hpp"
#include "device/device_facts.hpp"
#include "results/table.hpp"
#include "sort/bench/axes.hpp"
#include "sort/bench/testbed.hpp"
#include "sort/peer/stable_sort.hpp"

namespace gpuperf::sort {
namespace {

#ifdef GPUPERF_HAS_VQSORT
/// On one thread, and not stable. Like the others it goes from the input arrays to the output arrays.
class VqSorter final : public Sorter {
 public:
  std::size_t scratch_bytes(std::size_t count) const override { return count * sizeof(hwy::K32V32); }

  void enqueue(const Arrays& arrays, Scratch scratch) const override {
    constexpr std::uint32_t sign = 1U << 31;
    auto* const pairs = static_cast<hwy::K32V32*>(scratch.memory);
    for (std::size_t i = 0; i < arrays.count; ++i) {
      pairs[i].key = static_cast<const std::uint32_t*>(arrays.keys_in)[i] ^ sign;
      pairs[i].value = static_cast<const std::uint32_t*>(arrays.values_in)[i];
    }
    sorter_(pairs, arrays.count, hwy::SortAscending());
    for (std::size_t i = 0; i < arrays.count; ++i) {
      static_cast<std::uint32_t*>(arrays.keys_out)[i] = pairs[i].key ^ sign;
      static_cast<std::uint32_t*>(arrays.values_out)[i] = pairs[i].value;
    }
  }

 private:
  hwy::Sorter sorter_;
};

std::unique_ptr<Sorter> make_vqsorter() { return std::make_unique<VqSorter>(); }
#else
std::unique_ptr<Sorter> make_vqsorter() { return nullptr; }
#endif

bool has_ordered_keys(const Arrays& arrays) {
  return std::ranges::is_sorted(std::span(static_cast<const std::int32_t*>(arrays.keys_out), arrays.count));
}

void run_bench(const std::vector<std::string>& /*arguments*/) {
  using results::Style;
  const auto cpu = open_device(find_device(DeviceId{Backend::cpu}));
  Testbed testbed(*cpu);
  results::Table table{.title = "2^24 pairs of I32 on " + describe(cpu->info()),
                       .columns = {{"Entropy"},
                                   {"gpuperf", Style::microseconds},
                                   {"std::stable_sort", Style::microseconds},
                                   {"speedup", Style::ratio},
                                   {"vqsort", Style::microseconds}}};
  const Format format{KeyType::i32, 4};
  const auto ours = make_sorter(*cpu, format);
  const auto stable = make_stable_sorter(format);
  const auto vqsort = make_vqsorter();
  std::vector<const Sorter*> sorters = {ours.get(), stable.get()};
  if (vqsort) sorters.push_back(vqsort.get());
  table.footnotes = {vqsort ? "vqsort is not stable, and uses one thread."
                            : "vqsort needs Highway (libhwy-dev) at build time."};

  for (const int anded_draws : {1, 5}) {
    const SortCase sort_case{.format = format, .count = 1 << 24, .anded_draws = anded_draws};
    testbed.load(sort_case, sorters);
    for (const Sorter* sorter : sorters) {
      const std::string flaw = testbed.check(*sorter);
      if (sorter == vqsort.get() ? has_ordered_keys(testbed.arrays()) : flaw.empty()) continue;
      throw Error("wrong output: " + flaw);
    }
    const auto timings = testbed.time(sorters, {.least_samples = 3, .most_samples = 3});
    table.rows.push_back({*results::find_field(axes_of(sort_case), "Entropy"), timings[0].median_us(),
                          timings[1].median_us(), timings[1].median_us() / timings[0].median_us(),
                          vqsort ? results::Cell(timings[2].median_us()) : results::Cell()});
  }
  fmt::print("{}", results::render(table, results::Format::table));
}

}  // namespace
}  // namespace gpuperf::sort

int main(int argc, char** argv) { return gpuperf::bench::bench_main(argc, argv, gpuperf::sort::run_bench); }
