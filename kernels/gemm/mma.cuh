#pragma once

// The mma family: tensor cores through mma.sync, fed by a pipeline of cp.async, for f16, bf16 and f64 on Ampere and
// every later NVIDIA GPU.
//
// Config: warps_x, warps_y, stages, splits_k.

#include "kernels/gemm/split_sums.cuh"
#include "kernels/gemm/tensor/fragment.cuh"
#include "kernels/gemm/tensor/warp_product.cuh"

namespace gpuperf::kernels {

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
    WarpProduct<X, Y, warp_rows / 16, 16, warp_columns> product(first_x_, first_y_, sums_);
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
      if (step >= 0) product.add_step(shared_address(stage_of(step)), shared_address(stage_of(step)) + x_bytes);
    }
    product.finish();
  }

  const Arguments& args_;
  u32 split_;
  Tile tile_;
  int first_x_ = static_cast<int>(threadIdx.x / 32 % Config::warps_x * warp_rows);
  int first_y_ = static_cast<int>(threadIdx.x / 32 / Config::warps_x * warp_columns);
  SumOf<typename Config::Element> sums_[warp_rows / 16][warp_columns / 2];
};

template <class Config>
GPUPERF_DEVICE void mma_gemm(const Arguments& args) {
  MmaBlock<Config>(args).run();
}

}  // namespace gpuperf::kernels
