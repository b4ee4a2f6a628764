#include "emulator.hpp"

#include <ucontext.h>

#include <algorithm>
#include <list>
#include <random>
#include <stdexcept>
#include <vector>

namespace gpuperf::test {
namespace {

using kernels::u64;
using kernels::radix::lanes;

/// Each thread leaves a value, and on release all can read them. There are two sets, used in turn, since a released
/// thread may arrive again before another has read.
struct EmulatedBarrier {
  int arrived = 0;
  int releases = 0;
  u64 values[2][lanes] = {};
};

struct EmulatedBlock;

struct EmulatedThread {
  ucontext_t context;
  EmulatedBlock* block = nullptr;
  int index = 0;
  bool is_done = false;
  const int* awaited = nullptr;  ///< It sleeps until this reaches `target`.
  int target = 0;
  struct Copy {
    void* to;
    const void* from;
    std::size_t group;
  };
  std::vector<Copy> copies;
  std::size_t copy_groups = 0;
};

struct EmulatedBlock {
  int index = 0;
  int running = 0;
  std::vector<EmulatedThread> threads;
  std::unique_ptr<char[]> stacks;
  std::vector<kernels::radix::Bookkeeping> shared;  ///< Of this type for its alignment.
  std::vector<EmulatedBarrier> warps;
  EmulatedBarrier barrier;
};

struct Emulation {
  ucontext_t scheduler;
  LaunchShape shape;
  const std::function<void()>* kernel = nullptr;
  EmulatedThread* current = nullptr;
  int arrivals = 0;
} emulation;

constexpr char rubbish = 0x5B;

void sleep_until(const int& counter, int target) {
  emulation.current->awaited = &counter;
  emulation.current->target = target;
  swapcontext(&emulation.current->context, &emulation.scheduler);
}

const u64* pass_barrier(EmulatedBarrier& barrier, int members, int slot, u64 value) {
  const int round = barrier.releases;
  u64* values = barrier.values[round % 2];
  if (barrier.arrived == 0) std::memset(values, 0, sizeof barrier.values[0]);
  values[slot] |= value;
  if (++barrier.arrived == members) {
    barrier.arrived = 0;
    ++barrier.releases;
  }
  sleep_until(barrier.releases, round + 1);
  return values;
}

const u64* exchange_in_warp(u64 value) {
  const EmulatedThread& thread = *emulation.current;
  return pass_barrier(thread.block->warps[thread.index / lanes], lanes, thread.index % lanes, value);
}

void run_emulated_thread() {
  (*emulation.kernel)();
  emulation.current->is_done = true;
  --emulation.current->block->running;
}

void start_thread(EmulatedBlock& block, int index, std::size_t stack_bytes) {
  EmulatedThread& thread = block.threads[index];
  thread.block = &block;
  thread.index = index;
  getcontext(&thread.context);
  thread.context.uc_stack = {.ss_sp = block.stacks.get() + index * stack_bytes, .ss_size = stack_bytes};
  thread.context.uc_link = &emulation.scheduler;
  makecontext(&thread.context, run_emulated_thread, 0);
}

void start_block(EmulatedBlock& block, int index) {
  constexpr std::size_t stack_bytes = 16 << 10;
  const LaunchShape& shape = emulation.shape;
  block.index = index;
  block.running = static_cast<int>(shape.threads);
  block.threads.resize(shape.threads);
  block.warps.resize(shape.threads / lanes);
  block.stacks = std::make_unique_for_overwrite<char[]>(shape.threads * stack_bytes);
  block.shared.resize(shape.shared_bytes / sizeof block.shared[0] + 2);
  std::memset(block.shared.data(), rubbish, block.shared.size() * sizeof block.shared[0]);
  for (int i = 0; i < block.running; ++i) start_thread(block, i, stack_bytes);
}

/// Gives each lane that can run one turn. False if none could.
bool run_warp(EmulatedBlock& block, std::size_t warp, LaneOrder order) {
  EmulatedThread* ready[lanes];
  int count = 0;
  EmulatedThread* const first = &block.threads[warp * lanes];
  for (int turn = 0; turn < lanes; ++turn) {
    EmulatedThread* thread = first + (order == LaneOrder::lowest_first ? turn : lanes - 1 - turn);
    if (!thread->is_done && (!thread->awaited || *thread->awaited >= thread->target)) ready[count++] = thread;
  }
  for (int i = 0; i < count; ++i) {
    emulation.current = ready[i];
    swapcontext(&emulation.scheduler, &ready[i]->context);
  }
  return count > 0;
}

bool has_ended(const EmulatedBlock& block) {
  if (block.running > 0) return false;
  const char* first = reinterpret_cast<const char*>(block.shared.data());
  if (!std::all_of(first + emulation.shape.shared_bytes, first + block.shared.size() * sizeof block.shared[0],
                   [](char byte) { return byte == rubbish; })) {
    throw std::logic_error("a block wrote past its shared memory");
  }
  return true;
}

}  // namespace

void emulate(const LaunchShape& shape, LaneOrder order, const std::function<void()>& kernel) {
  emulation.shape = shape;
  emulation.kernel = &kernel;
  emulation.arrivals = 0;
  const std::size_t most_blocks = shape.is_cooperative || shape.cluster_blocks > 1 ? shape.blocks : 3;
  std::minstd_rand random(shape.blocks);
  std::list<EmulatedBlock> blocks;
  for (unsigned started = 0, idle_sweeps = 0; started < shape.blocks || !blocks.empty(); blocks.remove_if(has_ended)) {
    while (started < shape.blocks && blocks.size() < most_blocks)
      start_block(blocks.emplace_back(), static_cast<int>(started++));
    for (EmulatedBlock& block : blocks) {
      for (std::size_t warp = 0; warp < block.warps.size(); ++warp) {
        for (auto turns = random() % 8; turns > 0 && run_warp(block, warp, order); --turns) idle_sweeps = 0;
      }
    }
    if (++idle_sweeps > 100) throw std::logic_error("the emulated threads wait for each other");
  }
}

char* emulated::shared_memory() { return reinterpret_cast<char*>(emulation.current->block->shared.data()); }
u64 emulated::from_lane(u64 value, int lane) { return exchange_in_warp(value)[lane & (lanes - 1)]; }
void emulated::let_others_run() { sleep_until(emulation.arrivals, 0); }

void emulated::wait_for_copies(std::size_t pending) {
  std::erase_if(emulation.current->copies, [&](const EmulatedThread::Copy& copy) {
    const bool is_due = copy.group + pending < emulation.current->copy_groups;
    if (is_due) std::memcpy(copy.to, copy.from, 16);
    return is_due;
  });
}

}  // namespace gpuperf::test

