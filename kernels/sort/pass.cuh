#pragma once

// One pass over memory. Blocks take tiles in order, and learn where a tile's runs go by adding up what the tiles
// before it have published (the decoupled look-back of Merrill and Garland, as in Adinets and Merrill's Onesweep).

#include "kernels/sort/codes.cuh"
#include "kernels/sort/tile.cuh"

namespace gpuperf::kernels::radix {

/// One digit's column of the tiles' sums. The top two bits of each say what the rest is. The tag of a running total
/// alternates between passes, so that what the last pass left reads as not there yet, and nothing need be cleared.
template <class Offset>
class TileSums {
 public:
  GPUPERF_DEVICE explicit TileSums(const Arguments& arguments)
      : column_(global_array<Offset>(arguments.tile_sums) + thread_index()), total_tag_(2 + arguments.pass % 2) {}

  GPUPERF_DEVICE void publish_count(u32 tile, u32 count) const {
    store_relaxed(at(tile), count_tag << tag_shift | count);
  }
  GPUPERF_DEVICE void publish_total(u32 tile, Offset total) const {
    store_relaxed(at(tile), total_tag_ << tag_shift | total);
  }

  /// Once the pass is over.
  GPUPERF_DEVICE static Offset total_before(const Arguments& arguments, u64 tile, u32 digit) {
    return tile == 0 ? 0 : global_array<Offset>(arguments.tile_sums)[(tile - 1) * digit_values + digit] & number_mask;
  }

  /// Tens of tiles start in the time of one read, so several are read at once.
  GPUPERF_DEVICE Offset sum_before(u32 tile) const {
    Offset sum = 0;
    for (int left = static_cast<int>(tile);;) {
      Offset seen[window];
      GPUPERF_UNROLL
      for (int i = 0; i < window; ++i)
        seen[i] = i < left ? load_relaxed(at(left - 1) - i * digit_values) : total_tag_ << tag_shift;
      GPUPERF_UNROLL
      for (const Offset word : seen) {
        const Offset tag = word >> tag_shift;
        if (tag == total_tag_) return sum + (word & number_mask);
        if (tag != count_tag) break;
        sum += word & number_mask;
        --left;
      }
    }
  }

 private:
  static constexpr int window = 4;
  static constexpr int tag_shift = 8 * sizeof(Offset) - 2;
  static constexpr Offset number_mask = (Offset{1} << tag_shift) - 1;
  static constexpr Offset count_tag = 1;

  GPUPERF_DEVICE Offset* at(i64 tile) const { return column_ + tile * digit_values; }

  Offset* column_;
  Offset total_tag_;
};

/// What this launch is to do. There is a launch for each byte of the key, and the later ones may have nothing.
struct PassRole {
  int passes;
  int histogram;
  int shift;  ///< In a code.
  u32 mask;
};

template <class Format>
GPUPERF_DEVICE PassRole pass_role(const Arguments& arguments, const Coder<Format>& coder) {
  const int pass = static_cast<int>(arguments.pass);
  if (coder.has_buckets()) {
    const BucketDigits digits(coder.bucket_bits(arguments));
    return {digits.passes, pass, digits.shift(pass), digits.mask()};
  }
  // If no byte varies, a pass over the first makes the copy.
  const u32 places = Format::key_bytes == 1 ? 1 : larger(places_of(arguments.state->varying_bits), 1U);
  u32 later = places;
  GPUPERF_ROLLED
  for (int i = 0; i < pass; ++i) later &= later - 1;
  return {count_ones(places), lowest_place(later), 0, digit_values - 1};
}

template <class Format, int Threads, int Items>
GPUPERF_DEVICE void run_pass(const Arguments& arguments) {
  using PassTile = Tile<Format, Threads, Items, Format::tables>;
  using Offset = typename Format::Offset;
  using Key = typename Format::Key;
  wait_for_previous_kernel();
  let_next_kernel_start();

  const auto coder = Coder<Format>::template load<Threads>(arguments, PassTile::layout().intervals);
  const PassRole role = pass_role(arguments, coder);
  const int passes_left = role.passes - static_cast<int>(arguments.pass);
  if (passes_left <= 0) return;
  const Pairs to = passes_left % 2 == 1 ? arguments.output : arguments.spare;
  const Pairs last_written = passes_left % 2 == 1 ? arguments.spare : arguments.output;
  const Pairs from = arguments.pass == 0 ? arguments.input : last_written;

  u32* const next_tile = &arguments.state->next_tile[arguments.pass];
  const bool takes_tickets = thread_index() == Threads - 1;
  if (takes_tickets) bookkeeping().ticket = atomic_add(next_tile, 1U);
  const bool has_digit = thread_index() <= static_cast<int>(role.mask);
  const Offset digit_first = sum_of_lower_digits(
      has_digit ? static_cast<Offset>(arguments.state->histograms[role.histogram][thread_index()]) : 0);
  const TileSums<Offset> sums(arguments);

  for (u32 index = bookkeeping().ticket; index < arguments.tile_count; index = bookkeeping().ticket) {
    const u64 first = u64{index} * arguments.tile_items;
    PassTile tile(static_cast<u32>(smaller<u64>(arguments.count - first, arguments.tile_items)), Items);
    tile.load(from, first);
    if (coder.is_fitted()) {
      tile.take_digits([&](Key ordered) { return coder.fitted(ordered) >> role.shift & role.mask; });
    } else if (coder.has_buckets()) {
      tile.take_digits([&](Key ordered) { return coder.flat(ordered) >> role.shift & role.mask; });
    } else {
      tile.take_bytes(role.histogram);
    }
    const u32 count = tile.rank([&](u32 known) {
                            if (has_digit) sums.publish_count(index, known);
                          })
                          .count;
    tile.place();
    if (has_digit) {
      const Offset before = sums.sum_before(index);
      sums.publish_total(index, before + count);
      tile.set_destination(digit_first + before);
    }
    tile.store(to);
    if (takes_tickets) bookkeeping().ticket = atomic_add(next_tile, 1U);
    sync_block();
  }
}

}  // namespace gpuperf::kernels::radix
