// What can be shown of the AMD back end without an AMD GPU.

#include <fmt/format.h>

#include <cstring>

#include "device/targets.hpp"
#include "gemm/emulated_checks.hpp"
#include "gemm/families/kernel.hpp"
#include "gemm/peer/vendor_call.hpp"
#include "gemm/problem/fields.hpp"
#include "support/catch.hpp"
#include "support/gpu.hpp"

namespace gpuperf::test {
namespace {

/// Between them: every type and transpose, edges in m, n and k, both batchings, and each way of sharing k.
constexpr auto emulated_cases = std::to_array<NamedCase>({
    {"sgemm,NN,70,37,2,29,beta=1", "portable_lx8_ly8_depth8_stagger4"},
    {"dgemm,TT,20,18,1,70,alpha=2", "portable_tx2_ty2_lx8_ly4_lk2_vec2_prefetch0_split3"},
    {"hpa_hgemm,NN,72,40,1,37,beta=1", "portable_tx8_lx8_ly8"},
    {"hpa_hgemm,TN,33,21,2,72,batching=pointers", "portable_lx4_ly4_lk4_depth32"},
    {"hgemm,TT,19,9,1,21", "portable_tx3_ty3_lx4_ly8_lk2_depth6_vec1"},
    {"hpa_bf16gemm,NN,40,24,1,24", "portable_lx8_ly8_depth8_band-2"},
    {"sgemm,TN,9,3,1,600", "direct_ty3_lk128_depth4_unroll2"},
    {"hpa_hgemm,NT,3,50,3,40,beta=1", "direct_swap1_tx2_ty3_lx8_lk16"},
    {"hpa_hgemm,NN,70,37,2,29,beta=1,out_type=f32,bias=true,activation=gelu", "portable_lx8_ly8_depth8"},
    {"dgemm,TT,20,18,1,70,bias=true,activation=silu,scalars=device", "portable_tx2_ty2_lx8_ly4_lk2_vec2_split3"},
    {"hpa_bf16gemm,NT,3,50,3,40,bias=true,activation=relu", "direct_swap1_tx2_ty3_lx8_lk16"},
});

gemm::Plan plan_of_case(const NamedCase& each, const DeviceInfo& gpu, const gemm::Problem& problem) {
  const gemm::Kernel kernel = gemm::parse_kernel(each.kernel).value();
  REQUIRE(!obstacle(kernel, problem, gpu));
  return plan_of(kernel, problem, gpu);
}

/// v_dot2c_f32_f16 is operation 2 of the 32-bit VOP2 encoding, and v_dot2_f32_f16 operation 0x13 of VOP3P.
std::size_t count_packed_dots(std::string_view image) {
  std::size_t count = 0;
  for (std::size_t at = 0; at + 4 <= image.size(); at += 4) {
    std::uint32_t word = 0;
    std::memcpy(&word, &image[at], sizeof word);
    if (word >> 25 == 2 || word >> 16 == 0xCC13) ++count;
  }
  return count;
}

std::string vendor_arguments;

/// Stands in for a vendor's function that has these parameters after the handle, the operations, the sizes and alpha.
template <class... Rest>
int note_arguments(void* /*handle*/, int a, int b, int m, int n, int k, const void* alpha, Rest... rest) {
  const auto shown = []<class Value>(Value value) {
    if constexpr (std::is_pointer_v<Value>) {
      return std::string(1, *static_cast<const char*>(value));
    } else {
      return std::to_string(value);
    }
  };
  vendor_arguments = fmt::format("{} {} {} {} {} {}", a, b, m, n, k, *static_cast<const float*>(alpha));
  ((vendor_arguments += " " + shown(rest)), ...);
  std::erase(vendor_arguments, '\0');
  return 0;
}

}  // namespace

TEST_CASE("the portable and direct sources are right in the emulator, as built for RDNA2 and CDNA2",
          "[amd][emulated]") {
  EmulatedGpu gpu(typical_gpu(GENERATE("gfx1032", "gfx90a")));
  check_emulated(parsed(emulated_cases), gpu, {gemm::DataKind::whole_numbers, gemm::DataKind::signed_random});
}

TEST_CASE("the GEMM and checking kernels compile for RDNA2 and CDNA2 without spills", "[amd][vendor_compiler]") {
  if (!has_compiler_or_skip(Backend::hip)) return;
  const DeviceInfo gpu = typical_gpu(GENERATE("gfx1032", "gfx90a"));
  const auto check_fits = [&](const std::string& source, std::int64_t dynamic_shared_bytes) {
    INFO(gpu.architecture << "\n" << source);
    CompiledKernel compiled = compile(source, gpu.architecture);
    const KernelResources used = resources_of(compiled, gpu.architecture);
    CHECK((used.registers > 0 && used.registers <= 256));
    CHECK(used.spilled_bytes == 0);
    CHECK(used.static_shared_bytes + dynamic_shared_bytes <= 65536);
    CHECK(used.wave_size == gpu.warp_size);
    return compiled;
  };
  check_fits(gemm::passes_source(gemm::ElementType::bf16), 0);
  for (const NamedCase& each :
       {emulated_cases[1], emulated_cases[7], NamedCase{"sgemm,NT,4096,4096,1,4096", "portable_tx8_ty8_depth8"}}) {
    for (const gemm::PlannedLaunch& launch : plan_of_case(each, gpu, gemm::parse_problem(each.problem)).launches)
      check_fits(launch.source, launch.shape.shared_bytes);
  }
  const NamedCase half{"hpa_hgemm,NN,4096,4096,1,4096", "portable_tx8_ty8"};
  const gemm::PlannedLaunch launch = plan_of_case(half, gpu, gemm::parse_problem(half.problem)).launches.at(0);
  const std::string image = check_fits(launch.source, launch.shape.shared_bytes).image;
  if (gpu.architecture == "gfx1032") CHECK(count_packed_dots(image) >= 8 * 8 * 16 / 2);
}

TEST_CASE("spills and shared memory are read back from either compiler", "[amd]") {
  const char* target = GENERATE("gfx1032", "sm_80");
  if (!has_compiler_or_skip(backend_of_architecture(target))) return;
  const KernelResources used = resources_of(compile(R"(extern "C" __global__ void greedy(int* data) {
    __shared__ volatile int staged[1000];
    volatile int own[500];
    own[data[0]] = staged[data[1]];
    data[2] = own[data[3]];
  })",
                                                    target),
                                            target);
  CHECK(used.static_shared_bytes == 4000);
  CHECK(used.spilled_bytes >= 2000);
}

