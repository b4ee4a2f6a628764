#include "device_flag.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "device/device_facts.hpp"

namespace gpuperf::cmd {

void add_device_flag(CLI::App& command, std::string& text) {
  command.add_option("--device", text, "cpu, cuda[:N] or hip[:N] (default: the first GPU, else the CPU)")
      ->type_name("DEVICE");
}

DeviceInfo chosen_device(const std::string& text) {
  return find_device(text.empty() ? std::nullopt : std::optional(parse_device_id(text)));
}

std::vector<DeviceInfo> chosen_devices(const std::string& text) {
  std::vector<DeviceInfo> devices;
  if (text == "all") {
    devices = list_devices();
    if (devices.size() > 1) devices.pop_back();  // the CPU
  } else {
    for (const std::string_view each : split(text, ',')) {
      DeviceInfo device = chosen_device(std::string(trimmed(each)));
      if (std::ranges::count(devices, device.id, &DeviceInfo::id) == 0) devices.push_back(std::move(device));
    }
  }
  for (const DeviceInfo& device : devices) {
    if (!is_same_kind(device, devices.front())) {
      throw InputError(fmt::format("{} and {} are different kinds of device; use one kind at a time",
                                   describe(devices.front()), describe(device)));
    }
  }
  return devices;
}

}  // namespace gpuperf::cmd
