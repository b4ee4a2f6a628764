// What a file says stays text in every output, and reaches nothing else on the machine.

#include <fmt/format.h>
#include <unistd.h>

#include "base/csv.hpp"
#include "base/json.hpp"
#include "device/compile_cache.hpp"
#include "results/read.hpp"
#include "sort/tune/tuning_file.hpp"
#include "support/catch.hpp"
#include "support/shell.hpp"

namespace gpuperf::test {
namespace {

/// It means something in each of the languages that gpuperf writes.
constexpr std::string_view loaded_name = "=A1<b>&x;'$(touch ran)`touch ran`'|[a](b)]]>\\\"\"\n\033\xE9";

void check_markup_is_text(const std::string& markup) {
  CHECK_THAT(markup, contains("&lt;b&gt;&amp;x;") && !contains("<b>") && !contains("&x;") && !contains("]]>"));
  CHECK(as_valid_utf8(markup) == markup);
  CHECK_FALSE(mentions(markup, "\033"));
}

/// Runs the command in each format, and with each output file that all commands have.
void check_names_stay_text(const ScratchDir& folder, const std::string& command) {
  INFO(command);
  const auto printed = [&](std::string_view flags) {
    const CommandResult result = run_script(folder, fmt::format("gpuperf {} {}", command, flags));
    INFO(result.err);
    CHECK(result.status == 0);
    CHECK_FALSE(mentions(result.out + result.err, "\033"));
    CHECK(as_valid_utf8(result.out) == result.out);
    return result.out;
  };
  CHECK_THAT(printed("--format markdown"), contains(R"(\<b\>\&x;)") && contains(R"(\|\[a\](b))") && !contains("<b>"));
  CHECK_NOTHROW(JsonDocument(printed("--format json"), "output"));
  const auto rows = split_csv(printed("--format csv"), ',', "output");
  for (const CsvRow& row : rows) {
    CHECK(row.cells.size() == rows.front().cells.size());
    for (const std::string& cell : row.cells) CHECK_FALSE(cell.starts_with('='));
  }
  printed("--report page.html --results results.json");
  check_markup_is_text(read_bytes(folder.path() / "page.html"));
  const std::string stored = read_bytes(folder.path() / "results.json");
  CHECK(as_valid_utf8(stored) == stored);
}

}  // namespace

TEST_CASE("names in compared files stay text") {
  const ScratchDir folder;
  folder.write("times.csv", fmt::format("\"{0}\",time_us\n\"{0}\",1.5\n\"{0}\",1.5\n", loaded_name));
  check_names_stay_text(folder, "compare times.csv times.csv");
  CHECK(run_script(folder, "gpuperf compare times.csv times.csv --junit junit.xml").status == 0);
  check_markup_is_text(read_bytes(folder.path() / "junit.xml"));
}

TEST_CASE("names in a sweep's measurements stay text, in its shell exports and its rules too") {
  const ScratchDir folder;
  std::string table = fmt::format("sweep,\"{}\",NCCL_NAME,replicate,bytes,us\n", loaded_name);
  for (int replicate = 0; replicate < 4; ++replicate) {
    table +=
        fmt::format("\"{0}\",1,plain,{1},1024,90.{1}\n\"{0}\",1,\"{0}\",{1},1024,10.{1}\n", loaded_name, replicate);
  }
  folder.write("sweep.csv", table);
  check_names_stay_text(folder, "coll-sweep --from sweep.csv");
  const CommandResult shell = run_script(folder, R"(
    gpuperf coll-sweep --from sweep.csv --out rules.conf >report
    grep -v '^#' rules.conf | grep -q touch && exit 9
    sed -n 's/^#   //p' rules.conf >exports
    . ./exports && printf %s "$NCCL_NAME")");
  CHECK(shell.status == 0);
  CHECK_THAT(shell.out, contains("'$(touch ran)`touch ran`'"));
  CHECK_FALSE(exists(folder.path() / "ran"));
}

TEST_CASE("the name of a file of keys stays text") {
  const ScratchDir folder;
  std::filesystem::create_directory(folder.path() / "keys");
  folder.write("keys/" + std::string(loaded_name), std::string(64, '\1'));
  check_names_stay_text(folder,
                        "sort-bench --device cpu --no-vendor --preset quick --axis Elements=16 --axis KeyT=U32 --axis "
                        "ValueT=none --keys keys/*");
}

TEST_CASE("a tuning's device name stays a string in its TOML, and out of its C++") {
  const ScratchDir folder;
  const std::string name = "\"\n[[tuning]]\n*/ #error \\";
  const sort::Tuning tuning{name, "sm_90", {{{sort::Target::cub, {sort::KeyType::i32, 4}}, {19, 512}}}};
  CHECK(sort::read_tuning(folder.write("tuning", to_toml(tuning)), {.architecture = "sm_90"}).device_name == name);
  CHECK_THAT(to_cub_source(tuning), !contains("#error"));
}

TEST_CASE("a sidecar is read only from beside its JSON, and only if it holds that state's samples") {
  const ScratchDir folder;
  const std::array<float, 2> seconds = {1, 3};
  const std::string bytes(reinterpret_cast<const char*>(seconds.data()), sizeof seconds);
  for (const char* name : {"run", "run/r.json-bin", "other-bin"})
    std::filesystem::create_directory(folder.path() / name);
  for (const char* name : {"run/r.json-bin/0.bin", "run/r.json-bin/0.txt", "run/0.bin", "other-bin/0.bin"})
    folder.write(name, bytes);
  folder.write("run/r.json-bin/1.bin", "password");
  std::filesystem::create_symlink(folder.path() / "other-bin/0.bin", folder.path() / "run/r.json-bin/link.bin");
  std::filesystem::create_symlink(folder.path() / "other-bin", folder.path() / "run/link-bin");
  const auto read_naming = [&](const std::string& sidecar) {
    return results::read_results(
        folder.write("run/r.json", R"({"devices": [], "benchmarks": [{"name": "b", "states": [{"summaries": [
      {"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "value": "2"}]},
      {"tag": "nv/cold/sample_size", "data": [{"name": "value", "value": "2"}]},
      {"tag": "nv/json/bin:nv/cold/sample_times", "data": [{"name": "filename", "value": ")" +
                                       sidecar + "\"}]}]}]}]}"));
  };
  CHECK(read_naming("as/typed/r.json-bin/0.bin").run.cases[0].metrics[0].samples == std::vector{1e6, 3e6});
  for (const std::string& sidecar :
       std::vector<std::string>{folder.path() / "other-bin/0.bin", "../other-bin/0.bin", "0.bin", "r.json-bin/../0.bin",
                                "r.json-bin/0.txt", R"(r.json-bin/0.txt\u0000.bin)", R"(0.bin\u0000-bin/0.bin)",
                                R"(..\u0000-bin/0.bin)", "r.json-bin/1.bin", "r.json-bin/link.bin", "link-bin/0.bin"}) {
    INFO(sidecar);
    const results::ResultFile read = read_naming(sidecar);
    CHECK(read.run.cases[0].metrics[0].samples.empty());
    CHECK(read.warnings.size() == 1);
  }
}

TEST_CASE("a cache folder is closed to other users, and another user's is not used") {
  const PrivateCache cache;
  const auto folder = cache.folder.path() / "part";
  std::filesystem::create_directory(folder);
  permissions(folder, std::filesystem::perms::all);
  REQUIRE(cache_folder("part") == folder);
  CHECK(status(folder).permissions() == std::filesystem::perms::owner_all);

  const auto link = cache.folder.path() / "link";
  create_symlink(folder, link);
  CHECK(cache_folder("link") == link);
  if (lchown(link.c_str(), geteuid() + 1, -1) != 0) return report_skipped("only root can give a file away");
  CHECK_FALSE(cache_folder("link"));
  REQUIRE(chown(folder.c_str(), geteuid() + 1, -1) == 0);
  CHECK_FALSE(cache_folder("part"));
}

TEST_CASE("a private output stays private when it is replaced") {
  const ScratchDir folder;
  const std::filesystem::path file = folder.write("results", "old");
  permissions(file, std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
  const auto before = status(file).permissions();
  replace_file(file, "new");
  CHECK(status(file).permissions() == before);
}

}  // namespace gpuperf::test
