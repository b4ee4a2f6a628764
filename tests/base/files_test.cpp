#include "base/files.hpp"

#include <zlib.h>

#include "gpuperf/error.hpp"
#include "support/catch.hpp"
#include "support/harness.hpp"

namespace gpuperf::test {

TEST_CASE("text is the same in any Unicode encoding") {
  using namespace std::string_view_literals;
  const ScratchDir dir;
  const auto stored = GENERATE("a\xC2\xB5"sv, "\xEF\xBB\xBF\x61\xC2\xB5"sv, "\xFF\xFE\x61\0\xB5\0"sv);
  CHECK(read_text(dir.write("text", stored)) == "a\xC2\xB5");
}

TEST_CASE("gzipped input is expanded up to the limit, and damage is noticed") {
  const ScratchDir dir;
  const auto path = dir.path() / "input.gz";
  const std::string content(100000, 'x');
  gzFile file = gzopen(path.c_str(), "wb");
  gzputs(file, content.c_str());
  gzclose(file);

  CHECK(read_bytes(path) == content);
  CHECK_THROWS_WITH(read_bytes(path, content.size() - 1), contains("larger than the limit"));
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 10);
  CHECK_THROWS_WITH(read_bytes(path), contains("cut short"));
}

TEST_CASE("replacing a file keeps links to it and leaves nothing beside it") {
  const ScratchDir dir;
  const auto target = dir.write("target", "old");
  std::filesystem::create_symlink(target, dir.path() / "link");
  replace_file(dir.path() / "link", "new");
  CHECK(read_bytes(target) == "new");
  CHECK(std::distance(std::filesystem::directory_iterator(dir.path()), {}) == 2);
}

TEST_CASE("a bad path is the user's error and a full disk is the machine's") {
  const ScratchDir dir;
  CHECK_THROWS_AS(read_bytes(dir.path()), InputError);
  CHECK_THROWS_AS(require_writable(dir.path()), InputError);
  CHECK_THROWS_AS(require_writable(dir.path() / "missing" / "file"), InputError);
  CHECK_THROWS_AS(replace_file(dir.path() / "missing" / "file", "x"), InputError);
  CHECK_THROWS_AS(replace_file("/dev/full", "x"), MachineError);
}

}  // namespace gpuperf::test
