#pragma once

// Ranks a block's items by one digit, with one atomic addition each.
//
// Each warp has consecutive items, 32 to a row, and counters of its own, so the value that an addition returns is the
// item's rank among the warp's items with that digit. That rank is stable if lanes that meet at a counter are served
// from the lowest up. GPUs do that but do not promise it, so every user of this class checks the order that results.

#include "kernels/sort/block.cuh"

namespace gpuperf::kernels::radix {

/// For the owner of a digit: where its items lie once ranked.
struct DigitRun {
  u32 first;
  u32 count;
};

/// A slot holds a digit in its top byte, a number in the next two, and in the lowest whatever the caller likes.
GPUPERF_DEVICE u32 digit_in(u32 slot) { return slot >> 24; }
GPUPERF_DEVICE u32 number_in(u32 slot) { return pick_bytes(slot, 0, 0x4421); }
GPUPERF_DEVICE u32 with_number(u32 slot, u32 number) { return pick_bytes(slot, number, 0x3540); }

template <int Threads, int Items>
class Ranker {
 public:
  static_assert(Threads >= digit_values && Threads % 128 == 0 && Threads * Items <= 1 << 15);
  /// Two warps share each word.
  static constexpr int counter_rows = Threads / lanes / 2;
  static constexpr int counter_words = counter_rows * digit_values;

  /// Rows past those in use are left alone. The last warp's padding is given the highest digit.
  u32 slots[Items] = {};

  /// `rows` times the threads must cover `count`. Warps that get no items do nothing.
  GPUPERF_DEVICE Ranker(u32 count, int rows)
      : rows_(rows),
        first_item_(opaque(warp_index() * rows * lanes + lane_index())),
        is_idle_(static_cast<u32>(warp_index() * rows * lanes) >= count),
        padded_count_(static_cast<int>(ceil_div<u32>(count, rows * lanes)) * rows * lanes) {}

  GPUPERF_DEVICE static u32* counters() { return shared_at<u32>(sizeof(Bookkeeping)); }
  GPUPERF_DEVICE static void clear_counters() { clear_words<Threads, counter_words>(counters()); }

  GPUPERF_DEVICE int padded_count() const { return padded_count_; }
  GPUPERF_DEVICE int item(int row) const { return first_item_ + row * lanes; }
  GPUPERF_DEVICE bool is_padding(int row, u32 count) const {
    return static_cast<int>(count) - first_item_ <= row * lanes;
  }

  template <class Visit>
  GPUPERF_DEVICE void for_each_row(Visit visit) const {
    if (is_idle_) return;
    GPUPERF_UNROLL
    for (int row = 0; row < Items; ++row) {
      if (row >= rows_) break;
      visit(row);
    }
  }

  /// The counters must be clear. A digit's owner hears its count, padding included, as early as it is known.
  template <class OnCount>
  GPUPERF_DEVICE DigitRun rank(OnCount on_count) {
    if (!is_idle_) rank_within_warp();
    sync_block();
    u32 count = 0;
    if (owns_digit()) {
      GPUPERF_UNROLL
      for (int i = 0; i < counter_rows; ++i) count += counters()[i * digit_values + thread_index()];
      count = (count & 0xFFFF) + (count >> 16);
      on_count(count);
    }
    const u32 first = sum_of_lower_digits(count);
    if (owns_digit()) {
      u32 pairs[counter_rows];
      GPUPERF_UNROLL
      for (int i = 0; i < counter_rows; ++i) pairs[i] = counters()[i * digit_values + thread_index()];
      u32 next = first;
      GPUPERF_UNROLL
      for (int i = 0; i < counter_rows; ++i) {
        const u32 starts = next * 0x10001 + (pairs[i] << 16);
        counters()[i * digit_values + thread_index()] = starts;
        next = (starts + pairs[i]) >> 16;
      }
    }
    sync_block();
    return {first, count};
  }

  /// After rank(): puts each row's word where its item belongs.
  template <class Word, class WordOf>
  GPUPERF_DEVICE void scatter(Word* words, WordOf word_of) const {
    constexpr int batch = 4;  // a load cannot move above a store, so the loads are grouped by hand
    const u16* starts = reinterpret_cast<const u16*>(warp_counters()) + warp_index() % 2;
    u32 firsts[batch] = {};
    for_each_row([&](int row) {
      GPUPERF_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (row % batch == 0 && row + i < Items) firsts[i] = starts[2 * digit_in(slots[row + i])];
      }
      words[firsts[row % batch] + number_in(slots[row])] = word_of(row);
    });
  }

 private:
  /// From this many lanes in a row, a digit is cheaper to count by voting than by queueing at its counter.
  static constexpr int least_common_lanes = 6;

  GPUPERF_DEVICE static u32* warp_counters() { return counters() + (warp_index() / 2 << digit_bits); }

  GPUPERF_DEVICE void rank_within_warp() {
    u32* const mine = warp_counters();
    const u32 one = warp_index() % 2 == 0 ? 1 : 1 << 16;
    const u32 take_rank = warp_index() % 2 == 0 ? 0x3540 : 0x3760;

    u32 best = 0;  // lanes, then the digit
    GPUPERF_UNROLL
    for (int lane = 5; lane < lanes; lane += 11) {
      const u32 digit = from_lane(digit_in(slots[0]), lane);
      best = larger(best, count_ones(ballot(digit_in(slots[0]) == digit)) << digit_bits | digit);
    }
    if (best >> digit_bits < least_common_lanes) {
      for_each_row([&](int row) {
        slots[row] = pick_bytes(slots[row], atomic_add(mine + digit_in(slots[row]), one), take_rank);
        sync_warp();
      });
      return;
    }
    const u32 common = best % digit_values;
    const u32 lanes_below = (1U << lane_index()) - 1;
    u32 seen = 0;
    for_each_row([&](int row) {
      const bool is_common = digit_in(slots[row]) == common;
      const u32 voters = ballot(is_common);
      u32 before = seen + count_ones(voters & lanes_below) * one;
      if (!is_common) before = atomic_add(mine + digit_in(slots[row]), one);
      slots[row] = pick_bytes(slots[row], before, take_rank);
      seen += count_ones(voters) * one;
    });
    if (lane_index() == 0) atomic_add(mine + common, seen);
  }

  int rows_;
  int first_item_;
  bool is_idle_;
  int padded_count_;
};

}  // namespace gpuperf::kernels::radix
