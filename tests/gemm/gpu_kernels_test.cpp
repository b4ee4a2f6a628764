// Runs the GPU families. `compute-sanitizer build/test_gemm "[sanitize]"` runs the part that suits it.

#include <algorithm>

#include "device/compile_cache.hpp"
#include "device/gpu.hpp"
#include "gemm/problem/fields.hpp"
#include "gemm/problem/text.hpp"
#include "gemm/random_problems.hpp"
#include "gemm/tune/referee.hpp"
#include "support/catch.hpp"
#include "support/gpu.hpp"

namespace gpuperf::test {
namespace {

using gemm::DataKind;

void precompile_cases(std::span<const KernelCase> cases, const DeviceInfo& gpu) {
  std::vector<std::string> sources;
  for (const auto& [problem, kernel] : cases)
    std::ranges::move(gemm::sources_of(kernel, problem, gpu), std::back_inserter(sources));
  precompile(sources, gpu.architecture);
}

void check_cases(std::span<const KernelCase> cases, const DeviceInfo& gpu, const std::vector<DataKind>& kinds) {
  precompile_cases(cases, gpu);
  gemm::Referee referee(gpu);
  for (const auto& [problem, kernel] : cases) {
    for (const DataKind kind : kinds) {
      if (std::ranges::count(gemm::hostile_kinds, kind) > 0 && !gemm::scales_operands(kernel, problem)) continue;
      INFO(gemm::to_string(problem) << " " << gemm::name_of(kernel) << " on " << gemm::name_of(kind) << " data");
      gemm::Checker checker(referee.testbed(), problem, kind);
      CHECK_THAT(checker.check(*referee.prepare(kernel, checker.problem())).failure, Catch::Matchers::Equals(""));
    }
  }
}

/// The best candidate of each family for each problem.
std::vector<KernelCase> best_of_each_family(std::initializer_list<std::string_view> problems, const DeviceInfo& gpu) {
  std::vector<KernelCase> cases;
  for (const std::string_view text : problems) {
    const gemm::Problem problem = gemm::parse_problem(text);
    std::map<std::size_t, gemm::Kernel> best;
    for (const gemm::Kernel& kernel : gemm::candidates(problem, gpu, gemm::Math::automatic))
      best.emplace(kernel.index(), kernel);
    REQUIRE(!best.empty());
    for (const auto& [family, kernel] : best) cases.push_back({problem, kernel});
  }
  return cases;
}

/// D after one call. Every buffer is an allocation of exactly its size, so that a sanitizer sees any access past one.
std::vector<std::byte> result_in_exact_buffers(gemm::Referee& referee, const KernelCase& each,
                                               std::uint8_t workspace_byte) {
  Device& device = referee.testbed().device;
  const gemm::Problem& problem = each.problem;
  const auto filled = [&](gemm::ElementType type, gemm::Extent extent, gemm::Layout layout) {
    const int size = gemm::bytes_of(type);
    const std::int64_t count = (problem.batch - 1) * layout.stride + gemm::span_elements(extent, layout.ld);
    DeviceBuffer buffer = device.allocate(count * size);
    referee.testbed().passes.run(type, kernels::FillUniform{buffer.get(), count});
    return std::pair(std::move(buffer), count * size);
  };
  const auto a = filled(gemm::input_type(problem), gemm::extent_of_a(problem), problem.a);
  const auto b = filled(gemm::input_type(problem), gemm::extent_of_b(problem), problem.b);
  const auto c = filled(gemm::output_type(problem), gemm::extent_of_d(problem), problem.c);
  const auto d = filled(gemm::output_type(problem), gemm::extent_of_d(problem), problem.d);
  const auto bias = filled(gemm::output_type(problem), {problem.m, 1}, {problem.m, 0});
  const auto runnable = referee.prepare(each.kernel, problem);
  const DeviceBuffer workspace = device.allocate(runnable->workspace_bytes());
  device.fill(workspace.get(), workspace_byte, runnable->workspace_bytes());
  runnable->run({.operands = {a.first.get(), b.first.get(), c.first.get(), d.first.get(), bias.first.get()},
                 .workspace = workspace.get(),
                 .stream = referee.testbed().stream});
  std::vector<std::byte> result(d.second);
  device.download(result.data(), d.first.get(), result.size());
  return result;
}

std::vector<DataKind> all_data_kinds() {
  std::vector<DataKind> kinds = {DataKind::whole_numbers, DataKind::signed_random};
  kinds.insert(kinds.end(), gemm::hostile_kinds.begin(), gemm::hostile_kinds.end());
  return kinds;
}

/// Each way of scheduling and feeding an emulated product, with more tiles than a block takes at once. The longest
/// may be repacked.
std::vector<KernelCase> emulating_cases(const DeviceInfo& gpu) {
  constexpr auto named = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"sgemm,TN,2100,1300,1,200", "hopper_x128_y128_groups2_fx1_fy1_cx2"},
      {"sgemm,NT,2100,2100,1,3100,beta=1", "hopper_x192_y128_groups3_fx1_fy1_store1_stream1"},
      {"sgemm,NN,1900,1900,1,4200", "hopper_swap1_x128_y192_groups2_fx1_fy1_stream2_cy2"},
      {"sgemm,TN,1100,1100,1,4200", "hopper_x64_y64_teams2_fx1_fy1"},
      {"sgemm,TT,1300,1100,1,130", "hopper_x64_y64_teams2_fx1_fy1"},
      {"sgemm,NN,601,515,3,1030", "hopper_x64_y64_fx2_fy2_loaders3_store2"},
      {"sgemm,TT,520,520,1,1030", "hopper_x128_y80_groups2_fx1_fy2_loaders2_store2_split2"},
      {"sgemm,NN,400,260,1,200", "hopper_x192_y128_groups3_fx1_fy1"},
      {"sgemm,TN,260,260,1,200", "hopper_x128_y128_groups2_fx1_fy1_cy2"},
      {"sgemm,NT,1600,2700,1,390", "hopper_x64_y128_fx1_fy1_blocks2_cx2"},
      {"sgemm,NT,512,8,1,70", "hopper_x64_y8_fx2_fy2_loaders2_store2"},
      {"sgemm,TN,1500,1500,1,4200", "mma_x128_y64_wx4_wy1_stages2"},
      {"sgemm,NT,520,523,2,300,beta=1", "mma_x64_y64_stages2_split4"},
  });
  std::vector<KernelCase> cases;
  for (const auto& [problem, kernel] : named) {
    const KernelCase each{gemm::parse_problem(problem), gemm::parse_kernel(kernel).value()};
    const gemm::Obstacle obstacle = gemm::obstacle(each.kernel, each.problem, gpu);
    if (gpu.compute_capability() == 90) CHECK(obstacle.value_or("").empty());
    if (!obstacle) cases.push_back(each);
  }
  if (cases.empty()) report_skipped("needs tensor cores", Lack::hopper);
  return cases;
}

