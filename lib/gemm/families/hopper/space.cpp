// Which Hopper kernels are worth considering for a problem.

#include <algorithm>
#include <tuple>

#include "base/integers.hpp"
#include "gemm/families/gpu/costs.hpp"
#include "gemm/families/hopper/rules.hpp"
#include "gemm/families/hopper/shape.hpp"

namespace gpuperf::gemm {
namespace {

using kernels::Feed;
using kernels::Store;

class HopperProposer {
 public:
  HopperProposer(const Problem& problem, const DeviceInfo& gpu, bool swap, std::vector<HopperKernel>& kernels)
      : rules_(problem, gpu, swap), gpu_(gpu), kernels_(kernels) {}

  void propose_tiles() {
    struct Rows {
      int tile;
      int warpgroups;
      int ping_pong_sides;
    };
    constexpr auto all_rows =
        std::to_array<Rows>({{64, 1, 1}, {128, 2, 1}, {192, 3, 1}, {256, 2, 1}, {64, 1, 2}, {128, 1, 2}});
    constexpr auto all_columns =
        std::to_array({8, 16, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 240, 256});
    for (const Rows rows : all_rows) {
      if (rows.tile - kernels::group_rows >= oriented_.x.extent) continue;
      std::int64_t fewest_tiles = std::numeric_limits<std::int64_t>::max();
      for (const int columns : all_columns) {
        if (rules_.usable_columns(columns) != columns) continue;
        if (columns > 160 && columns % 32 != 0 && steps_ < 16) continue;  // these store in narrow epilogue tiles
        const std::int64_t tiles = oriented_.tile_count(rows.tile, columns);
        if (tiles == fewest_tiles) continue;  // a narrower tile covers D as well
        fewest_tiles = tiles;
        if (!is_sensible(rows.tile, columns, tiles) || (rows.ping_pong_sides > 1 && tiles <= gpu_.processor_count))
          continue;
        propose_schedules({.swap = oriented_.swapped ? 1 : 0,
                           .tile_x = rows.tile,
                           .tile_y = columns,
                           .warpgroups = rows.warpgroups,
                           .ping_pong_sides = rows.ping_pong_sides},
                          tiles);
      }
    }
  }

 private:
  /// Small tiles are for filling the device or for narrow problems, and large ones need enough of D.
  bool is_sensible(int rows, int columns, std::int64_t tiles) const {
    const std::int64_t sms = gpu_.processor_count;
    const int accumulator_words = oriented_.accumulator_bytes() / 4;
    const bool is_narrow_problem = std::int64_t{columns} * 2 >= oriented_.y.extent;
    if (tiles > 2 * sms && rows * columns * accumulator_words < 128 * 64 && !is_narrow_problem) return false;
    if (tiles > 8 * sms && steps_ > 8 && rows * columns * accumulator_words < 128 * 96 && !is_narrow_problem)
      return false;
    if (rows > 2 * kernels::group_rows && (columns < 64 || tiles * 3 < sms)) return false;
    const std::int64_t most_blocks =
        tiles * std::max({std::min<std::int64_t>(steps_ / 2, 8), steps_ / 8, std::int64_t{1}});
    return rows * columns <= 64 * 16 || most_blocks * 3 >= sms;
  }

  void propose_schedules(HopperKernel kernel, std::int64_t tiles) {
    const std::int64_t sms = gpu_.processor_count;
    const bool is_smallest = kernel.tile_x * kernel.tile_y <= 64 * 16;
    const auto fills = [&](std::int64_t blocks) { return is_smallest || blocks * 3 >= sms; };
    if (fills(tiles)) propose_feeds(kernel, tiles);
    if (kernel.ping_pong_sides > 1) return;
    for (const int split_k : HopperRules::split_k_counts) {
      kernel.split_k = split_k;
      if (rules_.suits_split_k(kernel, tiles) && fills(tiles * split_k)) propose_feeds(kernel, tiles * split_k);
    }
    kernel.split_k = 1;
    const double idle_share = 1 - real(tiles) / real(round_up(tiles, sms));
    const bool is_large_tile = kernel.tile_x * kernel.tile_y * oriented_.accumulator_bytes() >= 128 * 96 * 4 ||
                               kernel.tile_y >= oriented_.y.extent;
    if (tiles * 3 <= sms && tiles * steps_ >= 3 * sms && steps_ >= 24 && !oriented_.swapped &&
        kernel.tile_y % 64 == 0) {
      kernel.streaming = static_cast<int>(Streaming::separate_reduction);
      propose_feeds(kernel, sms);
    }
    if (tiles * steps_ < 12 * sms || steps_ < 16 || idle_share < 0.06 || !is_large_tile) return;
    const bool can_cut_in_step = tiles % sms * 2 <= sms;
    kernel.streaming = static_cast<int>(can_cut_in_step ? Streaming::in_step : Streaming::even);
    if (can_cut_in_step || kernel.tile_y % 128 == 0) propose_feeds(kernel, sms);
  }

  void propose_feeds(HopperKernel kernel, std::int64_t blocks) {
    for (const Feed feed_x : rules_.feeds_for(oriented_.x, divide_rounding_up(oriented_.y.extent, kernel.tile_y))) {
      for (const Feed feed_y : rules_.feeds_for(oriented_.y, divide_rounding_up(oriented_.x.extent, kernel.tile_x))) {
        kernel.feed_x = static_cast<int>(feed_x);
        kernel.feed_y = static_cast<int>(feed_y);
        for (const int blocks_per_sm : {1, 2, 4}) {
          kernel.blocks_per_sm = blocks_per_sm;
          if (!rules_.fills_its_sms(kernel, blocks) || (blocks_per_sm > 1 && kernel.ping_pong_sides > 1)) break;
          propose_stores(kernel, blocks);
        }
      }
    }
  }

