#pragma once

// The main loops of a multiplying warpgroup. Config::wgmma is generated, since its operand list depends on the tile.

#include "kernels/gemm/hopper/pipeline.cuh"
#include "kernels/gemm/hopper/unsplit.cuh"

namespace gpuperf::kernels {

constexpr int wgmma_depth = 16;
constexpr int wgmma_step_depth = step_depth(sizeof(Half));

/// Tells wgmma where 16 k of a TileImage lie. Addresses count in 16 bytes, so moving on is one addition.
template <class Op>
class ImageDescriptor {
 public:
  GPUPERF_DEVICE ImageDescriptor(const char* image, int first_row)
      : low_word_((shared_address(image) & 0x3FFFF) / 16 + offset(first_row, 0) / 16 +
                  ((Op::k_major ? 1 : image_of<Op>().panel_bytes / 16) << 16)) {}

  GPUPERF_DEVICE ImageDescriptor moved(int count, int bytes) const {
    ImageDescriptor result = *this;
    result.low_word_ += count * (bytes / 16);
    return result;
  }
  GPUPERF_DEVICE ImageDescriptor low_image() const { return moved(1, image_of<Op>().bytes); }

  GPUPERF_DEVICE u64 at(int row, int k) const {
    constexpr int line_bytes = image_of<Op>().line_bytes;
    constexpr u32 swizzle_code = line_bytes == 128 ? 1 : 4 - line_bytes / 32;
    return bit_cast<u64>(Vector<u32, 2>{low_word_ + offset(row, k) / 16, 8 * line_bytes / 16 | swizzle_code << 30});
  }

 private:
  GPUPERF_DEVICE static u32 offset(u32 row, u32 k) {
    constexpr TileImage layout = image_of<Op>();
    return Op::k_major ? row * layout.line_bytes + k * 2
                       : row / layout.line_elements * layout.panel_bytes + k * layout.line_bytes;
  }

  u32 low_word_;  ///< The address, and the distance to the next panel. The high word has that to the next 8 lines.
};

/// A warpgroup's view of the stages.
template <class Config>
class StageDescriptors {
 public:
  /// `pipeline` is at its first stage.
  GPUPERF_DEVICE StageDescriptors(const Pipeline<Config>& pipeline, int first_row)
      : x_(pipeline.x_images(), first_row), y_(pipeline.y_images(), 0) {}

  GPUPERF_DEVICE auto x(int stage) const { return x_.moved(stage, Pipeline<Config>::stage_bytes); }
  GPUPERF_DEVICE auto y(int stage) const { return y_.moved(stage, Pipeline<Config>::stage_bytes); }