template <class Family>
constexpr std::size_t case_count = std::is_same_v<Family, gemm::HopperKernel> ? 160 : 40;

}  // namespace

TEMPLATE_TEST_CASE("a GPU family is right on random problems", "[gpu]", gemm::PortableKernel, gemm::DirectKernel,
                   gemm::MmaKernel, gemm::HopperKernel) {
  const auto gpu = gpu_or_skip();
  if (!gpu) return;
  const auto cases = varied_cases<TestType>(*gpu, case_count<TestType>);
  if (cases.empty()) return report_skipped("this GPU cannot run the family", Lack::hopper);
  check_cases(cases, *gpu, all_data_kinds());
}

TEST_CASE("emulated f32 keeps its bound on hostile data", "[gpu][emulation]") {
  const auto gpu = gpu_or_skip();
  if (gpu) check_cases(emulating_cases(*gpu), *gpu, all_data_kinds());
}

TEST_CASE("complex products are right on a GPU", "[gpu]") {
  const auto gpu = gpu_or_skip();
  if (!gpu) return;
  RandomProblems problems(1, 1000);
  std::vector<KernelCase> cases;
  while (cases.size() < 32) {
    const gemm::Problem problem = problems.next_complex();
    cases.push_back({problem, gemm::candidates(problem, *gpu, gemm::Math::automatic).front()});
  }
  check_cases(cases, *gpu, all_data_kinds());
}

TEST_CASE("small emulated products are repaired", "[gpu][sanitize][repair]") {
  const auto gpu = gpu_or_skip();
  if (!gpu) return;
  std::vector<KernelCase> cases = emulating_cases(*gpu);
  std::erase_if(cases, [](const KernelCase& each) { return gemm::flop_count(each.problem) > 6e8; });
  check_cases(cases, *gpu, {DataKind::wide_both, DataKind::rare_outliers});
}

TEMPLATE_TEST_CASE("a GPU family gives the same bits whatever its workspace held", "[gpu][sanitize]",
                   gemm::PortableKernel, gemm::DirectKernel, gemm::MmaKernel, gemm::HopperKernel) {
  const auto gpu = gpu_or_skip();
  if (!gpu) return;
  auto cases = varied_cases<TestType>(*gpu, case_count<TestType> / 2);
  if (cases.empty()) return report_skipped("this GPU cannot run the family", Lack::hopper);
  std::erase_if(cases, [](const KernelCase& each) { return each.problem.batching == gemm::Batching::pointers; });
  precompile_cases(cases, *gpu);
  gemm::Referee referee(*gpu);
  for (const KernelCase& each : cases) {
    INFO(gemm::to_string(each.problem) << " " << gemm::name_of(each.kernel));
    CHECK((result_in_exact_buffers(referee, each, 0) == result_in_exact_buffers(referee, each, 0xFF)));
  }
}

