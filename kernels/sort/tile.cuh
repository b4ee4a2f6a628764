#pragma once

// One tile's part in a pass. Keys and values are copied to shared memory and stay where they land; what is sorted is
// a word for each, of its digit and its index. They are then fetched in that order and written in runs.
//
//   load, take_digits, rank, place, set_destination, store, and a barrier before the next tile

#include "kernels/sort/ranker.cuh"

namespace gpuperf::kernels::radix {

template <class Format, int Threads, int Items, int CodeTables>
class Tile {
 public:
  using Key = typename Format::Key;
  using Value = typename Format::Value;
  using Offset = typename Format::Offset;
  static constexpr int capacity = Threads * Items;

  GPUPERF_DEVICE static constexpr SharedLayout layout() {
    return shared_layout({Threads, Items}, Format::key_bytes, Format::value_bytes, CodeTables);
  }

  /// `rows` times the threads must cover `count`.
  GPUPERF_DEVICE Tile(u32 count, int rows) : ranker_(count, rows), count_(count) {}

  GPUPERF_DEVICE void start_loading(Pairs from, u64 first) {
    keys_ = stage<Threads, capacity>(layout().keys, global_array<Key>(from.keys) + first, count_);
    if constexpr (Format::value_bytes > 0) {
      values_ = stage<Threads, capacity>(layout().values, global_array<Value>(from.values) + first, count_);
    }
    Ranker<Threads, Items>::clear_counters();
  }

  /// The values follow meanwhile.
  GPUPERF_DEVICE static void wait_for_keys() {
    wait_for_copies<(Format::value_bytes > 0 ? 1 : 0)>();
    sync_block();
  }

  GPUPERF_DEVICE void load(Pairs from, u64 first) {
    start_loading(from, first);
    wait_for_keys();
  }

  /// `digit_of` takes a key's ordered bits, and may be given rubbish for padding. Only its lowest byte counts.
  template <class DigitOf>
  GPUPERF_DEVICE void take_digits(DigitOf digit_of) {
    ranker_.for_each_row([&](int row) {
      const Key ordered = Format::ordered(keys_[ranker_.item(row)]);
      u32 slot = digit_of(ordered) << 24;
      // Carrying a short key's other byte along saves fetching the key again.
      if constexpr (Format::key_bytes == 2) slot |= (ordered ^ ordered >> digit_bits ^ slot >> 24) & 0xFF;
      ranker_.slots[row] = slot;
    });
    if (padding() > 0) {
      ranker_.for_each_row([&](int row) { ranker_.slots[row] |= ranker_.is_padding(row, count_) ? 0xFF000000 : 0; });
    }
  }

  GPUPERF_DEVICE void take_bytes(int place) {
    place_ = place;
    take_digits([&](Key ordered) -> u32 {
      if constexpr (Format::key_bytes == 1) return ordered;
      return pick_bytes(static_cast<u32>(ordered), static_cast<u32>(u64{ordered} >> 32), place);
    });
  }

  /// The bits in which this thread's keys differ from `reference`.
  GPUPERF_DEVICE Key differences_from(Key reference) const {
    Key differences = 0;
    GPUPERF_ROLLED
    for (u32 i = thread_index(); i < count_; i += Threads)
      differences |= static_cast<Key>(Format::ordered(keys_[i]) ^ reference);
    return differences;
  }

  /// A digit's owner hears its count as early as it is known, and gets it again in the result.
  template <class OnCount>
  GPUPERF_DEVICE DigitRun rank(OnCount on_count) {
    const u32 excess = thread_index() == digit_values - 1 ? padding() : 0;
    const DigitRun run = ranker_.rank([&](u32 count) { on_count(count - excess); });
    run_first_ = run.first;
    return {run.first, run.count - excess};
  }

  GPUPERF_DEVICE void place() {
    ranker_.scatter(words(), [&](int row) { return with_number(ranker_.slots[row], ranker_.item(row)); });
    sync_block();
  }

