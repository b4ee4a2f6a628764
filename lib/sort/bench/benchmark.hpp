#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/progress.hpp"
#include "measure/timer.hpp"
#include "results/model.hpp"
#include "sort/bench/case.hpp"
#include "sort/tune/tuning_file.hpp"

namespace gpuperf::sort {

struct BenchmarkRequest {
  std::vector<SortCase> cases;
  DeviceInfo device;
  bool has_peer = true;
  std::filesystem::path cccl;  ///< A checkout whose CUB is the peer, or empty for the toolkit's.
  Tuning tuning;               ///< For whichever sorts and formats it covers.
};

struct SortTiming {
  measure::Timing timing;
  std::size_t scratch_bytes = 0;
  std::string flaw;  ///< What the check found; empty if nothing.
};

struct CaseResult {
  SortCase sort_case;
  std::string skipped;  ///< Why; empty if it ran.
  SortTiming ours;
  std::optional<SortTiming> peer;

  /// Of either sort; empty if both are right.
  std::string failure() const;
};

struct BenchmarkResult {
  DeviceInfo device;
  std::string peer_name;  ///< Empty without a peer.
  std::vector<CaseResult> cases;
};

/// Checks and times each case, cold, with our sort and its peer in turn.
BenchmarkResult run_benchmark(const BenchmarkRequest& request, Progress& progress);

/// Why the case cannot run on this back end, however much memory there is; empty if it can.
std::string reason_to_skip(const SortCase& sort_case, Backend backend);

/// Without repeats, the kernels that make and check the cases, and those that sort them under each of the policies.
std::vector<std::string> sources_for(std::span<const SortCase> cases, const DeviceInfo& device,
                                     const std::function<std::vector<Policy>(Format)>& policies_for);

/// A rough figure, for the estimate of the time left.
Seconds expected_time(const SortCase& sort_case, const DeviceInfo& device);

}  // namespace gpuperf::sort
