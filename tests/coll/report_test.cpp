#include "coll/report/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <random>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "coll/rank/nccl_log.hpp"
#include "coll/report/deviations.hpp"
#include "helpers.hpp"

namespace gpuperf::test {
namespace {

constexpr const char* made_up_measurements = "golden/coll/measurements.csv";

/// The rows of the nth table, without its header.
std::vector<std::vector<std::string>> markdown_rows(const std::string& text, std::size_t wanted) {
  std::vector<std::vector<std::string>> rows;
  std::size_t tables = 0;
  bool is_inside = false;
  for (const std::string_view line : split_lines(text)) {
    is_inside = is_inside && line.starts_with('|');
    if (is_inside) {
      auto& cells = rows.emplace_back();
      for (const auto cell : split(line.substr(1, line.size() - 2), '|')) cells.emplace_back(trimmed(cell));
    }
    if (line.starts_with("|-")) is_inside = tables++ == wanted;
  }
  return rows;
}

}  // namespace

TEST_CASE("a CSV of measurements gives the report, the rules, a page, and results that give the report again") {
  const ScratchDir folder;
  const std::string results = folder.path() / "results.json";
  const std::string page = folder.path() / "page.html";
  const auto first = run_sweep_command(
      {"--from", made_up_measurements, "--ranks", "4", "--format", "markdown", "--results", results, "--report", page});
  CHECK(first.status == 0);
  check_golden("coll/report.md", first.out);
  CHECK_THAT(read_text(page), contains("bus bandwidth"));
  CHECK(run_sweep_command({"--from", results, "--format", "markdown"}).out == first.out);

  const auto csv = run_sweep_command({"--from", results, "--format", "csv"});
  const auto again = run_sweep_command({"--from", folder.write("own.csv", csv.out), "--format", "csv"});
  const std::vector<std::string_view> columns = {"sweep", "collective", "channels", "threads",
                                                 "bytes", "us",         "busbw",    "check"};
  CHECK(csv_cells(again.out, columns) == csv_cells(csv.out, columns));
}

TEST_CASE("the recommendation comes first for people, and is data for programs") {
  const ScratchDir folder;
  const std::string page = folder.path() / "page.html";
  const auto result =
      run_sweep_command({"--from", made_up_measurements, "--ranks", "4", "--format", "json", "--report", page});
  const JsonDocument json(result.out, "the report");
  CHECK(json.root()["rows"].size() == 20);
  const JsonValue advice = json.root()["recommendation"];
  CHECK(advice["verdict"].string() == "use");
  CHECK(advice["export"]["NCCL_NTHREADS"].string() == "256");
  CHECK(advice["losses"].size() == 0);
  REQUIRE(advice["rules"]["gains"].size() == 1);
  CHECK((*advice["rules"]["gains"].begin())["us"].number() == Approx(25.71));
  const std::string html = read_text(page);
  CHECK(html.find(">For all sizes at once, use channels=8 threads=256") < html.find("<table>"));
  CHECK_THAT(html, contains("What the rule file changes") && contains(R"(stroke-width="2")"));
}

TEST_CASE("a spreadsheet's letter case, units and total do not change the report") {
  const ScratchDir folder;
  const auto report = [&](std::string_view text) {
    return run_sweep_command({"--from", folder.write("in.csv", text)}).out;
  };
  const std::string clean = report("sweep,algorithm,bytes,us\ninteraction,Ring,4096,1.5\ninteraction,Ring,4096,2.5\n");
  CHECK_THAT(clean, contains("2.000"));
  CHECK(report("Sweep;Algo;Bytes;us\r\nInteraction;Ring;4K;1,5\r\nINTERACTION;ring;4096;2,5\r\nTotal;;8192;4\r\n") ==
        clean);
}

TEST_CASE("bad files and clashing paths are refused, and nothing is lost") {
  const ScratchDir folder;
  const std::string input = folder.write("in.csv", "channels,bytes,us\n1,4096,12\n2,4096,-3\n");
  CHECK_THAT(run_sweep_command({"--from", input}).err, contains("in.csv:3: a time must be above 0"));
  CHECK(run_sweep_command({"--from", input, "--out", input}).status == 2);
  CHECK_THAT(read_text(input), contains("channels"));
  CHECK(run_sweep_command({"--from", folder.write("wrong.csv", "bytes,us,check\n64,1,FAIL\n")}).status == 1);
}

TEST_CASE("the public summary is reproduced from its measurements") {
  const auto measurements = shared_file("coll/allreduce-4gpu/measurements.csv");
  if (!measurements) return;
  const std::string summary = read_text(*shared_file("coll/allreduce-4gpu-summary.md"));
  const std::string report = run_sweep_command({"--from", *measurements, "--ranks", "4", "--format", "markdown"}).out;
  const auto expected = markdown_rows(summary, 0);
  auto actual = markdown_rows(report, 0);
  REQUIRE(actual.size() == 53);
  // The summary gives the buffer and the size in bytes.
  const auto in_bytes = [](std::vector<std::vector<std::string>> rows, std::size_t column) {
    for (auto& row : rows) {
      for (const std::size_t at : {column - 2, column}) row[at] = std::to_string(parse_bytes(row[at]));
    }
    return rows;
  };
  actual = in_bytes(actual, 4);
  constexpr std::size_t busbw = 7;
  constexpr std::size_t verdict = 10;
  CHECK(actual[0][verdict] == "slower");  // +9.90%
  CHECK(actual[8][verdict] == "noise");   // -1.26%, where the reference itself moved by 1.4%
  for (std::size_t row = 0; row < actual.size(); ++row) {
    CHECK(std::stod(actual[row][busbw]) == Approx(std::stod(expected[row][busbw])).margin(0.0101));
    actual[row][busbw] = expected[row][busbw];
    actual[row].resize(expected[row].size());
    CHECK(actual[row] == expected[row]);
  }
  CHECK(markdown_rows(report, 1).size() == 16);
  CHECK(in_bytes(markdown_rows(report, 1), 3) == markdown_rows(summary, 1));
}

TEST_CASE("logs of nccl-tests are told apart by what NCCL logged, or else by their names") {
  const ScratchDir folder;
  const auto log = [&](const std::string& name, std::string_view info, int us) {
    return folder.write(
        name, fmt::format("# Collective test starting: all_reduce_perf\n"
                          "#  Rank  0 Pid 1 on a device 0 [0x0] GPU\n#  Rank  1 Pid 1 on a device 1 [0x1] GPU\n{0}"
                          "#  size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n"
                          "  1000 250 float sum -1 {1} 0.1 0.1 0 {1} 0.1 0.1 0\n"
                          "# Out of bounds values : 0 OK\n# Avg bus bandwidth : 0.1\n",
                          info, us));
  };
  const auto named = run_sweep_command(
      {"--format", "csv", "--from", log("ring-r1.log", "", 10), log("ring-r2.log", "", 30), log("tree.log", "", 40)});
  CHECK(csv_cells(named.out, {"log", "us", "busbw", "vs_reference", "check"}) ==
        std::vector<std::string>{"ring 20 0.05 0 PASS", "tree 40 0.025 1 PASS"});
  const auto told =
      run_sweep_command({"--format", "csv", "--from",
                         log("x.log", "a:1:1 [0] NCCL INFO NCCL_NTHREADS set by environment to 128.\n", 10)});
  CHECK(csv_cells(told.out, {"threads", "us"}) == std::vector<std::string>{"128 10"});

  // A plain log is a run under the defaults, so its results compare with other logs and with such runs.
  const std::string saved = folder.path() / "saved.json";
  run_sweep_command({"--from", log("before.log", "", 100), "--results", saved});
  CHECK_THAT(run_gpuperf({"compare", saved, log("after.log", "", 400)}).out, contains("FAIL: 2 SLOW;"));
}

TEST_CASE("a log that fails before its first row is reported under its own collective") {
  const ScratchDir folder;
  const auto result = run_sweep_command(
      {"--format", "csv", "--from",
       folder.write("failed.log",
                    "# Collective test starting: alltoall_perf\nn1: Test NCCL failure alltoall.cu:1 'net'\n")});
  CHECK(result.status == 1);
  CHECK(csv_cells(result.out, {"collective", "check"}) == std::vector<std::string>{"alltoall FAIL"});
}

TEST_CASE("a change is called real just where it exceeds the noise that is shown beside it") {
  std::mt19937 random(1);
  std::set<std::string_view> names;
  for (int turn = 0; turn < 300; ++turn) {
    // Now and then a process is wild, as on a busy machine.
    std::lognormal_distribution<double> jitter(0, turn % 2 == 0 ? 0.02 : 1.0);
    const double ratio = std::lognormal_distribution<double>(0, turn % 4 == 0 ? 0.1 : 4.0)(random);
    coll::Study study;
    for (int pair = 0; pair < 3; ++pair) {
      observe(study, "layer", {}, 4096, 100 * jitter(random));
      observe(study, "layer", {{"channels", "2"}}, 4096, 100 * ratio * jitter(random));
    }
    const std::vector<coll::Row> rows = rows_of(study);
    const coll::Verdict verdict = judge(study, std::array{coll::Contrast{&rows.front(), &rows.back()}}).front();
    CAPTURE(turn, verdict.change, verdict.margin);
    REQUIRE(verdict.is_real == (std::abs(verdict.change) > verdict.margin));
    names.insert(verdict.name());
  }
  CHECK(names.size() == 3);
  CHECK(results::display(3e39, results::Style::percent, 1) == ">999999%");
}

TEST_CASE("one wild process blurs only its own setting, and several blur all") {
  coll::Study study;
  for (int channels = 1; channels <= 9; ++channels)
    observe(study, "layer", {{"channels", std::to_string(channels)}}, 4096, channels == 2 ? 90 : 100);
  const auto verdicts_once_wild = [&](std::size_t observation) {
    study.observations.at(observation).out_of_place.samples_us.front() *= 10;
    const std::vector<coll::Row> rows = rows_of(study);
    std::vector<coll::Contrast> contrasts;
    for (const coll::Row& row : std::span(rows).subspan(1)) contrasts.push_back({&rows.front(), &row});
    const std::vector<coll::Verdict> verdicts = judge(study, contrasts);
    return fmt::format("{} {}", verdicts.front().name(), verdicts.back().name());
  };
  CHECK(verdicts_once_wild(17) == "faster noise");
  CHECK(verdicts_once_wild(15) == "noise noise");
}

TEST_CASE("a rank whose time stands apart at most sizes is named with its host") {
  const auto report = [](const std::vector<std::vector<double>>& rank_us_by_size) {
    coll::Study study{.facts = {{coll::fact_name::rank_hosts, "a a b b"}}};
    for (const std::vector<double>& rank_us : rank_us_by_size) {
      observe(study, "layer", {}, 4096 * (1 + study.observations.size()), 100);
      for (coll::Observation& one : std::span(study.observations).last(2)) one.rank_us = rank_us;
    }
    const ScratchDir folder;
    return run_sweep_command({"--from", folder.write("in.json", to_json(to_run(study)))}).out;
  };
  CHECK_THAT(report({{100, 100, 110, 100}, {200, 200, 220, 201}}),
             contains("Rank 2 on b is a straggler: it took 9.9% longer"));
  CHECK_THAT(report({{100, 80, 100, 100}}), contains("Rank 1 on a is a straggler: it started late"));
  CHECK_THAT(report({{100, 100, 110, 100}, {100, 100, 100, 100}, {110, 100, 100, 100}}), !contains("straggler"));
  CHECK_THAT(report({{100, 100, 110, 110}}), !contains("straggler"));
}

TEST_CASE("a plot's legend starts with the reference, and goes on by value") {
  coll::Study study{.reference = {{"channels", "8"}}};
  for (const char* channels : {"16", "2", "8", "4"}) observe(study, "layer", {{"channels", channels}}, 4096, 100);
  results::Page page("");
  add_plots(page, study, {});
  const std::string html = page.html();
  std::vector<std::size_t> places;
  for (const char* name : {"reference", "channels=2", "channels=4", "channels=16"})
    places.push_back(html.find(fmt::format("</i>{}</span>", name)));
  CHECK(std::ranges::is_sorted(places));
  CHECK(places.back() != std::string::npos);
}

TEST_CASE("what NCCL did otherwise than asked is said plainly") {
  coll::Study study;
  const coll::Setting asked = {{"channels", "12"}, {"threads", "512"}, {"algorithm", "Ring"}, {"buffer", "65536"}};
  observe(study, "layer", asked, 1 << 20, 1, {"Ring", "Simple", 12, 544});
  CHECK(describe_deviations(study.library, rows_of(study)).empty());
  observe(study, "layer", asked, 4096, 1, {"Ring", "Simple", 1, 128});
  observe(study, "layer", asked, 1 << 22, 1, {"Tree", "LL", 12, 640});
  check_golden("coll/deviations.txt",
               fmt::format("{}\n", fmt::join(describe_deviations(study.library, rows_of(study)), "\n")));
}

TEST_CASE("NCCL's log tells what ran and what it ignored") {
  const auto ran = [](std::string_view log) {
    const coll::Execution execution = coll::execution_in_log(log);
    return execution.algorithm + "/" + execution.protocol;
  };
  CHECK(ran("h:1:1 [0] NCCL INFO AllReduce: 64 Bytes -> Algo NVLS_TREE proto SIMPLE channel{Lo..Hi}={0..3}\n") ==
        "NVLSTree/Simple");
  CHECK(ran("h:1:1 [0] NCCL INFO 4096 Bytes -> Algo 1 proto 1 time 28.8\n") == "Ring/LL128");
  CHECK(ran("h:1:1 [0] NCCL INFO something else\n") == "/");
  CHECK(coll::nodes_in_log("h:1:1 [0] NCCL INFO comm 0x5a rank 0 nRanks 16 nNodes 2 localRanks 8 localRank 0\n") == 2);
  const auto remarks = coll::remarks_from_log(coll::Library::nccl,
                                              "h NCCL INFO NCCL_NVLS_ENABLE set by environment to 0.\n"
                                              "h NCCL INFO Invalid NCCL_NTHREADS 100 (must be a multiple of 32)\n",
                                              {{"NCCL_NVLS_ENABLE", "0"}, {"NCCL_BUFSIZE", "1"}, {"threads", "100"}});
  REQUIRE(remarks.size() == 2);
  CHECK_THAT(remarks[0], contains("Invalid NCCL_NTHREADS 100"));
  CHECK_THAT(remarks[1], contains("never logged reading NCCL_BUFSIZE"));
  const coll::Setting with_rules = {{"NCCL_TUNER_CONFIG_FILE", "rules.conf"}};
  CHECK(coll::remarks_from_log(coll::Library::nccl, "h NCCL INFO gpuperf's tuner has read 2 rules\n", with_rules)
            .empty());
  CHECK(coll::remarks_from_log(coll::Library::nccl, "h NCCL INFO Init COMPLETE\n", with_rules).size() == 1);
}

}  // namespace gpuperf::test