 private:
  ImageDescriptor<typename Config::X> x_;
  ImageDescriptor<typename Config::Y> y_;
};

/// For 16-bit elements. The tensor cores keep the sums, and one step runs while the next is issued.
/// `issued` is called once the last step is under way.
template <class Config, int Slices, int Count, class Issued>
GPUPERF_DEVICE void multiply_halves(const Work& work, const StageDescriptors<Config>& stages,
                                    Pipeline<Config>& pipeline, float (&sums)[Slices][Count], Issued issued) {
  int previous_stage = 0;
  GPUPERF_NO_UNROLL
  for (int step = work.first_step; step < work.end_step; ++step, pipeline.advance()) {
    const auto x = stages.x(pipeline.stage());
    const auto y = stages.y(pipeline.stage());
    pipeline.wait_until_full();
    begin_wgmma();
    GPUPERF_UNROLL
    for (int k = 0; k < wgmma_step_depth; k += wgmma_depth) {
      GPUPERF_UNROLL
      for (int slice = 0; slice < Slices; ++slice) {
        Config::wgmma(sums[slice], x.at(slice * group_rows, k), y.at(0, k), k > 0 || step > work.first_step);
      }
    }
    commit_wgmma();
    wait_for_wgmma<1>();
    pipeline.release(previous_stage, step > work.first_step);
    previous_stage = pipeline.stage();
  }
  issued();
  wait_for_wgmma<0>();
  pipeline.release(previous_stage);
  GPUPERF_UNROLL
  for (auto& slice : sums) pin_after_wait(slice);
}

/// For f64, which wgmma lacks.
template <class Config, int Slices, int Count>
GPUPERF_DEVICE void multiply_doubles(const Work& work, int first_row, Pipeline<Config>& pipeline,
                                     double (&sums)[Slices][Count]) {
  WarpProduct<typename Config::X, typename Config::Y, Slices, group_rows, 2 * Count> product(first_row + warp_row(), 0,
                                                                                             sums);
  GPUPERF_NO_UNROLL
  for (int step = work.first_step; step < work.end_step; ++step, pipeline.advance()) {
    pipeline.wait_until_full();
    product.add_step(shared_address(pipeline.x_images()), shared_address(pipeline.y_images()));
    fence_shared_memory();
    pipeline.release(pipeline.stage());
  }
  product.finish();
}

/// What rounding toward zero takes from a part, on average, in units of 2^-23: 1.5 from 64 of k and 0.5 from 32.
/// The part's scale gives that back, which removes the bias from sums of like signs. Only dense data gets it: products
/// of short elements, such as whole numbers, lose nothing and must stay exact.
template <class Config>
GPUPERF_DEVICE u32 truncated_units(int step, int first_k) {
  if (Config::promote_depth == 64) return 1 + (step & 1);
  return Config::promote_depth == 32 && first_k == 0 ? 1 : 0;
}

/// What holds for the product of two tiles.
GPUPERF_DEVICE SplitNote combined(const SplitNote& x, const SplitNote& y) {
  return {x.left_out_ks | y.left_out_ks, x.scale * y.scale, static_cast<u16>(x.is_dense & y.is_dense),
          static_cast<u16>(x.is_whole | y.is_whole)};
}

/// Adds one step of split f32 and releases its stage. Tensor cores round toward zero, so they sum only
/// Config::promote_depth of k, the small products first, before their result is added to the sums in ordinary f32.
template <class Config, int Count>
GPUPERF_DEVICE void add_split_products(int step, const SplitNote& both, const StageDescriptors<Config>& stages,
                                       const Pipeline<Config>& pipeline, float (&sums)[Count]) {
  const auto x = stages.x(pipeline.stage());
  const auto y = stages.y(pipeline.stage());
  GPUPERF_UNROLL
  for (int first_k = 0; first_k < wgmma_step_depth; first_k += Config::promote_depth) {
    const int end_k = first_k + Config::promote_depth;
    const auto scale =
        bit_cast<float>(bit_cast<u32>(both.scale) + both.is_dense * truncated_units<Config>(step, first_k));
    float part[Count];
    begin_wgmma();
    GPUPERF_UNROLL
    for (int k = first_k; k < end_k; k += wgmma_depth) {
      Config::wgmma(part, x.low_image().at(0, k), y.at(0, k), k > first_k);
      Config::wgmma(part, x.at(0, k), y.low_image().at(0, k), true);
    }
    GPUPERF_UNROLL
    for (int k = first_k; k < end_k; k += wgmma_depth) {
      Config::wgmma(part, x.at(0, k), y.at(0, k), true);
    }
    commit_wgmma();
    if (end_k == wgmma_step_depth) fence_shared_memory();  // for the notes
    wait_for_wgmma<0>();
    pin_after_wait(part);
    if (end_k == wgmma_step_depth) pipeline.release(pipeline.stage());
    GPUPERF_UNROLL
    for (int i = 0; i < Count; ++i) sums[i] = multiply_add(part[i], scale, sums[i]);
  }
}

/// Adds a step that has a whole tile and releases its stage, and then the k that were left out.
template <class Config, int Count>
GPUPERF_DEVICE void add_unsplit_products(const Arguments& args, const Tile& tile, int step, int first_row,
                                         const SplitNote& both, const Pipeline<Config>& pipeline,
                                         float (&sums)[Count]) {
  using X = typename Config::X;
  using Y = typename Config::Y;
  if (both.is_whole != 0) {
    add_products_in_f64(ImagePair<X>{shared_address(pipeline.x_images()), pipeline.notes()[0].is_whole != 0}, first_row,
                        ImagePair<Y>{shared_address(pipeline.y_images()), pipeline.notes()[1].is_whole != 0},
                        both.scale, both.left_out_ks, sums);
    fence_shared_memory();
    pipeline.release(pipeline.stage());
  }
  add_left_out_products(input_x<Config>(args, tile.batch), input_y<Config>(args, tile.batch),
                        tile.x * X::tile + first_row, tile.y * Y::tile, step * wgmma_step_depth, both.left_out_ks,
                        sums);
}

/// For f32.
template <class Config, int Count>
GPUPERF_DEVICE void multiply_floats(const Arguments& args, const Work& work, int first_row,
                                    const StageDescriptors<Config>& stages, Pipeline<Config>& pipeline,
                                    float (&sums)[Count]) {
  GPUPERF_UNROLL
  for (float& sum : sums) sum = 0;
  // The usual steps have a loop to themselves, so that the rest does not disturb how it is compiled.
  for (int step = work.first_step;;) {
    SplitNote both;
    GPUPERF_NO_UNROLL
    for (;;) {
      pipeline.wait_until_full();
      both = combined(pipeline.notes()[0], pipeline.notes()[1]);
      if (__builtin_expect(both.is_whole != 0, 0)) break;
      add_split_products(step, both, stages, pipeline, sums);
      if (__builtin_expect(both.left_out_ks != 0, 0)) break;
      pipeline.advance();
      if (++step == work.end_step) return;
    }
    add_unsplit_products(args, work.tile, step, first_row + warp_row(), both, pipeline, sums);
    pipeline.advance();
    if (++step == work.end_step) return;
  }
}

}  // namespace gpuperf::kernels
