#pragma once

// f32 on f16 tensor cores, with f32's accuracy (after Ootomo and Yokota, 2022).
//
// Each tile of one step is scaled by a power of two that puts its largest element just under 2^15, and each element is
// split into a high and a low f16. high x high + high x low + low x high is then the product to about 23 bits.
//
// That fails for an element far below the tile's largest, whose low part underflows, and for Inf, NaN and extreme
// scales. A few k with such elements are left out of the tile and noted. A tile with more keeps its f32 whole.
// unsplit.cuh multiplies both. So any data gets the right result, and only odd data pays.

#include "kernels/gemm/hopper/layout.hpp"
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

struct TileRange {
  SplitNote note;    ///< If all is well.
  float least_safe;  ///< The split would damage any smaller element but 0.
  bool is_extreme;   ///< The largest element is too large or too small to scale, or is not a number.
  bool has_unsafe;
};

/// An element is safe if it is at least 2^least_split_log2 once scaled.
template <class Op, int Threads>
GPUPERF_DEVICE TileRange range_of(TileShare<Op, Threads>& share, ImageBuilders<Threads>& builders,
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
  return {{0, bit_cast<float>((exponent - top_log2) << 23), (extremes.at[0] & below_high_part) != 0, false},
          bit_cast<float>(least_safe),
          is_extreme,
          is_extreme || extremes.at[1] > 0 - least_safe * 2};
}

/// One bit for each k at which the tile has an element below `least_safe`.
template <class Op, int Threads>
GPUPERF_DEVICE u64 unsafe_ks(TileShare<Op, Threads>& share, ImageBuilders<Threads>& builders, float least_safe) {
  u64 mine = 0;
  for_each_element(share, [&](u32 bits, int k) {
    const float magnitude = fabsf(bit_cast<float>(bits));
    if (magnitude > 0 && magnitude < least_safe) mine |= u64{1} << k;
  });
  return builders.any_bits(mine << share.first_k());
}

/// `to_words` turns two adjacent f32 into a word of each image.
template <class Op, int Threads, class ToWords>
GPUPERF_DEVICE void write_image_pair(const TileShare<Op, Threads>& share, char* images, ToWords to_words) {
  using Share = TileShare<Op, Threads>;
  GPUPERF_UNROLL
  for (int pass = 0; pass < Share::passes; ++pass) {
    typename Share::ImagePiece high;
    typename Share::ImagePiece low;
    GPUPERF_UNROLL
    for (int i = 0; i < Share::piece / 2; ++i)
      to_words(share.words[pass][2 * i], share.words[pass][2 * i + 1], high.at[i], low.at[i]);
    share.store_piece(images, pass, high);
    share.store_piece(images + image_of<Op>().bytes, pass, low);
  }
}

GPUPERF_DEVICE void cut_whole(u32 first, u32 second, u32& upper_halves, u32& lower_halves) {
  upper_halves = first >> 16 | (second & 0xFFFF0000);
  lower_halves = (first & 0xFFFF) | second << 16;
}

template <class Op, int Threads>
GPUPERF_DEVICE void write_f32_images(TileShare<Op, Threads>& share, ImageBuilders<Threads>& builders,
                                     int least_split_log2, char* images, SplitNote* note_slot) {
  constexpr int most_left_out = 3;  // each costs about a tenth of a step in f64
  const TileRange range = range_of(share, builders, least_split_log2);
  SplitNote note = range.note;
  if (__builtin_expect(range.has_unsafe, 0)) {
    note.left_out_ks = unsafe_ks(share, builders, range.least_safe);
    if (range.is_extreme || __popcll(note.left_out_ks) > most_left_out) {
      if (builders.thread() == 0) *note_slot = {0, 1, false, true};
      return write_image_pair(share, images, cut_whole);
    }
    const u64 mine = note.left_out_ks >> share.first_k();
    for_each_element(share, [&](u32& bits, int k) { bits = (mine & u64{1} << k) != 0 ? 0 : bits; });
  }
  if (builders.thread() == 0) *note_slot = note;
  const auto inverse_scale = bit_cast<float>(0x7F000000 - bit_cast<u32>(note.scale));
  write_image_pair(share, images, [&](u32 first_bits, u32 second_bits, u32& high, u32& low) {
    const float first = bit_cast<float>(first_bits) * inverse_scale;
    const float second = bit_cast<float>(second_bits) * inverse_scale;
    high = narrow_pair<Half>(first, second);
    const auto rounded = bit_cast<Vector<Half, 2>>(high);
    low = narrow_pair<Half>(first - widen(rounded.at[0]), second - widen(rounded.at[1]));
  });
}

/// Writes a loaded tile: f32 as a high image, a low one and a note, and any other as it is.
template <class Op, int Threads>
GPUPERF_DEVICE void write_images(TileShare<Op, Threads>& share, ImageBuilders<Threads>& builders, int least_split_log2,
                                 char* images, SplitNote* note_slot) {
  if constexpr (sizeof(typename Op::Element) == 4) {
    write_f32_images(share, builders, least_split_log2, images, note_slot);
  } else {
    share.store(images);
  }
}

}  // namespace gpuperf::kernels
