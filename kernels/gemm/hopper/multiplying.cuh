#pragma once

// The main loops of a multiplying warpgroup. Config::wgmma is generated, since its operand list depends on the tile.

#include "kernels/gemm/hopper/pipeline.cuh"

namespace gpuperf::kernels {

constexpr int wgmma_depth = 16;

/// Tells wgmma where 16 k of a TileImage lie, from a given row on.
template <class Op>
GPUPERF_DEVICE u64 describe(u32 image, int row, int k) {
  constexpr TileImage layout = image_of<Op>();
  constexpr u64 swizzle_code = layout.line_bytes == 128 ? 1 : 4 - layout.line_bytes / 32;
  constexpr u64 to_next_panel = layout.panel_bytes / 16;
  constexpr u64 to_next_8_lines = 8 * layout.line_bytes / 16;
  const u32 offset = Op::k_major ? row * layout.line_bytes + k * 2
                                 : row / layout.line_elements * layout.panel_bytes + k * layout.line_bytes;
  const u32 low_word = ((image & 0x3FFFF) / 16 | (Op::k_major ? 1 : to_next_panel) << 16) + offset / 16;
  return low_word | to_next_8_lines << 32 | swizzle_code << 62;
}

/// For 16-bit elements. The tensor cores keep the sums, and one step runs while the next is issued.
/// `issued` is called once the last step is under way.
template <class Config, int Slices, int Count, class Issued>
GPUPERF_DEVICE void multiply_halves(const Work& work, int first_row, Pipeline<Config>& pipeline,
                                    float (&sums)[Slices][Count], Issued issued) {
  int previous_stage = 0;
  for (int step = work.first_step; step < work.end_step; ++step, pipeline.advance()) {
    const u32 x = shared_address(pipeline.x_images());
    const u32 y = shared_address(pipeline.y_images());
    pipeline.wait_until_full();
    begin_wgmma();
    GPUPERF_UNROLL
    for (int k = 0; k < step_depth; k += wgmma_depth) {
      GPUPERF_UNROLL
      for (int slice = 0; slice < Slices; ++slice) {
        Config::wgmma(sums[slice], describe<typename Config::X>(x, first_row + slice * group_rows, k),
                      describe<typename Config::Y>(y, 0, k), k > 0 || step > work.first_step);
      }
    }
    commit_wgmma();
    wait_for_wgmma<1>();
    if (step > work.first_step) pipeline.release(previous_stage);
    previous_stage = pipeline.stage();
  }
  issued();
  wait_for_wgmma<0>();
  pipeline.release(previous_stage);
  GPUPERF_UNROLL
  for (auto& slice : sums) pin_after_wait(slice);
}

/// For split f32. Tensor cores round toward zero, so they sum only Config::promote_depth of k, the small products
/// first, before their result is added to the running sums in ordinary f32.
template <class Config, int Count>
GPUPERF_DEVICE void multiply_split(const Arguments& args, const Work& work, int first_row, Pipeline<Config>& pipeline,
                                   float (&sums)[Count]) {
  using X = typename Config::X;
  using Y = typename Config::Y;
  GPUPERF_UNROLL
  for (float& sum : sums) sum = 0;
  for (int step = work.first_step; step < work.end_step; ++step, pipeline.advance()) {
    const u32 x_high = shared_address(pipeline.x_images());
    const u32 y_high = shared_address(pipeline.y_images());
    const u32 x_low = x_high + image_of<X>().bytes;
    const u32 y_low = y_high + image_of<Y>().bytes;
    pipeline.wait_until_full();
    const float scale = pipeline.notes()[0].scale * pipeline.notes()[1].scale;
    const u64 unsafe_ks = pipeline.notes()[0].unsafe_ks | pipeline.notes()[1].unsafe_ks;
    GPUPERF_UNROLL
    for (int first_k = 0; first_k < step_depth; first_k += Config::promote_depth) {
      const int end_k = first_k + Config::promote_depth;
      float part[Count];
      begin_wgmma();
      GPUPERF_UNROLL
      for (int k = first_k; k < end_k; k += wgmma_depth) {
        Config::wgmma(part, describe<X>(x_low, first_row, k), describe<Y>(y_high, 0, k), k > first_k);
        Config::wgmma(part, describe<X>(x_high, first_row, k), describe<Y>(y_low, 0, k), true);
      }
      GPUPERF_UNROLL
      for (int k = first_k; k < end_k; k += wgmma_depth) {
        Config::wgmma(part, describe<X>(x_high, first_row, k), describe<Y>(y_high, 0, k), true);
      }
      commit_wgmma();
      wait_for_wgmma<0>();
      pin_after_wait(part);
      if (end_k == step_depth) pipeline.release(pipeline.stage());
      GPUPERF_UNROLL
      for (int i = 0; i < Count; ++i) sums[i] = multiply_add(part[i], scale, sums[i]);
    }
    if (unsafe_ks != 0) {
      const int warp_row = first_row + static_cast<int>(threadIdx.x % group_threads / 32 * 16);
      add_unsafe_products(input_x<Config>(args, work.tile.batch), input_y<Config>(args, work.tile.batch),
                          work.tile.x * X::tile + warp_row, work.tile.y * Y::tile, step * step_depth, unsafe_ks, sums);
    }
  }
}

}  // namespace gpuperf::kernels
