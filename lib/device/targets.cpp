#include "device/targets.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace gpuperf {
namespace {

std::size_t cuda_shared_kib_per_block(int capability) {
  if (capability < 70) return 48;
  if (capability < 80) return capability == 75 ? 64 : 96;
  if (capability == 80 || capability == 87) return 163;
  return capability >= 90 && capability < 120 ? 227 : 99;
}

/// An AMD code object describes its kernels in MessagePack, where an unsigned number follows its key.
std::int64_t largest_in_metadata(std::string_view image, std::string_view key) {
  constexpr unsigned char uint8_tag = 0xCC;  // those of 16 and 32 bits follow; smaller numbers are their own tag
  std::int64_t largest = 0;
  for (std::size_t at = image.find(key); at != std::string_view::npos; at = image.find(key, at + 1)) {
    const std::string_view encoded = image.substr(at + key.size(), 5);
    const auto tag = static_cast<unsigned char>(encoded.at(0));
    std::int64_t value = tag < uint8_tag ? tag : 0;
    for (const char byte : encoded.substr(1, tag < uint8_tag ? 0 : 1U << std::min(tag - uint8_tag, 2)))
      value = value * 256 + static_cast<unsigned char>(byte);
    largest = std::max(largest, value);
  }
  return largest;
}

/// ptxas logs each figure before its unit, as in "Used 40 registers".
std::int64_t largest_in_log(std::string_view log, std::string_view unit) {
  std::int64_t largest = 0;
  for (std::size_t at = log.find(unit); at != std::string_view::npos; at = log.find(unit, at + 1)) {
    const std::string_view before = log.substr(0, at);
    largest = std::max(largest, parse_number<std::int64_t>(before.substr(before.rfind(' ') + 1)).value_or(0));
  }
  return largest;
}

}  // namespace

DeviceInfo typical_gpu(std::string_view architecture) {
  DeviceInfo gpu{.id = {backend_of_architecture(architecture)},
                 .name = std::string(architecture),
                 .architecture = std::string(architecture),
                 .processor_count = 64,
                 .memory_bytes = std::size_t{32} << 30,
                 .cache_bytes = 8 << 20,
                 .warp_size = 32,
                 .clock_ghz = 1.7,
                 .memory_gb_per_s = 1000};
  if (gpu.id.backend == Backend::cuda) {
    if (gpu.compute_capability() <= 0)
      throw InputError(fmt::format("unknown architecture '{}'; expected sm_ and a number, as in sm_90", architecture));
    gpu.shared_bytes_per_block = cuda_shared_kib_per_block(gpu.compute_capability()) << 10;
  } else {
    gpu.shared_bytes_per_block = (architecture == "gfx950" ? 160 : 64) << 10;
    if (!architecture.starts_with("gfx1")) gpu.warp_size = 64;
  }
  return gpu;
}

KernelResources resources_of(const CompiledKernel& kernel, std::string_view architecture) {
  if (backend_of_architecture(architecture) == Backend::cuda) {
    return {largest_in_log(kernel.log, " registers"), largest_in_log(kernel.log, " bytes stack frame"),
            largest_in_log(kernel.log, " bytes smem"), 32};
  }
  return {largest_in_metadata(kernel.image, ".vgpr_count"),
          largest_in_metadata(kernel.image, ".private_segment_fixed_size"),
          largest_in_metadata(kernel.image, ".group_segment_fixed_size"),
          largest_in_metadata(kernel.image, ".wavefront_size")};
}

}  // namespace gpuperf
