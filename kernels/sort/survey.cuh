#pragma once

// The kernels that come before the passes: sample the keys, choose a route, and count the digits.

#include "kernels/sort/fit.cuh"

namespace gpuperf::kernels::radix {

/// Clears the state. If there may be buckets, each thread also draws a key from its own stretch of the input.
template <class Format>
GPUPERF_DEVICE void run_sample(const Arguments& arguments) {
  using Key = typename Format::Key;
  let_next_kernel_start();
  if (block_index() == 0) {
    for (u32 i = thread_index(); i < sizeof(State) / sizeof(u32); i += survey_threads) {
      reinterpret_cast<u32*>(arguments.state)[i] = 0;
    }
  }
  if (!Format::has_codes || arguments.flat_bits == 0) return;

  constexpr int entries = Format::tables * digit_values;
  u32* const counts = shared_at<u32>(0);
  const u64 draw = block_index() * survey_threads + thread_index();
  const Key ordered =
      Format::ordered(global_array<Key>(arguments.input.keys)[sample_position(draw, sample_keys, arguments.count)]);
  clear_words<survey_threads, entries>(counts);
  sync_block();
  count_sampled_key<Format>(counts, ordered);
  constexpr int spacing = sample_keys / trial_keys;
  if (draw % spacing == 0) global_array<Key>(arguments.trial_sample)[draw / spacing] = ordered;
  sync_block();
  for (int i = thread_index(); i < entries; i += survey_threads) {
    arguments.sample_counts[block_index() * entries + i] = static_cast<u16>(counts[i]);
  }
}

struct FitFindings {
  Bookkeeping bookkeeping;
  u32 intervals[most_code_tables * digit_values];  ///< The sample's counts, at first.
  u32 bucket_loads[(1 << most_trial_bits) / 4];    ///< A byte each.
  u32 colliding_pairs;
  u32 lone_keys;
};
static_assert(sizeof(FitFindings) <= fit_shared_bytes);

/// Whether the sample falls into the buckets about as evenly as chance allows. It does not if the key's bytes depend
/// on each other.
template <class Format>
GPUPERF_DEVICE bool spreads_evenly(const Arguments& arguments, const Coder<Format>& coder, FitFindings& findings) {
  constexpr int keys_per_thread = trial_keys / survey_threads;
  const int bits = smaller(coder.bucket_bits(arguments), most_trial_bits);
  const u32 most_load = 7 + (4 * trial_keys >> bits);
  typename Format::Key keys[keys_per_thread];
  GPUPERF_UNROLL
  for (int i = 0; i < keys_per_thread; ++i) {
    keys[i] = global_array<typename Format::Key>(arguments.trial_sample)[i * survey_threads + thread_index()];
  }
  u32 pairs = 0;
  u32 lone_keys = 0;
  bool is_crowded = false;
  GPUPERF_UNROLL
  for (const auto ordered : keys) {
    const bool is_lone = coder.is_fitted() && coder.surely_has_own_bucket(ordered, bits);
    lone_keys += count_ones(ballot(is_lone));
    if (is_lone) continue;
    const u32 bucket = bucket_of(coder.code(ordered), bits);
    const u32 shift = bucket % 4 * 8;
    const u32 load = atomic_add(&findings.bucket_loads[bucket / 4], 1U << shift) >> shift & 0xFF;
    pairs += load;
    is_crowded |= load >= smaller(most_load, 0xFFU);
  }
  pairs = warp_running_sum(pairs);
  if (lane_index() == lanes - 1) atomic_add(&findings.colliding_pairs, pairs);
  if (lane_index() == 0) atomic_add(&findings.lone_keys, lone_keys);
  constexpr u32 all_pairs = trial_keys / 2 * trial_keys;
  return !sync_block_and_any(is_crowded) && findings.colliding_pairs <= (all_pairs >> bits) * 3 / 2;
}

/// One block chooses the route.
template <class Format>
GPUPERF_DEVICE void run_fit(const Arguments& arguments) {
  constexpr int entries = Format::tables * digit_values;
  FitFindings& findings = *shared_at<FitFindings>(0);
  clear_words<survey_threads, sizeof(FitFindings) / sizeof(u32)>(shared_at<u32>(0));
  wait_for_previous_kernel();
  let_next_kernel_start();
  sync_block();
  for (int pair = thread_index(); pair < entries / 2; pair += survey_threads) {
    u32 two_counts = 0;
    GPUPERF_UNROLL
    for (int block = 0; block < sample_blocks; ++block) {
      two_counts += global_array<u32>(arguments.sample_counts)[block * entries / 2 + pair];
    }
    reinterpret_cast<Vector<u32, 2>*>(findings.intervals)[pair] = {{two_counts & 0xFFFF, two_counts >> 16}};
  }
  const Coder<Format> coder = fit_code<Format, survey_threads, sample_keys>(findings.intervals);
  for (int i = thread_index(); i < entries; i += survey_threads) arguments.intervals[i] = findings.intervals[i];
  if (!buckets_save_passes(BucketDigits(coder.bucket_bits(arguments)).passes)) return;
  if (!spreads_evenly(arguments, coder, findings)) return;
  if (coder.is_fitted() && findings.lone_keys < arguments.least_lone_keys) return;
  if (thread_index() == 0) arguments.state->route = coder.route();
}

/// A block's histograms of up to `Places` digits. Lanes count in separate copies, as far as they fit, so that they
/// use separate banks.
template <int Places, int Words>
struct DigitCounts {
  static constexpr int copies = smaller(Words / Places / digit_values, lanes);

