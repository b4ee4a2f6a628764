#include "support/harness.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>

#include "base/files.hpp"
#include "support/catch.hpp"

namespace gpuperf::test {
namespace {

std::string shell_quoted(std::string_view word) {
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

}  // namespace

ScratchDir::ScratchDir() {
  std::string pattern = std::filesystem::temp_directory_path() / "gpuperf-test-XXXXXX";
  REQUIRE(mkdtemp(pattern.data()) != nullptr);
  path_ = pattern;
}

ScratchDir::~ScratchDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ScratchDir::write(const std::string& name, std::string_view content) const {
  replace_file(path_ / name, content);
  return path_ / name;
}

CommandResult run_gpuperf(const std::vector<std::string>& arguments, const std::filesystem::path& directory) {
  const ScratchDir streams;
  std::string command =
      fmt::format("cd {} && {}", shell_quoted((directory.empty() ? source_dir() : directory).string()),
                  shell_quoted(GPUPERF_BINARY));
  for (const auto& argument : arguments) command += " " + shell_quoted(argument);
  command += fmt::format(" </dev/null >{0}/out 2>{0}/err", shell_quoted(streams.path().string()));
  const int status = std::system(command.c_str());
  return {WEXITSTATUS(status), read_bytes(streams.path() / "out"), read_bytes(streams.path() / "err")};
}

void check_golden(const std::string& name, const std::string& actual) {
  const auto path = source_dir() / "golden" / name;
  if (std::getenv("GPUPERF_UPDATE_GOLDEN")) {
    std::filesystem::create_directories(path.parent_path());
    replace_file(path, actual);
  }
  INFO("golden/" << name);
  CHECK(actual == read_bytes(path));
}

std::filesystem::path source_dir() { return GPUPERF_SOURCE_DIR; }

std::optional<std::filesystem::path> shared_file(const std::string& relative_path) {
  auto path = source_dir().parent_path() / "shared" / relative_path;
  if (std::filesystem::exists(path)) return path;
  report_skipped("needs the public data file " + relative_path);
  return std::nullopt;
}

void report_skipped(std::string_view reason) {
  fmt::print("SKIPPED \"{}\": {}\n", Catch::getResultCapture().getCurrentTestName(), reason);
}

}  // namespace gpuperf::test
