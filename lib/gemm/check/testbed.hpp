#pragma once

#include <vector>

#include "device/arena.hpp"
#include "device/driver.hpp"
#include "gemm/check/passes.hpp"
#include "gemm/check/placement.hpp"
#include "gemm/check/timed_data.hpp"
#include "gemm/check/verdict.hpp"
#include "gemm/problem/runnable.hpp"
#include "measure/timer.hpp"

namespace gpuperf::gemm {

/// The memory and helpers on one device that checking and timing take turns to use. Only the latest Checker or
/// TimedOperands made on it is valid.
struct Testbed {
  explicit Testbed(Device& on);

  Device& device;
  driver::Stream stream;
  PassRunner passes;
  measure::InterleavedTimer timer;
  Arena operands;
  Arena tables;
  Arena workspace;

  /// What the operands could have, counting what they have now.
  std::size_t available_bytes() const;
};

/// Sets of operands to time calls on. C and the bias are uniform in [-1, 1), whatever A and B are.
class TimedOperands {
 public:
  /// As many sets as samples of `sample_us` need, for a call of about `expected_us`. Throws OutOfDeviceMemory, and
  /// InputError if the data has a misfit.
  TimedOperands(Testbed& testbed, const Problem& problem, double expected_us, double sample_us,
                const TimedData& data = {});

  /// Times the rivals side by side, with a foreign kernel between calls. `sample_us` may be shorter than at
  /// construction.
  std::vector<measure::Timing> time(std::span<const Runnable* const> rivals, double expected_us, double sample_us,
                                    const stats::StoppingRule& rule) const;

  /// Calls the kernel once more on this very data, and holds a ProductSample of the result to the error bound.
  Verdict check(const Runnable& kernel, double multiplications = 0x1p23) const;

 private:
  /// One for each set.
  std::vector<Call> calls_with(std::size_t workspace_bytes) const;

  Testbed& testbed_;
  Problem problem_;
  Placement placement_;
  std::byte* base_ = nullptr;
  std::vector<Call> sets_;
};

}  // namespace gpuperf::gemm
