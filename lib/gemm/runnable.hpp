#pragma once

#include <cstddef>

#include "device/driver.hpp"
#include "gemm/problem.hpp"

namespace gpuperf::gemm {

/// A kernel, ours or a vendor's, made ready for one problem on one device.
class Runnable {
 public:
  virtual ~Runnable() = default;

  virtual std::size_t workspace_bytes() const = 0;

  /// Queues one call on `stream`, or on the CPU makes it. It neither allocates nor synchronises. The workspace is
  /// aligned to 256 bytes, may hold anything, and keeps nothing for the next call.
  virtual void run(const Operands& operands, void* workspace, driver::Stream stream) const = 0;
};

}  // namespace gpuperf::gemm
