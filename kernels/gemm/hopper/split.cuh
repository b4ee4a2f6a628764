#pragma once

// f32 on f16 tensor cores, with f32's accuracy (after Ootomo and Yokota, 2022).
//
// Each tile of one step is scaled by a power of two that puts its largest element just under 2^15, and each element is
// split into a high and a low f16. high x high + high x low + low x high is then the product to about 23 bits.
//
// That fails for an element far below the tile's largest, whose low part underflows, and for Inf, NaN and extreme
// scales. The k of such an element is zeroed throughout the tile and noted, and the multiplying warps add that k's
// products in plain f32 from the original matrices. So any data gets the right result, and only odd data pays.

#include "kernels/gemm/hopper/layout.hpp"
#include "kernels/gemm/tensor/fragment.cuh"
#include "kernels/gemm/tensor/tile_share.cuh"

namespace gpuperf::kernels {

/// Threads that build one image together.
template <int Threads>
class ImageBuilders {
 public:
  using Pair = Vector<u32, 2>;

  /// `scratch` has two words for each warp.
  GPUPERF_DEVICE ImageBuilders(u32 thread, int barrier, u64* scratch)
      : thread_(thread), barrier_(barrier), scratch_(reinterpret_cast<Pair*>(scratch)) {}

  GPUPERF_DEVICE u32 thread() const { return thread_; }

  GPUPERF_DEVICE Pair largest(u32 first, u32 second) {
    return combine({__reduce_max_sync(~0U, first), __reduce_max_sync(~0U, second)}, larger<u32>);
  }

  GPUPERF_DEVICE u64 any_bits(u64 bits) {
    const Pair halves{__reduce_or_sync(~0U, static_cast<u32>(bits)),
                      __reduce_or_sync(~0U, static_cast<u32>(bits >> 32))};
    return bit_cast<u64>(combine(halves, [](u32 a, u32 b) { return a | b; }));
  }

 private:
  static constexpr int warps = Threads / 32;

  /// Calls use the halves of the scratch in turn, so one barrier is enough.
  template <class Operation>
  GPUPERF_DEVICE Pair combine(Pair of_warp, Operation operation) {
    Pair* slots = scratch_ + half_;
    half_ ^= warps;
    if (lane_index() == 0) slots[thread_ / 32] = of_warp;
    sync_threads(barrier_, Threads);
    GPUPERF_UNROLL
    for (int warp = 0; warp < warps; ++warp) {
      const Pair other = slots[warp];
      of_warp = {operation(of_warp.at[0], other.at[0]), operation(of_warp.at[1], other.at[1])};
    }
    return of_warp;
  }

