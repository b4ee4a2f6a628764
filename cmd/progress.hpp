#pragma once

#include <chrono>
#include <string>

#include "base/progress.hpp"

namespace gpuperf::cmd {

/// Shows steps and the time left on standard error: in place on a terminal, and else a line now and then.
class ConsoleProgress final : public Progress {
 public:
  /// `advice_if_long` says how to bound a run that will take a long time.
  explicit ConsoleProgress(std::string advice_if_long = {}) : advice_if_long_(std::move(advice_if_long)) {}
  ~ConsoleProgress() override;

  void start(std::size_t steps, Seconds expected) override;
  void advance(std::string_view label, Seconds expected) override;
  void note(std::string_view message) override;

 private:
  using Clock = std::chrono::steady_clock;

  std::string advice_if_long_;
  std::size_t steps_ = 0;
  std::size_t steps_done_ = 0;
  Seconds expected_{};
  Seconds expected_done_{};
  Clock::time_point started_;
  Clock::time_point last_line_;
};

}  // namespace gpuperf::cmd