TEST_CASE("cuBLAS and rocBLAS get their arguments in their own order and codes", "[amd]") {
  using Address = const void*;
  const auto call = [](Backend backend, const char* problem, auto function) {
    const auto untyped = reinterpret_cast<gemm::VendorGemm::Function>(function);
    char d = 'D';
    gemm::VendorGemm{backend, nullptr, untyped, untyped, untyped}.call(gemm::parse_problem(problem),
                                                                       {{"A", "B", "C", &d}});
    return vendor_arguments;
  };
  CHECK(call(Backend::cuda, "hpa_bf16gemm,NT,3,4,2,5,alpha=2",
             note_arguments<Address, int, int, long, Address, int, int, long, Address, Address, int, int, long, int,
                            int, int>) == "0 1 3 4 5 2 A 14 3 15 B 14 4 20  D 14 3 12 2 68 -1");
  CHECK(call(Backend::hip, "hpa_hgemm,TN,3,4,2,5",
             note_arguments<Address, int, int, long, Address, int, int, long, Address, Address, int, int, long, Address,
                            int, int, long, int, int, int, int, unsigned>) ==
        "112 111 3 4 5 1 A 150 5 15 B 150 5 20  D 150 3 12 D 150 3 12 2 151 0 0 0");
  CHECK(call(Backend::hip, "sgemm,NN,3,4,1,5",
             note_arguments<Address, int, int, Address, int, int, Address, Address, int, int, Address, int, int, int,
                            int, int, unsigned>) == "111 111 3 4 5 1 A 151 3 B 151 5  D 151 3 D 151 3 151 0 0 0");
}

}  // namespace gpuperf::test
