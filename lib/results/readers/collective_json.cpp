#include <map>

#include "results/readers/collective_rows.hpp"
#include "results/readers/readers.hpp"

namespace gpuperf::results::readers {
namespace {

CollectiveRow row_of_size(JsonValue result) {
  return {.bytes = result["size"].integer<std::uint64_t>(),
          .type = std::string(text_or_empty(result, "type")),
          .redop = std::string(text_or_empty(result, "redop")),
          .root = std::string(text_or_empty(result, "root"))};
}

std::string nccl_json_failure(JsonValue root) {
  if (const auto errors = root.find("errors")) {
    for (const JsonValue error : *errors) {
      if (!trimmed(error.text()).empty()) return std::string(trimmed(error.text()));
    }
  }
  if (text_or_empty(root["out_of_bounds"], "okay") == "false") return "the run reports values out of bounds";
  for (const char* spelling : {"average_bus_bandwidth", "average_bus_bandwidith"}) {
    const auto average = root.find(spelling);
    if (average && text_or_empty(*average, "okay") == "false") return "the bus bandwidth is under the run's minimum";
  }
  return "";
}

}  // namespace

Run read_nccl_json(JsonValue root) {
  Run run{.tool = "nccl-tests", .failure = nccl_json_failure(root)};
  std::size_t ranks = 0;
  if (const auto config = root.find("config"); config && config->find("devices")) {
    const JsonValue processes = (*config)["devices"];
    ranks = processes.size() * (*config)["nthreads"].integer<std::size_t>() * (*config)["ngpus"].integer<std::size_t>();
    if (ranks > 0) run.facts.push_back({"device", std::string(text_or_empty(*processes.begin(), "device_info"))});
  }
  if (const auto code = root.find("nccl_version")) run.facts.push_back({"nccl", nccl_version_name(code->integer())});
  std::vector<CollectiveRow> rows;
  const auto results = root.find("results");
  if (!results) return run;
  for (const JsonValue result : *results) {
    for (const bool in_place : {false, true}) {
      const auto half = result.find(in_place ? "in_place" : "out_of_place");
      if (!half) continue;
      CollectiveRow& row = rows.emplace_back(row_of_size(result));
      row.in_place = in_place;
      row.time_us = spelled_number((*half)[half->find("cpu_time") ? "cpu_time" : "time"]);
      row.algbw = spelled_number((*half)["alg_bw"]);
      row.busbw = spelled_number((*half)["bus_bw"]);
      if (const auto wrong = half->find("nwrong")) row.wrong_count = spelled_number(*wrong);
    }
  }
  const JsonValue arguments = root["args"];
  if (arguments.size() == 0) arguments.fail("'args' is empty, and only it names the collective");
  add_collective_cases(run, collective_name((*arguments.begin()).string()), ranks, rows);
  return run;
}

Run read_rccl_json(JsonValue rows) {
  std::map<std::pair<std::string, std::size_t>, std::vector<CollectiveRow>> by_program;
  for (const JsonValue line : rows) {
    const auto ranks = line[line.find("ranks") ? "ranks" : "gpus"].integer<std::size_t>();
    CollectiveRow& row = by_program[{collective_name(line["name"].string()), ranks}].emplace_back(row_of_size(line));
    const JsonValue in_place = line["inPlace"];
    const auto spelled = parse_bool(in_place.text());
    row.in_place = spelled ? *spelled : in_place.integer() != 0;
    row.time_us = spelled_number(line["time"]);
    row.algbw = spelled_number(line["algBw"]);
    row.busbw = spelled_number(line["busBw"]);
    row.wrong_count = parse_number<double>(text_or_empty(line, line.find("wrong") ? "wrong" : "#wrong"));
  }
  Run run{.tool = "rccl-tests"};
  for (const auto& [program, its_rows] : by_program) add_collective_cases(run, program.first, program.second, its_rows);
  return run;
}

}  // namespace gpuperf::results::readers
