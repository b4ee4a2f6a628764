#pragma once

// Timing calls on a device. Rivals are timed in turn, in rounds whose order rotates, so that drifting clocks and
// whatever one leaves behind for the next affect all alike. Rounds during which the device was throttled are dropped.

#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "device/arena.hpp"
#include "stats/stopping_rule.hpp"

namespace gpuperf::measure {

/// Queues one call on the device, using the given set of buffers. It must not allocate or synchronise.
using Call = std::function<void(std::size_t buffer_set)>;

struct Timing {
  std::vector<double> samples_us;  ///< Of one call each. Never empty.
  std::size_t throttled_rounds = 0;
  bool kept_throttled = false;  ///< The throttling did not end, so some samples are from such rounds.

  double median_us() const;
};

/// A hot sample is the time of a run of calls, back to back, over their number. They rotate through sets of buffers,
/// so that a call does not find its data in the cache merely because the last one left it there.
struct Rotation {
  std::size_t calls = 1;
  std::size_t buffer_sets = 1;
};

struct CallSize {
  double expected_us;
  std::size_t bytes_per_set;
};

/// Calls enough to last `sample_us`, and to overflow the cache, but at most 48. A set for each, as `memory_bytes`
/// allows.
Rotation choose_rotation(const DeviceInfo& device, CallSize size, double sample_us, std::size_t memory_bytes);

/// The steady rate of calls that follow each other directly.
std::vector<Timing> time_hot(Device& device, std::span<const Call> rivals, Rotation rotation,
                             const stats::StoppingRule& rule);

/// Times what a call adds to a program in which other work lies between the calls, so that none can overlap the next.
class InterleavedTimer {
 public:
  /// `between` queues that work. If it is empty, the calls follow each other directly.
  InterleavedTimer(Device& device, std::function<void()> between) : device_(device), between_(std::move(between)) {}

  /// As time_hot, with the work ahead of each call, less the time that the work takes alone.
  std::vector<Timing> time(std::span<const Call> rivals, Rotation rotation, const stats::StoppingRule& rule);

 private:
  double between_us(std::size_t calls);

  Device& device_;
  std::function<void()> between_;
  std::map<std::size_t, double> between_us_;  ///< By the calls in a sample, which share its fixed cost.
};

/// One call at a time on buffer set 0, each after the work that `prepare` queues, which is not timed.
std::vector<Timing> time_prepared(Device& device, std::span<const Call> rivals, std::function<void()> prepare,
                                  const stats::StoppingRule& rule);

/// One call at a time on buffer set 0, after the cache has been overwritten through `flush_memory`.
std::vector<Timing> time_cold(Device& device, std::span<const Call> rivals, Arena& flush_memory,
                              const stats::StoppingRule& rule);

}  // namespace gpuperf::measure
