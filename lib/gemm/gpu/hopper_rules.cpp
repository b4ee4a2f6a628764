#include "gemm/gpu/hopper_rules.hpp"

#include <algorithm>

#include "base/integers.hpp"
#include "gemm/gpu/hopper_shape.hpp"

namespace gpuperf::gemm {

using kernels::Feed;
using kernels::Store;

HopperRules::HopperRules(const Problem& problem, const DeviceInfo& gpu, bool swap)
    : oriented_(problem, swap),
      gpu_(gpu),
      steps_(divide_rounding_up(problem.k, kernels::step_depth(oriented_.element_size))) {}

int HopperRules::usable_columns(std::int64_t width) const {
  if (oriented_.element_size == 8) return static_cast<int>(round_up(width, 16));
  if (width <= 8) return 8;
  // Unless Y is k-major, lines narrower than 64 bytes slow the copy engine.
  return static_cast<int>(oriented_.y.k_major || width <= 48 ? round_up(width, 16) : round_up(width, 32));
}

bool HopperRules::suits_splits(const HopperKernel& kernel, std::int64_t tiles) const {
  const int blocks_per_processor = kernel.tile_x * kernel.tile_y <= 64 * 64 ? 2 : 1;
  if (tiles * kernel.splits > std::int64_t{gpu_.processor_count} * blocks_per_processor) return false;
  // Each block should add up an equal share of the tile.
  return kernel.tile_y / 8 % kernel.splits == 0 || (kernel.tile_y <= 32 && kernel.splits % 3 != 0);
}

std::span<const Feed> HopperRules::feeds_for(const OrientedOperand& operand, std::int64_t uses) const {
  static constexpr std::array feeds = {Feed::tma, Feed::threads, Feed::packed};
  if (oriented_.element_size != 4 && operand.lines_aligned) return std::span(feeds).first(1);
  if (uses == 1) return std::span(feeds).subspan(1, 1);
  const bool is_brief = flop_count(oriented_.problem) < 1e9 || steps_ <= 1;
  return std::span(feeds).last(uses <= 4 || is_brief ? 2 : 1);
}

bool HopperRules::fills_its_processors(const HopperKernel& kernel, std::int64_t blocks) const {
  return blocks > std::int64_t{kernel.blocks_per_processor} / 2 * gpu_.processor_count;
}

int HopperRules::loaders_for(HopperKernel kernel, std::int64_t blocks) const {
  if (!needs_loaders(kernel)) return 0;
  const std::int64_t resident = std::int64_t{gpu_.processor_count} * kernel.blocks_per_processor;
  const std::int64_t steps_per_block = divide_rounding_up(blocks, resident) * divide_rounding_up(steps_, kernel.splits);
  kernel.loaders = static_cast<int>(std::min<std::int64_t>(steps_per_block, 3));
  while (kernel.loaders > 1 && obstacle(kernel, HopperShape(kernel, oriented_, gpu_))) --kernel.loaders;
  return kernel.loaders;
}

Store HopperRules::slab_store() const {
  return oriented_.d_lines_aligned && !oriented_.reads_c() ? Store::tma : Store::threads;
}

bool HopperRules::suits_slabs(const HopperKernel& kernel, std::int64_t blocks) const {
  if (oriented_.element_size == 8) return false;
  return blocks > std::int64_t{gpu_.processor_count} * kernel.blocks_per_processor ||
         kernels::columns_per_owner(kernel.tile_y, kernel.splits) > 16;
}

bool HopperRules::suits_register_stores(const HopperKernel& kernel) const {
  const bool loaders_split_f32 = oriented_.element_size == 4 && needs_loaders(kernel);
  return loaders_split_f32 || oriented_.element_size == 8 ||
         kernel.streaming == static_cast<int>(Streaming::separate_sum) ||
         kernels::columns_per_owner(kernel.tile_y, kernel.splits) <= 32;
}

int HopperRules::columns_for_blocks(const HopperKernel& kernel, std::int64_t blocks) const {
  const std::int64_t tiles_x = round_up(divide_rounding_up(oriented_.x.extent, kernel.tile_x), kernel.cluster_x);
  const std::int64_t tiles_y =
      blocks / (tiles_x * oriented_.problem.batch * kernel.splits * kernel.cluster_y) * kernel.cluster_y;
  if (tiles_y <= 0) return 0;
  const std::int64_t width = divide_rounding_up(oriented_.y.extent, tiles_y);
  return width > 256 ? 0 : usable_columns(width);
}

void HopperRules::adapt_tile(HopperKernel& kernel) const {
  const std::int64_t tiles_y = divide_rounding_up(oriented_.y.extent, kernel.tile_y);
  kernel.tile_y = std::min(kernel.tile_y, usable_columns(divide_rounding_up(oriented_.y.extent, tiles_y)));
  while (kernel.tile_x - kernels::group_rows >= oriented_.x.extent) {
    kernel.tile_x = kernel.tile_x == 256 ? 128 : kernel.tile_x - kernels::group_rows;
    kernel.groups = kernel.teams > 1 ? 1 : std::max(kernel.tile_x / kernels::group_rows, 1);
  }
  if (oriented_.x.extent <= kernel.tile_x) kernel.cluster_x = 1;
  if (tiles_y == 1) kernel.cluster_y = 1;
}

void HopperRules::adapt_schedule(HopperKernel& kernel, std::int64_t tiles) const {
  const bool is_one_wave = tiles <= gpu_.processor_count;
  if (kernel.teams > 1 && is_one_wave) {
    kernel.teams = 1;
    kernel.groups = std::min(kernel.tile_x / kernels::group_rows, 3);
  }
  if (kernel.cluster_x > 1 && !is_one_wave) kernel.cluster_y = 1;
  while (kernel.splits > 1 && (kernel.splits > steps_ || std::ranges::count(split_counts, kernel.splits) == 0 ||
                               !suits_splits(kernel, tiles))) {
    --kernel.splits;
  }
  while (!fills_its_processors(kernel, tiles * kernel.splits)) kernel.blocks_per_processor /= 2;
}

void HopperRules::adapt_transfers(HopperKernel& kernel, std::int64_t blocks) const {
  const auto adapt_feed = [&](int& feed, const OrientedOperand& operand, std::int64_t uses) {
    const std::span<const Feed> feeds = feeds_for(operand, uses);
    if (std::ranges::count(feeds, static_cast<Feed>(feed)) == 0) feed = static_cast<int>(feeds.front());
  };
  adapt_feed(kernel.feed_x, oriented_.x, divide_rounding_up(oriented_.y.extent, kernel.tile_y));
  adapt_feed(kernel.feed_y, oriented_.y, divide_rounding_up(oriented_.x.extent, kernel.tile_x));
  if (needs_loaders(kernel)) kernel.cluster_x = kernel.cluster_y = 1;
  const bool from_registers =
      kernel.store == static_cast<int>(Store::registers) ? suits_register_stores(kernel) : !suits_slabs(kernel, blocks);
  kernel.store = static_cast<int>(from_registers ? Store::registers : slab_store());
  kernel.loaders = loaders_for(kernel, blocks);
}

HopperKernel HopperRules::adapted(HopperKernel kernel) const {
  adapt_tile(kernel);
  const std::int64_t tiles = oriented_.tile_count(kernel.tile_x, kernel.tile_y);
  adapt_schedule(kernel, tiles);
  adapt_transfers(kernel, tiles * kernel.splits);
  return kernel;
}

}  // namespace gpuperf::gemm
