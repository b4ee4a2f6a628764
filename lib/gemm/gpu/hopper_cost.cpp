// The Hopper family's cost model.

#include <algorithm>
#include <cmath>

#include "base/integers.hpp"
#include "gemm/gpu/costs.hpp"
#include "gemm/gpu/family_interface.hpp"
#include "gemm/gpu/hopper_shape.hpp"

namespace gpuperf::gemm {

double estimate_us(const HopperKernel& kernel, const Problem& problem, const DeviceInfo& gpu) {
  using kernels::Feed;
  const HopperShape shape(kernel, problem, gpu);
  const Orientation& o = shape.oriented;
  const double products = shape.splits_f32 ? 3 : 1;
  const double wgmmas = products * 4 * kernel.tile_x / 64;
  const double tensor = wgmmas * kernel.tile_y / 2;
  const double shared = wgmmas * (16 + kernel.tile_y / 4.0) + shape.stage_bytes() / 256.0;
  const auto fill = [](std::int64_t extent, int tile) { return std::min(1.0, real(extent) / tile); };
  const double k_fill = real(problem.k) / real(shape.steps * 64);
  const double xb = shape.x_bytes.stage * fill(o.x.extent, kernel.tile_x) * k_fill;
  const double yb = shape.y_bytes.stage * fill(o.y.extent, kernel.tile_y) * k_fill;
  const auto alu = [&](Feed feed, const OrientedOperand& op, int bytes) {
    return feed != Feed::threads ? 0 : bytes / 128.0 / o.element_size * ((shape.splits_f32 ? 6 : 0) + 7.0 / op.vector);
  };
  const double converting = alu(shape.feed_x, o.x, shape.x_bytes.stage) + alu(shape.feed_y, o.y, shape.y_bytes.stage);
  const double blocks = real(shape.clusters * shape.cluster_blocks);
  const double on_sm = std::ceil(blocks / (shape.cluster_blocks > 2 ? 128 : gpu.processor_count));
  const double rounds = std::ceil(on_sm / kernel.blocks_per_processor);
  const double busy = overlapped({tensor, shared * 0.8, (xb + yb) / 60, converting * 1.2});
  const double wait = std::max(
      {kernel.loaders > 0 ? (1100 + 2 * converting) / kernel.loaders : 0, 1200.0 / shape.stages,
       (shape.splits_f32 ? 64.0 / shape.promote_depth() * (120 + kernel.tile_y) : 60) + tensor / kernel.groups});
  const double tiles = real(shape.steps_of_busiest) / real(divide_rounding_up(shape.steps, kernel.splits));
  const double elements = kernel.tile_x * kernel.tile_y / static_cast<double>(kernel.splits);
  const double storing = shape.store == kernels::Store::tma       ? 300 + elements * o.element_size / 50
                         : shape.store == kernels::Store::threads ? 300 + elements * (0.08 + 0.1 / o.d_vector)
                                                                  : elements / 6;
  const bool hidden = kernel.teams > 1 || kernel.blocks_per_processor > 1;
  double cycles = std::max(real(shape.steps_of_busiest) * std::max(on_sm * busy, rounds * wait), 0.0);
  cycles = hidden ? overlapped({cycles, tiles * storing * on_sm / 2}) + storing : cycles + tiles * storing * rounds;
  cycles += 1200 + converting * 2 + (kernel.splits > 1 ? 500 + kernel.tile_x * kernel.tile_y * 4 / 30.0 : 0);
  if (kernel.streams_k != 0)
    cycles += 1500 + kernel.tile_x * kernel.tile_y * 4 / 30.0 *
                         (1 + real(shape.steps) / real(shape.streamed_steps_per_cluster));
  const double all_steps = real(shape.cluster_tiles * shape.steps) * kernel.cluster_x * kernel.cluster_y;
  const double l2 = all_steps * (xb / kernel.cluster_y + yb / kernel.cluster_x) / (36 * gpu.processor_count);
  const double packed = real(shape.x_records()) * shape.x_bytes.stage + real(shape.y_records()) * shape.y_bytes.stage;
  const double pack_us = packed > 0 ? kernel_gap_us + 1.2 + memory_us(packed * (packed > 2e7 ? 2 : 1.2), gpu) : 0;
  const double main_bytes =
      compulsory_bytes(problem) - (packed < 2e7 ? std::min(packed, compulsory_bytes(problem)) : 0);
  return kernel_gap_us + pack_us + (shape.cluster_blocks > 1 ? 0.1 : 0) +
         overlapped({cycles_to_us(cycles * 1.1, gpu), cycles_to_us(l2, gpu), memory_us(main_bytes, gpu)});
}

}  // namespace gpuperf::gemm
