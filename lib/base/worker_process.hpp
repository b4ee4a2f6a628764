#pragma once

// A child process and the lines of text that it exchanges with its parent. They go over a socket of their own, so
// whatever a vendor's library prints cannot get among them.

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.hpp"

namespace gpuperf {

class LineChannel {
 public:
  explicit LineChannel(Descriptor socket) : socket_(std::move(socket)) {}

  /// A worker's end. The worker is killed when its parent dies, and leaves Ctrl-C to it.
  static LineChannel to_parent();

  /// `line` must hold no line end. If the other end is gone, the next receive says so.
  void send(std::string_view line) const;
  /// Waits for a whole line. Nothing once the other end is gone.
  std::optional<std::string> receive();

  /// Waits until one of them has something to receive, and gives its position; nothing at the deadline.
  static std::optional<std::size_t> wait_for_any(std::span<const LineChannel* const> channels,
                                                 std::chrono::steady_clock::time_point deadline);

 private:
  Descriptor socket_;
  std::string received_;
};

/// From the status that waitpid gives, as in "exited with status 1".
std::string describe_ending(int wait_status);

class WorkerProcess {
 public:
  /// Its standard output goes to the parent's standard error. Throws MachineError.
  explicit WorkerProcess(const std::vector<std::string>& command);
  ~WorkerProcess() {
    if (id_ != 0) end_with(SIGKILL);
  }
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;

  LineChannel& channel() { return channel_; }

  /// Kills it if it still runs, and says how it ended, as in "was killed by signal 11 (Segmentation fault)".
  /// With a `signal` that it can catch, this waits for as long as it takes to clean up.
  std::string stop(int signal = SIGKILL);

 private:
  /// Returns its wait status.
  int end_with(int signal);

  pid_t id_ = 0;
  LineChannel channel_{Descriptor()};
};

}  // namespace gpuperf
