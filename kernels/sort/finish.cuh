#pragma once

// The kernels that come after the passes, on a route with buckets: find those that need sorting, and sort them.

#include "kernels/sort/bucket.cuh"
#include "kernels/sort/pass.cuh"

namespace gpuperf::kernels::radix {

/// Where a bucket's start may lie.
struct Bounds {
  u64 low;
  u64 high;
};

/// The last pass read items in the order of the digit before, so the counts of that digit tell in which of its tiles
/// the bucket began, and its tiles' sums tell where those went.
template <class Format>
GPUPERF_DEVICE Bounds bounds_of(const Arguments& arguments, u32 bucket, int bits) {
  const BucketDigits digits(bits);
  const int last = digits.passes - 1;
  const auto start_of = [&](int pass, u32 digit) {
    const u64 start = sum_of_lower_digits(arguments.state->histograms[pass][thread_index()]);
    bookkeeping().destinations[thread_index()] = start;
    sync_block();
    const u64 wanted = bookkeeping().destinations[digit];
    sync_block();
    return wanted;
  };
  const u32 top = bucket >> last * digits.width & digits.mask();
  Bounds bounds{start_of(last, top), 0};
  bounds.high = bounds.low;
  if (last > 0) {
    const u32 below = bucket >> (last - 1) * digits.width & digits.mask();
    const u64 first = start_of(last - 1, below);
    const u64 end = first + (last > 1 ? arguments.state->histograms[last - 1][below] : 0);
    using Sums = TileSums<typename Format::Offset>;
    bounds.low += Sums::total_before(arguments, first / arguments.tile_items, top);
    bounds.high += Sums::total_before(arguments, ceil_div<u64>(end, arguments.tile_items), top);
  }
  return bucket >> bits == 0 ? bounds : Bounds{arguments.count, arguments.count};
}

/// Each thread searches for the start of a bucket, and has its end from the next lane.
template <class Format>
GPUPERF_DEVICE void run_search(const Arguments& arguments) {
  wait_for_previous_kernel();
  let_next_kernel_start();
  const auto coder = Coder<Format>::template load<search_threads>(arguments, sizeof(Bookkeeping));
  if (!coder.has_buckets()) return;
  const int bits = coder.bucket_bits(arguments);
  const auto* keys = global_array<typename Format::Key>(arguments.output.keys);
  // A processor can have only so many scattered loads under way, so a few buckets are spread over all of them.
  const u32 bucket = (warp_index() * block_count() + block_index()) * (lanes - 1) + lane_index();

  auto [low, high] = bounds_of<Format>(arguments, bucket, bits);
  while (low < high) {
    const u64 middle = (low + high) / 2;
    if (bucket_of(coder.code(Format::ordered(keys[middle])), bits) < bucket) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  const u64 count = from_lane(low, lane_index() + 1) - low;
  if (lane_index() < lanes - 1 && count > 1 && !coder.has_own_bucket(Format::ordered(keys[low]), bits)) {
    arguments.buckets[atomic_add(&arguments.state->bucket_count, 1U)] = {low, count};
  }
}

template <class Format, int Threads, int Items>
GPUPERF_DEVICE void run_finish(const Arguments& arguments) {
  using OnChip = ChipSort<Format, Threads, Items>;
  wait_for_previous_kernel();
  const auto coder = Coder<Format>::template load<Threads>(arguments, OnChip::layout().intervals);
  if (!coder.has_buckets()) return;
  const u32 bucket_count = arguments.state->bucket_count;
  const auto bucket_at = [&](u32 index) { return index < bucket_count ? arguments.buckets[index] : Bucket{0, 0}; };

  // One thread keeps two buckets ahead: it knows the next, and has a ticket for the one after.
  const bool takes_tickets = thread_index() == Threads - 1;
  Bucket next{};
  u32 ticket = block_index() + block_count();
  if (takes_tickets) next = bucket_at(block_index());
  for (;;) {
    if (takes_tickets) bookkeeping().bucket = next;
    sync_block();
    const Bucket bucket = bookkeeping().bucket;
    if (bucket.count == 0) return;
    if (takes_tickets) {
      next = bucket_at(ticket);
      ticket = 2 * block_count() + atomic_add(&arguments.state->next_bucket, 1U);
    }
    sort_bucket<Format, Threads, Items>(arguments, bucket, coder, next);
  }
}

}  // namespace gpuperf::kernels::radix
