// sgemm on data that the split must hand to its safe path.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "gemm/tune/referee.hpp"
#include "results/table.hpp"
#include "sections.hpp"

namespace gpuperf::gemm::bench {
namespace {

constexpr std::int64_t side = 4096;

/// Signed, with magnitudes of e to the power of a normal variable, as after a softmax.
std::vector<float> log_normal_matrix(float deviation, std::mt19937& random) {
  std::lognormal_distribution<float> magnitude(0, deviation);
  std::vector<float> values(side * side);
  for (float& value : values) value = magnitude(random) * (random() % 2 == 0 ? 1.0F : -1.0F);
  return values;
}

/// Holds a sample of D to the classical bound.
void require_product(std::span<const float> a, std::span<const float> b, std::span<const float> d) {
  for (std::int64_t row = 0; row < side; ++row) {
    const std::int64_t column = row * 1237 % side;
    double sum = 0;
    double sum_of_magnitudes = 0;
    for (std::int64_t k = 0; k < side; ++k) {
      const double product = double{a[row * side + k]} * b[column * side + k];
      sum += product;
      sum_of_magnitudes += std::abs(product);
    }
    if (!(std::abs(d[column * side + row] - sum) <= side * 0x1p-24 * sum_of_magnitudes))
      throw Error(fmt::format("row {}, column {} is wrong", row, column));
  }
}

}  // namespace

void report_wide_range() {
  const Problem problem = packed({.type = Type::sgemm, .transpose_a = true, .m = side, .n = side, .k = side});
  Referee referee(find_device(std::nullopt));
  Device& device = referee.testbed().device;
  const auto vendor = open_vendor_blas(device);
  if (!vendor) throw MachineError("needs a GPU and its vendor's BLAS");
  const auto ours = referee.prepare(candidates(problem, referee.info(), Math::automatic).front(), problem);
  const auto theirs = vendor->prepare(problem);
  const DeviceBuffer workspace = device.allocate(ours->workspace_bytes());
  std::mt19937 random(1);
  std::vector<float> b(side * side);
  std::ranges::generate(b, [&] { return std::normal_distribution<float>()(random); });
  const DeviceBuffer b_copy = device.allocate_copy<float>(b);

  results::Table table{.columns = {{"deviation of ln |a|"}, {"time", results::Style::microseconds}, {"speed-up"}}};
  for (const float deviation : {1.0F, 2.0F, 2.5F, 3.0F, 4.0F, 8.0F}) {
    const std::vector<float> a = log_normal_matrix(deviation, random);
    std::vector<float> d(side * side);
    const DeviceBuffer a_copy = device.allocate_copy<float>(a);
    const DeviceBuffer d_copy = device.allocate(d.size() * sizeof(float));
    const auto call_of = [&](const Runnable& rival) -> measure::Call {
      return [&](std::size_t /*set*/) {
        rival.run({a_copy.get(), b_copy.get(), d_copy.get(), d_copy.get()}, workspace.get(), referee.testbed().stream);
      };
    };
    const std::array calls = {call_of(*ours), call_of(*theirs)};
    for (const measure::Call& call : calls) {
      device.fill(d_copy.get(), 0xFF, d.size() * sizeof(float));
      call(0);
      device.download(d.data(), d_copy.get(), d.size() * sizeof(float));
      require_product(a, b, d);
    }
    const auto timings = measure::time_hot(device, calls, {}, {.least_samples = 5, .most_samples = 5});
    table.rows.push_back({double{deviation}, timings[0].median_us(), timings[1].median_us() / timings[0].median_us()});
  }
  fmt::print("{}\n", render(table, results::Format::markdown));
}

}  // namespace gpuperf::gemm::bench
