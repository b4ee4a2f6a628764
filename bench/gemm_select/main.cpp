// Usage: bench_gemm_select [TUNED_LIBRARY [SECONDS]]. docs/performance.md explains the figures.
//
// With no arguments: how long selection takes, and on a Hopper GPU what a call costs the host. With a library of tuned
// problems: how near the built-in library's choices come to those winners, for as many as fit in the time.

#include <fmt/format.h>

#include "base/files.hpp"
#include "bench/bench_main.hpp"
#include "sections.hpp"

namespace gpuperf::gemm {
namespace {

void run_benchmark(const std::vector<std::string>& arguments) {
  if (arguments.empty()) time_selection();
  const DeviceInfo device = find_device(std::nullopt);
  if (device.compute_capability() != 90) return fmt::print("The rest is skipped: it needs a Hopper GPU.\n");
  if (arguments.empty()) return time_host_cost(device);
  measure_quality(parse_table(read_text(arguments[0]), arguments[0]), device,
                  arguments.size() > 1 ? parse_duration(arguments[1]) : Seconds::max());
}

}  // namespace
}  // namespace gpuperf::gemm

int main(int argc, char** argv) { return gpuperf::bench::bench_main(argc, argv, gpuperf::gemm::run_benchmark); }
