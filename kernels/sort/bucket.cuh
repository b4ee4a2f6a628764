#pragma once

// Sorts one bucket in place, by one block.

#include "kernels/sort/chip_sort.cuh"
#include "kernels/sort/tile.cuh"

namespace gpuperf::kernels::radix {

/// One block's pass over a bucket of any size.
template <class Format, int Threads, int Items>
GPUPERF_DEVICE void pass_over_bucket(Pairs from, Pairs to, Bucket bucket, int place) {
  using BucketTile = Tile<Format, Threads, Items, Format::tables>;
  using Offset = typename Format::Offset;
  const auto* keys = global_array<typename Format::Key>(from.keys) + bucket.first;
  auto* const counts = reinterpret_cast<Offset*>(bookkeeping().destinations);
  if (owns_digit()) counts[thread_index()] = 0;
  sync_block();
  GPUPERF_ROLLED
  for (u64 i = thread_index(); i < bucket.count; i += Threads) {
    atomic_add(counts + (Format::ordered(keys[i]) >> digit_bits * place & 0xFF), Offset{1});
  }
  sync_block();
  Offset next = static_cast<Offset>(bucket.first) + sum_of_lower_digits(owns_digit() ? counts[thread_index()] : 0);
  for (u64 done = 0; done < bucket.count; done += BucketTile::capacity) {
    const auto count = static_cast<u32>(smaller<u64>(bucket.count - done, BucketTile::capacity));
    BucketTile tile(count, static_cast<int>(ceil_div<u32>(count, Threads)));
    tile.load(from, bucket.first + done);
    tile.take_bytes(place);
    const u32 run = tile.rank([](u32 /*count*/) {}).count;
    tile.place();
    if (owns_digit()) tile.set_destination(next);
    next += run;
    tile.store(to);
    sync_block();
  }
}

/// For a bucket that ChipSort cannot take: a pass for each byte that varies, to the spare arrays and back.
template <class Format, int Threads, int Items>
GPUPERF_DEVICE void sort_through_memory(const Arguments& arguments, Bucket bucket) {
  const auto* keys = global_array<typename Format::Key>(arguments.output.keys) + bucket.first;
  if (thread_index() == 0) bookkeeping().varying_places = 0;
  sync_block();
  u64 differences = 0;
  GPUPERF_ROLLED
  for (u64 i = thread_index(); i < bucket.count; i += Threads)
    differences |= Format::ordered(keys[i]) ^ Format::ordered(keys[0]);
  note_varying_places(differences);
  sync_block();
  int place = 0;
  bool is_in_spare = false;
  // Sorting by the last place again changes nothing, and so copies back.
  for (u32 places = bookkeeping().varying_places; places != 0 || is_in_spare; places &= places - 1) {
    if (places != 0) place = lowest_place(places);
    pass_over_bucket<Format, Threads, Items>(is_in_spare ? arguments.spare : arguments.output,
                                             is_in_spare ? arguments.output : arguments.spare, bucket, place);
    is_in_spare = !is_in_spare;
  }
}

/// One thread may name the block's next bucket, to have its keys brought into the cache. A barrier must follow.
template <class Format, int Threads, int Items>
GPUPERF_DEVICE void sort_bucket(const Arguments& arguments, Bucket bucket, const Coder<Format>& coder,
                                const Bucket& next) {
  using OnChip = ChipSort<Format, Threads, Items>;
  if (bucket.count <= OnChip::capacity) {
    OnChip sort(arguments.output, bucket.first, static_cast<u32>(bucket.count));
    if (sort.order_by_code(coder, coder.bucket_bits(arguments)) || sort.order_by_bytes()) {
      prefetch(global_array<typename Format::Key>(arguments.output.keys) + next.first,
               static_cast<u32>(smaller<u64>(next.count, OnChip::capacity) * Format::key_bytes));
      return sort.store(arguments.output);
    }
  }
  sort_through_memory<Format, Threads, Items / 2>(arguments, bucket);
}

}  // namespace gpuperf::kernels::radix
