#pragma once

// What can be known of a GPU, and of a kernel compiled for it, without having one.

#include <string_view>

#include "device/compiler.hpp"

namespace gpuperf {

/// A GPU of this architecture. Its shared memory and wave size are the architecture's; its size and speed are those of
/// a middling card, good only for ranking kernels. Throws InputError for a name that is not an architecture's.
DeviceInfo typical_gpu(std::string_view architecture);

/// The most that any kernel of a module uses.
struct KernelResources {
  std::int64_t registers = 0;      ///< For each thread. On AMD, vector registers.
  std::int64_t spilled_bytes = 0;  ///< For each thread, in memory.
  std::int64_t static_shared_bytes = 0;
  std::int64_t wave_size = 0;
};

KernelResources resources_of(const CompiledKernel& kernel, std::string_view architecture);

}  // namespace gpuperf
