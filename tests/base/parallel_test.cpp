#include "base/parallel.hpp"

#include <poll.h>
#include <pthread.h>

#include <array>
#include <atomic>
#include <csignal>
#include <latch>
#include <stdexcept>
#include <thread>
#include <vector>

#include "support/catch.hpp"

namespace gpuperf::test {

TEST_CASE("nested parallel loops visit every index once") {
  constexpr std::size_t side = 50;
  std::vector<int> visits(side * side);
  const auto visit_row = [&](std::size_t row) { parallel_for(side, [&](std::size_t i) { ++visits[row * side + i]; }); };
  parallel_for(side, visit_row, 4);
  CHECK(visits == std::vector<int>(side * side, 1));
}

TEST_CASE("an exception in a parallel loop reaches the caller") {
  const auto fail_once = [](std::size_t i) {
    if (i == 7) throw std::runtime_error("seven");
  };
  CHECK_THROWS_WITH(parallel_for(100, fail_once, 4), "seven");
}

TEST_CASE("short parallel loops in a row each finish all of their work") {
  std::array<int, 3> visits{};
  int complete_rounds = 0;
  for (int round = 1; round <= 20'000; ++round) {
    parallel_for(
        visits.size(), [&](std::size_t i) { ++visits.at(i); }, visits.size());
    complete_rounds += visits == std::array{round, round, round} ? 1 : 0;
  }
  CHECK(complete_rounds == 20'000);
}

TEST_CASE("a parallel loop does not wait for a thread that cannot run") {
  const pthread_t caller = pthread_self();
  pthread_t helper{};
  std::latch both(2);
  const auto find_helper = [&](std::size_t /*i*/) {
    if (pthread_self() != caller) helper = pthread_self();
    both.arrive_and_wait();
  };
  parallel_for(2, find_helper, 2);

  // A signal handler keeps it away, as a busy machine would, but gives up rather than hang the test.
  static std::atomic<bool> is_held;
  const auto before = std::signal(SIGUSR1, [](int /*signal*/) {
    is_held = true;
    for (int waited_ms = 0; is_held && waited_ms < 10'000; ++waited_ms) poll(nullptr, 0, 1);
    is_held = false;
  });
  pthread_kill(helper, SIGUSR1);
  while (!is_held) std::this_thread::yield();
  std::atomic<int> calls = 0;
  parallel_for(
      2, [&](std::size_t /*i*/) { ++calls; }, 2);
  CHECK(is_held.exchange(false));
  CHECK(calls == 2);
  std::signal(SIGUSR1, before);
}

}  // namespace gpuperf::test
