#pragma once

// The whole sort in one launch, for as many items as the blocks that run at once can hold. In a pass they tell each
// other their counts, meet, write their tiles, and meet again. Wide keys need only one pass, into buckets.

#include "kernels/sort/bucket.cuh"
#include "kernels/sort/fit.cuh"

namespace gpuperf::kernels::radix {

template <class Format, int Threads, int Items, int BucketItems>
class ResidentSort {
 public:
  GPUPERF_DEVICE explicit ResidentSort(const Arguments& arguments)
      : arguments_(arguments),
        first_(block_index() * arguments.tile_items),
        count_(smaller(static_cast<u32>(arguments.count) - first_, arguments.tile_items)),
        meeting_(arguments.meeting) {}

  GPUPERF_DEVICE void run() {
    if (block_count() == 1) {
      if (Format::key_bytes > 1 && sort_alone()) return;
    } else if constexpr (BucketItems > 0) {
      if (sort_by_buckets()) return;
    }
    sort_by_bytes();
  }

 private:
  using Key = typename Format::Key;
  using BlockTile = Tile<Format, Threads, Items, (BucketItems > 0 ? Format::tables : 0)>;
  static constexpr int sampled_keys = 2048;

  /// For the owner of a digit: where the digit's items go, from all blocks and from this one.
  struct Share {
    DigitRun all;
    u32 destination;
  };

  GPUPERF_DEVICE BlockTile new_tile() const { return {count_, static_cast<int>(ceil_div<u32>(count_, Threads))}; }

  /// Ranks and places the tile, while the blocks' counts travel. `on_met` may read what else they have told.
  template <class OnMet>
  GPUPERF_DEVICE Share share_out(BlockTile& tile, OnMet on_met) {
    const DigitRun own = tile.rank(
        [&](u32 count) { arguments_.reports[block_index()].counts[thread_index()] = static_cast<u16>(count); });
    if (block_count() > 1) meeting_.arrive();
    tile.place();
    if (block_count() == 1) return {own, own.first};
    clear_words<Threads, 2 * digit_values>(Ranker<Threads, Items>::counters());
    sync_block();
    meeting_.wait();
    on_met();
    return read_reports();
  }

  GPUPERF_DEVICE Share read_reports() const {
    constexpr int digit_pairs = digit_values / 2;
    constexpr int groups = Threads / digit_pairs;
    constexpr int batch = 16;
    const int pair = thread_index() % digit_pairs;
    u32 all[2] = {};
    u32 before[2] = {};
    GPUPERF_ROLLED
    for (int first = thread_index() / digit_pairs; first < block_count(); first += batch * groups) {
      const u32* next = reinterpret_cast<const u32*>(arguments_.reports + first) + pair;
      u32 counts[batch];
      GPUPERF_UNROLL
      for (int i = 0; i < batch; ++i, next += Threads) counts[i] = i * groups < block_count() - first ? *next : 0;
      // The halves are told apart afterwards: the sum of the upper ones gives away that of the lower.
      GPUPERF_UNROLL
      for (int i = 0; i < batch; ++i) {
        all[0] += counts[i];
        all[1] += counts[i] >> 16;
        if (i * groups < block_index() - first) {
          before[0] += counts[i];
          before[1] += counts[i] >> 16;
        }
      }
    }
    u32* const sums = Ranker<Threads, Items>::counters();
    atomic_add(sums + pair, all[0] - (all[1] << 16));
    atomic_add(sums + digit_pairs + pair, all[1]);
    atomic_add(sums + digit_values + pair, before[0] - (before[1] << 16));
    atomic_add(sums + digit_values + digit_pairs + pair, before[1]);
    sync_block();
    const int mine = thread_index() % 2 * digit_pairs + thread_index() % digit_values / 2;
    const u32 first = sum_of_lower_digits(sums[mine]);
    return {{first, sums[mine]}, first + sums[digit_values + mine]};
  }

  GPUPERF_DEVICE void meet() {
    meeting_.arrive();
    meeting_.wait();
  }

  GPUPERF_DEVICE void sort_by_bytes() {
    constexpr bool skips_places = Format::key_bytes > 2;
    if (thread_index() == 0) bookkeeping().varying_places = 0;
    const Key reference = skips_places ? Format::ordered(*global_array<Key>(arguments_.input.keys)) : 0;

    // Which places vary is known only after the first meeting, so the lowest always has its pass.
    u32 places = (1U << Format::key_bytes) - 1;
    for (Pairs from = arguments_.input;; meet()) {
      const int place = lowest_place(places);
      const bool finds_places = skips_places && place == 0;
      BlockTile tile = new_tile();
      tile.load(from, first_);
      if (finds_places) {
        note_varying_places(tile.differences_from(reference));
        sync_block();
        if (thread_index() == 0) arguments_.varying_places[block_index()] = bookkeeping().varying_places;
      }
      tile.take_bytes(place);
      const Share share = share_out(tile, [&] {
        if (finds_places && thread_index() < block_count()) {
          atomic_or(&bookkeeping().varying_places, arguments_.varying_places[thread_index()]);
        }
      });
      if (owns_digit()) tile.set_destination(share.destination);
      places &= finds_places ? bookkeeping().varying_places & ~1U : places - 1;
      from = count_ones(places) % 2 == 0 ? arguments_.output : arguments_.spare;
      tile.store(from);
      if (places == 0) return;
    }
  }

