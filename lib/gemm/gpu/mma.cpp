#include <algorithm>
#include <bit>

#include "base/integers.hpp"
#include "gemm/gpu/costs.hpp"
#include "gemm/gpu/family_interface.hpp"

namespace gpuperf::gemm {
namespace {

constexpr LoopingCosts mma_costs{.fixed_us = 1.42,
                                 .block_start_cycles = 41.2,
                                 .load_latency_cycles = 371,
                                 .busy_factor = 1.39,
                                 .serial_factor = 1.53,
                                 .closing_factor = 1.42,
                                 .l2_bytes_per_processor_cycle = 28.2,
                                 .memory_factor = 1.05};

/// What follows from an mma kernel's parameters.
struct MmaShape {
  MmaShape(const MmaKernel& kernel, const Problem& problem)
      : oriented(problem, false),
        threads(32 * kernel.warps_x * kernel.warps_y),
        depth(128 / oriented.element_size),
        shared_bytes((kernel.tile_x + kernel.tile_y) * 128 * kernel.stages),
        sum_registers(kernel.tile_x * kernel.tile_y / threads * oriented.sum_bytes() / 4),
        tiles(oriented.tile_count(kernel.tile_x, kernel.tile_y)),
        steps(divide_rounding_up(problem.k, depth)) {}

  Orientation oriented;
  int threads;
  int depth;
  int shared_bytes;
  int sum_registers;
  std::int64_t tiles;
  std::int64_t steps;
};

}  // namespace

Obstacle obstacle(const MmaKernel& kernel, const Problem& problem, const DeviceInfo& gpu) {
  const MmaShape shape(kernel, problem);
  if (gpu.compute_capability() < 80) return "needs an NVIDIA GPU, Ampere or later";
  if (problem.type == Type::sgemm) return "takes 16-bit elements and f64 only";
  if (shape.threads > 256 || !std::has_single_bit(static_cast<unsigned>(shape.threads)))
    return "not 1, 2, 4 or 8 warps";
  if (kernel.tile_x % (16 * kernel.warps_x) != 0 || kernel.tile_y % (16 * kernel.warps_y) != 0) {
    return "a warp's tile is not a multiple of 16";
  }
  if (shape.sum_registers > 128) return "more sums than a thread has registers";
  if (static_cast<std::size_t>(shape.shared_bytes) > gpu.shared_bytes_per_block) return "too much shared memory";
  return obstacle_to_splitting(shape.oriented, kernel.splits, shape.tiles);
}

Plan plan(const MmaKernel& kernel, const Problem& problem, const DeviceInfo& /*gpu*/) {
  const MmaShape shape(kernel, problem);
  Plan plan = start_plan(shape.oriented, kernel.tile_x, kernel.tile_y, kernel.band);
  SourceWriter source(shape.oriented, kernel.tile_x, kernel.tile_y);
  source.constant("warps_x", kernel.warps_x).constant("warps_y", kernel.warps_y);
  source.constant("stages", kernel.stages).flag("splits_k", kernel.splits > 1);
  plan.launches.push_back({source.finish({"mma.cuh", "mma_gemm", "Arguments", shape.threads}),
                           {.blocks = static_cast<unsigned>(shape.tiles * kernel.splits),
                            .threads = static_cast<unsigned>(shape.threads),
                            .shared_bytes = static_cast<unsigned>(shape.shared_bytes)}});
  add_split_sums(plan, shape.oriented, kernel.splits);
  return plan;
}

double estimate_us(const MmaKernel& kernel, const Problem& problem, const DeviceInfo& gpu) {
  const MmaShape shape(kernel, problem);
  const double products_per_cycle = problem.type == Type::dgemm ? 110 : 1100;
  const double tensor_cycles = kernel.tile_x * kernel.tile_y * shape.depth / products_per_cycle;
  const double shared_read_cycles = kernel.tile_x * kernel.warps_y + kernel.tile_y * kernel.warps_x;
  const auto vector_bytes = [&](const OrientedOperand& operand) {
    return operand.vector * shape.oriented.element_size;
  };
  const double fetch_cycles = kernel.tile_x * (1 + 12.0 / vector_bytes(shape.oriented.x)) +
                              kernel.tile_y * (1 + 12.0 / vector_bytes(shape.oriented.y));
  const bool is_synchronous = std::min(vector_bytes(shape.oriented.x), vector_bytes(shape.oriented.y)) < 4;
  const double busy_cycles = overlapped({tensor_cycles, shared_read_cycles + fetch_cycles});
  return estimate_us(
      {.blocks = shape.tiles * kernel.splits,
       .resident_blocks = resident_blocks(shape.threads, 50 + 1.4 * shape.sum_registers, shape.shared_bytes, gpu),
       .trips = real(divide_rounding_up(shape.steps, kernel.splits)),
       .busy_cycles_per_trip = busy_cycles,
       .waits_per_trip = is_synchronous ? 2 : 1.0 / (kernel.stages - 1),
       .serial_cycles_per_trip = busy_cycles,
       .closing_cycles = kernel.tile_x * kernel.tile_y / 6.0 + 200,
       .l2_bytes = real(shape.tiles) * real(shape.steps) * (kernel.tile_x + kernel.tile_y) * 128,
       .splits = kernel.splits},
      mma_costs, problem, gpu);
}

std::vector<MmaKernel> propose_mma(const Problem& problem, const DeviceInfo& gpu) {
  // tile_x, tile_y, warps_x, warps_y, stages
  constexpr auto tilings = std::to_array<MmaKernel>({
      {256, 128, 4, 2, 3},
      {128, 256, 2, 4, 3},
      {128, 128, 2, 2, 3},
      {128, 128, 2, 4, 3},
      {128, 64, 2, 2, 3},
      {128, 64, 2, 2, 4},
      {64, 128, 2, 2, 4},
      {64, 64, 2, 2, 4},
      {64, 32, 2, 2, 4},
      {32, 64, 2, 2, 4},
      {32, 32, 2, 2, 6},
      {64, 16, 4, 1, 6},
      {16, 64, 1, 4, 6},
      {64, 64, 2, 2, 2},
      {64, 32, 2, 2, 2},
      {64, 16, 4, 1, 2},
  });
  std::vector<MmaKernel> kernels;
  for (const MmaKernel& kernel : tilings) {
    const MmaShape shape(kernel, problem);
    for (const int splits : useful_splits(shape.tiles, shape.steps, gpu))
      vary(kernels, kernel, &MmaKernel::splits, {splits});
  }
  return kernels;
}

std::vector<MmaKernel> variations(const MmaKernel& kernel, const Problem& /*problem*/, const DeviceInfo& /*gpu*/) {
  std::vector<MmaKernel> kernels;
  vary(kernels, kernel, &MmaKernel::band, {1, 16});
  return kernels;
}

}  // namespace gpuperf::gemm
