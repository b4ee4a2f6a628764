#pragma once

// The loading role: threads that drive the copy engine, or warpgroups that build images themselves.

#include "kernels/gemm/hopper/pipeline.cuh"

namespace gpuperf::kernels {

/// Blocks that need the same tile each fetch a slice of it for all.
struct Multicast {
  int slices;  ///< 1 or 2.
  int slice;
  u16 blocks;
};

/// Brings one operand's tiles of one piece of work to the stages.
template <class Op, Feed How>
class Feeder {
 public:
  static constexpr bool has_notes = sizeof(typename Op::Element) == 4;
  static constexpr int copied_bytes =
      How == Feed::threads ? 0 : bytes_of<Op>().stage + (has_notes ? static_cast<int>(sizeof(SplitNote)) : 0);

  GPUPERF_DEVICE Feeder(const Input<Op>& input, const TensorMap& map, const Matrix& matrix, const char* records,
                        int tile, Multicast sharing)
      : input_(input),
        mapped_(map, matrix, input.first),
        records_(records),
        first_row_(tile * Op::tile),
        sharing_(sharing) {}

  /// Has the copy engine fetch a step, unless this is a job for threads.
  GPUPERF_DEVICE void start_copy(int step, char* images, SplitNote* note, Barrier full) const {
    if constexpr (How == Feed::tma) copy_boxes(step, shared_address(images), full);
    if constexpr (How == Feed::packed) {
      const char* record = records_ + static_cast<i64>(step) * bytes_of<Op>().record;
      constexpr int bytes = bytes_of<Op>().stage;
      if (sharing_.slices > 1) {
        const int offset = sharing_.slice * bytes / 2;
        multicast_bytes(shared_address(images) + offset, record + offset, bytes / 2, full, sharing_.blocks);
      } else {
        load_bytes(shared_address(images), record, bytes, full);
      }
      if constexpr (has_notes) load_bytes(shared_address(note), record + bytes, sizeof(SplitNote), full);
    }
  }

  GPUPERF_DEVICE void load_share(int step, TileShare<Op, group_threads>& share) const {
    if constexpr (How == Feed::threads) share.load(input_, first_row_, step * depth);
  }

 private:
  static constexpr int depth = image_of<Op>().depth;

  GPUPERF_DEVICE void copy_boxes(int step, u32 image, Barrier full) const {
    constexpr TileImage layout = image_of<Op>();
    const int first_line = sharing_.slice * (layout.lines_per_panel / 2);
    const int outer = (Op::k_major ? first_row_ : step * depth) + first_line;
    GPUPERF_UNROLL
    for (int panel = 0; panel < layout.panels; ++panel) {
      const u32 to = image + panel * layout.panel_bytes + first_line * layout.line_bytes;
      const int inner = Op::k_major ? step * depth : first_row_ + panel * layout.line_elements;
      if (sharing_.slices > 1) {
        mapped_.multicast_box(to, inner, outer, full, sharing_.blocks);
      } else {
        mapped_.load_box(to, inner, outer, full);
      }
    }
  }

  Input<Op> input_;
  MappedMatrix mapped_;
  const char* records_;
  int first_row_;
  Multicast sharing_;
};

template <class Config>
class Loader {
 public:
  /// Loading roles take the steps in turn. So a warpgroup can load while another converts.
  GPUPERF_DEVICE Loader(const HopperArguments& args, int role) : args_(args), pipeline_(args, role), role_(role) {}

  /// For one thread, when the copy engine does everything.
  GPUPERF_DEVICE void drive_copy_engine() {
    for_each_own_step([&](const FeederX& x, const FeederY& y, int step) {
      pipeline_.wait_until_empty();
      start_copies(x, y, step);
    });
    pipeline_.template drain<roles>(role_);
  }

  /// For a warpgroup.
  GPUPERF_DEVICE void build_images() {
    ImageBuilders<group_threads> builders(threadIdx.x % group_threads, first_barrier + role_,
                                          control().loader_scratch[role_][0]);
    for_each_own_step([&](const FeederX& x, const FeederY& y, int step) { build_step(x, y, step, builders); });
  }

