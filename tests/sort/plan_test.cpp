#include "sort/gpu/plan.hpp"

#include <map>
#include <utility>

#include "device/targets.hpp"
#include "sort/bench/testbed.hpp"
#include "support/catch.hpp"
#include "support/gpu.hpp"

namespace gpuperf::test {
namespace {

/// Of shared memory, in any of the sort's kernels. The tests that compile them hold them to it.
std::size_t most_static_bytes(const DeviceInfo& device) { return device.id.backend == Backend::hip ? 1024 : 0; }

}  // namespace

TEST_CASE("default policies fit each GPU, and scratch memory for a count is enough for any fewer") {
  for (const DeviceInfo& device : {described_h100(), typical_gpu("sm_80"), typical_gpu("sm_86"), typical_gpu("sm_75"),
                                   typical_gpu("gfx90a"), typical_gpu("gfx1032")}) {
    for (int turn = 0; turn < 24; ++turn) {
      const sort::Format format{static_cast<sort::KeyType>(turn % 4), (1 << turn / 4) / 2};
      const sort::Policy policy = sort::default_policy(format, device);
      CAPTURE(device.architecture, turn);
      REQUIRE(sort::policy_problem(policy, format, device).empty());
      bool grows = true;
      bool fits = true;
      for (std::size_t count = 1, last_bytes = 0; count >> 34 == 0; count += count / 9 + 1) {
        const sort::Plan plan = sort::make_plan(format, policy, device, {.count = count}, nullptr);
        grows &= std::exchange(last_bytes, plan.scratch_bytes) <= plan.scratch_bytes;
        for (const sort::Launch& launch : plan.launches)
          fits &= launch.shape.shared_bytes + most_static_bytes(device) <= device.shared_bytes_per_block;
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

TEST_CASE("every kernel compiles for CUDA and HIP, and fits in shared memory") {
  DeviceInfo roomy_amd = typical_gpu("gfx90a");
  roomy_amd.shared_bytes_per_block = typical_gpu("gfx950").shared_bytes_per_block;  // buckets need more than 64 KiB
  const DeviceInfo device = GENERATE_COPY(described_h100(), typical_gpu("sm_75"), typical_gpu("gfx1032"), roomy_amd);
  if (!has_compiler_or_skip(device.id.backend)) return;
  const sort::Format format{sort::KeyType::f32, 16, sort::Order::descending};
  const sort::Policy policy = sort::default_policy(format, device);
  for (const std::size_t count : {100, 1 << 24}) {
    for (const sort::Launch& launch : sort::make_plan(format, policy, device, {.count = count}, nullptr).launches) {
      if (launch.pass > 0) continue;
      const std::string source = sort::kernel_source(format, launch.kernel);
      INFO(device.architecture << "\n" << source);
      const KernelResources used = resources_of(compile(source, device.architecture), device.architecture);
      CHECK(launch.shape.shared_bytes + most_static_bytes(device) <= device.shared_bytes_per_block);
      CHECK(used.wave_size == device.warp_size);
      CHECK(std::cmp_less_equal(used.static_shared_bytes, most_static_bytes(device)));
    }
  }
  CHECK_NOTHROW(compile(sort::Testbed::sources({.format = format}, device).front(), device.architecture));
}

TEST_CASE("the kernels that fill the LDS most fit RDNA2 and CDNA2, and spill little", "[amd]") {
  if (!has_compiler_or_skip(Backend::hip)) return;
  const DeviceInfo device = typical_gpu(GENERATE("gfx1032", "gfx90a"));
  using sort::KeyType;
  const auto format =
      GENERATE(sort::Format{KeyType::i8, 0}, sort::Format{KeyType::i32, 4}, sort::Format{KeyType::i64, 16});
  const sort::Policy policy = sort::default_policy(format, device);
  std::map<sort::Stage, sort::Launch> largest;
  for (std::size_t count = 1; count >> 28 == 0; count += count / 9 + 1) {
    for (const sort::Launch& launch : sort::make_plan(format, policy, device, {.count = count}, nullptr).launches) {
      sort::Launch& kept = largest.try_emplace(launch.kernel.stage, launch).first->second;
      if (launch.shape.shared_bytes > kept.shape.shared_bytes) kept = launch;
    }
  }
  // hiprtc 5 gives these kernels a stack however few their items.
  const int most_spilled_bytes = find_compiler(Backend::hip)->version.starts_with("hiprtc 5.") ? 208 : 16;
  for (const sort::Stage stage : {sort::Stage::resident, sort::Stage::pass}) {
    const sort::Launch& launch = largest.at(stage);
    const std::string source = sort::kernel_source(format, launch.kernel);
    INFO(device.architecture << "\n" << source);
    const KernelResources used = resources_of(compile(source, device.architecture), device.architecture);
    CHECK(used.registers > 0);
    CHECK(used.registers <= 128);  // of a thread in a block of 1,024, on either
    CHECK(used.spilled_bytes <= most_spilled_bytes);
    CHECK(std::cmp_less_equal(used.static_shared_bytes, most_static_bytes(device)));
    CHECK(std::cmp_less_equal(used.static_shared_bytes + launch.shape.shared_bytes, device.shared_bytes_per_block));
  }
}

}  // namespace gpuperf::test
