#include "sort/gpu/policy.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gpuperf::sort {
namespace {

constexpr int most_thread_items = 32;
constexpr int most_tile_items = 1 << 15;  // ranks are counted in 16 bits

}  // namespace

bool is_valid_shape(radix::TileShape shape) {
  return shape.threads >= radix::digit_values && shape.threads <= 1024 && shape.threads % 128 == 0 &&
         shape.items >= 2 && shape.items <= most_thread_items && shape.threads * shape.items <= most_tile_items;
}

int most_shared_bytes(const DeviceInfo& device) {
  constexpr int hip_vote_bytes = 1024;  // HIP's __syncthreads_or works through shared memory
  return static_cast<int>(device.shared_bytes_per_block) - (device.id.backend == Backend::hip ? hip_vote_bytes : 0);
}

int most_unspilled_items(const DeviceInfo& device) { return device.id.backend == Backend::hip ? 8 : most_thread_items; }

int pass_shared_bytes(radix::TileShape shape, Format format) {
  return radix::shared_layout(shape, key_bytes(format), format.value_bytes, code_tables(format)).end;
}

int bucket_shared_bytes(radix::TileShape shape, Format format) {
  return radix::bucket_layout(shape, key_bytes(format), format.value_bytes, code_tables(format)).end;
}

int blocks_per_processor(radix::TileShape shape, int shared_bytes, const DeviceInfo& device) {
  constexpr int reserved_bytes = 1024;  // for each block: by the driver on CUDA, by the kernel on HIP
  constexpr int registers = 64 << 10;
  const int registers_per_thread = shape.items <= 8 ? 40 : std::max(64, 2 * shape.items + 16);
  return std::min((most_shared_bytes(device) + reserved_bytes) / (shared_bytes + reserved_bytes),
                  registers / registers_per_thread / shape.threads);
}

int items_that_fit(int threads, int blocks, int (*shared_bytes)(radix::TileShape, Format), Format format,
                   const DeviceInfo& device) {
  for (int items = most_thread_items; items >= 2; --items) {
    if (blocks_per_processor({threads, items}, shared_bytes({threads, items}, format), device) >= blocks) return items;
  }
  return 0;
}

Policy default_policy(Format format, const DeviceInfo& device) {
  Policy policy;
  const bool is_roomy = device.shared_bytes_per_block >= 160 << 10;
  if (!is_roomy) policy.resident_threads = 256;
  const int usual_threads = device.id.backend == Backend::hip ? 512 : 256;  // more, since each holds fewer items
  policy.threads = is_roomy ? 1024 : usual_threads;
  policy.items =
      std::min(items_that_fit(policy.threads, 1, pass_shared_bytes, format, device), most_unspilled_items(device));
  if (key_bytes(format) >= 4 ? format.value_bytes < 16 : pair_bytes(format) <= 6) policy.split_below = 25;

  if (is_roomy && format.value_bytes == 16) policy.bucket_threads = 1024;
  policy.bucket_items = std::min(items_that_fit(policy.bucket_threads, is_roomy ? 1024 / policy.bucket_threads : 1,
                                                bucket_shared_bytes, format, device),
                                 8192 / policy.bucket_threads);
  if (key_bytes(format) < 4 || most_shared_bytes(device) < radix::fit_shared_bytes) policy.bucket_items = 0;
  return policy;
}

std::string policy_problem(const Policy& policy, Format format, const DeviceInfo& device) {
  const radix::TileShape pass{policy.threads, policy.items};
  const radix::TileShape bucket{policy.bucket_threads, policy.bucket_items};
  const bool has_buckets = policy.bucket_items != 0;
  if (!is_valid_shape(pass) || (has_buckets && !is_valid_shape(bucket)) ||
      !is_valid_shape({policy.resident_threads, 2})) {
    return "threads must be a multiple of 128 from 256 to 1024, and items from 2 to 32";
  }
  if (policy.resident_items < 1 || policy.resident_items > 16) return "resident_items must be from 1 to 16";
  if (policy.split_below < 0 || policy.split_below > 44) return "split_below must be from 0 to 44";
  if (has_buckets && key_bytes(format) < 4) return "only keys of 4 or 8 bytes go into buckets";
  if (blocks_per_processor(pass, pass_shared_bytes(pass, format), device) == 0 ||
      (has_buckets && (blocks_per_processor(bucket, bucket_shared_bytes(bucket, format), device) == 0 ||
                       most_shared_bytes(device) < radix::fit_shared_bytes))) {
    return fmt::format("its blocks are too large for {}", device.name);
  }
  return {};
}

}  // namespace gpuperf::sort