namespace gpuperf::kernels::radix {

int thread_index() { return test::emulation.current->index; }
int block_index() { return test::emulation.current->block->index; }
int block_count() { return static_cast<int>(test::emulation.shape.blocks); }
void sync_warp() { test::exchange_in_warp(0); }
void sync_block() { sync_block_and_any(false); }

bool sync_block_and_any(bool flag) {
  return *test::pass_barrier(test::emulation.current->block->barrier, static_cast<int>(test::emulation.shape.threads),
                             0, flag ? 1 : 0) != 0;
}

u32 ballot(bool flag) {
  const u64* flags = test::exchange_in_warp(flag ? 1 : 0);
  u32 bits = 0;
  for (int lane = 0; lane < lanes; ++lane) bits |= static_cast<u32>(flags[lane]) << lane;
  return bits;
}

void start_copy(void* to, const void* from) {
  if ((reinterpret_cast<u64>(to) | reinterpret_cast<u64>(from)) % 16 != 0) std::abort();
  test::emulation.current->copies.push_back({to, from, test::emulation.current->copy_groups});
}

void end_copy_group() { ++test::emulation.current->copy_groups; }

void BlockMeeting::arrive() {
  sync_block();
  ++meetings_;
  if (thread_index() == 0) ++test::emulation.arrivals;
}

void BlockMeeting::wait() const { test::sleep_until(test::emulation.arrivals, meetings_ * block_count()); }

}  // namespace gpuperf::kernels::radix
