#include "device/throttle_monitor.hpp"

namespace gpuperf {
namespace {

constexpr int nvml_sm_clock = 1;
constexpr unsigned long long nvml_power_cap = 0x4;
constexpr unsigned long long nvml_heat_or_power_brake = 0x8 | 0x20 | 0x40 | 0x80;

/// Dense matrix work always meets the power cap, so the cap counts only below this share of the top clock.
constexpr double least_usual_clock_share = 0.6;

}  // namespace

std::optional<SharedLibrary> open_nvml() { return SharedLibrary::open({"libnvidia-ml.so.1"}); }

ThrottleMonitor::ThrottleMonitor(Backend backend, const std::string& pci_bus_id) {
  const auto nvml = backend == Backend::cuda ? open_nvml() : std::nullopt;
  if (!nvml) return;
  int (*init)() = nullptr;
  int (*find_device)(const char*, Handle*) = nullptr;
  int (*top_clock_mhz)(Handle, int, unsigned*) = nullptr;
  nvml->bind(init, "nvmlInit_v2");
  nvml->bind(find_device, "nvmlDeviceGetHandleByPciBusId_v2");
  nvml->bind(top_clock_mhz, "nvmlDeviceGetMaxClockInfo");
  nvml->bind(clock_mhz_, "nvmlDeviceGetClockInfo");
  nvml->bind(throttle_reasons_, "nvmlDeviceGetCurrentClocksThrottleReasons");
  if (init() != 0 || find_device(pci_bus_id.c_str(), &device_) != 0 ||
      top_clock_mhz(device_, nvml_sm_clock, &top_clock_mhz_) != 0) {
    device_ = nullptr;
  }
}

bool ThrottleMonitor::is_throttled() const {
  unsigned long long reasons = 0;
  if (!device_ || throttle_reasons_(device_, &reasons) != 0) return false;
  if ((reasons & nvml_heat_or_power_brake) != 0) return true;
  unsigned mhz = 0;
  return (reasons & nvml_power_cap) != 0 && clock_mhz_(device_, nvml_sm_clock, &mhz) == 0 &&
         mhz < least_usual_clock_share * top_clock_mhz_;
}

}  // namespace gpuperf