TEST_CASE("GPU kernels take zero sizes", "[gpu][sanitize]") {
  const auto gpu = gpu_or_skip();
  if (!gpu) return;
  check_cases(best_of_each_family({"hgemm,NN,0,8,1,8", "sgemm,TN,8,0,1,8", "dgemm,NT,8,8,0,8", "hgemm,TT,33,9,2,0",
                                   "sgemm,NN,33,9,2,0,beta=2"},
                                  *gpu),
              *gpu, {DataKind::whole_numbers});
}

TEST_CASE("a stage is not refilled while a warp's reads of it wait behind another's stores", "[gpu]") {
  const auto gpu = gpu_or_skip();
  if (!gpu) return;
  const KernelCase update{gemm::parse_problem("dgemm,NT,4096,4096,1,512,beta=1"),
                          gemm::parse_kernel("hopper_x128_y128_groups2_store2").value()};
  if (gemm::obstacle(update.kernel, update.problem, *gpu)) return report_skipped("needs a Hopper GPU", Lack::hopper);
  check_cases({&update, 1}, *gpu, {DataKind::whole_numbers});
}

TEST_CASE("the kernel behind a call cannot start before the one ahead of it has ended", "[gpu]") {
  const auto info = gpu_or_skip();
  if (!info) return;
  if (info->compute_capability() != 90) return report_skipped("needs a Hopper GPU", Lack::hopper);
  const std::string source = R"(#include "kernels/common/platform.cuh"
    using namespace gpuperf::kernels;
    extern "C" __global__ void write_late(volatile u32* words) {
      let_next_kernel_start();
      for (const i64 start = clock64(); clock64() - start < 2000000;) {}
      words[0] = 1;
    }
    extern "C" __global__ void read_early(volatile u32* words) {
      words[1] = words[0];
      wait_for_previous_kernel();
    })";
  gemm::Referee referee(*info);
  gemm::Testbed& testbed = referee.testbed();
  KernelLoader& loader = as_gpu(testbed.device)->kernels();
  const GpuKernel ahead = loader.load(source, "write_late");
  const GpuKernel behind = loader.load(source, "read_early");
  const gemm::Problem problem = gemm::parse_problem("hpa_hgemm,TN,512,8,1,512");
  const DeviceBuffer inputs = testbed.device.allocate(std::size_t{1} << 20);
  const DeviceBuffer output = testbed.device.allocate(std::size_t{1} << 20);
  for (const char* name : {"hopper_x64_y8_store2", "hopper_x64_y8_store2_hand1", "hopper_x64_y8_store2_hand2",
                           "hopper_x64_y8_fx1_fy1_store2_hand1"}) {
    INFO(name);
    const auto call = referee.prepare(gemm::parse_kernel(name).value(), problem);
    const DeviceBuffer workspace = testbed.device.allocate(call->workspace_bytes());
    std::array<std::uint32_t, 2> words{};
    const DeviceBuffer on_device = testbed.device.allocate_copy<std::uint32_t>(words);
    ahead.launch({}, on_device.get(), testbed.stream);
    call->run({.operands = {inputs.get(), inputs.get(), nullptr, output.get()},
               .workspace = workspace.get(),
               .stream = testbed.stream});
    behind.launch({.allows_pdl = true}, on_device.get(), testbed.stream);
    testbed.device.download(words.data(), on_device.get(), sizeof words);
    CHECK(words[1] == 1);
  }
}

TEST_CASE("GPU kernels reach elements past 2^32", "[gpu]") {
  const auto gpu = gpu_or_skip();
  if (!gpu) return;
  if (gpu->memory_bytes < std::size_t{60} << 30) return report_skipped("needs 60 GiB of GPU memory", Lack::hopper);
  check_cases(best_of_each_family({"hgemm,NN,136,24,2,136,stride_a=4294967304,stride_b=4294967304,stride_d=4294967304",
                                   "hgemm,TN,136,24,1,136,lda=33554432,ldb=200000000,ldd=200000000",
                                   "sgemm,NT,136,24,1,136,lda=33554433,ldd=200000001", "hgemm,NN,2147483647,1,1,1"},
                                  *gpu),
              *gpu, {DataKind::whole_numbers});
}

}  // namespace gpuperf::test
