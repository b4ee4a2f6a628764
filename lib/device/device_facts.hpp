#pragma once

#include "base/json.hpp"
#include "device/device.hpp"
#include "results/model.hpp"

namespace gpuperf {

void write_device(JsonWriter& json, const DeviceInfo& info);
DeviceInfo read_device(JsonValue value);

/// The host's facts, the device's, and the versions of its driver and compiler, for a result file.
results::Fields machine_facts(const DeviceInfo& info);

/// As in "NVIDIA H100 80GB HBM3 (cuda:0, sm_90)".
std::string describe(const DeviceInfo& info);

/// Whether what was measured on one holds for the other.
bool is_same_kind(const DeviceInfo& first, const DeviceInfo& second);

}  // namespace gpuperf