  GPUPERF_DEVICE bool sort_alone() const {
    ChipSort<Format, Threads, Items> sort(arguments_.input, 0, count_);
    const bool is_ordered = sort.order_by_bytes();
    if (is_ordered) sort.store(arguments_.output);
    return is_ordered;
  }

  /// Every block draws the same sample, and so comes to the same code without a meeting.
  GPUPERF_DEVICE Coder<Format> fit_to_sample(Key& one_key) const {
    constexpr int draws = 1024;
    constexpr int neighbours = sampled_keys / draws;
    u32* const intervals = shared_at<u32>(BlockTile::layout().intervals);
    Key keys[ceil_div(sampled_keys, Threads)];
    GPUPERF_UNROLL
    for (int i = 0; i * Threads < sampled_keys; ++i) {
      const u32 draw = (i * Threads + thread_index()) % sampled_keys;
      const u64 position = sample_position(draw / neighbours, draws, arguments_.count) + draw % neighbours;
      keys[i] = Format::ordered(global_array<Key>(arguments_.input.keys)[smaller(position, arguments_.count - 1)]);
    }
    clear_words<Threads, Format::tables * digit_values>(intervals);
    if (thread_index() < digit_values / 32) bookkeeping().lone_buckets[thread_index()] = 0;
    sync_block();
    GPUPERF_UNROLL
    for (int i = 0; i * Threads < sampled_keys; ++i) {
      if (i * Threads + thread_index() < sampled_keys) count_sampled_key<Format>(intervals, keys[i]);
    }
    one_key = keys[0];
    return fit_code<Format, Threads, sampled_keys>(intervals);
  }

  /// False, with nothing written, if the keys do not suit.
  GPUPERF_DEVICE bool sort_by_buckets() {
    BlockTile tile = new_tile();
    tile.start_loading(arguments_.input, first_);
    Key sampled = 0;
    const Coder<Format> coder = fit_to_sample(sampled);
    const int bits = coder.bucket_bits(arguments_);
    tile.wait_for_keys();
    if (!buckets_save_passes(1)) return abandon();
    if (coder.is_fitted()) {
      const u32 bucket = bucket_of(coder.fitted(sampled), bits);
      if (coder.surely_has_own_bucket(sampled, bits))
        atomic_or(bookkeeping().lone_buckets + bucket / 32, 1U << bucket % 32);
      tile.take_digits([&](Key ordered) { return bucket_of(coder.fitted(ordered), bits); });
    } else {
      tile.take_digits([&](Key ordered) { return bucket_of(coder.flat(ordered), bits); });
    }
    const Share share = share_out(tile, [] {});
    const bool needs_sorting =
        owns_digit() && share.all.count > 1 && (bookkeeping().lone_buckets[warp_index()] >> lane_index() & 1) == 0;
    if (owns_digit()) tile.set_destination(share.destination);
    if (sync_block_and_any(needs_sorting && share.all.count > Threads * BucketItems)) {
      meet();  // before the reports are written again
      return abandon();
    }
    tile.store(arguments_.output);
    meet();

    for (int bucket = block_index(); bucket >> bits == 0; bucket += block_count()) {
      if (thread_index() == bucket) bookkeeping().bucket = {share.all.first, needs_sorting ? share.all.count : 0};
      sync_block();
      const Bucket mine = bookkeeping().bucket;
      if (mine.count > 0) sort_bucket<Format, Threads, BucketItems>(arguments_, mine, coder, {});
      sync_block();
    }
    return true;
  }

  GPUPERF_DEVICE static bool abandon() {
    wait_for_copies<0>();
    sync_block();
    return false;
  }

  const Arguments& arguments_;
  u32 first_;
  u32 count_;
  BlockMeeting meeting_;
};

/// With no bucket items, there is a pass for each byte that varies.
template <class Format, int Threads, int Items, int BucketItems>
GPUPERF_DEVICE void run_resident(const Arguments& arguments) {
  ResidentSort<Format, Threads, Items, BucketItems>(arguments).run();
}

}  // namespace gpuperf::kernels::radix
