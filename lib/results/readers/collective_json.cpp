#include <fmt/format.h>

#include <map>

#include "results/readers/collective_rows.hpp"
#include "results/readers/readers.hpp"

namespace gpuperf::results::readers {
namespace {

/// These files write some numbers as strings, NaN among them.
double number_or_word(JsonValue value) {
  const auto number = parse_number<double>(trimmed(value.text()));
  return number ? *number : value.number();
}

std::string trimmed_member(JsonValue object, std::string_view name) {
  const auto member = object.find(name);
  return std::string(member ? trimmed(member->text()) : "");
}

CollectiveRow row_of_size(JsonValue result) {
  return {.bytes = result["size"].integer<std::uint64_t>(),
          .type = trimmed_member(result, "type"),
          .redop = trimmed_member(result, "redop"),
          .root = trimmed_member(result, "root")};
}

std::string nccl_json_failure(JsonValue root) {
  if (const auto errors = root.find("errors")) {
    for (const JsonValue error : *errors) {
      if (!trimmed(error.text()).empty()) return std::string(trimmed(error.text()));
    }
  }
  if (trimmed_member(root["out_of_bounds"], "okay") == "false") return "the run reports values out of bounds";
  for (const char* spelling : {"average_bus_bandwidth", "average_bus_bandwidith"}) {
    const auto average = root.find(spelling);
    if (average && trimmed_member(*average, "okay") == "false") return "the bus bandwidth is under the run's minimum";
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
    if (ranks > 0) run.facts.push_back({"device", trimmed_member(*processes.begin(), "device_info")});
  }
  if (const auto code = root.find("nccl_version")) {
    const auto version = code->integer();
    run.facts.push_back({"nccl", fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100)});
  }
  std::vector<CollectiveRow> rows;
  const auto results = root.find("results");
  if (!results) return run;
  for (const JsonValue result : *results) {
    for (const bool in_place : {false, true}) {
      const auto half = result.find(in_place ? "in_place" : "out_of_place");
      if (!half) continue;
      CollectiveRow& row = rows.emplace_back(row_of_size(result));
      row.in_place = in_place;
      row.time_us = number_or_word((*half)[half->find("cpu_time") ? "cpu_time" : "time"]);
      row.algbw = number_or_word((*half)["alg_bw"]);
      row.busbw = number_or_word((*half)["bus_bw"]);
      if (const auto wrong = half->find("nwrong")) row.wrong_count = number_or_word(*wrong);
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
    row.in_place = line["inPlace"].text() == "1" || line["inPlace"].text() == "true";
    row.time_us = number_or_word(line["time"]);
    row.algbw = number_or_word(line["algBw"]);
    row.busbw = number_or_word(line["busBw"]);
    row.wrong_count = parse_number<double>(trimmed_member(line, line.find("wrong") ? "wrong" : "#wrong"));
  }
  Run run{.tool = "rccl-tests"};
  for (const auto& [program, its_rows] : by_program) add_collective_cases(run, program.first, program.second, its_rows);
  return run;
}

}  // namespace gpuperf::results::readers
