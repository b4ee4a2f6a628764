#pragma once

// Small things that a warp or a block does together.

#include "kernels/sort/format.hpp"
#include "kernels/sort/intrinsics.cuh"

namespace gpuperf::kernels::radix {

GPUPERF_DEVICE int lane_index() { return thread_index() & (lanes - 1); }
GPUPERF_DEVICE int warp_index() { return static_cast<int>(static_cast<u32>(thread_index()) / lanes); }

/// The first threads of a block each look after one digit.
GPUPERF_DEVICE bool owns_digit() { return thread_index() < digit_values; }

template <class T>
GPUPERF_DEVICE T* shared_at(int offset_bytes) {
  return reinterpret_cast<T*>(dynamic_shared_memory<char>() + offset_bytes);
}

GPUPERF_DEVICE Bookkeeping& bookkeeping() { return *shared_at<Bookkeeping>(0); }

template <class T>
GPUPERF_DEVICE T* global_array(void* array) {
  return in_global_memory(static_cast<T*>(array));
}

/// The sum over this lane and those below.
template <class T>
GPUPERF_DEVICE T warp_running_sum(T value) {
  GPUPERF_UNROLL
  for (int distance = 1; distance < lanes; distance *= 2) {
    const T below = from_lane(value, lane_index() - distance);
    if (lane_index() >= distance) value += below;
  }
  return value;
}

template <class T>
GPUPERF_DEVICE T warp_or(T bits) {
  GPUPERF_UNROLL
  for (int distance = 1; distance < lanes; distance *= 2) bits |= from_lane(bits, lane_index() ^ distance);
  return bits;
}

/// For the owner of a digit, the sum of the counts of lower digits. Every thread calls it; a barrier must come
/// between two calls.
template <class T>
GPUPERF_DEVICE T sum_of_lower_digits(T count) {
  T* warp_sums = reinterpret_cast<T*>(bookkeeping().warp_sums);
  T sum = 0;
  if (owns_digit()) {
    sum = warp_running_sum(count);
    if (lane_index() == lanes - 1) warp_sums[warp_index()] = sum;
  }
  sync_block();
  if (owns_digit()) {
    const auto sums = *reinterpret_cast<const Vector<T, digit_values / lanes>*>(warp_sums);
    GPUPERF_UNROLL
    for (int warp = 0; warp < digit_values / lanes - 1; ++warp) sum += warp < warp_index() ? sums.at[warp] : 0;
  }
  return sum - count;
}

template <int Threads, int Words>
GPUPERF_DEVICE void clear_words(u32* first) {
  static_assert(Words % 4 == 0);
  GPUPERF_UNROLL
  for (int done = 0; done < Words / 4; done += Threads) {
    if (done + Threads <= Words / 4 || done + thread_index() < Words / 4)
      reinterpret_cast<Vector<u32, 4>*>(first)[done + thread_index()] = {};
  }
}

/// An array as whole vectors of 16 bytes, with a few items before and after them.
template <class T, class Count>
struct AlignedRange {
  static constexpr int vector_items = 16 / sizeof(T);
  Count head;
  Count vectors;
  Count tail;  ///< Where the items after the vectors start.

  GPUPERF_DEVICE AlignedRange(const T* first, Count count)
      : head(smaller(count, static_cast<Count>((0 - reinterpret_cast<u64>(first)) % 16 / sizeof(T)))),
        vectors((count - head) / vector_items),
        tail(head + vectors * vector_items) {}
};

/// Starts to copy items into shared memory, as one group of copies, and says where they will be.
template <int Threads, int Capacity, class T>
GPUPERF_DEVICE const T* stage(int area_offset_bytes, const T* from, u32 count) {
  const int skew = static_cast<int>(reinterpret_cast<u64>(from) % 16);
  T* const to = shared_at<T>(area_offset_bytes + skew);
  const AlignedRange<T, u32> range(from, count);
  constexpr int step = AlignedRange<T, u32>::vector_items;
  const int mine = opaque(static_cast<int>(range.head) + thread_index() * step);
  GPUPERF_UNROLL
  for (int done = 0; done < Capacity; done += Threads * step) {
    if (static_cast<int>(range.tail) - mine > done) start_copy(to + mine + done, from + mine + done);
  }
  end_copy_group();
  if (step > 1 && warp_index() == 0) {
    const u32 loose =
        thread_index() < static_cast<int>(range.head) ? thread_index() : range.tail + thread_index() - range.head;
    if (loose < count) to[loose] = from[loose];
  }
  return to;
}

GPUPERF_DEVICE int lowest_place(u32 places) { return count_ones(~places & (places - 1)); }

/// Adds the places in which any thread's `differences` has a bit to the block's varying_places.
GPUPERF_DEVICE void note_varying_places(u64 differences) {
  const u32 places = warp_or(places_of(differences));
  if (lane_index() == 0) atomic_or(&bookkeeping().varying_places, places);
}

}  // namespace gpuperf::kernels::radix
