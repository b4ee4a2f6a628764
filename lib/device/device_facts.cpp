#include "device/device_facts.hpp"

#include <fmt/format.h>

#include "device/compiler.hpp"

namespace gpuperf {
namespace {

DeviceId read_backend(JsonValue value) {
  const std::string_view name = value.string();
  try {
    return parse_device_id(name);
  } catch (const InputError& error) {
    value.fail(error.what());
  }
}

}  // namespace

void write_device(JsonWriter& json, const DeviceInfo& info) {
  json.begin_object().member("backend", name_of(info.id.backend)).member("name", info.name);
  json.member("architecture", info.architecture).member("driver", info.driver_version);
  json.member("processors", info.processor_count).member("memory_bytes", info.memory_bytes);
  json.member("cache_bytes", info.cache_bytes).member("shared_bytes_per_block", info.shared_bytes_per_block);
  json.member("warp_size", info.warp_size).member("clock_ghz", info.clock_ghz);
  json.member("memory_gb_per_s", info.memory_gb_per_s).end();
}

DeviceInfo read_device(JsonValue value) {
  DeviceInfo info{.id = read_backend(value["backend"]),
                  .name = std::string(value["name"].string()),
                  .architecture = std::string(value["architecture"].string()),
                  .driver_version = std::string(value["driver"].string()),
                  .processor_count = value["processors"].integer<std::uint16_t>(),
                  .memory_bytes = value["memory_bytes"].integer<std::size_t>(),
                  .cache_bytes = value["cache_bytes"].integer<std::size_t>(),
                  .shared_bytes_per_block = value["shared_bytes_per_block"].integer<std::uint32_t>(),
                  .warp_size = value["warp_size"].integer<int>(),
                  .clock_ghz = value["clock_ghz"].number(),
                  .memory_gb_per_s = value["memory_gb_per_s"].number()};
  if (info.processor_count == 0) value.fail("a device needs at least one processor");
  return info;
}

results::Fields machine_facts(const DeviceInfo& info) {
  results::Fields facts = results::host_facts();
  facts.push_back({"device", info.name});
  facts.push_back({"architecture", info.architecture});
  if (info.id.backend == Backend::cpu) return facts;
  facts.push_back({"driver", info.driver_version});
  if (const auto compiler = find_compiler(info.id.backend)) facts.push_back({"compiler", compiler->version});
  return facts;
}

std::string describe(const DeviceInfo& info) {
  return fmt::format(
      "{} ({}, {})", info.name, to_string(info.id),
      info.id.backend == Backend::cpu ? fmt::format("{} cores", info.processor_count) : info.architecture);
}

bool is_same_kind(const DeviceInfo& first, const DeviceInfo& second) {
  return first.id.backend == second.id.backend && first.name == second.name &&
         first.architecture == second.architecture && first.processor_count == second.processor_count;
}

}  // namespace gpuperf
