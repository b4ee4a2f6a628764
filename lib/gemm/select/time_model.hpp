#pragma once

// The cost model, corrected by what a library measured. The logarithm of the correction is a sum of weights, one for
// each trait: a kernel's setting in a broad kind of problem, or how its tiles meet the problem and the device.

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "gemm/select/library_table.hpp"

namespace gpuperf::gemm {

/// With the defaults for the settings that the cost model does not see. Tuning them gains about 1% on the problem
/// that was tuned, and what suits it often loses far more on the next.
Kernel plain(Kernel kernel);

/// A problem on a device, and the broad kinds that it belongs to, as hashes.
struct Situation {
  Situation(const Problem& of, const DeviceInfo& on);

  const Problem& problem;
  const DeviceInfo& device;
  std::uint64_t by_width;  ///< Of the elements. The others include it.
  std::uint64_t by_duration;
  std::uint64_t by_transposes;
  std::uint64_t by_depth;
};

class TimeModel {
 public:
  /// Fits the weights to those of the table's entries, or to an even sample of them if they are many.
  TimeModel(const LibraryTable& table, std::span<const std::uint32_t> entries);

  /// For a kernel with no obstacle.
  double predict_us(const Kernel& kernel, const Situation& situation) const;

 private:
  std::vector<float> weights_;  ///< By the hash of the trait.
};

}  // namespace gpuperf::gemm
