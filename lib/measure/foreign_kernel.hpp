#pragma once

#include <functional>

#include "device/device.hpp"

namespace gpuperf::measure {

/// Gives a function that queues a small kernel on every SM, which stands for those of other libraries. It is empty for
/// the CPU, whose calls cannot overlap.
std::function<void()> foreign_kernel(Device& device);

}  // namespace gpuperf::measure
