#pragma once

// A multiplying warp's products of what split.cuh could not split.

#include "kernels/gemm/hopper/layout.hpp"
#include "kernels/gemm/tensor/fragment.cuh"
#include "kernels/gemm/tensor/warp_product.cuh"

namespace gpuperf::kernels {

/// Adds the products of the k that were left out, in plain f32 from the original matrices.
template <class X, class Y, int Count>
GPUPERF_DEVICE void add_left_out_products(const Input<X>& x, const Input<Y>& y, int first_x, int first_y, int first_k,
                                          u64 left_out_ks, float (&sums)[Count]) {
  for (; left_out_ks != 0; left_out_ks &= left_out_ks - 1) {
    const int k = first_k + __ffsll(static_cast<i64>(left_out_ks)) - 1;
    float x_values[2];
    float y_values[ceil_div(Y::tile, 32)];
    GPUPERF_UNROLL
    for (int i = 0; i < 2; ++i) x_values[i] = x.template load<1>(first_x + fragment_row(2 * i), k).at[0];
    GPUPERF_UNROLL
    for (int row = 0; row < Y::tile; row += 32)
      y_values[row / 32] = y.template load<1>(first_y + row + lane_index(), k).at[0];
    GPUPERF_UNROLL
    for (int sum = 0; sum < Count; ++sum) {
      if (sum % 4 >= 2) continue;  // the sum 8 rows on has the same column
      const float y_value = __shfl_sync(~0U, y_values[sum / 16], fragment_column(sum % 16));
      sums[sum] = multiply_add(x_values[0], y_value, sums[sum]);
      sums[sum + 2] = multiply_add(x_values[1], y_value, sums[sum + 2]);
    }
  }
}

/// A tile's two images in shared memory, whether split or whole.
template <class Op>
struct ImagePair {
  u32 high_image;
  bool is_whole;

  /// As MmaOperand<double> would hold them, with zeros for the k that are left out.
  GPUPERF_DEVICE void read(int row, int k, u64 left_out_ks, double (&halves)[2][4]) const {
    const auto left_out = static_cast<u32>(left_out_ks >> (k + lane_index() % 4 * 2));
    const auto mask_of = [](u32 bits) { return ((bits & 1) != 0 ? 0 : 0xFFFF) | ((bits & 2) != 0 ? 0 : 0xFFFF0000); };
    const u32 kept[2] = {mask_of(left_out), mask_of(left_out >> 8)};
    MmaOperand<Operand<Half, Op::k_major, 1, Op::tile>> high;
    MmaOperand<Operand<Half, Op::k_major, 1, Op::tile>> low;
    high.load(high_image, row, k);
    low.load(high_image + image_of<Op>().bytes, row, k);
    GPUPERF_UNROLL
    for (int i = 0; i < 8; ++i) {
      const int pair = i / 2 % 2;
      const auto upper = bit_cast<Vector<Half, 2>>(high.halves[i / 4][pair] & kept[pair]).at[i % 2];
      const auto lower = bit_cast<Vector<Half, 2>>(low.halves[i / 4][pair] & kept[pair]).at[i % 2];
      halves[i / 4][i % 4] = is_whole ? bit_cast<float>(Vector<Half, 2>{lower, upper}) : widen(upper) + widen(lower);
    }
  }
};

/// Adds one step's products through the f64 tensor cores, where those of any f32 are exact. A k that either tile left
/// out counts as zero in both, lest its zeros meet an Inf.
template <class X, class Y, int Count>
GPUPERF_DEVICE void add_products_in_f64(ImagePair<X> x, int first_x, ImagePair<Y> y, double scale, u64 left_out_ks,
                                        float (&sums)[Count]) {
  // The sums wait in local memory, so that this rare path takes no registers from the usual one.
  float parked[Count];
  GPUPERF_UNROLL
  for (int i = 0; i < Count; ++i) parked[i] = sums[i];
  // Longer runs of columns would convert X fewer times, but slow the usual path.
  constexpr int run_sums = smaller(Count, Count >= 64 ? 16 : 8);
  GPUPERF_NO_UNROLL
  for (int first_sum = 0; first_sum < Count; first_sum += run_sums) {
    const auto has_sum = [&](int i) { return Count % run_sums == 0 || i < Count % run_sums || first_sum + i < Count; };
    double parts[run_sums] = {};
    GPUPERF_NO_UNROLL
    for (int k = 0; k < image_of<X>().depth; k += mma_depth) {
      double x_halves[2][4];
      double y_halves[2][4];
      x.read(first_x, k, left_out_ks, x_halves);
      GPUPERF_UNROLL
      for (int i = 0; i < run_sums; i += 4) {
        if (!has_sum(i)) break;
        if (i % 8 == 0) y.read((first_sum + i) * 2, k, left_out_ks, y_halves);
        mma<double>(parts + i, x_halves, y_halves[i / 4 % 2]);
      }
    }
    GPUPERF_UNROLL
    for (int i = 0; i < run_sums; ++i) {
      if (has_sum(i)) parked[first_sum + i] += static_cast<float>(parts[i] * scale);
    }
  }
  GPUPERF_UNROLL
  for (int i = 0; i < Count; ++i) sums[i] = parked[i];
}

}  // namespace gpuperf::kernels