  GPUPERF_DEVICE static void add(int place, u32 digit) {
    atomic_add(&shared_at<u32>(0)[place * digit_values * copies + lane_index() % copies] + u64{digit} * copies, 1U);
  }

  GPUPERF_DEVICE static void add_to_histograms(State& state) {
    sync_block();
    for (int i = thread_index(); i < Places * digit_values; i += survey_threads) {
      u32 sum = 0;
      GPUPERF_UNROLL
      for (int copy = 0; copy < copies; ++copy)
        sum += shared_at<u32>(0)[i * copies + (copy + i * copies / lanes) % copies];
      if (sum > 0) atomic_add(&state.histograms[i / digit_values][i % digit_values], u64{sum});
    }
  }
};

/// From the last key to the first, so that what the cache keeps is what the first pass wants first.
template <class Format, class Visit>
GPUPERF_DEVICE void for_each_key(const Arguments& arguments, Visit visit) {
  using Key = typename Format::Key;
  using Range = AlignedRange<Key, i64>;
  using Keys = Vector<Key, Range::vector_items>;
  constexpr int depth = 4;
  const Key* keys = global_array<Key>(arguments.input.keys);
  const Range range(keys, static_cast<i64>(arguments.count));
  const auto* vectors = reinterpret_cast<const Vector<u32, 4>*>(keys + range.head);
  const i64 step = i64{block_count()} * survey_threads;
  i64 next = range.vectors - 1 - block_index() * survey_threads - thread_index();
  Vector<u32, 4> coming[depth];
  GPUPERF_UNROLL
  for (int i = 0; i < depth; ++i) {
    if (next >= i * step) coming[i] = vectors[next - i * step];
  }
  while (next >= 0) {
    GPUPERF_UNROLL
    for (int i = 0; i < depth; ++i, next -= step) {
      if (next < 0) break;
      const auto now = bit_cast<Keys>(coming[i]);
      if (next >= depth * step) coming[i] = vectors[next - depth * step];
      GPUPERF_UNROLL
      for (const Key key : now.at) visit(Format::ordered(key));
    }
  }
  const i64 loose = thread_index() < range.head ? thread_index() : range.tail + thread_index() - range.head;
  if (block_index() == 0 && loose < static_cast<i64>(arguments.count)) visit(Format::ordered(keys[loose]));
}

template <class Format, int Words>
GPUPERF_DEVICE void count_bytes(const Arguments& arguments) {
  using Key = typename Format::Key;
  using Counts = DigitCounts<Format::key_bytes, Words>;
  const Key reference = Format::ordered(*global_array<Key>(arguments.input.keys));
  u64 differences = 0;
  for_each_key<Format>(arguments, [&](Key ordered) {
    if constexpr (Format::key_bytes > 1) differences |= ordered ^ reference;
    GPUPERF_UNROLL
    for (int place = 0; place < Format::key_bytes; ++place) Counts::add(place, ordered >> digit_bits * place & 0xFF);
  });
  Counts::add_to_histograms(*arguments.state);
  differences = warp_or(differences);
  if (lane_index() == 0 && (differences & ~load_relaxed(&arguments.state->varying_bits)) != 0) {
    atomic_or(&arguments.state->varying_bits, differences);
  }
}

template <class Format, int Words, class CodeOf>
GPUPERF_DEVICE void count_codes(const Arguments& arguments, BucketDigits digits, CodeOf code_of) {
  constexpr int most_passes = Format::key_bytes == 4 ? 2 : 3;
  using Counts = DigitCounts<Format::key_bytes / 2, Words>;
  for_each_key<Format>(arguments, [&](typename Format::Key ordered) {
    const u32 code = code_of(ordered);
    GPUPERF_UNROLL
    for (int pass = 0; pass < most_passes; ++pass) {
      if (pass < digits.passes) Counts::add(pass, code >> digits.shift(pass) & digits.mask());
    }
  });
  Counts::add_to_histograms(*arguments.state);
}

/// Counts the digits of every pass, and clears the tiles' sums.
template <class Format, int Words>
GPUPERF_DEVICE void run_count(const Arguments& arguments) {
  using Key = typename Format::Key;
  clear_words<survey_threads, Words>(shared_at<u32>(0));
  wait_for_previous_kernel();
  let_next_kernel_start();
  const auto coder = Coder<Format>::template load<survey_threads>(arguments, Words * sizeof(u32));
  const u64 sum_vectors = arguments.tile_count * digit_values * sizeof(typename Format::Offset) / 16;
  for (u64 i = block_index() * survey_threads + thread_index(); i < sum_vectors;
       i += u64{survey_threads} * block_count()) {
    global_array<Vector<u32, 4>>(arguments.tile_sums)[i] = {};
  }
  sync_block();
  if constexpr (Format::has_codes) {
    if (coder.has_buckets()) {
      const BucketDigits digits(coder.bucket_bits(arguments));
      if (coder.is_fitted()) {
        count_codes<Format, Words>(arguments, digits, [&](Key ordered) { return coder.fitted(ordered); });
      } else {
        count_codes<Format, Words>(arguments, digits, [&](Key ordered) { return coder.flat(ordered); });
      }
      return;
    }
  }
  count_bytes<Format, Words>(arguments);
}

}  // namespace gpuperf::kernels::radix
