// gpuperf declares the vendors' functions itself, so that it builds without their toolkits. Where the headers are
// installed, these tests write a program that holds each declaration against them, and have it compiled.

#include <fmt/format.h>

#include "base/text.hpp"
#include "device/driver.hpp"
#include "support/catch.hpp"
#include "support/shell.hpp"

namespace gpuperf::test {
namespace {

/// An assertion for each function that driver.cpp binds to a name with this prefix. They are read from the source so
/// that none can be forgotten.
std::string function_assertions(std::string_view prefix) {
  const std::string source = read_text(source_dir() / "lib/device/driver.cpp");
  std::string assertions;
  for (const std::string_view statement : split(source, ';')) {
    const std::size_t at = statement.find("(api.");
    if (at == std::string_view::npos || statement.find("bind") > at) continue;
    const std::string_view member = split(statement.substr(at + 5), ',').front();
    const auto pieces = split(statement, '"');
    for (std::size_t i = 1; i < pieces.size(); i += 2) {
      if (!pieces[i].starts_with(prefix)) continue;
      // A function may be absent only if it is optional.
      const bool is_optional = statement.find("bind_if_present") != std::string_view::npos;
      assertions +=
          fmt::format("{}static_assert(same_abi(decltype(Api::{}){{}}, &{}));\n#endif\n",
                      is_optional && prefix == "hip" ? "#if HIP_VERSION_MAJOR >= 6\n" : "#if 1\n", member, pieces[i]);
    }
  }
  CHECK(split_lines(assertions).size() / 3 > 35);
  return assertions;
}

void check_against_header(const std::filesystem::path& folder, std::string_view header, const std::string& assertions) {
  if (!exists(folder / header)) return report_skipped(fmt::format("needs {}", header));
  if (!has_program_or_skip("c++")) return;
  const ScratchDir scratch;
  scratch.write("check.cpp", fmt::format(R"(#define __HIP_PLATFORM_AMD__
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <{}>
#include "device/driver.hpp"
#include "tests/device/fixtures/same_abi.hpp"
using namespace gpuperf::driver;
{})",
                                         header, assertions));
  const CommandResult result = run_script(
      scratch, fmt::format("c++ -std=c++20 -w -fsyntax-only -I'{0}' -I'{1}' -I'{1}/lib' -I'{1}/lib/include' check.cpp",
                           folder.string(), source_dir().string()));
  INFO(result.err);
  CHECK(result.status == 0);
}

}  // namespace

TEST_CASE("every HIP function and constant agrees with AMD's header") {
  const std::filesystem::path rocm = "/opt/rocm/include";
  check_against_header(exists(rocm) ? rocm : "/usr/include", "hip/hip_runtime_api.h", function_assertions("hip") + R"(
static_assert(out_of_memory == hipErrorOutOfMemory && hipSuccess == 0 && hipEventDefault == 0);
static_assert(non_blocking_stream == hipStreamNonBlocking && thread_local_capture == hipStreamCaptureModeThreadLocal);
static_assert(processor_count.hip == hipDeviceAttributeMultiprocessorCount);
static_assert(warp_size.hip == hipDeviceAttributeWarpSize && l2_bytes.hip == hipDeviceAttributeL2CacheSize);
static_assert(shared_bytes_per_block.hip == hipDeviceAttributeMaxSharedMemoryPerBlock);
static_assert(clock_khz.hip == hipDeviceAttributeClockRate);
static_assert(memory_clock_khz.hip == hipDeviceAttributeMemoryClockRate);
static_assert(memory_bus_bits.hip == hipDeviceAttributeMemoryBusWidth);
static_assert(capability_major.hip == hipDeviceAttributeComputeCapabilityMajor);
static_assert(capability_minor.hip == hipDeviceAttributeComputeCapabilityMinor);
static_assert(HIP_VERSION_MAJOR < 6 || kernel_node == hipGraphNodeTypeKernel);
static_assert(sizeof(hipKernelNodeParams) <= 32 * 4);
static_assert(offsetof(hipKernelNodeParams, gridDim) == 8 * 4 && offsetof(hipKernelNodeParams, blockDim) == 0);
static_assert(sizeof(hipDeviceProp_t) <= 8192);
static_assert(offsetof(hipDeviceProp_t, gcnArchName) > offsetof(hipDeviceProp_t, name));
)");
}

TEST_CASE("every CUDA function, structure and constant agrees with NVIDIA's header") {
  const char* home = std::getenv("CUDA_HOME");
  check_against_header(std::filesystem::path(home ? home : "/usr/local/cuda") / "include", "cuda.h",
                       function_assertions("cu") + R"(
static_assert(out_of_memory == CUDA_ERROR_OUT_OF_MEMORY && CUDA_SUCCESS == 0 && CU_EVENT_DEFAULT == 0);
static_assert(non_blocking_stream == CU_STREAM_NON_BLOCKING);
static_assert(thread_local_capture == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
static_assert(processor_count.cuda == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
static_assert(warp_size.cuda == CU_DEVICE_ATTRIBUTE_WARP_SIZE && l2_bytes.cuda == CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
static_assert(shared_bytes_per_block.cuda == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
static_assert(clock_khz.cuda == CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
static_assert(memory_clock_khz.cuda == CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
static_assert(memory_bus_bits.cuda == CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
static_assert(capability_major.cuda == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
static_assert(capability_minor.cuda == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
static_assert(function_max_dynamic_shared_bytes == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
static_assert(function_allows_large_clusters == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED);
static_assert(launch_cluster_dimensions == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
static_assert(launch_programmatic_serialization == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
static_assert(kernel_node == CU_GRAPH_NODE_TYPE_KERNEL && sizeof(CUDA_KERNEL_NODE_PARAMS) <= 32 * 4);
static_assert(offsetof(CUDA_KERNEL_NODE_PARAMS, gridDimX) == 2 * 4);
static_assert(offsetof(CUDA_KERNEL_NODE_PARAMS, blockDimX) == 5 * 4);
static_assert(sizeof(LaunchAttribute) == sizeof(CUlaunchAttribute) && sizeof(LaunchConfig) == sizeof(CUlaunchConfig));
static_assert(offsetof(LaunchAttribute, value) == offsetof(CUlaunchAttribute, value));
static_assert(offsetof(LaunchConfig, block) == offsetof(CUlaunchConfig, blockDimX));
static_assert(offsetof(LaunchConfig, shared_bytes) == offsetof(CUlaunchConfig, sharedMemBytes));
static_assert(offsetof(LaunchConfig, stream) == offsetof(CUlaunchConfig, hStream));
static_assert(offsetof(LaunchConfig, attributes) == offsetof(CUlaunchConfig, attrs));
static_assert(offsetof(LaunchConfig, attribute_count) == offsetof(CUlaunchConfig, numAttrs));
)");
}

TEST_CASE("the installed HIP runtime has every function that is bound") {
  const driver::Api* api = driver::find_api(Backend::hip);
  if (!api) return report_skipped("needs the HIP runtime");
  CHECK_THROWS_AS(api->check(driver::out_of_memory, "allocate"), OutOfDeviceMemory);
  CHECK_THROWS_WITH(api->check(driver::out_of_memory, "allocate"), contains("emory (hip error 2)"));
}

}  // namespace gpuperf::test
