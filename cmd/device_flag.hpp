#pragma once

#include <string>
#include <vector>

#include "device/device.hpp"
#include "subcommands.hpp"

namespace gpuperf::cmd {

/// `text` must outlive the parsing.
void add_device_flag(CLI::App& command, std::string& text);

/// The one device that --device names; without the flag, the first GPU or else the CPU.
DeviceInfo chosen_device(const std::string& text);

/// As chosen_device, for a list such as "cuda:0,cuda:2", or "all" for every GPU. They must be of one kind.
std::vector<DeviceInfo> chosen_devices(const std::string& text);

}  // namespace gpuperf::cmd
