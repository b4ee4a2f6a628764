#pragma once

// Sorts as many items as one block can hold. Only indices are moved until the order is known.

#include "kernels/sort/codes.cuh"
#include "kernels/sort/ranker.cuh"

namespace gpuperf::kernels::radix {

template <class Format, int Threads, int Items>
class ChipSort {
 public:
  using Key = typename Format::Key;
  using Value = typename Format::Value;
  static constexpr int capacity = Threads * Items;

  GPUPERF_DEVICE static constexpr SharedLayout layout() {
    return bucket_layout({Threads, Items}, Format::key_bytes, Format::value_bytes, Format::tables);
  }

  /// Loads the keys.
  GPUPERF_DEVICE ChipSort(Pairs from, u64 first, u32 count)
      : ranker_(count, static_cast<int>(ceil_div<u32>(count, Threads))), from_(from), first_(first), count_(count) {
    if (Format::value_bytes > 0 && thread_index() == 0)
      prefetch(global_array<Value>(from.values) + first, count * Format::value_bytes);
    keys_ = stage<Threads, capacity>(layout().keys, global_array<Key>(from.keys) + first, count);
    Rank::clear_counters();
    if (thread_index() == 0) bookkeeping().varying_places = 0;
    wait_for_copies<0>();
    sync_block();
  }

  /// Orders a bucket by the next 16 bits of its code. Those tell nearly all keys apart, and the few short runs that
  /// share them are then put right by comparing. False if there are too many such runs, or long ones.
  GPUPERF_DEVICE bool order_by_code(const Coder<Format>& coder, int bucket_bits) {
    if (coder.is_fitted()) {
      take_codes([&](Key ordered) { return coder.fitted(ordered) << bucket_bits; });
    } else {
      take_codes([&](Key ordered) { return Coder<Format>::flat(static_cast<Key>(ordered << bucket_bits)); });
    }
    sort_words();
    return settle_ties();
  }

  /// Orders any keys, with a round for each byte that varies. False if the ranks were not stable.
  GPUPERF_DEVICE bool order_by_bytes() {
    u64 differences = 0;
    ranker_.for_each_row([&](int row) {
      words()[ranker_.item(row)] = ranker_.item(row);
      if (!ranker_.is_padding(row, count_)) differences |= key_of(ranker_.item(row)) ^ key_of(0);
    });
    note_varying_places(differences);
    sync_block();
    for (u32 places = bookkeeping().varying_places; places != 0; places &= places - 1) {
      const int shift = digit_bits * lowest_place(places);
      rerank([&](int row, u32 word) {
        return ranker_.is_padding(row, count_) ? ~0U : static_cast<u32>(key_of(word) >> shift) << 24;
      });
    }
    bool is_wrong = false;
    GPUPERF_ROLLED
    for (u32 i = thread_index(); i < count_; i += Threads) {
      const u32 left = words()[larger(i, 1U) - 1];
      const u32 right = words()[i];
      is_wrong |= right >= count_ || key_of(left) > key_of(right) || (key_of(left) == key_of(right) && left > right);
    }
    return !sync_block_and_any(is_wrong);
  }

  /// To the same place in these arrays, which may be those that it came from.
  GPUPERF_DEVICE void store(Pairs to) const {
    store_array(global_array<Key>(to.keys) + first_, keys_);
    if constexpr (Format::value_bytes > 0) {
      sync_block();
      const Value* staged = stage<Threads, capacity>(layout().keys, global_array<Value>(from_.values) + first_, count_);
      wait_for_copies<0>();
      sync_block();
      store_array(global_array<Value>(to.values) + first_, staged);
    }
  }

 private:
  using Rank = Ranker<Threads, Items>;
  static constexpr u32 longest_run = 32;
  static constexpr u32 most_inversions = Rank::counter_words;

  /// Each has an index in its lower half, and in the upper any code.
  GPUPERF_DEVICE static u32* words() { return shared_at<u32>(layout().words); }
  GPUPERF_DEVICE static bool is_tie(u32 left, u32 right) { return (left ^ right) >> 16 == 0; }
  GPUPERF_DEVICE Key key_of(u32 word) const { return Format::ordered(keys_[word & 0xFFFF]); }

