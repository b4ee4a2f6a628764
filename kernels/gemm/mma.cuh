#pragma once

// The mma family: tensor cores through mma.sync, fed by a pipeline of cp.async, for f16, bf16 and f64 on Ampere and
// every later NVIDIA GPU.
//
// Config: warps_x, warps_y, stages, splits_k.

#include "kernels/gemm/split_sums.cuh"
#include "kernels/gemm/tensor/fragment.cuh"
#include "kernels/gemm/tensor/tile_share.cuh"

namespace gpuperf::kernels {

/// The address of an element in a TileImage.
template <class Op>
GPUPERF_DEVICE u32 element_address(u32 image, u32 row, u32 k) {
  constexpr TileImage layout = image_of<Op>();
  constexpr u32 bytes = sizeof(typename Op::Element);
  const u32 offset = Op::k_major ? row * layout.line_bytes + k * bytes
                                 : row / layout.line_elements * layout.panel_bytes + k * layout.line_bytes +
                                       row % layout.line_elements * bytes;
  return image + swizzled(offset, layout.line_bytes);
}

/// 16 rows of an operand over one instruction's depth, as four quarters: `[row / 8][k / half the depth]`.
template <class Op>
struct MmaOperand {
  static constexpr int depth = 16;
  u32 quarters[2][2];

  GPUPERF_DEVICE void load(u32 image, int row, int k) {
    const int lane = lane_index();
    const u32 address = element_address<Op>(image, row + lane / 16 * 8 + (Op::k_major ? lane % 8 : 0),
                                            k + lane / 8 % 2 * 8 + (Op::k_major ? 0 : lane % 8));
    if constexpr (Op::k_major) {
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(quarters[0][0]), "=r"(quarters[0][1]), "=r"(quarters[1][0]), "=r"(quarters[1][1])
                   : "r"(address));
    } else {
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(quarters[0][0]), "=r"(quarters[0][1]), "=r"(quarters[1][0]), "=r"(quarters[1][1])
                   : "r"(address));
    }
  }
};

template <bool KMajor, int VectorElements, int TileExtent>
struct MmaOperand<Operand<double, KMajor, VectorElements, TileExtent>> {
  static constexpr int depth = 8;
  double quarters[2][2];

  GPUPERF_DEVICE void load(u32 image, int row, int k) {
    using Op = Operand<double, KMajor, VectorElements, TileExtent>;
    // Any order of k will do if X and Y agree. Pairs 0, 2, 5 and 7, then the rest, meet no bank conflict in either
    // layout.
    const int quad_lane = lane_index() % 4;
    const int first_k = 2 * ((2 * quad_lane + quad_lane / 2) ^ (k / depth));
    GPUPERF_UNROLL
    for (int half = 0; half < 2; ++half) {
      const int lane_row = row + half * 8 + lane_index() / 4;
      const u32 first = element_address<Op>(image, lane_row, first_k);
      const auto pair = KMajor
                            ? shared_at<Vector<double, 2>>(first)
                            : Vector<double, 2>{shared_at<double>(first),
                                                shared_at<double>(element_address<Op>(image, lane_row, first_k + 1))};
      quarters[half][0] = pair.at[0];
      quarters[half][1] = pair.at[1];
    }
  }
};

/// Adds 16 rows of X times 8 rows of Y to four sums.
template <class Element>
GPUPERF_DEVICE void mma(float* sums, const u32 (&x)[2][2], const u32 (&y)[2]) {
#define GPUPERF_MMA(type)                                          \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type       \
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "        \
      "{%0, %1, %2, %3};"                                          \
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3]) \
      : "r"(x[0][0]), "r"(x[1][0]), "r"(x[0][1]), "r"(x[1][1]), "r"(y[0]), "r"(y[1]))
  if constexpr (is_same<Element, Half>) {
    GPUPERF_MMA("f16");
  } else {
    GPUPERF_MMA("bf16");
  }
#undef GPUPERF_MMA
}

template <class Element>
GPUPERF_DEVICE void mma(double* sums, const double (&x)[2][2], const double (&y)[2]) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
      : "d"(x[0][0]), "d"(x[1][0]), "d"(x[0][1]), "d"(x[1][1]), "d"(y[0]), "d"(y[1]));
#else
  GPUPERF_UNROLL
  for (int i = 0; i < 4; ++i) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(sums[i % 2 * 2]), "+d"(sums[i % 2 * 2 + 1])
        : "d"(x[i % 2][i / 2]), "d"(y[i / 2]));
  }
