#pragma once

// The producer role: threads that drive TMA, or warpgroups that build shared-memory tiles themselves.

#include "kernels/gemm/mainloop/emulation/repack.cuh"
#include "kernels/gemm/mainloop/hopper/pipeline.cuh"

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
  static constexpr bool has_notes = bytes_of<Op>().note > 0;
  static constexpr int copied_bytes = How == Feed::threads ? 0 : bytes_of<Op>().smem_tiles + bytes_of<Op>().note;

  GPUPERF_DEVICE Feeder(const Input<Op>& input, const TensorMap& map, const Matrix& matrix, const char* records,
                        const char* third_tiles, int tile, Multicast sharing)
      : input_(input),
        mapped_(map, matrix, input.first),
        records_(records),
        third_tiles_(third_tiles),
        first_row_(tile * Op::tile),
        sharing_(sharing) {}

  /// Has TMA fetch a step, unless this is a job for threads. `with_third` puts the third shared-memory tile of a
  /// repacked record in place of its second.
  GPUPERF_DEVICE void start_copy(int step, bool with_third, char* smem_tiles, char* note, Barrier full) const {
    if constexpr (How == Feed::tma) copy_boxes(step, shared_address(smem_tiles), full);
    if constexpr (How == Feed::packed) {
      const char* record = records_ + static_cast<i64>(step) * bytes_of<Op>().record;
      constexpr int bytes = bytes_of<Op>().smem_tiles;
      const char* second_half = with_third ? third_tiles_ + static_cast<i64>(step) * (bytes / 2) : record + bytes / 2;
      if (sharing_.slices > 1) {
        multicast_bytes(shared_address(smem_tiles) + sharing_.slice * bytes / 2,
                        sharing_.slice == 0 ? record : second_half, bytes / 2, full, sharing_.blocks);
      } else if (with_third) {
        load_bytes(shared_address(smem_tiles), record, bytes / 2, full);
        load_bytes(shared_address(smem_tiles) + bytes / 2, second_half, bytes / 2, full);
      } else {
        load_bytes(shared_address(smem_tiles), record, bytes, full);
      }
      if constexpr (has_notes) load_bytes(shared_address(note), record + bytes, bytes_of<Op>().note, full);
    }
  }

  GPUPERF_DEVICE void load_share(int step, TileShare<Op, group_threads>& share) const {
    if constexpr (How == Feed::threads) share.load(input_, first_row_, step * depth);
  }

 private:
  static constexpr int depth = smem_tile_of<Op>().depth;

  GPUPERF_DEVICE void copy_boxes(int step, u32 smem_tile, Barrier full) const {
    constexpr SmemTile layout = smem_tile_of<Op>();
    const int first_line = sharing_.slice * (layout.lines_per_panel / 2);
    const int outer = (Op::k_major ? first_row_ : step * depth) + first_line;
    GPUPERF_UNROLL
    for (int panel = 0; panel < layout.panels; ++panel) {
      const u32 to = smem_tile + panel * layout.panel_bytes + first_line * layout.line_bytes;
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
  const char* third_tiles_;
  int first_row_;
  Multicast sharing_;
};

template <class Config>
class Producer {
 public:
  /// Loading roles take the steps in turn. So a warpgroup can load while another converts.
  GPUPERF_DEVICE Producer(const HopperArguments& args, int role) : args_(args), pipeline_(args, role), role_(role) {}

  /// For one thread, when TMA does everything.
  GPUPERF_DEVICE void produce_by_tma(int stages_per_step) {
    for_each_work(stages_per_step, [&](const FeederX& x, const FeederY& y, int& stage, int end_stage) {
      GPUPERF_NO_UNROLL
      for (; stage < end_stage; stage += advance()) {
        pipeline_.wait_until_empty();
        start_copies(x, y, stage >> (stages_per_step - 1), (stage & (stages_per_step - 1)) != 0);
      }
    });
    pipeline_.template drain<roles>(role_);
  }

  /// For a warpgroup. Once f32 has needed care it gets that for the rest of the work. So the usual steps have a loop to
  /// themselves, with no jump over other code, which would cost a short kernel a miss of the instruction cache.
  GPUPERF_DEVICE void produce_by_threads() {
    for_each_work(1, [&](const FeederX& x, const FeederY& y, int& step, int end_step) {
      GPUPERF_NO_UNROLL
      while (step < end_step && build_step<Care::quick>(x, y, step, true)) step += advance();
      if constexpr (is_emulated<X>) {
        GPUPERF_NO_UNROLL
        for (bool copies = false; step < end_step; step += advance(), copies = true)
          build_step<Care::full>(x, y, step, copies);
      }
    });
  }

 private:
  using X = typename Config::X;
  using Y = typename Config::Y;
  using FeederX = Feeder<X, Config::feed_x>;
  using FeederY = Feeder<Y, Config::feed_y>;
  static constexpr int roles = Config::producer_groups > 0 ? Config::producer_groups : Config::tma_threads;
  static constexpr int first_barrier = 1 + Config::warpgroups * Config::ping_pong_sides;

  enum class Care : int { quick, full };

  /// To this role's next stage. Returns the steps passed.
  GPUPERF_DEVICE int advance() { return pipeline_.template advance_to_own<roles>(role_); }

  /// `visit` gets this role's first stage of each work and the work's end, counted from k = 0. It moves the first on
  /// past the end.
  template <class Visit>
  GPUPERF_DEVICE void for_each_work(int stages_per_step, Visit visit) {
    const ClusterPlace place = ClusterPlace::of<Config>(args_);
    const int across = Config::may_multicast ? args_.cluster_x : 1;
    const Multicast sharing_x{Config::may_multicast ? args_.cluster_y : 1, place.y,
                              static_cast<u16>((1 | 1 << across) << place.x)};
    const Multicast sharing_y{across, place.x, static_cast<u16>(3 << 2 * place.y)};
    int stages_to_own = role_;
    Schedule<Config>(args_).for_each([&](const Work& work) {
      const Tile& tile = work.tile;
      const u32 x_record = first_record(args_.x, tile.batch, tile.x);
      const u32 y_record = first_record(args_.y, tile.batch, tile.y);
      const FeederX x(input_x<Config>(args_.gemm, tile.batch), args_.x_map, args_.gemm.x,
                      packed_record<X>(args_, args_.x, x_record), third_tile<X>(args_, args_.x, x_record), tile.x,
                      sharing_x);
      const FeederY y(input_y<Config>(args_.gemm, tile.batch), args_.y_map, args_.gemm.y,
                      packed_record<Y>(args_, args_.y, y_record), third_tile<Y>(args_, args_.y, y_record), tile.y,
                      sharing_y);
      const int end = work.end_step * stages_per_step;
      int stage = work.first_step * stages_per_step + stages_to_own;
      begin(args_.gemm);
      visit(x, y, stage, end);
      stages_to_own = stage - end;
    });
  }

  /// A cluster may hang over the edge of D. Its spare block reads the last tile again and stores nothing.
  GPUPERF_DEVICE u32 first_record(const PackedOperand& packed, int batch, int tile) const {
    return record_index(args_, packed, {batch, smaller(tile, static_cast<int>(packed.tiles.value) - 1), 0});
  }

  GPUPERF_DEVICE void start_copies(const FeederX& x, const FeederY& y, int step, bool with_third = false) const {
    const Barrier full = pipeline_.full();
    full.arrive_expecting(FeederX::copied_bytes + FeederY::copied_bytes);
    x.start_copy(step, with_third, pipeline_.x_smem(), pipeline_.x_note(), full);
    y.start_copy(step, with_third, pipeline_.y_smem(), pipeline_.y_note(), full);
  }

  GPUPERF_DEVICE static u32 thread() { return threadIdx.x % group_threads; }

  /// Returns whether this thread objects to what was written.
  template <Care How, class Op>
  GPUPERF_DEVICE bool write_tile(TileShare<Op, group_threads>& share, int side, char* smem_tiles, char* note) const {
    if constexpr (is_emulated<X>) {
      using Splitter = TileSplitter<Op, group_threads, false>;
      Splitter splitter(
          share, thread(), first_barrier + role_,
          {control().warp_maxima[role_][side].at, smem_tiles, reinterpret_cast<RowCode*>(note + note_header_bytes)},
          args_.emulation);
      const auto attempt =
          How == Care::quick ? splitter.try_split(smem_tiles) : typename Splitter::Attempt{splitter.split(smem_tiles)};
      if (thread() == 0) *reinterpret_cast<NoteHeader*>(note) = attempt.header;
      return attempt.objects;
    } else {
      share.store(smem_tiles);
      return false;
    }
  }

  /// A warp's barrier would do. Full care is rare, and there racecheck can follow only the whole group's.
  template <Care How>
  GPUPERF_DEVICE void sync_writers() const {
    How == Care::full ? sync_threads(first_barrier + role_, group_threads) : __syncwarp();
  }

  /// False if the step must be built again with full care, when it needs no more `copies`.
  template <Care How>
  GPUPERF_DEVICE bool build_step(const FeederX& x, const FeederY& y, int step, bool copies) {
    TileShare<X, group_threads> x_share(thread());
    TileShare<Y, group_threads> y_share(thread());
    constexpr bool both_fit = Config::feed_x != Feed::threads ||
                              decltype(x_share)::registers + decltype(y_share)::registers <= Config::producer_registers;
    x.load_share(step, x_share);
    if constexpr (both_fit) y.load_share(step, y_share);
    pipeline_.wait_until_empty();
    if (Pipeline<Config>::uses_tma && copies && thread() == 0) start_copies(x, y, step);
    sync_writers<How>();
    bool objects = false;
    if constexpr (Config::feed_x == Feed::threads)
      objects |= write_tile<How>(x_share, 0, pipeline_.x_smem(), pipeline_.x_note());
    if constexpr (!both_fit) y.load_share(step, y_share);
    if constexpr (Config::feed_y == Feed::threads)
      objects |= write_tile<How>(y_share, 1, pipeline_.y_smem(), pipeline_.y_note());
    fence_shared_memory();
    if (is_emulated<X> && How == Care::quick && sync_threads_or(first_barrier + role_, group_threads, objects))
      return false;
    sync_writers<How>();
    if (lane_index() == 0) pipeline_.full().arrive();
    return true;
  }

  const HopperArguments& args_;
  Pipeline<Config> pipeline_;
  int role_;
};

}  // namespace gpuperf::kernels