 private:
  using X = typename Config::X;
  using Y = typename Config::Y;
  using FeederX = Feeder<X, Config::feed_x>;
  using FeederY = Feeder<Y, Config::feed_y>;
  static constexpr int roles = Config::loaders > 0 ? Config::loaders : Config::drivers;
  static constexpr int first_barrier = 1 + Config::groups * Config::teams;

  template <class Visit>
  GPUPERF_DEVICE void for_each_own_step(Visit visit) {
    const ClusterPlace place = ClusterPlace::of<Config>(args_);
    const int across = Config::may_multicast ? args_.cluster_x : 1;
    const Multicast sharing_x{Config::may_multicast ? args_.cluster_y : 1, place.y,
                              static_cast<u16>((1 | 1 << across) << place.x)};
    const Multicast sharing_y{across, place.x, static_cast<u16>(3 << 2 * place.y)};
    int steps_to_own = role_;
    Schedule<Config>(args_).for_each([&](const Work& work) {
      const Tile& tile = work.tile;
      const FeederX x(input_x<Config>(args_.gemm, tile.batch), args_.x_map, args_.gemm.x,
                      records<X>(args_.x, tile.batch, tile.x), tile.x, sharing_x);
      const FeederY y(input_y<Config>(args_.gemm, tile.batch), args_.y_map, args_.gemm.y,
                      records<Y>(args_.y, tile.batch, tile.y), tile.y, sharing_y);
      int step = work.first_step + steps_to_own;
      begin(args_.gemm);
      GPUPERF_NO_UNROLL
      for (; step < work.end_step; step += pipeline_.template advance_to_own<roles>(role_)) visit(x, y, step);
      steps_to_own = step - work.end_step;
    });
  }

  /// A cluster may hang over the edge of D. Its spare block reads the last tile again and stores nothing.
  template <class Op>
  GPUPERF_DEVICE const char* records(const PackedOperand& packed, int batch, int tile) const {
    return packed_record<Op>(args_, packed, batch, smaller(tile, static_cast<int>(packed.tiles.value) - 1), 0);
  }

  GPUPERF_DEVICE void start_copies(const FeederX& x, const FeederY& y, int step) const {
    const Barrier full = pipeline_.full();
    full.arrive_expecting(FeederX::copied_bytes + FeederY::copied_bytes);
    x.start_copy(step, pipeline_.x_images(), pipeline_.notes(), full);
    y.start_copy(step, pipeline_.y_images(), pipeline_.notes() + 1, full);
  }

  GPUPERF_DEVICE void build_step(const FeederX& x, const FeederY& y, int step, ImageBuilders<group_threads>& builders) {
    TileShare<X, group_threads> x_share(builders.thread());
    TileShare<Y, group_threads> y_share(builders.thread());
    constexpr bool both_fit = Config::feed_x != Feed::threads ||
                              decltype(x_share)::registers + decltype(y_share)::registers <= Config::loader_registers;
    x.load_share(step, x_share);
    if constexpr (both_fit) y.load_share(step, y_share);
    pipeline_.wait_until_empty();
    if (Pipeline<Config>::uses_copy_engine && builders.thread() == 0) start_copies(x, y, step);
    __syncwarp();
    if constexpr (Config::feed_x == Feed::threads) {
      write_images(x_share, builders, args_.least_split_log2, pipeline_.x_images(), pipeline_.notes());
    }
    if constexpr (!both_fit) y.load_share(step, y_share);
    if constexpr (Config::feed_y == Feed::threads) {
      write_images(y_share, builders, args_.least_split_log2, pipeline_.y_images(), pipeline_.notes() + 1);
    }
    fence_shared_memory();
    __syncwarp();
    if (lane_index() == 0) pipeline_.full().arrive();
  }

  const HopperArguments& args_;
  Pipeline<Config> pipeline_;
  int role_;
};

}  // namespace gpuperf::kernels
