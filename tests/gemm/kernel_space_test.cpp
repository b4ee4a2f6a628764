// What can be known of the GPU families without a GPU.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/files.hpp"
#include "base/parallel.hpp"
#include "gemm/check/passes.hpp"
#include "gemm/problem/fields.hpp"
#include "gemm/problem/text.hpp"
#include "gemm/random_problems.hpp"
#include "support/catch.hpp"
#include "support/gpu.hpp"

namespace gpuperf::test {
namespace {

/// Compiles on all cores. A warning, or wgmma that the assembler had to serialise, counts as a failure.
void check_compiles(const std::vector<std::string>& sources, std::string_view architecture) {
  std::vector<CompiledKernel> compiled(sources.size());
  parallel_for(sources.size(), [&](std::size_t i) { compiled[i] = compile(sources[i], architecture); });
  for (std::size_t i = 0; i < sources.size(); ++i) {
    INFO(sources[i]);
    CHECK_THAT(compiled[i].log, contains("registers") && !contains("arning") && !contains("serialized"));
  }
}

template <class Family>
std::vector<std::string> varied_sources(const DeviceInfo& gpu, std::size_t count) {
  std::vector<std::string> sources;
  for (const auto& [problem, kernel] : varied_cases<Family>(gpu, count)) {
    std::ranges::move(gemm::sources_of(kernel, problem, gpu), std::back_inserter(sources));
  }
  REQUIRE(sources.size() >= count);
  return sources;
}

}  // namespace

TEST_CASE("every problem has candidates, whose names read back") {
  RandomProblems problems(2, 5000);
  for (int i = 0; i < 60; ++i) {
    const gemm::Problem problem = problems.next();
    INFO(gemm::to_string(problem));
    CHECK(gemm::parse_problem(gemm::to_string(problem)) == problem);
    const auto kernels = gemm::candidates(problem, described_h100(), gemm::Math::automatic);
    REQUIRE(!kernels.empty());
    CHECK(std::ranges::all_of(kernels, [&](const gemm::Kernel& kernel) {
      return gemm::parse_kernel(gemm::name_of(kernel)) == kernel &&
             std::isnormal(gemm::estimate_us(kernel, problem, described_h100()));
    }));
  }
}

TEST_CASE("a name that is no kernel is refused") {
  for (const char* name :
       {"", "hopper", "hopper_x64_y7", "hopper_x64_y64_colour1", "mma_x64_y64_stages", "portable_depth0", "wmma_x64"}) {
    INFO(name);
    CHECK(!gemm::parse_kernel(name));
  }
}

TEST_CASE("ieee math never splits f32") {
  const gemm::Problem problem = gemm::parse_problem("sgemm,NN,2048,2048,1,2048");
  const auto splits = [&](const gemm::Kernel& kernel) { return gemm::math_name(kernel, problem) != "ieee"; };
  CHECK(splits(gemm::candidates(problem, described_h100(), gemm::Math::automatic).front()));
  CHECK(std::ranges::none_of(gemm::candidates(problem, described_h100(), gemm::Math::ieee), splits));
}

TEST_CASE("sgemm uses the tensor cores of Ampere and Ada, unless its math is ieee") {
  DeviceInfo gpu = described_h100();
  gpu.architecture = GENERATE("sm_80", "sm_89");
  gpu.shared_bytes_per_block = 99 << 10;
  const gemm::Problem problem = gemm::parse_problem("sgemm,NN,4096,4096,1,4096");
  const auto splits = [&](const gemm::Kernel& kernel) { return gemm::emulates_f32(kernel, problem); };
  const auto kernels = gemm::candidates(problem, gpu, gemm::Math::automatic);
  REQUIRE(splits(kernels.front()));
  CHECK(std::ranges::none_of(gemm::candidates(problem, gpu, gemm::Math::ieee), splits));
  if (has_compiler_or_skip(Backend::cuda))
    check_compiles(gemm::sources_of(kernels.front(), problem, gpu), gpu.architecture);
}

TEST_CASE("a Hopper kernel that may repack its operands compiles") {
  if (!has_compiler_or_skip(Backend::cuda)) return;
  const auto sources = gemm::sources_of(gemm::parse_kernel("hopper_x128_y128_groups2_fx1_fy1").value(),
                                        gemm::parse_problem("sgemm,NN,4096,4096,1,4096"), described_h100());
  REQUIRE(sources.size() == 3);
  check_compiles(sources, "sm_90");
}

TEST_CASE("the copy engine is kept from what it cannot address") {
  const gemm::Kernel kernel = gemm::parse_kernel("hopper_x128_y128_groups2").value();
  const auto can_run = [&](std::string_view problem) {
    return !gemm::obstacle(kernel, gemm::parse_problem(problem), described_h100());
  };
  CHECK(can_run("hgemm,TN,512,512,2,509,lda=512,ldb=512"));
  CHECK(!can_run("hgemm,TN,512,512,2,509"));
  CHECK(!can_run("hgemm,TN,512,512,2,512,alignment=8"));
  CHECK(!can_run("hgemm,TN,512,512,2,512,stride_b=262148"));
  CHECK(!can_run("hgemm,TN,509,512,2,512,ldd=512"));
}

TEST_CASE("the Hopper family compiles", "[vendor_compiler]") {
  if (has_compiler_or_skip(Backend::cuda))
    check_compiles(varied_sources<gemm::HopperKernel>(described_h100(), 24), "sm_90");
}

TEST_CASE("the other families compile for Ampere, Ada, Hopper and Blackwell", "[vendor_compiler]") {
  if (!has_compiler_or_skip(Backend::cuda)) return;
  DeviceInfo gpu = described_h100();
  gpu.architecture = GENERATE("sm_80", "sm_89", "sm_90", "sm_100");
  if (gpu.architecture == "sm_100" && find_compiler(Backend::cuda)->version.starts_with("NVRTC 12")) {
    return report_skipped("Blackwell needs a newer NVRTC");
  }
  gpu.shared_bytes_per_block = 99 << 10;
  check_compiles(varied_sources<gemm::PortableKernel>(gpu, 3), gpu.architecture);
  check_compiles(varied_sources<gemm::DirectKernel>(gpu, 3), gpu.architecture);
  check_compiles(varied_sources<gemm::MmaKernel>(gpu, 4), gpu.architecture);
  check_compiles({gemm::passes_source(gemm::ElementType::f16), gemm::passes_source(gemm::ElementType::f64)},
                 gpu.architecture);
}

TEMPLATE_TEST_CASE("the docs explain every tag of a family", "", gemm::PortableKernel, gemm::DirectKernel,
                   gemm::MmaKernel, gemm::HopperKernel) {
  const std::string page = read_text(source_dir() / "docs/gemm.md");
  for (const auto& parameter : TestType::parameters()) {
    INFO(parameter.tag);
    CHECK(std::ranges::any_of(split_lines(page), [&](std::string_view line) {
      const auto cells = split(line, '|');
      return cells.size() > 2 && cells[1].find(fmt::format("`{}`", parameter.tag)) != std::string_view::npos &&
             cells[2].find(TestType::family) != std::string_view::npos;
    }));
  }
}

}  // namespace gpuperf::test
