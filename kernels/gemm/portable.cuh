#pragma once

// The portable family: tiles staged in shared memory and plain multiply-adds, for any CUDA or HIP GPU and every type.
//
// Config, with Tensile's names: thread_x, thread_y (ThreadTile); lanes_x, lanes_y, lanes_k (WorkGroup); depth (DepthU);
// vector (VectorWidth); prefetch (PrefetchGlobalRead); splits_k (GlobalSplitU > 1); row_padding.

#include "kernels/gemm/split_sums.cuh"

namespace gpuperf::kernels {

/// Whether shared tiles hold each two adjacent k in one word, for the packed dot product.
template <class Config>
inline constexpr bool pairs_k =
#ifdef GPUPERF_PACKED_DOT
    is_same<typename Config::Element, Half> && Config::depth % (2 * Config::lanes_k) == 0;
#else
    false;
#endif

/// A thread's share of one step of an operand, on its way from global memory to a shared tile of [depth][pitch].
template <class Config, class Op>
class StagedTile {
 public:
  using Element = typename Config::Element;
  /// Padding spreads over the banks the transposing stores of a k-major operand.
  static constexpr int pitch = Op::tile + (Op::k_major ? Config::row_padding : 0);
  static constexpr int elements = pitch * Config::depth;

  GPUPERF_DEVICE void load(const Input<Op>& input, int first_row, int first_k) {
    for_each_vector(
        [&](int i, int row, int k) { held_[i] = input.template load<width>(first_row + row, first_k + k); });
  }

  GPUPERF_DEVICE void store(Element* tile) const {
    for_each_vector([&](int i, int row, int k) {
      if constexpr (pairs_k<Config>) {
        GPUPERF_UNROLL
        for (int j = 0; j < width; ++j) {
          const int at_k = Op::k_major ? k + j : k;
          tile[(at_k / 2 * pitch + (Op::k_major ? row : row + j)) * 2 + at_k % 2] = held_[i].at[j];
        }
      } else if constexpr (Op::k_major) {
        GPUPERF_UNROLL
        for (int j = 0; j < width; ++j) tile[(k + j) * pitch + row] = held_[i].at[j];
      } else {
        *reinterpret_cast<Vector<Element, width>*>(tile + k * pitch + row) = held_[i];
      }
    });
  }

  /// The `Count` values of row `k` that a lane multiplies: runs of Config::vector, `Lanes` runs apart.
  /// With pairs_k, rows and values are pairs.
  template <int Count, int Lanes, class Stored, class Value>
  GPUPERF_DEVICE static void read(const Stored* tile, int k, int lane, Value (&values)[Count]) {
    constexpr int run = Config::vector;
    GPUPERF_UNROLL
    for (int i = 0; i < Count; i += run) {
      const auto loaded = *reinterpret_cast<const Vector<Stored, run>*>(tile + k * pitch + i * Lanes + lane * run);
      GPUPERF_UNROLL
      for (int j = 0; j < run; ++j) {
        if constexpr (pairs_k<Config>) {
          values[i + j] = loaded.at[j];
        } else {
          values[i + j] = widen(loaded.at[j]);
        }
      }
    }
  }

 private:
  static constexpr int contiguous = Op::k_major ? Config::depth : Op::tile;
  static constexpr int width = power_of_two_factor(contiguous, Op::vector);
  static constexpr int vectors = Op::tile * Config::depth / width;
  static constexpr int per_thread = ceil_div(vectors, Config::threads);

  template <class Visit>
  GPUPERF_DEVICE static void for_each_vector(Visit visit) {
    GPUPERF_UNROLL
    for (int i = 0; i < per_thread; ++i) {
      const u32 index = i * Config::threads + threadIdx.x;
      const auto inner = static_cast<int>(index % (contiguous / width) * width);
      const auto outer = static_cast<int>(index / (contiguous / width));
      if (vectors % Config::threads != 0 && index >= vectors) continue;
      visit(i, Op::k_major ? outer : inner, Op::k_major ? inner : outer);
    }
  }

  Vector<Element, width> held_[per_thread];
};

template <class Config>
class PortableBlock {
 public:
  GPUPERF_DEVICE explicit PortableBlock(const Arguments& args)
      : args_(args), split_(blockIdx.x), tile_(args.tiles.tile(args.splits.divide(split_))) {}

  GPUPERF_DEVICE void run() {
    begin(args_);
    multiply();
    if constexpr (Config::lanes_k > 1) add_teams();
    if (team_ == 0) store();
  }

 private:
  using Element = typename Config::Element;
  using Sum = SumOf<Element>;
  using StagedX = StagedTile<Config, typename Config::X>;
  using StagedY = StagedTile<Config, typename Config::Y>;
  static constexpr int team_threads = Config::lanes_x * Config::lanes_y;
  static constexpr int y_offset = ceil_div(StagedX::elements, 8) * 8;
  static constexpr int buffer_elements = y_offset + ceil_div(StagedY::elements, 8) * 8;

