#pragma once

// A tuning, as gpuperf-sort-tuning(5) describes it.

#include <filesystem>
#include <string>
#include <vector>

#include "sort/tune/variant.hpp"

namespace gpuperf::sort {

struct TuningEntry {
  Subject subject;
  Variant variant;
  double score = 1;  ///< Its weighted speed, the default's being 1.
};

struct Tuning {
  std::string device_name;
  std::string architecture;
  std::vector<TuningEntry> entries;

  /// The tuned policy, or else the default.
  Policy policy_for(Format format, const DeviceInfo& device) const;
  CubPolicy cub_policy_for(Format format, int offset_bytes) const;

  /// In place of any entry for the same subject.
  void set(const TuningEntry& entry);
};

/// Throws InputError, also if the file is for another architecture or holds a policy that the device cannot run.
Tuning read_tuning(const std::filesystem::path& file, const DeviceInfo& device);

std::string to_toml(const Tuning& tuning);

/// CUB's entries, as C++ for its tuning_radix_sort.cuh. Empty if there are none.
std::string to_cub_source(const Tuning& tuning);

/// As in "KeyT=I32 ValueT=I32 OffsetT=I32 Order=ascending".
std::string describe(const Subject& subject);

}  // namespace gpuperf::sort
