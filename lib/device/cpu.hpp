#pragma once

#include "device/device.hpp"

namespace gpuperf {

DeviceInfo describe_cpu();

/// The host as a device: work runs as it is queued.
std::unique_ptr<Device> open_cpu(const DeviceInfo& info);

}  // namespace gpuperf
