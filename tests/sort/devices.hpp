#pragma once

#include "support/gpu.hpp"

namespace gpuperf::test {

/// As much of a GPU as plans and policies look at.
inline DeviceInfo described_gpu(const std::string& architecture, std::size_t shared_kib, int processors = 132) {
  return {.id = {architecture.starts_with("sm_") ? Backend::cuda : Backend::hip},
          .name = "a GPU",
          .architecture = architecture,
          .processor_count = processors,
          .shared_bytes_per_block = shared_kib << 10};
}

}  // namespace gpuperf::test