#endif
}

template <class Config>
class MmaBlock {
 public:
  GPUPERF_DEVICE explicit MmaBlock(const Arguments& args)
      : args_(args), split_(blockIdx.x), tile_(args.tiles.tile(args.splits.divide(split_))) {}

  GPUPERF_DEVICE void run() {
    begin(args_);
    multiply();
    const auto output = output_of_split<Config>(args_, tile_.batch, split_);
    GPUPERF_UNROLL
    for (int i = 0; i < warp_rows / 16; ++i) {
      store_fragment<Config>(output, tile_.x * X::tile + first_x_ + i * 16, tile_.y * Y::tile + first_y_, sums_[i]);
    }
  }

 private:
  using X = typename Config::X;
  using Y = typename Config::Y;
  static constexpr int depth = image_of<X>().depth;
  static constexpr int x_bytes = image_of<X>().bytes;
  static constexpr int stage_bytes = x_bytes + image_of<Y>().bytes;
  static constexpr int warp_rows = X::tile / Config::warps_x;
  static constexpr int warp_columns = Y::tile / Config::warps_y;

  template <class Op>
  GPUPERF_DEVICE static void fetch(const Input<Op>& input, int tile, int step, char* image) {
    TileShare<Op, Config::threads> share(threadIdx.x);
    if constexpr (Op::vector * sizeof(typename Op::Element) >= 4) {
      share.copy_async(input, tile * Op::tile, step * depth, shared_address(image));
    } else {
      share.load(input, tile * Op::tile, step * depth);
      share.store(image);
    }
  }

  GPUPERF_DEVICE void multiply() {
    const int all_steps = ceil_div(args_.k, depth);
    const int share = Config::splits_k ? ceil_div<int>(all_steps, static_cast<int>(args_.splits.value)) : all_steps;
    const int first_step = static_cast<int>(split_) * share;
    const int steps = smaller(share, all_steps - first_step);
    const auto x = input_x<Config>(args_, tile_.batch);
    const auto y = input_y<Config>(args_, tile_.batch);
    const auto stage_of = [](u32 step) { return dynamic_shared_memory<char>() + step % Config::stages * stage_bytes; };
    for (int step = 1 - Config::stages; step < steps; ++step) {
      if (step >= 0) {
        wait_for_async_copies<Config::stages - 2>();
        __syncthreads();
      }
      if (const int ahead = step + Config::stages - 1; ahead < steps) {
        fetch(x, tile_.x, first_step + ahead, stage_of(ahead));
        fetch(y, tile_.y, first_step + ahead, stage_of(ahead) + x_bytes);
      }
      commit_async_copies();
      if (step >= 0) multiply_step(shared_address(stage_of(step)));
    }
  }

  GPUPERF_DEVICE void multiply_step(u32 stage) {
    GPUPERF_UNROLL
    for (int k = 0; k < depth; k += MmaOperand<X>::depth) {
      MmaOperand<X> x[warp_rows / 16];
      GPUPERF_UNROLL
      for (int i = 0; i < warp_rows / 16; ++i) x[i].load(stage, first_x_ + i * 16, k);
      GPUPERF_UNROLL
      for (int j = 0; j < warp_columns / 16; ++j) {
        MmaOperand<Y> y;
        y.load(stage + x_bytes, first_y_ + j * 16, k);
        GPUPERF_UNROLL
        for (int i = 0; i < warp_rows / 16; ++i) {
          mma<typename Config::Element>(&sums_[i][j * 8], x[i].quarters, y.quarters[0]);
          mma<typename Config::Element>(&sums_[i][j * 8 + 4], x[i].quarters, y.quarters[1]);
        }
      }
    }
  }

  const Arguments& args_;
  u32 split_;
  Tile tile_;
  int first_x_ = static_cast<int>(threadIdx.x / 32 % Config::warps_x * warp_rows);
  int first_y_ = static_cast<int>(threadIdx.x / 32 / Config::warps_x * warp_columns);
  SumOf<typename Config::Element> sums_[warp_rows / 16][warp_columns / 2] = {};
};

template <class Config>
GPUPERF_DEVICE void mma_gemm(const Arguments& args) {
  MmaBlock<Config>(args).run();
}

}  // namespace gpuperf::kernels
