#pragma once

// Fits a code (see codes.cuh) to a sample of the keys.

#include "kernels/sort/codes.cuh"

namespace gpuperf::kernels::radix {

/// A place in the `draw`th of `draws` equal stretches of the input, so that sorted input is sampled fairly too.
GPUPERF_DEVICE u64 sample_position(u64 draw, u32 draws, u64 count) {
  const u64 first = draw * count / draws;
  const u64 stretch = (draw + 1) * count / draws - first;
  return first + ((scramble(draw) >> 40) * stretch >> 24);
}

template <class Key>
GPUPERF_DEVICE void count_sampled_key(u32* counts, Key ordered) {
  GPUPERF_UNROLL
  for (int place = 0; place < static_cast<int>(sizeof(Key)); ++place) {
    atomic_add(counts + (place << digit_bits) + (ordered >> digit_bits * place & 0xFF), 1U);
  }
}

/// One warp turns a place's counts into intervals, and notes in the bookkeeping what kind of place it is.
template <u32 SampleKeys>
GPUPERF_DEVICE void fit_place(u32* intervals, int place) {
  constexpr int digits_per_lane = digit_values / lanes;
  constexpr int mean = SampleKeys / digit_values;
  // Five standard deviations above what an even place gives, for one count and for the sum of squares.
  constexpr int most_even_square = 25 * mean + 100;
  constexpr int most_even_squares = 370 * mean;
  // No digit goes without, since the sample may have missed it.
  constexpr u32 least_width = larger(1U, 8192 / SampleKeys);

  const int first_digit = lane_index() * digits_per_lane;
  auto& entries = *reinterpret_cast<Vector<u32, digits_per_lane>*>(&intervals[place * digit_values + first_digit]);
  const auto counts = entries;
  u32 sum = 0;
  u32 most = 0;
  u32 squares = 0;
  GPUPERF_UNROLL
  for (const u32 count : counts.at) {
    const u32 square = (count - mean) * (count - mean);
    sum += count;
    most = larger(most, count);
    squares += square > most_even_square ? most_even_squares + 1 : square;
  }
  const bool is_even = ballot(warp_running_sum(squares) > most_even_squares) == 0;
  const bool varies = ballot(most == SampleKeys) == 0;
  u32 below = warp_running_sum(sum) - sum;
  const auto start_of = [&](u32 digit) {
    return is_even ? digit << digit_bits
                   : digit * least_width + below * ((1 << 16) - digit_values * least_width) / SampleKeys;
  };
  GPUPERF_UNROLL
  for (int i = 0; i < digits_per_lane; ++i) {
    const u32 start = start_of(first_digit + i);
    below += counts.at[i];
    entries.at[i] = pack_interval(start, start_of(first_digit + i + 1) - start);
  }
  if (lane_index() == 0 && varies) atomic_or(&bookkeeping().sampled_varying_places, 1U << place);
  if (lane_index() == 0 && !is_even) atomic_or(&bookkeeping().uneven_places, 1U << place);
}

/// The block turns `intervals` from the sample's counts into a code, and chooses between that and the flat one.
template <class Format, u32 SampleKeys>
GPUPERF_DEVICE Coder<Format> fit_code(u32* intervals) {
  if (thread_index() == 0) bookkeeping().sampled_varying_places = bookkeeping().uneven_places = 0;
  sync_block();
  if (warp_index() < Format::key_bytes) fit_place<SampleKeys>(intervals, warp_index());
  sync_block();
  const bool is_flat = bookkeeping().uneven_places >> (Format::key_bytes - sizeof(u32)) == 0;
  return {is_flat ? Route::flat_codes : Route::fitted_codes, intervals};
}

/// After fit_code: whether buckets, which cost a pass themselves, are quicker than a pass for each varying byte.
GPUPERF_DEVICE bool buckets_save_passes(int passes) {
  return passes + 1 < count_ones(bookkeeping().sampled_varying_places);
}

}  // namespace gpuperf::kernels::radix