  /// For a digit's owner: where in the output the tile's first item with that digit goes.
  GPUPERF_DEVICE void set_destination(Offset first) const { destinations()[thread_index()] = first - run_first_; }

  GPUPERF_DEVICE void store(Pairs to) const {
    const bool is_unstable = has_words_out_of_order();
    wait_for_copies<0>();
    if (sync_block_and_any(is_unstable)) sort_words();
    constexpr int batch = 4;
    int position = opaque(thread_index());
    GPUPERF_UNROLL
    for (int rows = batch; rows <= Items; rows += batch) {
      if (static_cast<int>(count_) < rows * Threads) break;
      GPUPERF_UNROLL
      for (int i = 0; i < batch; ++i, position += Threads) store_item(to, position);
    }
    GPUPERF_UNROLL
    for (int i = 0; i < batch; ++i, position += Threads) {
      if (position < static_cast<int>(count_)) store_item(to, position);
    }
  }

 private:
  GPUPERF_DEVICE static u32* words() { return shared_at<u32>(layout().words); }
  GPUPERF_DEVICE static Offset* destinations() { return reinterpret_cast<Offset*>(bookkeeping().destinations); }
  GPUPERF_DEVICE int word_count() const { return ranker_.padded_count(); }
  GPUPERF_DEVICE u32 padding() const { return word_count() - count_; }

  GPUPERF_DEVICE bool has_words_out_of_order() const {
    bool found = false;
    GPUPERF_UNROLL
    for (int row = 0; row < Items; row += 4) {
      const int i = row * Threads + 4 * thread_index();
      if (row * Threads >= word_count()) break;
      Vector<u32, 4> four = {{~0U, ~0U, ~0U, ~0U}};
      if (i < word_count()) four = *reinterpret_cast<const Vector<u32, 4>*>(words() + i);
      u32 next = from_lane(four.at[0], lane_index() + 1);
      if (lane_index() == lanes - 1) next = i + 4 < word_count() ? words()[i + 4] : ~0U;
      found |= four.at[0] > four.at[1] || four.at[1] > four.at[2] || four.at[2] > four.at[3] || four.at[3] > next;
    }
    return found;
  }

  /// By exchanging neighbours, which is enough: only items of one row can have been ranked out of turn.
  GPUPERF_DEVICE void sort_words() const {
    for (bool moved = true; moved;) {
      moved = false;
      GPUPERF_ROLLED
      for (int parity = 0; parity < 2; ++parity) {
        GPUPERF_ROLLED
        for (int i = 2 * thread_index() + parity; i + 1 < word_count(); i += 2 * Threads) {
          const u32 left = words()[i];
          const u32 right = words()[i + 1];
          moved |= left > right;
          words()[i] = smaller(left, right);
          words()[i + 1] = larger(left, right);
        }
        moved = sync_block_and_any(moved);
      }
    }
  }

  GPUPERF_DEVICE Key key_of(u32 word) const {
    if constexpr (Format::key_bytes == 1) {
      return Format::ordered(static_cast<Key>(digit_in(word)));
    } else if constexpr (Format::key_bytes == 2) {
      return Format::ordered(static_cast<Key>(pick_bytes(word, 0, place_ == 0 ? 0x4403 : 0x4430)));
    } else {
      return keys_[number_in(word)];
    }
  }

  GPUPERF_DEVICE void store_item(Pairs to, int position) const {
    const u32 word = words()[position];
    const Offset destination = destinations()[digit_in(word)] + position;
    global_array<Key>(to.keys)[destination] = key_of(word);
    if constexpr (Format::value_bytes > 0) global_array<Value>(to.values)[destination] = values_[number_in(word)];
  }

  Ranker<Threads, Items> ranker_;
  u32 count_;
  u32 run_first_ = 0;
  int place_ = 0;
  const Key* keys_ = nullptr;
  const Value* values_ = nullptr;
};

}  // namespace gpuperf::kernels::radix
