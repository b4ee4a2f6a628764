#pragma once

#include <algorithm>

#include "device/device.hpp"

namespace gpuperf {

/// One buffer that grows as needed, for a series of jobs: allocating on a GPU takes longer than many of them.
class Arena {
 public:
  explicit Arena(Device& device) : device_(device) {}

  /// At least `bytes`, with no particular content. What an earlier call returned is then invalid.
  std::byte* reserve(std::size_t bytes) {
    if (buffer_ && bytes <= capacity_bytes_) return buffer_.get();
    release();
    const std::size_t ahead = std::min(bytes / 2, std::size_t{1} << 30);
    const std::size_t capacity_bytes = bytes + 2 * ahead < device_.free_memory_bytes() / 2 ? bytes + ahead : bytes;
    buffer_ = device_.allocate(capacity_bytes);
    capacity_bytes_ = capacity_bytes;
    return buffer_.get();
  }

  void release() {
    device_.synchronize();
    buffer_.reset();
    capacity_bytes_ = 0;
  }

  std::size_t capacity_bytes() const { return capacity_bytes_; }

 private:
  Device& device_;
  DeviceBuffer buffer_;
  std::size_t capacity_bytes_ = 0;
};

}  // namespace gpuperf
