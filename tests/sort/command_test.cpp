#include <algorithm>

#include "base/text.hpp"
#include "support/catch.hpp"
#include "support/harness.hpp"

namespace gpuperf::test {
namespace {

CommandResult sort_bench(std::string_view words, const std::filesystem::path& directory = {}) {
  std::vector<std::string> arguments = {"sort-bench"};
  for (const std::string_view word : split(words, ' ')) arguments.emplace_back(word);
  return run_gpuperf(arguments, directory);
}

/// The CSV with each measured figure replaced by a mark.
std::string without_figures(std::string_view csv) {
  constexpr std::size_t axes = 7;
  std::string text;
  for (const std::string_view line : split_lines(csv)) {
    const auto cells = split(line, ',');
    for (std::size_t i = 0; i < cells.size(); ++i) {
      text.append(i >= axes && parse_number<double>(cells[i]) ? "#" : cells[i])
          .push_back(i + 1 < cells.size() ? ',' : '\n');
    }
  }
  return text;
}

}  // namespace

TEST_CASE("sort-bench lists CCCL's matrix by default, and axes narrow or widen it") {
  CHECK(std::ranges::count(sort_bench("--dry-run --format csv").out, '\n') == 1 + 320);
  for (const std::string preset : {"radix-sort-keys", "distributions", "quick"})
    CHECK(sort_bench("--dry-run --preset " + preset).status == 0);
  check_golden("sort/dry-run.txt",
               sort_bench("--dry-run --axis keyt{ct}=f32 --axis ValueT=none,I128 --axis OffsetT=I64 "
                          "--axis Elements=0,65536,2^16,2^32+5 --axis Entropy=1.000 --axis Order=descending")
                   .out);
}

TEST_CASE("sort-bench checks and times both sorts on the CPU, and compare reads its results") {
  const ScratchDir folder;
  const CommandResult result = sort_bench(
      "--device cpu --axis KeyT=I16,F64 --axis ValueT=I32 --axis Elements=0,1000 "
      "--axis Entropy=0.201 --format csv --results r.json --report r.html",
      folder.path());
  CHECK(result.status == 0);
  check_golden("sort/cpu.csv", without_figures(result.out));
  CHECK(run_gpuperf({"compare", "r.json", "r.json"}, folder.path()).status == 0);
}

TEST_CASE("sort-bench sorts the keys in a file, whatever bytes it begins with") {
  const ScratchDir folder;
  folder.write("keys.bin", "\x1f\x8b\x08zyxwvutsr");
  const CommandResult result = sort_bench(
      "--device cpu --keys keys.bin --axis KeyT=U32 --axis ValueT=I8 --no-vendor --format csv", folder.path());
  CHECK(without_figures(result.out).ends_with("\nU32,I8,I32,3,,ascending,keys.bin,#,#,#,,#,,,PASS\n"));
}

TEST_CASE("sort-bench skips a case that does not fit, saying what it needs") {
  const std::string axes =
      "--device cpu --axis KeyT=I64 --axis ValueT=I64 --axis OffsetT=I64 --axis Entropy=1 --axis Elements=2^40";
  const CommandResult result = sort_bench(axes + ",10");
  CHECK(result.status == 0);
  CHECK(result.err.find("skipped KeyT=I64 ValueT=I64 OffsetT=I64 Elements=2^40 Entropy=1: it needs 52 TiB of memory") !=
        std::string::npos);
  CHECK(result.out.find("PASS") != std::string::npos);
  CHECK(sort_bench(axes).status == 3);
}

TEST_CASE("sort-bench says what is wrong with a request, and what would be right") {
  const ScratchDir folder;
  folder.write("keys.bin", "123456");
  folder.write("axis.toml", "[axes]\nKeys = 1\n");
  folder.write("value.toml", "[axes]\nElements = 5\nKeyT = [\"I8\", \"I7\"]\n");
  std::string transcript;
  for (const std::string words :
       {"--axis Size=1", "--axis KeyT=I128", "--axis Entropy=0.5", "--axis Elements=2^45", "--axis Elements=-1",
        "--axis KeyT", "--preset axis.toml", "--preset value.toml", "--keys keys.bin",
        "--keys keys.bin --axis KeyT=I32", "--keys keys.bin --axis KeyT=I16 --axis Elements=4",
        "--keys none.bin --axis KeyT=I8", "--out tuning.toml", "--tune --exhaustive --out t",
        "--tune cub --axis Elements=100 --out t", "--tune --out t"}) {
    const CommandResult result = sort_bench("--device cpu " + words, folder.path());
    transcript += "$ " + words + '\n' + result.err + "status " + std::to_string(result.status) + '\n';
  }
  check_golden("sort/errors.txt", transcript);
}

}  // namespace gpuperf::test
