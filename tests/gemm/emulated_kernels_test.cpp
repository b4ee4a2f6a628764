// The NVIDIA families from their real sources, on an emulated GPU.

#include "device/targets.hpp"
#include "gemm/emulated_checks.hpp"
#include "gemm/problem/element.hpp"
#include "support/gpu.hpp"

namespace gpuperf::test {
namespace {

using gemm::DataKind;

/// With so few SMs, small problems take several waves.
DeviceInfo with_four_sms(DeviceInfo gpu) {
  gpu.processor_count = 4;
  return gpu;
}

/// One for all the tests, which share its compiled kernels.
EmulatedGpu& small_h100() {
  static EmulatedGpu gpu(with_four_sms(described_h100()));
  return gpu;
}

const std::vector<DataKind> tame_kinds = {DataKind::whole_numbers, DataKind::signed_random};

std::vector<DataKind> every_kind() {
  std::vector<DataKind> kinds = {DataKind::whole_numbers, DataKind::signed_random, DataKind::positive_random};
  kinds.insert(kinds.end(), gemm::hostile_kinds.begin(), gemm::hostile_kinds.end());
  return kinds;
}

constexpr auto hopper_cases = std::to_array<NamedCase>({
    // Each layout through TMA, with each way of storing, in a persistent loop.
    {"hpa_hgemm,TN,200,136,1,200", "hopper_x64_y64_stages2"},
    {"hpa_bf16gemm,NT,264,200,1,136", "hopper_swap1_x128_y96_groups2"},
    {"hpa_hgemm,NN,136,72,3,72,beta=1,batching=pointers", "hopper_x128_y40_store1"},
    {"hgemm,TT,72,40,2,136,beta=1", "hopper_swap1_x64_y16_store2_blocks2"},
    // Multicast, with a cluster that hangs over the edge.
    {"hpa_hgemm,NT,328,136,1,200", "hopper_x64_y64_cx2_stages2"},
    {"hpa_hgemm,TN,136,200,1,136", "hopper_x64_y32_cx2_cy2_store1"},
    // Ping-pong.
    {"hpa_hgemm,TN,328,200,1,136", "hopper_x64_y48_teams2_stages3"},
    // Unaligned operands, packed ahead or loaded by threads.
    {"hpa_hgemm,TN,131,70,2,133", "hopper_x64_y32_fx1_fy1_store1_cy2_hand1"},
    {"hpa_bf16gemm,NT,131,45,1,301,beta=1", "hopper_x64_y24_fx2_fy2_loaders2_store2"},
    {"hpa_hgemm,NT,136,45,1,200", "hopper_x64_y48_fy2_loaders1_store1"},
    // Each way of sharing k.
    {"hpa_hgemm,NN,72,64,1,456", "hopper_x64_y64_split4"},
    {"hpa_hgemm,TN,136,24,1,392,beta=1", "hopper_x128_y24_groups2_store2_split2"},
    {"hpa_hgemm,TN,136,120,1,520", "hopper_x64_y64_stream1"},
    {"hpa_hgemm,NT,328,64,1,520,beta=1", "hopper_x64_y64_store1_stream2_cx2"},
    {"hpa_hgemm,NN,64,24,1,520,beta=1", "hopper_x64_y24_store2_stream3"},
    // f64.
    {"dgemm,NT,136,100,1,70,beta=1", "hopper_x64_y32_store2_stages2"},
    {"dgemm,TN,70,33,1,101", "hopper_x128_y16_groups2_fx2_fy1_loaders1_store2_split2"},
});

constexpr auto f16x3_cases = std::to_array<NamedCase>({
    {"sgemm,TN,264,72,1,136", "hopper_x128_y32_groups2_fx1_fy1_cx2"},
    {"sgemm,NT,200,40,1,264,beta=1", "hopper_x192_y16_groups3_fx1_fy1_store1_stream1"},
    {"sgemm,TT,200,72,1,70", "hopper_swap1_x64_y32_teams2_fx1_fy1"},
    {"sgemm,NN,67,35,2,131", "hopper_x64_y24_fx2_fy2_loaders3_store2"},
    {"sgemm,TT,72,24,1,1030", "hopper_x64_y16_fx1_fy2_loaders2_store2_split2"},
    {"sgemm,NT,70,45,1,200,beta=1", "mma_x64_y32_stages2_split2"},
});

/// With one tile of each operand in a stage, a repair has one buffer.
constexpr auto tf32_cases = std::to_array<NamedCase>({
    {"tf32gemm,TN,264,72,1,136,bias=true", "hopper_x128_y32_groups2_fx1_fy1_cx2"},
    {"tf32gemm,TN,67,35,2,131,beta=1", "hopper_x64_y24_fx2_fy2_loaders3_store2"},
    {"tf32gemm,NT,200,72,1,7,activation=gelu", "hopper_swap1_x64_y32_teams2_fx1_fy1"},
    {"tf32gemm,NT,70,45,1,200,beta=1", "mma_x64_y32_stages2_split2"},
});

/// Each way of storing, with the bias along each side of the tile.
constexpr auto epilogue_cases = std::to_array<NamedCase>({
    {"hpa_hgemm,TN,200,136,1,72,bias=true,activation=gelu", "hopper_x64_y64"},
    {"hpa_bf16gemm,NT,136,200,2,72,bias=true,activation=relu,out_type=f32", "hopper_swap1_x128_y96_groups2"},
    {"hpa_hgemm,NN,133,72,3,72,beta=1,batching=pointers,bias=true,activation=silu",
     "hopper_swap1_x64_y40_fy2_loaders1_store1"},
    {"hpa_hgemm,NN,72,64,1,456,beta=1,bias=true,out_type=f32,scalars=device", "hopper_x64_y64_store1_split4"},
    {"hpa_hgemm,NN,64,24,1,520,beta=1,bias=true,activation=gelu,scalars=device", "hopper_x64_y24_store2_stream3"},
    {"dgemm,NT,136,100,1,70,beta=1,bias=true,activation=gelu", "hopper_swap1_x64_y32_store2"},
    {"hpa_bf16gemm,TN,70,45,2,133,bias=true,activation=silu,out_type=f32", "mma_x32_y32_wx1_stages2"},
});

/// Each way of laying out the real form, and of applying the scalars.
constexpr auto complex_cases = std::to_array<NamedCase>({
    {"cgemm,NC,67,40,1,70", "hopper_x128_y32_groups2_fx1_fy1_store1"},
    {"cgemm,CN,36,24,2,67,beta=1,in_place=true,scalars=device", "hopper_x64_y24_fx2_fy2_loaders2_store2"},
    {"zgemm,TT,35,33,2,20,batching=pointers", "mma_x32_y32"},
});

constexpr auto mma_cases = std::to_array<NamedCase>({
    {"hpa_hgemm,TN,136,72,1,200", "mma_x64_y64"},
    {"hpa_bf16gemm,NT,70,45,2,133,beta=1", "mma_x32_y32_wx1_stages2_split2"},
    {"dgemm,NN,70,45,1,53,beta=1", "mma_x32_y32"},
});

}  // namespace

TEST_CASE("the Hopper family is right on an emulated H100", "[emulated]") {
  check_emulated(parsed(hopper_cases), small_h100(), tame_kinds);
}

TEST_CASE("f16x3 keeps its bound on an emulated H100, on any data", "[emulated]") {
  check_emulated(parsed(f16x3_cases), small_h100(), every_kind());
}

// The correction was fitted on an H100, and is 1.5 units at this k. So this also holds the emulator to the hardware.
TEST_CASE("f16x3's correction cancels the tensor cores' rounding toward zero", "[emulated]") {
  const KernelCase each =
      NamedCase{"sgemm,TN,64,32,1,1024", GENERATE("hopper_x64_y32_fx1_fy1", "mma_x64_y32_stages2")}.parsed();
  const gemm::Problem& p = each.problem;
  const auto kernel = gemm::prepare(each.kernel, p, &small_h100().kernels());
  std::vector<float> a(p.m * p.k);
  std::vector<float> b(p.n * p.k);
  std::vector<float> d(p.m * p.n);
  std::mt19937 random;
  for (auto* operand : {&a, &b})
    std::ranges::generate(*operand, [&] { return std::uniform_real_distribution<float>()(random); });
  const auto host = open_device(find_device(DeviceId{}));
  const DeviceBuffer workspace = host->allocate(kernel->workspace_bytes());
  kernel->run({.operands = {a.data(), b.data(), nullptr, d.data()}, .workspace = workspace.get()});
  double mean_error = 0;
  for (std::int64_t i = 0; i < std::ssize(d); ++i) {
    double exact = 0;
    for (std::int64_t k = 0; k < p.k; ++k) exact += double{a[i % p.m * p.k + k]} * b[i / p.m * p.k + k];
    mean_error += (d[i] / exact - 1) / static_cast<double>(d.size());
  }
  CHECK(std::abs(mean_error) < 0.25 * 0x1p-23);
}

TEST_CASE("TF32 keeps its bound on an emulated H100, on any data", "[emulated]") {
  check_emulated(parsed(tf32_cases), small_h100(), every_kind());
}

TEST_CASE("complex products keep their bound on an emulated H100", "[emulated]") {
  check_emulated(parsed(complex_cases), small_h100(),
                 {DataKind::whole_numbers, DataKind::signed_random, DataKind::hostile, DataKind::huge_a});
}

TEST_CASE("fused epilogues are right on an emulated H100", "[emulated]") {
  check_emulated(parsed(epilogue_cases), small_h100(), tame_kinds);
}

TEST_CASE("the checker allows for the tensor cores' rounding in an f32 D of a long sum", "[emulated]") {
  const KernelCase each = NamedCase{"hpa_hgemm,TN,32,32,1,4096,out_type=f32", "mma_x32_y32_wx1_stages2"}.parsed();
  EmulatedGpu a100(with_four_sms(typical_gpu("sm_80")));
  for (EmulatedGpu* gpu : {&small_h100(), &a100})
    check_emulated({&each, 1}, *gpu, {DataKind::signed_random, DataKind::positive_random});
}

TEST_CASE("a scalar of 0 in the device's memory hides even a NaN", "[emulated]") {
  const KernelCase each = epilogue_cases[3].parsed();
  const gemm::Problem& p = each.problem;
  const auto kernel = gemm::prepare(each.kernel, p, &small_h100().kernels());
  const auto result = [&](gemm::Half in_a_and_b, float in_c, float alpha, float beta) {
    const std::vector<gemm::Half> inputs(p.m * p.k, in_a_and_b);
    const std::vector<float> c(p.m * p.n, in_c);
    const std::vector<float> bias(p.m, 5);
    std::vector<float> d(p.m * p.n);
    kernel->run({{inputs.data(), inputs.data(), c.data(), d.data(), bias.data()},
                 gemm::Scalar::on_device(&alpha),
                 gemm::Scalar::on_device(&beta)});
    CHECK(std::ranges::count(d, d.back()) == std::ssize(d));
    return d.back();
  };
  CHECK(result(gemm::rounded<gemm::Half>(std::nanf("")), 2, 0, 3) == 11);
  CHECK(result(gemm::rounded<gemm::Half>(1), std::nanf(""), 2, 0) == 2 * 456 + 5);
}

TEST_CASE("the mma family is right on an emulated H100 and A100", "[emulated]") {
  check_emulated(parsed(mma_cases), small_h100(), tame_kinds);
  EmulatedGpu a100(with_four_sms(typical_gpu("sm_80")));
  check_emulated(parsed(mma_cases), a100, tame_kinds);
}

TEST_CASE("repacked f32 is right on an emulated H100", "[.][sweep]") {
  const KernelCase large = NamedCase{"sgemm,TN,2100,8,1,4100", "hopper_x128_y8_groups2_fx1_fy1_store2"}.parsed();
  REQUIRE(gemm::sources_of(large.kernel, large.problem, small_h100().kernels().info()).size() == 3);
  check_emulated({&large, 1}, small_h100(), {DataKind::wide_both});
}

TEMPLATE_TEST_CASE("a family is right on random problems, on an emulated H100", "[.][sweep]", gemm::PortableKernel,
                   gemm::DirectKernel, gemm::MmaKernel, gemm::HopperKernel) {
  const std::size_t count = std::is_same_v<TestType, gemm::HopperKernel> ? 80 : 20;
  const auto cases = varied_cases<TestType>(small_h100().kernels().info(), count, {Catch::rngSeed(), 200});
  REQUIRE(cases.size() == count);
  check_emulated(cases, small_h100(), every_kind());
}

}  // namespace gpuperf::test
