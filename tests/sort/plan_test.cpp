#include "sort/gpu/plan.hpp"

#include "devices.hpp"
#include "sort/bench/testbed.hpp"
#include "support/catch.hpp"
#include "support/harness.hpp"

namespace gpuperf::test {

TEST_CASE("default policies fit each GPU, and scratch memory for a count is enough for any fewer") {
  for (const DeviceInfo& device : {described_h100(), described_gpu("sm_80", 163, 108), described_gpu("sm_86", 99, 82),
                                   described_gpu("sm_75", 64, 40), described_gpu("gfx90a", 64, 104)}) {
    for (int turn = 0; turn < 24; ++turn) {
      const sort::Format format{static_cast<sort::KeyType>(turn % 4), (1 << turn / 4) / 2};
      const sort::Policy policy = sort::default_policy(format, device);
      CAPTURE(device.architecture, turn);
      REQUIRE(sort::policy_problem(policy, format, device).empty());
      bool grows = true;
      bool fits = true;
      for (std::size_t count = 1, last_bytes = 0; count >> 34 == 0; count += count / 3 + 1) {
        const sort::Plan plan = sort::make_plan(format, policy, device, {.count = count}, nullptr);
        grows &= std::exchange(last_bytes, plan.scratch_bytes) <= plan.scratch_bytes;
        for (const sort::Launch& launch : plan.launches)
          fits &= launch.shape.shared_bytes <= device.shared_bytes_per_block;
      }
      CHECK(grows);
      CHECK(fits);
    }
  }
}

TEST_CASE("an H100 sorts 2^20 pairs in one launch, and nothing in none") {
  const sort::Format format{sort::KeyType::i64, 8};
  const auto launches = [&](std::size_t count) {
    return sort::make_plan(format, sort::default_policy(format, described_h100()), described_h100(), {.count = count},
                           nullptr)
        .launches.size();
  };
  CHECK(launches(0) == 0);
  CHECK(launches(1 << 20) == 1);
  CHECK(launches(1 << 24) > 1);
}

TEST_CASE("every kernel compiles for CUDA and HIP") {
  const DeviceInfo device = GENERATE(described_h100(), described_gpu("sm_75", 64), described_gpu("gfx90a", 80));
  if (!has_compiler_or_skip(device.id.backend)) return;
  const sort::Format format{sort::KeyType::f32, 16, sort::Order::descending};
  sort::Policy policy = sort::default_policy(format, device);
  policy.items = 4;
  std::vector<std::string> sources = sort::kernel_sources(format, policy, device, 1 << 24);
  sources.push_back(sort::kernel_sources(format, policy, device, 100).front());
  sources.push_back(sort::Testbed::sources({.format = format}, device).front());
  for (const std::string& source : sources) CHECK_FALSE(compile(source, device.architecture).image.empty());
}

}  // namespace gpuperf::test