  GPUPERF_DEVICE void multiply() {
    // Splits take the steps of k in turn. Blocks start at different steps and wrap round, to spread their traffic.
    const u32 splits = Config::splits_k ? args_.splits.value : 1;
    const u32 all_steps = ceil_div<u32>(args_.k, Config::depth);
    const u32 steps = (all_steps + splits - 1 - split_) / splits;
    u32 position = tile_.x & args_.stagger_mask;
    const auto x = input_x<Config>(args_, tile_.batch);
    const auto y = input_y<Config>(args_, tile_.batch);
    StagedX staged_x;
    StagedY staged_y;
    const auto load_next = [&] {
      const auto first_k = static_cast<int>((position * splits + split_) * Config::depth);
      position = position + 1 == steps ? 0 : position + 1;
      staged_x.load(x, tile_.x * Config::X::tile, first_k);
      staged_y.load(y, tile_.y * Config::Y::tile, first_k);
    };

    if (Config::prefetch && steps > 0) load_next();
    for (u32 step = 0; step < steps; ++step) {
      Element* buffer = dynamic_shared_memory<Element>() + (Config::prefetch ? step % 2 * buffer_elements : 0);
      if (!Config::prefetch) {
        load_next();
        __syncthreads();
      }
      staged_x.store(buffer);
      staged_y.store(buffer + y_offset);
      __syncthreads();
      if (Config::prefetch && step + 1 < steps) load_next();
      if constexpr (pairs_k<Config>) {
        multiply_step<u32, Config::depth / 2, y_offset / 2>(reinterpret_cast<const u32*>(buffer));
      } else {
        multiply_step<Sum, Config::depth, y_offset>(buffer);
      }
    }
  }

  template <class Value, int Rows, int YOffset, class Stored>
  GPUPERF_DEVICE void multiply_step(const Stored* buffer) {
    GPUPERF_UNROLL
    for (int k = 0; k < Rows; k += Config::lanes_k) {
      Value x[Config::thread_x];
      Value y[Config::thread_y];
      StagedX::template read<Config::thread_x, Config::lanes_x>(buffer, k + team_, lane_x_, x);
      StagedY::template read<Config::thread_y, Config::lanes_y>(buffer + YOffset, k + team_, lane_y_, y);
      for_each_sum([&](int i, int j) { sums_[j][i] = multiply_add(x[i], y[j], sums_[j][i]); });
    }
  }

  /// Leaves the total of all teams in the first.
  GPUPERF_DEVICE void add_teams() {
    Sum* mine = dynamic_shared_memory<Sum>() + threadIdx.x;
    const auto slot = [](int i, int j) { return (j * Config::thread_x + i) * Config::threads; };
    __syncthreads();
    for_each_sum([&](int i, int j) { mine[slot(i, j)] = sums_[j][i]; });
    __syncthreads();
    if (team_ != 0) return;
    for (int team = 1; team < Config::lanes_k; ++team) {
      for_each_sum([&](int i, int j) { sums_[j][i] += mine[slot(i, j) + team * team_threads]; });
    }
  }

  GPUPERF_DEVICE void store() const {
    constexpr int run = Config::vector;
    const auto output = output_of_split<Config>(args_, tile_.batch, split_);
    for_each_sum([&](int i, int j) {
      if (i % run != 0) return;
      output.template store<run>(tile_.x * Config::X::tile + i * Config::lanes_x + lane_x_ * run,
                                 tile_.y * Config::Y::tile + (j - j % run) * Config::lanes_y + lane_y_ * run + j % run,
                                 &sums_[j][i]);
    });
  }

  template <class Visit>
  GPUPERF_DEVICE static void for_each_sum(Visit visit) {
    GPUPERF_UNROLL
    for (int j = 0; j < Config::thread_y; ++j) {
      GPUPERF_UNROLL
      for (int i = 0; i < Config::thread_x; ++i) visit(i, j);
    }
  }

  const Arguments& args_;
  u32 split_;
  Tile tile_;
  int lane_x_ = static_cast<int>(threadIdx.x % Config::lanes_x);
  int lane_y_ = static_cast<int>(threadIdx.x / Config::lanes_x % Config::lanes_y);
  int team_ = Config::lanes_k > 1 ? static_cast<int>(threadIdx.x / team_threads) : 0;
  Sum sums_[Config::thread_y][Config::thread_x] = {};
};

template <class Config>
GPUPERF_DEVICE void portable_gemm(const Arguments& args) {
  PortableBlock<Config>(args).run();
}

}  // namespace gpuperf::kernels