  void propose_stores(HopperKernel kernel, std::int64_t blocks) {
    kernel.store = static_cast<int>(rules_.staged_store());
    kernel.producer_groups = rules_.producer_groups_for(kernel, blocks);
    if (rules_.suits_staged_stores(kernel, blocks)) add(kernel);
    kernel.store = static_cast<int>(Store::registers);
    if (rules_.suits_register_stores(kernel)) add(kernel);
  }

  /// Large tiles start with the multicast that saves the most traffic without adding a wave.
  void add(HopperKernel kernel) {
    const HopperShape alone(kernel, oriented_, gpu_);
    if (obstacle(kernel, alone)) return;
    HopperKernel best = kernel;
    double best_us = estimate_us(kernel, alone, gpu_);
    for (const auto& [cluster_x, cluster_y] : {std::pair{2, 1}, {1, 2}, {2, 2}}) {
      if (kernel.split_k > 1 || kernel.producer_groups > 0) break;
      if (cluster_x * cluster_y > 2 && alone.cluster_tiles > gpu_.processor_count) break;
      kernel.cluster_x = cluster_x;
      kernel.cluster_y = cluster_y;
      const HopperShape shape(kernel, oriented_, gpu_);
      if (obstacle(kernel, shape)) continue;
      if (const double us = estimate_us(kernel, shape, gpu_); us < best_us)
        std::tie(best, best_us) = std::pair(kernel, us);
    }
    kernels_.push_back(best);
  }

  HopperRules rules_;
  const Orientation& oriented_ = rules_.oriented();
  std::int64_t steps_ = rules_.steps();
  const DeviceInfo& gpu_;
  std::vector<HopperKernel>& kernels_;
};

/// Where the blocks land depends on these together, so changing one at a time misses the best.
void vary_placement(std::vector<HopperKernel>& kernels, HopperKernel kernel) {
  for (const auto& [cluster_x, cluster_y] : {std::pair{1, 1}, {2, 1}, {1, 2}}) {
    kernel.cluster_x = cluster_x;
    kernel.cluster_y = cluster_y;
    vary(kernels, kernel, &HopperKernel::raster_swizzle, {1, 2, 4, 8});
  }
}

}  // namespace

std::vector<HopperKernel> propose_hopper(const Problem& problem, const DeviceInfo& gpu) {
  std::vector<HopperKernel> kernels;
  if (obstacle_to_hopper(problem, gpu)) return kernels;
  for (const bool swap : {false, true}) HopperProposer(problem, gpu, swap, kernels).propose_tiles();
  return kernels;
}

std::vector<HopperKernel> variations(const HopperKernel& kernel, const Problem& problem, const DeviceInfo& gpu) {
  const HopperShape shape(kernel, problem, gpu);
  std::vector<HopperKernel> kernels;
  // The trigger at the end is not tried: it matters only to a next kernel that uses PDL, which the timer's does not.
  if (shape.packed.x + shape.packed.y > 0) vary(kernels, kernel, &HopperKernel::pdl_trigger, {0, 1});
  if (shape.tiles_x > 1) vary(kernels, kernel, &HopperKernel::cluster_x, {3 - kernel.cluster_x});
  if (shape.tiles_y > 1) vary(kernels, kernel, &HopperKernel::cluster_y, {3 - kernel.cluster_y});
  if (kernel.cluster_x != kernel.cluster_y) {
    kernels.push_back(kernel);
    std::swap(kernels.back().cluster_x, kernels.back().cluster_y);
  }
  // In a single wave too, the order decides which tiles share a cluster of SMs and its path to L2.
  if (shape.tiles_x > 2 && shape.tiles_y > 2 && shape.steps_of_busiest > 4) {
    vary(kernels, kernel, &HopperKernel::raster_swizzle, {1, 4, 1024});
  }
  const bool is_one_long_wave =
      shape.cluster_tiles <= shape.clusters && shape.steps >= 12 && shape.tiles_x > 2 && shape.tiles_y > 2;
  if (is_one_long_wave && kernel.split_k == 1 && kernel.producer_groups == 0 && !shape.streams_k && !shape.is_emulated)
    vary_placement(kernels, kernel);
  // With half the shared memory, the next call's block can set itself up beside this one.
  const int half =
      (static_cast<int>(gpu.shared_bytes_per_block) / 2 - 1024 - shape.fixed_shared_bytes) / shape.stage_bytes();
  if (half >= 3 && half < shape.stages && (shape.steps_of_busiest < 32 || shape.cluster_blocks > 2))
    vary(kernels, kernel, &HopperKernel::stages, {half});
  // Fewer stages leave a larger L1 cache for the loads of C.
  if (shape.is_f64 && shape.oriented.reads_c() && shape.stages > 4) vary(kernels, kernel, &HopperKernel::stages, {4});
  if (kernel.producer_groups > 0 && shape.stages < shape.stages_that_fit)
    vary(kernels, kernel, &HopperKernel::stages, {2 * shape.stages});
  if (shape.streams_k && !shape.reduces_separately)
    vary(kernels, kernel, &HopperKernel::streaming, {3 - kernel.streaming});
  return kernels;
}

}  // namespace gpuperf::gemm
