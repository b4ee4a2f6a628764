#include "measure/timer.hpp"

#include <algorithm>
#include <cmath>
#include <thread>

#include "stats/summary.hpp"

namespace gpuperf::measure {
namespace {

constexpr std::size_t most_dropped_rounds = 20;
constexpr std::chrono::milliseconds cooling_pause{10};

class RoundTimer {
 public:
  /// `before_each` may be null. Each recording holds `calls` calls.
  RoundTimer(Device& device, std::vector<std::unique_ptr<Recording>> rivals, const Recording* before_each,
             std::size_t calls)
      : device_(device),
        rivals_(std::move(rivals)),
        before_each_(before_each),
        calls_(calls),
        timings_(rivals_.size()) {}

  std::vector<Timing> run(const stats::StoppingRule& rule) {
    const auto is_enough = [&](const Timing& timing) { return rule.is_satisfied(timing.samples_us, spent_us_); };
    // Rounds go to the device a few at a time: each batch costs a wait, and an untimed replay to wake it up.
    constexpr std::size_t most_replays_at_once = 32;
    const std::size_t most_rounds =
        std::max<std::size_t>(most_replays_at_once / std::max<std::size_t>(rivals_.size(), 1), 1);
    const std::size_t rounds = std::clamp<std::size_t>(rule.least_samples, 1, most_rounds);
    for (bool first = true; !std::ranges::all_of(timings_, is_enough); first = false) take_rounds(rounds, first);
    for (Timing& timing : timings_) {
      timing.throttled_rounds = throttled_rounds_;
      timing.kept_throttled = throttled_rounds_ > most_dropped_rounds;
    }
    return std::move(timings_);
  }

 private:
  void take_rounds(std::size_t rounds, bool warms_up_all) {
    const std::size_t count = rivals_.size();
    std::vector<const Recording*> sequence;
    for (std::size_t i = 0; i < (warms_up_all ? count : 1); ++i) {
      if (before_each_) sequence.push_back(before_each_);
      sequence.push_back(rivals_[i].get());
    }
    std::vector<std::pair<std::size_t, std::size_t>> rival_and_position;
    for (std::size_t round = 0; round < rounds; ++round, ++first_rival_) {
      for (std::size_t i = 0; i < count; ++i) {
        if (before_each_) sequence.push_back(before_each_);
        rival_and_position.emplace_back((first_rival_ + i) % count, sequence.size());
        sequence.push_back(rivals_[(first_rival_ + i) % count].get());
      }
    }
    const std::vector<double> durations_us = device_.time_us(sequence);
    const bool was_throttled = device_.is_throttled();
    if (was_throttled) throttled_rounds_ += rounds;
    if (was_throttled && throttled_rounds_ <= most_dropped_rounds) {
      std::this_thread::sleep_for(cooling_pause);
      return;
    }
    for (const auto& [rival, position] : rival_and_position) {
      timings_[rival].samples_us.push_back(durations_us[position] / static_cast<double>(calls_));
      spent_us_ += durations_us[position];
    }
  }

  Device& device_;
  std::vector<std::unique_ptr<Recording>> rivals_;
  const Recording* before_each_;
  std::size_t calls_;
  std::vector<Timing> timings_;
  std::size_t first_rival_ = 0;
  std::size_t throttled_rounds_ = 0;
  double spent_us_ = 0;
};

std::vector<std::unique_ptr<Recording>> record_each(Device& device, std::span<const Call> rivals, Rotation rotation) {
  std::vector<std::unique_ptr<Recording>> recordings;
  for (const Call& call : rivals) {
    recordings.push_back(device.record([&call, rotation] {
      for (std::size_t i = 0; i < rotation.calls; ++i) call(i % rotation.buffer_sets);
    }));
  }
  return recordings;
}

}  // namespace

double Timing::median_us() const { return stats::median(samples_us); }

Rotation choose_rotation(const DeviceInfo& device, CallSize size, double sample_us, std::size_t memory_bytes) {
  constexpr double most_calls = 48;
  constexpr double caches_to_overflow = 3;
  const std::size_t set_bytes = std::max<std::size_t>(size.bytes_per_set, 1);
  const double to_overflow =
      caches_to_overflow * static_cast<double>(device.cache_bytes) / static_cast<double>(set_bytes);
  // A call that is many samples long spends so little of its time on first touches that they need no care.
  const double affordable = 10 * sample_us / size.expected_us;
  const double wanted = std::max(sample_us / size.expected_us, std::min(to_overflow, affordable));
  const auto calls = static_cast<std::size_t>(std::clamp(std::ceil(wanted), 1.0, most_calls));
  return {calls, std::clamp<std::size_t>(memory_bytes / set_bytes, 1, calls)};
}

std::vector<Timing> time_hot(Device& device, std::span<const Call> rivals, Rotation rotation,
                             const stats::StoppingRule& rule) {
  return RoundTimer(device, record_each(device, rivals, rotation), nullptr, rotation.calls).run(rule);
}

std::vector<Timing> InterleavedTimer::time(std::span<const Call> rivals, Rotation rotation,
                                           const stats::StoppingRule& rule) {
  if (!between_) return time_hot(device_, rivals, rotation, rule);
  const double alone_us = between_us(rotation.calls);
  std::vector<Call> interleaved;
  for (const Call& call : rivals) {
    interleaved.emplace_back([this, &call](std::size_t set) {
      between_();
      call(set);
    });
  }
  constexpr double least_us = 0.001;  // A call that queues nothing would otherwise get the noise, of either sign.
  std::vector<Timing> timings = time_hot(device_, interleaved, rotation, rule);
  for (Timing& timing : timings) {
    for (double& us : timing.samples_us) us = std::max(us - alone_us, least_us);
  }
  return timings;
}

double InterleavedTimer::between_us(std::size_t calls) {
  if (!between_us_.contains(calls)) {
    const Call alone = [this](std::size_t /*set*/) { between_(); };
    between_us_[calls] =
        time_hot(device_, {&alone, 1}, {.calls = calls}, {.least_samples = 9, .most_samples = 9})[0].median_us();
  }
  return between_us_[calls];
}

std::vector<Timing> time_prepared(Device& device, std::span<const Call> rivals, std::function<void()> prepare,
                                  const stats::StoppingRule& rule) {
  const auto before_each = device.record(std::move(prepare));
  return RoundTimer(device, record_each(device, rivals, {}), before_each.get(), 1).run(rule);
}

std::vector<Timing> time_cold(Device& device, std::span<const Call> rivals, Arena& flush_memory,
                              const stats::StoppingRule& rule) {
  const std::size_t flush_bytes = device.info().cache_bytes;
  std::byte* memory = flush_memory.reserve(flush_bytes);
  return time_prepared(
      device, rivals, [&] { device.fill(memory, 0, flush_bytes); }, rule);
}

}  // namespace gpuperf::measure
