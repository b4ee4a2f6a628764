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

template <class Format>
GPUPERF_DEVICE void count_sampled_key(u32* counts, typename Format::Key ordered) {
  GPUPERF_UNROLL
  for (int place = 0; place < Format::key_bytes; ++place) atomic_add(counts + entry_of<Format>(ordered, place), 1U);
}

/// One warp turns a table's counts into intervals, and notes in the bookkeeping what kind of place it is for.
template <class Format, u32 SampleKeys>
GPUPERF_DEVICE void fit_table(u32* intervals, int table) {
  constexpr int digits_per_lane = digit_values / lanes;
  const int first_digit = lane_index() * digits_per_lane;
  auto& entries = *reinterpret_cast<Vector<u32, digits_per_lane>*>(&intervals[table * digit_values + first_digit]);
  const auto counts = entries;
  u32 sum = 0;
  GPUPERF_UNROLL
  for (const u32 count : counts.at) sum += count;
  u32 below = warp_running_sum(sum) - sum;
  const u32 total = Format::tables == Format::key_bytes ? SampleKeys : from_lane(below + sum, lanes - 1);
  const u32 mean = total / digit_values;
  // Five standard deviations above what an even place gives, for one count and for the sum of squares.
  const u32 most_even_square = 25 * mean + 100;
  const u32 most_even_squares = 370 * mean;
  u32 most = 0;
  u32 squares = 0;
  GPUPERF_UNROLL
  for (const u32 count : counts.at) {
    const u32 square = (count - mean) * (count - mean);
    most = larger(most, count);
    squares += square > most_even_square ? most_even_squares + 1 : square;
  }
  const bool is_even = ballot(warp_running_sum(squares) > most_even_squares) == 0;
  const bool varies = ballot(most == total) == 0;
  // A digit that the sample missed counts as an eighth of a key.
  const u32 least_width = larger(1U, 8192 / larger(total, 64U));
  const auto start_of = [&](u32 digit) {
    return is_even ? digit << digit_bits
                   : digit * least_width + below * ((1 << 16) - digit_values * least_width) / total;
  };
  GPUPERF_UNROLL
  for (int i = 0; i < digits_per_lane; ++i) {
    const u32 start = start_of(first_digit + i);
    below += counts.at[i];
    entries.at[i] = pack_interval(start, start_of(first_digit + i + 1) - start);
  }
  const int place = table < most_places ? table : dependent_place;
  if (lane_index() == 0 && varies) atomic_or(&bookkeeping().sampled_varying_places, 1U << place);
  if (lane_index() == 0 && !is_even) atomic_or(&bookkeeping().uneven_places, 1U << place);
}

/// The block turns `intervals` from the sample's counts into a code, and chooses between that and the flat one.
template <class Format, int Threads, u32 SampleKeys>
GPUPERF_DEVICE Coder<Format> fit_code(u32* intervals) {
  if (thread_index() == 0) bookkeeping().sampled_varying_places = bookkeeping().uneven_places = 0;
  sync_block();
  GPUPERF_UNROLL
  for (int first = 0; first < Format::tables; first += Threads / lanes) {
    if (first + warp_index() < Format::tables) fit_table<Format, SampleKeys>(intervals, first + warp_index());
  }
  sync_block();
  const bool is_flat = bookkeeping().uneven_places >> (Format::key_bytes - sizeof(u32)) == 0;
  return {is_flat ? Route::flat_codes : Route::fitted_codes, intervals};
}

/// After fit_code: whether buckets, which cost a pass themselves, are quicker than a pass for each varying byte.
GPUPERF_DEVICE bool buckets_save_passes(int passes) {
  return passes + 1 < count_ones(bookkeeping().sampled_varying_places);
}

}  // namespace gpuperf::kernels::radix
