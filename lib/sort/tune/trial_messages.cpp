#include "base/json.hpp"
#include "sort/bench/axes.hpp"
#include "sort/tune/trial.hpp"

namespace gpuperf::sort {
namespace {

void write_result(JsonWriter& json, const TrialRecord::Result& result) {
  json.begin_object().member("failure", result.failure).key("us").array(result.samples_us).end();
}

TrialRecord::Result read_result(JsonValue object) {
  TrialRecord::Result result{.failure = std::string(object["failure"].string())};
  for (const JsonValue sample : object["us"]) result.samples_us.push_back(sample.number());
  return result;
}

}  // namespace

std::string trial_setup(DeviceId device, const std::filesystem::path& cccl) {
  return JsonWriter(0).begin_object().member("device", to_string(device)).member("cccl", cccl.string()).finish_line();
}

std::string encode(const TrialTask& task) {
  JsonWriter json(0);
  json.begin_object().member("target", static_cast<int>(task.target)).member("care", static_cast<int>(task.care));
  json.member("serial", task.serial).member("keys", task.workload.keys_file.string()).key("axes").begin_object();
  for (const results::Field& axis : identifying_axes(task.workload)) {
    if (axis.name != "Data" || task.workload.data != Data::file) json.member(axis.name, axis.value);
  }
  json.end().key("candidates").begin_array();
  for (const Candidate& candidate : task.candidates) {
    json.begin_object().key("variant").array(candidate.variant).key("batch").begin_array();
    for (const Variant& variant : candidate.batch) json.array(variant);
    json.end().end();
  }
  return json.finish_line();
}

TrialTask decode_task(std::string text) {
  const JsonDocument document(std::move(text), "a worker's task");
  const JsonValue root = document.root();
  TrialTask task{.target = static_cast<Target>(root["target"].integer<std::uint8_t>()),
                 .workload = {.keys_file = root["keys"].string()},
                 .care = static_cast<Care>(root["care"].integer<std::uint8_t>()),
                 .serial = root["serial"].integer<int>()};
  if (!task.workload.keys_file.empty()) task.workload.data = Data::file;
  for (const JsonValue axis : root["axes"]) set_axis(task.workload, axis.key(), axis.string());
  for (const JsonValue object : root["candidates"]) {
    Candidate& candidate = task.candidates.emplace_back(Candidate{object["variant"].integers<int>()});
    for (const JsonValue variant : object["batch"]) candidate.batch.push_back(variant.integers<int>());
  }
  return task;
}

std::string encode(const TrialRecord& record) {
  JsonWriter json(0);
  write_result(json.begin_object().member("skipped", record.skipped).key("default"), record.standard);
  json.key("candidates").begin_array();
  for (const TrialRecord::Result& result : record.candidates) write_result(json, result);
  return json.finish_line();
}

TrialRecord decode_record(std::string text) {
  const JsonDocument document(std::move(text), "a worker's record");
  const JsonValue root = document.root();
  TrialRecord record{.skipped = std::string(root["skipped"].string()), .standard = read_result(root["default"])};
  for (const JsonValue result : root["candidates"]) record.candidates.push_back(read_result(result));
  return record;
}

}  // namespace gpuperf::sort
