#include "measure/timer.hpp"

#include <algorithm>
#include <utility>

#include "support/catch.hpp"
#include "support/gpu.hpp"

namespace gpuperf::test {
namespace {

/// A device whose clock moves only when a call says so.
class ScriptedDevice final : public Device {
 public:
  double now_us = 0;
  int throttled_batches = 0;
  std::string log;

  measure::Call call(char name, double us) {
    return [=, this](std::size_t set) {
      now_us += throttled_batches > 0 ? 10 * us : us;
      log += name + std::to_string(set);
    };
  }

  const DeviceInfo& info() const override { return cpu_->info(); }
  std::size_t free_memory_bytes() const override { return cpu_->free_memory_bytes(); }
  DeviceBuffer allocate(std::size_t bytes) override { return cpu_->allocate(bytes); }
  void upload(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) override { FAIL("a timer copies nothing"); }
  void download(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) override { FAIL("a timer copies nothing"); }
  void fill(void* /*to*/, std::uint8_t /*value*/, std::size_t bytes) override {
    now_us += 1000;
    log += bytes >= info().cache_bytes ? "F" : "f";
  }
  void synchronize() override {}
  std::unique_ptr<Recording> record(std::function<void()> enqueue) override { return cpu_->record(std::move(enqueue)); }
  std::vector<double> time_us(std::span<const Recording* const> recordings) override {
    std::vector<double> durations_us;
    for (const Recording* recording : recordings) {
      const double start_us = now_us;
      recording->replay();
      durations_us.push_back(now_us - start_us);
    }
    return durations_us;
  }
  bool is_throttled() override { return throttled_batches-- > 0; }

 private:
  std::unique_ptr<Device> cpu_ = open_device(find_device(DeviceId{}));
};

constexpr stats::StoppingRule two_samples{.least_samples = 2, .most_samples = 2};

}  // namespace

TEST_CASE("hot rivals are warmed up, then take turns in a rotating order over rotating buffers") {
  ScriptedDevice device;
  const auto timings =
      measure::time_hot(device, std::array{device.call('a', 3), device.call('b', 5)}, {3, 2}, two_samples);
  CHECK(device.log ==
        "a0a1a0"
        "b0b1b0"
        "a0a1a0"
        "b0b1b0"
        "b0b1b0"
        "a0a1a0");
  CHECK(timings[0].samples_us == std::vector<double>{3, 3});
  CHECK(timings[1].samples_us == std::vector<double>{5, 5});
}

TEST_CASE("interleaved calls each follow other work, whose own time is left out") {
  ScriptedDevice device;
  measure::InterleavedTimer timer(device, [work = device.call('x', 7)] { work(0); });
  const std::array rivals = {device.call('a', 3), device.call('b', 0)};
  const auto timings = timer.time(rivals, {2, 2}, two_samples);
  CHECK(device.log.ends_with("x0b0x0b1x0a0x0a1"));
  CHECK(timings[0].samples_us == std::vector<double>{3, 3});
  CHECK(timings[1].median_us() > 0);
  CHECK(timings[1].median_us() < 0.01);
}

TEST_CASE("a cold sample follows a flush that is not timed") {
  ScriptedDevice device;
  Arena flush_memory(device);
  const auto timings = measure::time_cold(device, std::array{device.call('a', 3)}, flush_memory, two_samples);
  CHECK(device.log == "Fa0Fa0Fa0");
  CHECK(timings[0].samples_us == std::vector<double>{3, 3});
}

TEST_CASE("throttled rounds are taken again, and kept with a mark only if the throttling never ends") {
  ScriptedDevice device;
  const bool ends = GENERATE(true, false);
  device.throttled_batches = ends ? 2 : 1000;
  const measure::Timing timing = measure::time_hot(device, std::array{device.call('a', 3)}, {}, two_samples)[0];
  CHECK(timing.median_us() == (ends ? 3 : 30));
  CHECK(timing.throttled_rounds >= 4);
  CHECK(timing.kept_throttled == !ends);
}

TEST_CASE("a rotation overflows the cache where it can, within the memory allowed") {
  const auto rotation = [](double us, std::size_t set_mib, std::size_t memory_mib) {
    const auto chosen = measure::choose_rotation(described_h100(), {us, set_mib << 20}, 250, memory_mib << 20);
    return std::pair<std::size_t, std::size_t>(chosen.calls, chosen.buffer_sets);
  };
  using Counts = std::pair<std::size_t, std::size_t>;
  CHECK(rotation(2, 1, 1000) == Counts(48, 48));
  CHECK(rotation(100, 15, 1000) == Counts(10, 10));
  CHECK(rotation(100, 15, 50) == Counts(10, 3));
  CHECK(rotation(5000, 2000, 1000) == Counts(1, 1));
}

TEST_CASE("sampling stops on a steady median, or at a limit") {
  const stats::StoppingRule rule{.least_samples = 4, .most_samples = 8, .target_error = 0.01, .most_us = 1000};
  const std::vector<double> steady = {10, 10.01, 10, 9.99, 500};
  const std::vector<double> noisy = {10, 14, 7, 12, 9, 15, 6, 11};
  CHECK(!rule.is_satisfied(std::span(steady).first(3), 5000));
  CHECK(rule.is_satisfied(steady, 0));
  CHECK(!rule.is_satisfied(std::span(noisy).first(7), 0));
  CHECK(rule.is_satisfied(std::span(noisy).first(7), 1000));
  CHECK(rule.is_satisfied(noisy, 0));
}

}  // namespace gpuperf::test
