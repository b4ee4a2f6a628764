#pragma once

#include <optional>
#include <string>

#include "device/device.hpp"
#include "device/shared_library.hpp"

namespace gpuperf {

std::optional<SharedLibrary> open_nvml();

/// Watches an NVIDIA GPU's clock through NVML. Without NVML, and on other GPUs, it never reports throttling.
class ThrottleMonitor {
 public:
  ThrottleMonitor(Backend backend, const std::string& pci_bus_id);
  bool is_throttled() const;

 private:
  using Handle = struct OpaqueNvmlDevice*;

  Handle device_ = nullptr;
  unsigned top_clock_mhz_ = 0;
  int (*clock_mhz_)(Handle, int, unsigned*) = nullptr;
  int (*throttle_reasons_)(Handle, unsigned long long*) = nullptr;
};

}  // namespace gpuperf