  u32 thread_;
  int barrier_;
  Pair* scratch_;
  int half_ = 0;
};

/// Gives each element, and its k counted from the thread's first.
template <class Share, class Visit>
GPUPERF_DEVICE void for_each_element(Share& share, Visit visit) {
  GPUPERF_UNROLL
  for (int pass = 0; pass < Share::passes; ++pass) {
    GPUPERF_UNROLL
    for (int i = 0; i < Share::piece; ++i) visit(share.words[pass][i], Share::k_past_first(pass, i));
  }
}

/// Finds the tile's scale, and takes out of `share` whatever the split would damage.
/// An element is safe if it is 0, or at least 2^least_split_log2 once scaled.
template <class Op, int Threads>
GPUPERF_DEVICE SplitNote make_safe(TileShare<Op, Threads>& share, ImageBuilders<Threads>& builders,
                                   int least_split_log2) {
  constexpr int bias = 127;
  constexpr int top_log2 = 14;
  constexpr u32 below_high_part = 0x1FFF * 2;
  constexpr int widest_log2 = 48;  // keeps the product of two tiles' scales a normal number

  // As signed integers the largest positive value is on top, and as unsigned ones the largest negative, Inf and NaN
  // above all. Minus twice the bits puts on top the least magnitude but zero.
  int most_positive = 0;
  u32 most_negative = 0;
  u32 least_negated = 0;
  for_each_element(share, [&](u32 bits, int /*k*/) {
    most_positive = larger(most_positive, static_cast<int>(bits));
    most_negative = larger(most_negative, bits);
    least_negated = larger(least_negated, bits * static_cast<u32>(-2));
  });
  const auto extremes = builders.largest(larger(static_cast<u32>(most_positive) * 2, most_negative * 2), least_negated);
  const int exponent = extremes.at[0] == 0 ? bias : static_cast<int>(extremes.at[0] >> 24);
  const bool is_extreme = exponent < bias - widest_log2 || exponent > bias + widest_log2;
  const u32 least_safe = static_cast<u32>(exponent - top_log2 + least_split_log2) << 23;

  SplitNote note{0, is_extreme ? 1 : bit_cast<float>((exponent - top_log2) << 23),
                 (extremes.at[0] & below_high_part) != 0 ? 1U : 0U};
  if (__builtin_expect(is_extreme || extremes.at[1] > 0 - least_safe * 2, 0)) {
    u64 mine = 0;
    for_each_element(share, [&](u32 bits, int k) {
      const float magnitude = fabsf(bit_cast<float>(bits));
      if (magnitude > 0 && magnitude < bit_cast<float>(least_safe)) mine |= u64{1} << k;
    });
    note.unsafe_ks = is_extreme ? ~u64{0} : builders.any_bits(mine << share.first_k());
    mine = note.unsafe_ks >> share.first_k();
    for_each_element(share, [&](u32& bits, int k) { bits = (mine & u64{1} << k) != 0 ? 0 : bits; });
  }
  return note;
}

/// Writes a loaded tile: as it is if it has 16-bit elements, and else as a high image, a low one and a note.
template <class Op, int Threads>
GPUPERF_DEVICE void write_images(TileShare<Op, Threads>& share, ImageBuilders<Threads>& builders, int least_split_log2,
                                 char* images, SplitNote* note_slot) {
  using Share = TileShare<Op, Threads>;
  if constexpr (sizeof(typename Op::Element) == 2) {
    share.store(images);
  } else {
    const SplitNote note = make_safe(share, builders, least_split_log2);
    if (builders.thread() == 0) *note_slot = note;
    const auto inverse_scale = bit_cast<float>(0x7F000000 - bit_cast<u32>(note.scale));
    GPUPERF_UNROLL
    for (int pass = 0; pass < Share::passes; ++pass) {
      typename Share::ImagePiece high;
      typename Share::ImagePiece low;
      GPUPERF_UNROLL
      for (int i = 0; i < Share::piece / 2; ++i) {
        const float first = bit_cast<float>(share.words[pass][2 * i]) * inverse_scale;
        const float second = bit_cast<float>(share.words[pass][2 * i + 1]) * inverse_scale;
        high.at[i] = narrow_pair<Half>(first, second);
        const auto rounded = bit_cast<Vector<Half, 2>>(high.at[i]);
        low.at[i] = narrow_pair<Half>(first - widen(rounded.at[0]), second - widen(rounded.at[1]));
      }
      share.store_piece(images, pass, high);
      share.store_piece(images + image_of<Op>().bytes, pass, low);
    }
  }
}

/// Adds to a warp's sums the products of the unsafe k, in plain f32. A few at a time, to share the wait for memory.
template <class X, class Y, int Count>
GPUPERF_DEVICE void add_unsafe_products(const Input<X>& x, const Input<Y>& y, int first_x, int first_y, int first_k,
                                        u64 unsafe_ks, float (&sums)[Count]) {
  constexpr int together = 4;
  constexpr int y_per_lane = ceil_div(Y::tile, 32);
  while (unsafe_ks != 0) {
    float x_values[together][2];
    float y_values[together][y_per_lane];
    GPUPERF_UNROLL
    for (int slice = 0; slice < together; ++slice) {
      const int k = unsafe_ks != 0 ? first_k + __ffsll(static_cast<i64>(unsafe_ks)) - 1 : x.k_count;
      unsafe_ks &= unsafe_ks - 1;
      GPUPERF_UNROLL
      for (int i = 0; i < 2; ++i) x_values[slice][i] = x.template load<1>(first_x + fragment_row(2 * i), k).at[0];
      GPUPERF_UNROLL
      for (int i = 0; i < y_per_lane; ++i) {
        y_values[slice][i] = y.template load<1>(first_y + i * 32 + lane_index(), k).at[0];
      }
    }
    GPUPERF_UNROLL
    for (int i = 0; i < together * Count; ++i) {
      const int slice = i / Count;
      const int sum = i % Count;
      if (sum % 4 >= 2) continue;  // the sum 8 rows on has the same column
      const float y_value = __shfl_sync(~0U, y_values[slice][sum / 16], fragment_column(sum % 16));
      sums[sum] = multiply_add(x_values[slice][0], y_value, sums[sum]);
      sums[sum + 2] = multiply_add(x_values[slice][1], y_value, sums[sum + 2]);
    }
  }
}

}  // namespace gpuperf::kernels
