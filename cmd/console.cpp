#include "console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "gpuperf/error.hpp"

namespace gpuperf::cmd {

void print(std::string_view text) {
  show_status("");
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw MachineError(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
  }
}

void note(std::string_view message) {
  show_status("");
  std::fputs(fmt::format("{}\n", message).c_str(), stderr);
}

void warn(std::string_view message) { note(fmt::format("warning: {}", message)); }

void show_status(std::string_view line) {
  // Wrapping is off while the line is written: a wrapped line could not be erased.
  if (standard_error_is_terminal()) std::fputs(fmt::format("\r\033[K\033[?7l{}\033[?7h", line).c_str(), stderr);
}

bool standard_error_is_terminal() { return isatty(STDERR_FILENO) != 0; }

}  // namespace gpuperf::cmd
