#pragma once

// Runs the sort's kernels on the host, each GPU thread as a coroutine. Include it before any of them.

#include <cmath>
#include <cstring>
#include <functional>

#include "device/gpu_kernel.hpp"
#include "kernels/common/platform.cuh"
#include "kernels/sort/arguments.hpp"

#define GPUPERF_ROLLED

namespace gpuperf::test {

/// The order in which the lanes of a warp take their turns, and so are served by an atomic addition.
enum class LaneOrder : std::uint8_t { lowest_first, highest_first };

/// A few blocks run at a time, at uneven speeds. Shared memory starts as rubbish, and copies into it land only when
/// they are waited for. Throws if a block writes past its shared memory, or if no thread can go on.
void emulate(const LaunchShape& shape, LaneOrder order, const std::function<void()>& kernel);

namespace emulated {
char* shared_memory();
kernels::u64 from_lane(kernels::u64 value, int lane);
void let_others_run();
void wait_for_copies(std::size_t pending);
}  // namespace emulated

}  // namespace gpuperf::test

namespace gpuperf::kernels {
template <>
inline char* dynamic_shared_memory<char>() {
  return test::emulated::shared_memory();
}
}  // namespace gpuperf::kernels

namespace gpuperf::kernels::radix {

int thread_index();
int block_index();
int block_count();
void sync_warp();
void sync_block();
bool sync_block_and_any(bool flag);
u32 ballot(bool flag);
void start_copy(void* to, const void* from);
void end_copy_group();
inline void prefetch(const void* /*from*/, u32 /*bytes*/) {}
inline int opaque(int value) { return value; }
inline int count_ones(u32 bits) { return __builtin_popcount(bits); }
inline u32 multiply_high(u32 a, u32 b) { return static_cast<u32>(u64{a} * b >> 32); }

inline u32 pick_bytes(u32 low, u32 high, u32 selector) {
  u32 picked = 0;
  for (int i = 0; i < 4; ++i)
    picked |= static_cast<u32>((u64{high} << 32 | low) >> 8 * (selector >> 4 * i & 7) & 0xFF) << 8 * i;
  return picked;
}

template <class T>
T atomic_add(T* to, T amount) {
  return (*to += amount) - amount;
}

template <class T>
void atomic_or(T* to, T bits) {
  *to |= bits;
}

template <class T>
T from_lane(T value, int lane) {
  return static_cast<T>(test::emulated::from_lane(value, lane));
}

template <class T>
T load_relaxed(const T* from) {
  test::emulated::let_others_run();
  return *from;
}

template <class T>
void store_relaxed(T* to, T value) {
  *to = value;
}

template <int Pending>
void wait_for_copies() {
  test::emulated::wait_for_copies(Pending);
}

class BlockMeeting {
 public:
  explicit BlockMeeting(Meeting /*kind*/) {}
  void arrive();
  void wait() const;

 private:
  int meetings_ = 0;
};

}  // namespace gpuperf::kernels::radix
