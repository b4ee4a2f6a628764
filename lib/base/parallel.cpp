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

/// Waking a sleeping thread takes longer than a small job, so waiters poll for a moment first.
void wait_until_set_to(const std::atomic<bool>& flag, bool wanted) {
  constexpr std::chrono::microseconds polling_time{200};
  const auto deadline = std::chrono::steady_clock::now() + polling_time;
  while (flag != wanted && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  flag.wait(!wanted);
}

class PoolThread {
 public:
  ~PoolThread() { start(nullptr); }

  void start(const std::function<void()>* job) {
    job_ = job;
    set_busy(true);
  }
  void wait() const { wait_until_set_to(busy_, false); }

 private:
  void set_busy(bool busy) {
    busy_ = busy;
    busy_.notify_all();
  }
  void serve() {
    for (wait_until_set_to(busy_, true); job_; wait_until_set_to(busy_, true)) {
      (*job_)();
      set_busy(false);
    }
  }

  const std::function<void()>* job_ = nullptr;
  std::atomic<bool> busy_ = false;
  std::jthread thread_{[this] { serve(); }};
};

/// Runs `job`, which must not throw, on the caller's thread and on up to `helper_count` more.
void run_on_pool(std::size_t helper_count, const std::function<void()>& job) {
  static std::vector<std::unique_ptr<PoolThread>> pool;
  static std::atomic_flag in_use;
  if (helper_count == 0 || in_use.test_and_set()) return job();
  while (pool.size() < helper_count) pool.push_back(std::make_unique<PoolThread>());
  for (std::size_t i = 0; i < helper_count; ++i) pool[i]->start(&job);
  job();
  for (std::size_t i = 0; i < helper_count; ++i) pool[i]->wait();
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
