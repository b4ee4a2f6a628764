#include "gemm_tune_helpers.hpp"

namespace gpuperf::test {
namespace {

TEST_CASE("presets lists every built-in preset, and prints it as it is stored") {
  const std::string list = run_gpuperf({"presets", "--format", "csv"}).out;
  CHECK(list.starts_with("subcommand,preset,description\n"));
  CHECK_THAT(list, contains("\ngemm-select,llm,"));
  for (const auto& file : std::filesystem::recursive_directory_iterator(source_dir() / "presets")) {
    if (file.path().extension() != ".toml") continue;
    const std::string subcommand = file.path().parent_path().filename();
    const std::string name = file.path().stem();
    CHECK_THAT(list, contains(fmt::format("\n{},{},", subcommand, name)));
    CHECK(run_gpuperf({"presets", subcommand, name}).out == read_bytes(file.path()));
  }
  check_golden("presets/compare.txt", run_gpuperf({"presets", "compare"}).out);
}

TEST_CASE("a printed preset means what its name does") {
  const ScratchDir folder;
  for (const std::string subcommand : {"gemm-tune", "sort-bench"}) {
    folder.write("mine.toml", run_gpuperf({"presets", subcommand, "quick"}).out);
    const CommandResult copied = run_gpuperf({subcommand, "--preset", "mine.toml", "--dry-run"}, folder.path());
    CHECK(copied.status == 0);
    CHECK(copied.out == run_gpuperf({subcommand, "--preset", "quick", "--dry-run"}).out);
  }
}

TEST_CASE("presets suggests the nearest name") {
  const ScratchDir folder;
  expect_status(folder, "gpuperf presets sort-bnech", 2, "did you mean 'sort-bench'?");
  expect_status(folder, "gpuperf presets compare strct", 2, "did you mean 'strict'?");
}

}  // namespace
}  // namespace gpuperf::test
