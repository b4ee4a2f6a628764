#include "base/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace gpuperf {
namespace {

enum class JobState : int { none, offered, taken };  // as wide as a futex

/// Waking a sleeping thread takes longer than a small job, so waiters poll for a moment first.
void wait_while(const std::atomic<JobState>& state, JobState unwanted) {
  constexpr std::chrono::microseconds polling_time{200};
  const auto deadline = std::chrono::steady_clock::now() + polling_time;
  while (state == unwanted && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  state.wait(unwanted);
}

class PoolThread {
 public:
  ~PoolThread() { offer(nullptr); }

  void offer(const std::function<void()>* job) {
    job_ = job;
    announce(JobState::offered);
  }
  /// On a busy machine the thread may not run for milliseconds, so a job that it has not begun is taken back.
  void withdraw_or_wait() {
    if (!answer_offer(JobState::none)) wait_while(state_, JobState::taken);
  }

 private:
  void announce(JobState state) {
    state_ = state;
    state_.notify_all();
  }
  /// False if the other side was first.
  bool answer_offer(JobState answer) {
    JobState expected = JobState::offered;
    return state_.compare_exchange_strong(expected, answer);
  }
  void serve() {
    while (true) {
      wait_while(state_, JobState::none);
      if (!answer_offer(JobState::taken)) continue;
      if (!job_) return;
      (*job_)();
      announce(JobState::none);
    }
  }

  const std::function<void()>* job_ = nullptr;
  std::atomic<JobState> state_ = JobState::none;
  std::jthread thread_{[this] { serve(); }};
};

/// Runs `job`, which must not throw, on the caller's thread and on up to `helper_count` more. The caller's call must
/// leave nothing for one that has yet to begin.
void run_on_pool(std::size_t helper_count, const std::function<void()>& job) {
  static std::vector<std::unique_ptr<PoolThread>> pool;
  static std::atomic_flag in_use;
  if (helper_count == 0 || in_use.test_and_set()) return job();
  while (pool.size() < helper_count) pool.push_back(std::make_unique<PoolThread>());
  for (std::size_t i = 0; i < helper_count; ++i) pool[i]->offer(&job);
  job();
  for (std::size_t i = 0; i < helper_count; ++i) pool[i]->withdraw_or_wait();
  in_use.clear();
}

}  // namespace

std::size_t core_count() {
  static const std::size_t count = [] {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? static_cast<unsigned>(CPU_COUNT(&allowed))
                                                               : std::max(1U, std::thread::hardware_concurrency());
  }();
  return count;
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body, std::size_t max_threads) {
  std::atomic<std::size_t> next = 0;
  std::exception_ptr failure;
  std::once_flag first_failure;
  run_on_pool(std::max<std::size_t>(std::min(count, max_threads), 1) - 1, [&] {
    try {
      for (std::size_t i = next++; i < count; i = next++) body(i);
    } catch (...) {
      next = count;
      std::call_once(first_failure, [&] { failure = std::current_exception(); });
    }
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace gpuperf
