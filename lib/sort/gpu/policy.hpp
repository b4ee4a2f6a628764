#pragma once

#include <string>

#include "device/device.hpp"
#include "sort/format.hpp"

namespace gpuperf::sort {

/// What can be tuned in our GPU sort. No setting changes the result.
struct Policy {
  /// A pass's tile. Larger ones write longer runs and look back less, but fewer fit on a processor to hide each
  /// other's waits.
  int threads = 512;
  int items = 16;
  /// Below 2 to the power of this many items, a pass has twice the blocks with half the threads. Few items need few
  /// buckets, so their runs are long enough as it is.
  int split_below = 0;
  /// The most that a block sorts on chip. Larger means fewer buckets, and perhaps a pass less.
  /// With no items there are no buckets, but a pass for each byte that varies.
  int bucket_threads = 512;
  int bucket_items = 14;
  /// The sort in one launch gives each block at least threads times items: fewer blocks meet sooner.
  int resident_threads = 512;
  int resident_items = 2;

  bool operator==(const Policy&) const = default;
};

Policy default_policy(Format format, const DeviceInfo& device);

/// Why the device cannot run it; empty if it can.
std::string policy_problem(const Policy& policy, Format format, const DeviceInfo& device);

bool is_valid_shape(radix::TileShape shape);

/// The shared memory that a launch may ask for: the device's, less what the kernels hold statically.
int most_shared_bytes(const DeviceInfo& device);

/// The most items for each thread that the device's compiler keeps in registers.
int most_unspilled_items(const DeviceInfo& device);

/// Of shared memory, for a block.
int pass_shared_bytes(radix::TileShape shape, Format format);
int bucket_shared_bytes(radix::TileShape shape, Format format);

/// How many such blocks share a processor; 0 if not even one fits.
int blocks_per_processor(radix::TileShape shape, int shared_bytes, const DeviceInfo& device);

/// The most items for each thread with which `blocks` blocks share a processor; 0 if none will do.
int items_that_fit(int threads, int blocks, int (*shared_bytes)(radix::TileShape, Format), Format format,
                   const DeviceInfo& device);

}  // namespace gpuperf::sort
