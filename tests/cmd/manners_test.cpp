// What every subcommand does alike.

#include "gemm_tune_helpers.hpp"

namespace gpuperf::test {
namespace {

const std::string tiny_sort = "gpuperf sort-bench --device cpu --axis KeyT=I32 --axis ValueT=I32 ";

/// A quick command for each subcommand that can save results, with its input in `folder`.
std::vector<std::string> measuring_commands(const ScratchDir& folder) {
  folder.write("problems.csv", tiny_problems(1));
  for (const char* name : {"exch/examples.json", "coll/measurements.csv", "compare/ref.json"})
    copy(source_dir() / "golden" / name, folder.path());
  return {"gpuperf gemm-tune problems.csv --device cpu --candidates 1",
          "gpuperf gemm-select --problems problems.csv --device cpu --run",
          tiny_sort + "--axis Elements=100 --axis Entropy=1",
          "gpuperf coll-sweep --from measurements.csv --ranks 4",
          "gpuperf exch-sched examples.json",
          "gpuperf compare ref.json ref.json"};
}

TEST_CASE("a closed pipe ends a command quietly, with results that compare reads") {
  const ScratchDir folder;
  for (const std::string& command : measuring_commands(folder)) {
    const std::string close_pipe = "rm -f pipe r.json; mkfifo pipe; : <pipe & exec 3>pipe; wait; trap '' PIPE; ";
    const CommandResult result = expect_status(folder, close_pipe + command + " --results r.json >&3; exit $?", 141);
    CHECK_THAT(result.err, !contains("pipe"));
    expect_status(folder, "gpuperf compare r.json r.json", 0);
  }
}

TEST_CASE("a failed write to standard output is status 3") {
  const ScratchDir folder;
  std::vector<std::string> commands = measuring_commands(folder);
  commands.insert(commands.end(), {"gpuperf --help", "gpuperf presets", "gpuperf presets compare strict"});
  for (const std::string& command : commands)
    expect_status(folder, command + " >/dev/full", 3, "cannot write to standard output");
}

TEST_CASE("no output replaces an input") {
  const ScratchDir folder;
  for (const std::string& command : std::vector<std::string>{
           "gpuperf gemm-tune --preset mine.toml --results", "gpuperf gemm-select mine.toml --all --run --results",
           "gpuperf gemm-select --problems mine.toml --run --report", "gpuperf gemm-select mine.toml --all --misses",
           tiny_sort + "--keys mine.toml --results", tiny_sort + "--tuning mine.toml --report",
           "gpuperf coll-sweep --from mine.toml --out", "gpuperf exch-sched mine.toml --trace",
           "gpuperf compare mine.toml mine.toml --junit"}) {
    const std::string content = "extends = \"quick\"  \n";  // a preset, and five I32 keys
    const std::string path = folder.write("mine.toml", content);
    expect_status(folder, command + " ./mine.toml", 2, "is both an input and --");
    CHECK(read_bytes(path) == content);
  }
}

TEST_CASE("a mistyped subcommand or flag gets the nearest one") {
  const ScratchDir folder;
  expect_status(folder, "gpuperf gemm-tuen", 2, "did you mean 'gemm-tune'?");
  expect_status(folder, "gpuperf compare --treshold=1% a b", 2, "did you mean '--threshold'?");
  expect_status(folder, "gpuperf compare --nothing-like-it", 2, "see --help");
  expect_status(folder, "gpuperf compare ''  --=", 2);
}

TEST_CASE("a mode that measures nothing refuses to be asked for measurements") {
  const ScratchDir folder;
  expect_status(folder, "gpuperf gemm-tune --merge --out lib --results r.json", 2, "excludes");
  expect_status(folder, "gpuperf gemm-tune --preset quick --arch gfx1032 --report r.html", 2, "excludes");
}

TEST_CASE("choices take any letter case") {
  expect_status(ScratchDir(), "gpuperf gemm-tune --preset quick --math IEEE --space Auto --format CSV --dry-run", 0);
}

}  // namespace
}  // namespace gpuperf::test
