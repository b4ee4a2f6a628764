#include "gemm_tune_helpers.hpp"
#include "support/gpu.hpp"

namespace gpuperf::test {
namespace {

std::string example_config() { return read_bytes(source_dir() / "golden/gemm-tune/config.yaml"); }

/// Each command with its status and both streams.
std::string transcript(const ScratchDir& folder, std::initializer_list<const char*> argument_lists) {
  std::string text;
  for (const char* arguments : argument_lists) {
    const CommandResult result = run_script(folder, fmt::format("gpuperf gemm-tune {}", arguments));
    text +=
        fmt::format("$ gpuperf gemm-tune {}\n{}{}[status {}]\n\n", arguments, result.err, result.out, result.status);
  }
  return text;
}

}  // namespace

TEST_CASE("gemm-tune --dry-run lists the problems") {
  const ScratchDir folder;
  folder.write("config.yaml", example_config());
  folder.write("settings.toml", "space = \"config\"\n");
  check_golden("gemm-tune/dry-run.txt",
               transcript(folder, {"--preset quick --dry-run", "config.yaml --dry-run --format csv",
                                   "config.yaml --dry-run --preset settings.toml",
                                   "config.yaml --dry-run --preset settings.toml --space auto",
                                   "config.yaml settings.toml --dry-run", "--preset quick --dry-run --shard 1/3"}));
}

TEST_CASE("gemm-tune names the place and the cause of bad input") {
  const ScratchDir folder;
  std::string config = example_config();
  folder.write("config.yaml", config);
  std::string flat;
  for (const std::string_view line : split_lines(config)) flat.append(trimmed(line)).push_back('\n');
  folder.write("flat.yaml", flat);
  folder.write("colon.yaml", config.erase(config.find("DataType:") + 8, 1));
  folder.write("escape.csv", "type,trans,m,n,batch,k\n\033]2Jsgemm,NN,1,1,1,1\n");
  folder.write("key.toml", "budgt = \"1m\"\n");
  folder.write("time.toml", "extends = \"quick\"\nbudget = \"soon\"\n");
  check_golden(
      "gemm-tune/errors.txt",
      transcript(folder, {"", "colon.yaml", "flat.yaml", "escape.csv", "absent.csv", "--preset quik",
                          "--preset key.toml", "--preset time.toml", "--preset quick --budget soon",
                          "--preset quick --space config", "config.yaml --shard 4/4", "config.yaml --shard 1",
                          "config.yaml --arch navi23", "config.yaml --out a --results ./a",
                          "config.yaml --trials config.yaml", "config.yaml --out no/folder", "--merge --out a"}));
}

TEST_CASE("the quick preset becomes a library, a table and results") {
  const ScratchDir folder;
  const CommandResult result = expect_status(
      folder, "gpuperf gemm-tune --preset quick --device cpu --candidates 2 --out lib --results run --format csv", 0);
  CHECK(occurrences(result.out, ",PASS,") == 12);
  CHECK(problems_in(folder.path() / "lib").size() == 12);
  CHECK(!exists(folder.path() / "lib.journal"));
  CHECK(occurrences(run_script(folder, "gpuperf compare run run --format csv").out, "\ngemm,") >= 12);
}

TEST_CASE("a problem too large for the memory or the budget is skipped, and the rest go on") {
  const ScratchDir folder;
  folder.write("memory.csv", "type,trans,m,n,batch,k\nsgemm,NN,4000000,4000000,1,8\nsgemm,NN,8,8,1,8\n");
  for (const char* budget : {"", "--budget 1m"}) {
    const auto result = expect_status(folder, fmt::format("gpuperf gemm-tune memory.csv --device cpu {}", budget), 0,
                                      "4000000x4000000x8: skipped: needs ");
    CHECK(occurrences(result.out, "PASS") == 1);
  }
  // Every entry of the batch reads the same operands, so it is hours of work in little memory.
  folder.write("slow.csv",
               "type,trans,m,n,batch,k,stride_a,stride_b\nsgemm,NN,8,8,1,8,,\nsgemm,NN,32,32,200000,1000000,0,0\n");
  const auto result = expect_status(folder, "gpuperf gemm-tune slow.csv --device cpu --budget 20s", 0,
                                    "it alone takes longer than the budget");
  CHECK(occurrences(result.out, "PASS") == 1);
  run_script(folder,
             "gpuperf gemm-tune slow.csv --device cpu 2>log & while kill -0 $! && ! grep -q about log; do sleep 0.01; "
             "done; kill $!");
  CHECK_THAT(read_bytes(folder.path() / "log"), contains("warning: this will take about ") && contains("--budget"));
}

TEST_CASE("--out adds to a library, and leaves any other file as it is") {
  const ScratchDir folder;
  folder.write("first.csv", tiny_problems(2));
  folder.write("more.csv", tiny_problems(2, 2));
  expect_status(folder, "gpuperf gemm-tune first.csv --device cpu --out lib", 0);
  gemm::LibraryFile library = gemm::read_library(folder.path() / "lib");
  expect_status(folder, "gpuperf gemm-tune more.csv --device cpu --out lib", 0);
  CHECK(problems_in(folder.path() / "lib").size() == 3);
  CHECK(gemm::read_library(folder.path() / "lib").entries.at(0).us == library.entries.at(0).us);

  library.device.name = "Another CPU";
  write_library(folder.path() / "other", library);
  for (const std::string& content : {std::string("my notes"), std::string("{}"), read_bytes(folder.path() / "other")}) {
    folder.write("taken", content);
    expect_status(folder, "gpuperf gemm-tune first.csv --device cpu --out taken", 2, "choose another");
    CHECK(read_bytes(folder.path() / "taken") == content);
    CHECK(!exists(folder.path() / "taken.journal"));
  }
}

TEST_CASE("--arch compiles a config's candidates without a device") {
  const ScratchDir folder;
  folder.write("config.yaml", example_config());
  const auto [backend, target] = GENERATE(std::pair(Backend::hip, "gfx1032"), std::pair(Backend::cuda, "sm_80"));
  if (!has_compiler_or_skip(backend)) return;
  const auto result =
      expect_status(folder, fmt::format("gpuperf gemm-tune config.yaml --arch {}", target), 0, "2 of the config's 4");
  CHECK_THAT(result.out, contains(fmt::format("2 of 2 candidates fit {}.", target)));
  const std::string unknown = backend == Backend::cuda ? "sm_11" : "gfx9999";
  const auto refused =
      expect_status(folder, "gpuperf gemm-tune config.yaml --arch " + unknown, 3, "cannot compile for " + unknown);
  CHECK_THAT(refused.err, !contains("signal"));
}

}  // namespace gpuperf::test