  template <class CodeOf>
  GPUPERF_DEVICE void take_codes(CodeOf code_of) {
    ranker_.for_each_row([&](int row) {
      const u32 code = code_of(Format::ordered(keys_[ranker_.item(row)]));
      ranker_.slots[row] = pick_bytes(ranker_.is_padding(row, count_) ? ~0U : code, 0, 0x2443);
    });
  }

  GPUPERF_DEVICE void sort_words() {
    ranker_.rank([](u32 /*count*/) {});
    ranker_.scatter(words(), [&](int row) { return pick_bytes(ranker_.slots[row], ranker_.item(row), 0x0354); });
    sync_block();
    if (thread_index() == 0) bookkeeping().inversion_count = 0;
    rerank([](int /*row*/, u32 word) { return word; });
  }

  /// Sorts the words by the digit in the slot that each is given.
  template <class SlotOf>
  GPUPERF_DEVICE void rerank(SlotOf slot_of) {
    u32 held[Items] = {};
    ranker_.for_each_row([&](int row) { ranker_.slots[row] = slot_of(row, held[row] = words()[ranker_.item(row)]); });
    Rank::clear_counters();
    sync_block();
    ranker_.rank([](u32 /*count*/) {});
    ranker_.scatter(words(), [&](int row) { return held[row]; });
    sync_block();
  }

  /// The run of ties around an inversion, as its start and end in one word. It is empty if the run has an earlier
  /// inversion, whose thread will see to it.
  GPUPERF_DEVICE u32 run_around(u32 inversion) const {
    const u32 word = words()[inversion];
    u32 start = inversion - 1;
    GPUPERF_ROLLED
    for (; start > 0 && inversion - start <= longest_run && is_tie(words()[start - 1], word); --start) {
      if (key_of(words()[start - 1]) > key_of(words()[start])) return 0;
    }
    u32 end = inversion + 1;
    GPUPERF_ROLLED
    while (end < count_ && end - start <= longest_run && is_tie(words()[end], word)) ++end;
    return start << 16 | end;
  }

  GPUPERF_DEVICE void insertion_sort(u32 start, u32 end) const {
    GPUPERF_ROLLED
    for (u32 i = start + 1; i < end; ++i) {
      const u32 word = words()[i];
      u32 hole = i;
      GPUPERF_ROLLED
      for (; hole > start && key_of(words()[hole - 1]) > key_of(word); --hole) words()[hole] = words()[hole - 1];
      words()[hole] = word;
    }
  }

  GPUPERF_DEVICE bool settle_ties() const {
    u32* const inversions = Rank::counters();
    bool gives_up = false;
    GPUPERF_ROLLED
    for (u32 i = thread_index() + 1; i < static_cast<u32>(ranker_.padded_count()); i += Threads) {
      const u32 left = words()[i - 1];
      const u32 right = words()[i];
      gives_up |= left > right;  // the ranks were not stable
      if (is_tie(left, right) && i < count_ && key_of(left) > key_of(right)) {
        inversions[atomic_add(&bookkeeping().inversion_count, 1U) % most_inversions] = i;
      }
    }
    if (sync_block_and_any(gives_up)) return false;
    const u32 count = bookkeeping().inversion_count;
    if (count == 0 || count > most_inversions) return count == 0;
    GPUPERF_ROLLED
    for (u32 i = thread_index(); i < count; i += Threads) {
      const u32 run = inversions[i] = run_around(inversions[i]);
      gives_up |= (run & 0xFFFF) - (run >> 16) > longest_run;
    }
    if (sync_block_and_any(gives_up)) return false;
    GPUPERF_ROLLED
    for (u32 i = thread_index(); i < count; i += Threads) insertion_sort(inversions[i] >> 16, inversions[i] & 0xFFFF);
    sync_block();
    return true;
  }

  template <class T>
  GPUPERF_DEVICE void store_array(T* to, const T* staged) const {
    for (u32 i = thread_index(); i < count_; i += Threads) to[i] = staged[words()[i] & 0xFFFF];
  }

  Rank ranker_;
  Pairs from_;
  u64 first_;
  u32 count_;
  const Key* keys_ = nullptr;
};

}  // namespace gpuperf::kernels::radix
