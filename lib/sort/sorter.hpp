#pragma once

#include <memory>

#include "device/device.hpp"
#include "sort/format.hpp"

namespace gpuperf::sort {

/// A sort of one format on one device's queue: ours, or a peer.
class Sorter {
 public:
  virtual ~Sorter() = default;
  virtual std::size_t scratch_bytes(std::size_t count) const = 0;
  virtual void enqueue(const Arrays& arrays, Scratch scratch) const = 0;
};

struct Policy;

/// Our own. The policy is for GPUs; null means the default.
std::unique_ptr<Sorter> make_sorter(Device& device, Format format, const Policy* policy = nullptr);

}  // namespace gpuperf::sort
