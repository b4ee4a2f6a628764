#include "base/worker_process.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "gpuperf/error.hpp"

namespace gpuperf {

LineChannel LineChannel::to_parent() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::signal(SIGINT, SIG_IGN);
  return LineChannel(Descriptor(STDIN_FILENO));
}

void LineChannel::send(std::string_view line) const {
  const std::string whole = std::string(line) + '\n';
  for (std::string_view rest = whole; !rest.empty();) {
    const ssize_t sent = ::send(socket_.number(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    rest.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(sent, 0)));
  }
}

std::optional<std::string> LineChannel::receive() {
  std::size_t end = 0;
  for (std::size_t searched = 0; (end = received_.find('\n', searched)) == std::string::npos;) {
    searched = received_.size();
    std::array<char, 4096> chunk{};
    const ssize_t count = read(socket_.number(), chunk.data(), chunk.size());
    if (count == 0 || (count < 0 && errno != EINTR)) return std::nullopt;
    received_.append(chunk.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }
  std::string line = received_.substr(0, end);
  received_.erase(0, end + 1);
  return line;
}

std::optional<std::size_t> LineChannel::wait_for_any(std::span<const LineChannel* const> channels,
                                                     std::chrono::steady_clock::time_point deadline) {
  std::vector<pollfd> sockets;
  for (const LineChannel* channel : channels) {
    if (channel->received_.find('\n') != std::string::npos) return sockets.size();
    sockets.push_back({.fd = channel->socket_.number(), .events = POLLIN});
  }
  constexpr std::int64_t longest_poll_ms = 60'000;
  for (std::int64_t left_ms = 1; left_ms > 0;) {
    left_ms = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now()).count();
    if (poll(sockets.data(), sockets.size(), static_cast<int>(std::clamp<std::int64_t>(left_ms, 0, longest_poll_ms))) >
        0) {
      return std::ranges::find_if(sockets, [](const pollfd& socket) { return socket.revents != 0; }) - sockets.begin();
    }
  }
  return std::nullopt;
}

std::string describe_ending(int wait_status) {
  return WIFSIGNALED(wait_status)
             ? fmt::format("was killed by signal {} ({})", WTERMSIG(wait_status), strsignal(WTERMSIG(wait_status)))
             : fmt::format("exited with status {}", WEXITSTATUS(wait_status));
}

WorkerProcess::WorkerProcess(const std::vector<std::string>& command) {
  const auto fail = [&](int error) {
    throw MachineError(fmt::format("cannot start a worker process ({}): {}", command.front(), std::strerror(error)));
  };
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail(errno);
  channel_ = LineChannel(Descriptor(ends[0]));
  const Descriptor childs_end(ends[1]);

  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, childs_end.number(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  const int error = posix_spawnp(&id_, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail(error);
}

std::string WorkerProcess::stop(int signal) { return id_ == 0 ? "" : describe_ending(end_with(signal)); }

int WorkerProcess::end_with(int signal) {
  int status = 0;
  kill(id_, signal);
  while (waitpid(id_, &status, 0) < 0 && errno == EINTR) continue;
  id_ = 0;
  return status;
}

}  // namespace gpuperf
