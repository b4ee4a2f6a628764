#pragma once

// For tests that need a shell round the real binary: signals, limits, launchers and other programs.

#include <sys/wait.h>

#include <cstdlib>

#include "base/files.hpp"
#include "support/harness.hpp"

namespace gpuperf::test {

/// Runs the script in `folder`, with `gpuperf` on the path and a cache of its own there.
inline CommandResult run_script(const ScratchDir& folder, const std::string& script) {
  const ScratchDir streams;
  const auto quoted = [](const std::filesystem::path& path) { return "'" + path.string() + "'"; };
  const std::string command = "cd " + quoted(folder.path()) + " && GPUPERF_CACHE=\"$PWD/.cache\" PATH=" +
                              quoted(std::filesystem::read_symlink("/proc/self/exe").parent_path()) + ":\"$PATH\" sh " +
                              quoted(streams.write("script", script)) + " </dev/null >" +
                              quoted(streams.path() / "out") + " 2>" + quoted(streams.path() / "err");
  const int status = std::system(command.c_str());
  return {WEXITSTATUS(status), read_bytes(streams.path() / "out"), read_bytes(streams.path() / "err")};
}

/// Without it the test is reported as skipped.
inline bool has_program_or_skip(const std::string& name) {
  const bool is_there = std::system(("command -v " + name + " >/dev/null").c_str()) == 0;
  if (!is_there) report_skipped("needs " + name);
  return is_there;
}

}  // namespace gpuperf::test
