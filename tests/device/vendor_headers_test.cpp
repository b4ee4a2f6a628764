// gpuperf declares the vendors' functions itself, so that it builds without their toolkits. Where the headers are
// installed, these tests write a program that holds each declaration against them, and have it compiled.

#include <fmt/format.h>

#include "base/text.hpp"
#include "device/driver.hpp"
#include "device/shared_library.hpp"
#include "support/catch.hpp"
#include "support/shell.hpp"

namespace gpuperf::test {
namespace {

/// The functions that a file binds, to the members of a structure.
struct Bindings {
  std::string_view file;
  std::string_view object;  ///< What stands before each member's name there.
  std::string_view type;
};

constexpr Bindings driver_bindings{"lib/device/driver.cpp", "api.", "gpuperf::driver::Api"};
constexpr Bindings blas_bindings{"lib/gemm/peer/vendor.cpp", "handles.", "gpuperf::gemm::VendorHandleApi"};
constexpr Bindings lt_bindings{"lib/gemm/peer/cublas_lt_api.cpp", "api.", "gpuperf::gemm::lt::Api"};
constexpr Bindings handle_bindings{"bindings/preload/vendor.cpp", "handles.", "gpuperf::preload::HandleApi"};
constexpr Bindings nccl_bindings{"lib/coll/rank/nccl_api.hpp", "", "gpuperf::coll::nccl::Api"};

/// An assertion for each function whose name has this prefix. They are read from the source so that none can be
/// forgotten. Those that may be absent are checked if the preprocessor finds `has_optional` true.
std::string function_assertions(const Bindings& bindings, std::string_view prefix, std::size_t least_count,
                                std::string_view has_optional = "1") {
  const std::string source = read_text(source_dir() / bindings.file);
  std::string assertions;
  std::size_t count = 0;
  for (const std::string_view statement : split(source, ';')) {
    const std::size_t at = std::min(statement.find("bind("), statement.find("bind_if_present("));
    if (at == std::string_view::npos) continue;
    const std::string_view arguments = statement.substr(statement.find('(', at) + 1);
    if (!arguments.starts_with(bindings.object)) continue;
    const std::string_view member = split(arguments.substr(bindings.object.size()), ',').front();
    for (const std::string_view piece : split(arguments.substr(arguments.find(',')), '"')) {
      if (!piece.starts_with(prefix)) continue;
      assertions +=
          fmt::format("#if {}\nstatic_assert(same_abi(decltype({}::{}){{}}, &{}));\n#endif\n",
                      statement.substr(at).starts_with("bind(") ? "1" : has_optional, bindings.type, member, piece);
      ++count;
    }
  }
  CHECK(count >= least_count);
  return assertions;
}

/// For blas_arguments.hpp.
std::string name_function(std::string_view enumeration, std::string_view prefix, std::string_view names) {
  std::string text = fmt::format("const char* name_of({} value) {{\n", enumeration);
  for (const std::string_view name : split_words(names))
    text += fmt::format("  if (value == {0}{1}) return \"{1}\";\n", prefix, name);
  return text + "  return \"unknown\";\n}\n";
}

/// In the toolkit, or else where Debian puts it. Without it the test is reported as skipped.
std::optional<std::filesystem::path> folder_with_or_skip(const std::string& toolkit, std::string_view header) {
  if (!has_program_or_skip("c++")) return std::nullopt;
  for (std::filesystem::path folder : {toolkit + "/include", std::string("/usr/include")}) {
    if (exists(folder / header)) return folder;
  }
  report_skipped(fmt::format("needs {}", header));
  return std::nullopt;
}

/// Compiles `program` after the header, and runs it.
void check_against_header(const std::string& toolkit, std::string_view header, const std::string& program,
                          const std::string& main_body = "", const std::string& golden_output = "") {
  const auto folder = folder_with_or_skip(toolkit, header);
  if (!folder) return;
  const ScratchDir scratch;
  scratch.write("check.cpp", fmt::format(R"(#define __HIP_PLATFORM_AMD__
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <{}>
#include "device/driver.hpp"
#include "tests/device/fixtures/same_abi.hpp"
using namespace gpuperf::driver;
{}
int main() {{ {} }})",
                                         header, program, main_body));
  const CommandResult result = run_script(
      scratch, fmt::format("c++ -std=c++20 -w -I'{0}' -I'{1}' -I'{1}/lib' -I'{1}/lib/include' check.cpp && ./a.out",
                           folder->string(), source_dir().string()));
  INFO(result.err);
  CHECK(result.status == 0);
  if (!golden_output.empty()) check_golden(golden_output, result.out);
}

}  // namespace

TEST_CASE("every HIP function and constant agrees with AMD's header") {
  check_against_header(rocm_folder(), "hip/hip_runtime_api.h",
                       function_assertions(driver_bindings, "hip", 40, "HIP_VERSION_MAJOR >= 6") + R"(
static_assert(out_of_memory == hipErrorOutOfMemory && hipSuccess == 0 && hipEventDefault == 0);
static_assert(no_device == hipErrorNoDevice && invalid_device == hipErrorInvalidDevice);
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
  // CUDA 13's header declares this one only for the driver's own build. The driver still has it.
  const std::string capture_info = R"(
extern "C" CUresult cuStreamGetCaptureInfo_v2(CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*,
                                              const CUgraphNode**, size_t*);
)";
  check_against_header(cuda_folder(), "cuda.h",
                       capture_info + function_assertions(driver_bindings, "cu", 40, "CUDA_VERSION >= 12040") + R"(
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
static_assert(no_device == CUDA_ERROR_NO_DEVICE && invalid_cluster_size == CUDA_ERROR_INVALID_CLUSTER_SIZE);
static_assert(cooperative_launch_too_large == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
#if CUDA_VERSION >= 13000
static_assert(sm_resource == CU_DEV_RESOURCE_TYPE_SM && sizeof(SmResource) == sizeof(CUdevResource));
static_assert(offsetof(SmResource, sm_count) == offsetof(CUdevResource, sm.smCount));
static_assert(offsetof(SmResource, coscheduled_sms) == offsetof(CUdevResource, sm.smCoscheduledAlignment));
#endif
static_assert(relaxed_capture == CU_STREAM_CAPTURE_MODE_RELAXED && capture_active == CU_STREAM_CAPTURE_STATUS_ACTIVE);
static_assert(unsynchronized_destructor == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
static_assert(move_user_object == CU_GRAPH_USER_OBJECT_MOVE && pool_release_threshold == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
static_assert(PoolProperties().allocation_type == CU_MEM_ALLOCATION_TYPE_PINNED);
static_assert(PoolProperties().location_type == CU_MEM_LOCATION_TYPE_DEVICE);
static_assert(sizeof(PoolProperties) == sizeof(CUmemPoolProps));
static_assert(offsetof(PoolProperties, device_index) == offsetof(CUmemPoolProps, location.id));
#if CUDA_VERSION >= 12020
static_assert(offsetof(PoolProperties, most_bytes) == offsetof(CUmemPoolProps, maxSize));
#endif
static_assert(host_memory == CU_MEMORYTYPE_HOST && any_memory == CU_MEMORYTYPE_UNIFIED);
static_assert(sizeof(Copy2d) == sizeof(CUDA_MEMCPY2D) && offsetof(Copy2d, lines) == offsetof(CUDA_MEMCPY2D, Height));
static_assert(offsetof(Copy2d, from.device) == offsetof(CUDA_MEMCPY2D, srcDevice));
static_assert(offsetof(Copy2d, to.host) == offsetof(CUDA_MEMCPY2D, dstHost));
static_assert(offsetof(Copy2d, to.pitch_bytes) == offsetof(CUDA_MEMCPY2D, dstPitch));
static_assert(launch_cooperative == CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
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

TEST_CASE("rocBLAS is called as AMD's header says") {
  check_against_header(
      rocm_folder(), "rocblas/rocblas.h",
      name_function("rocblas_operation", "rocblas_operation_", "none transpose conjugate_transpose") +
          name_function("rocblas_datatype", "rocblas_datatype_", "f16_r f32_r f64_r bf16_r f32_c f64_c") +
          name_function("rocblas_gemm_algo", "rocblas_gemm_algo_", "standard") +
          "#include \"tests/device/fixtures/blas_arguments.hpp\"\n" + function_assertions(blas_bindings, "rocblas", 5) +
          "static_assert(rocblas_status_success == 0 && rocblas_gemm_flags_none == 0);",
      R"(print_calls<decltype(rocblas_gemm_ex), decltype(rocblas_gemm_strided_batched_ex),
                                      decltype(rocblas_gemm_batched_ex)>(gpuperf::Backend::hip);)",
      "vendors/rocblas.txt");
}

TEST_CASE("cuBLAS is called as NVIDIA's header says") {
  // The header overloads the GEMM functions, so the exported ones have to be picked by their types.
  check_against_header(cuda_folder(), "cublas_v2.h",
                       name_function("cublasOperation_t", "CUBLAS_OP_", "N T C") +
                           name_function("cudaDataType", "CUDA_", "R_16F R_32F R_64F R_16BF C_32F C_64F") +
                           name_function("cublasComputeType_t", "CUBLAS_", "COMPUTE_16F COMPUTE_32F COMPUTE_64F") +
                           name_function("cublasGemmAlgo_t", "CUBLAS_GEMM_", "DEFAULT") +
                           "#include \"tests/device/fixtures/blas_arguments.hpp\"\n" +
                           function_assertions(blas_bindings, "cublas", 5) + R"(
static_assert(CUBLAS_STATUS_SUCCESS == 0 && MAJOR_VERSION == 0 && MINOR_VERSION == 1 && PATCH_LEVEL == 2);
template <class In, class Out, class... Stride>
struct Gemm {
  template <class... Batch>
  using With = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const void*,
                              In, cudaDataType, int, Stride..., In, cudaDataType, int, Stride..., const void*,
                              Out, cudaDataType, int, Stride..., Batch..., cublasComputeType_t, cublasGemmAlgo_t);
};
using Single = Gemm<const void*, void*>::With<>;
using Strided = Gemm<const void*, void*, long long>::With<int>;
using ByPointers = Gemm<const void* const*, void* const*>::With<int>;
using Declared = decltype(static_cast<Single*>(cublasGemmEx), static_cast<Strided*>(cublasGemmStridedBatchedEx),
                          static_cast<ByPointers*>(cublasGemmBatchedEx));)",
                       "print_calls<Single, Strided, ByPointers>(gpuperf::Backend::cuda);", "vendors/cublas.txt");
}

TEST_CASE("every cuBLASLt function, structure and constant agrees with NVIDIA's header") {
  check_against_header(cuda_folder(), "cublasLt.h", R"(
#include "gemm/peer/cublas_lt_api.hpp"
#include "gemm/peer/vendor_codes.hpp"
using namespace gpuperf::gemm;
using namespace lt;
using enum OperationAttribute;
using enum LayoutAttribute;
using enum Preference;
using Theirs = cublasLtMatmulHeuristicResult_t;
static_assert(sizeof(Algorithm) == sizeof(cublasLtMatmulAlgo_t) && sizeof(HeuristicResult) == sizeof(Theirs));
static_assert(offsetof(HeuristicResult, algorithm) == offsetof(Theirs, algo));
static_assert(offsetof(HeuristicResult, status) == offsetof(Theirs, state));
static_assert(int(pointer_mode) == CUBLASLT_MATMUL_DESC_POINTER_MODE && int(epilogue) == CUBLASLT_MATMUL_DESC_EPILOGUE);
static_assert(int(transpose_a) == CUBLASLT_MATMUL_DESC_TRANSA && int(transpose_b) == CUBLASLT_MATMUL_DESC_TRANSB);
static_assert(int(bias) == CUBLASLT_MATMUL_DESC_BIAS_POINTER && int(batch) == CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT);
static_assert(int(stride) == CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET);
#if CUBLAS_VER_MAJOR >= 13
static_assert(int(batch_mode) == CUBLASLT_MATRIX_LAYOUT_BATCH_MODE);
static_assert(batch_of_pointers == CUBLASLT_BATCH_MODE_POINTER_ARRAY);
#endif
static_assert(int(workspace_bytes) == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES);
static_assert(int(alignment_a) == CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES);
static_assert(int(alignment_b) == CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES);
static_assert(int(alignment_c) == CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES);
static_assert(int(alignment_d) == CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES);
static_assert(status_not_supported == CUBLAS_STATUS_NOT_SUPPORTED && scalars_on_device == CUBLASLT_POINTER_MODE_DEVICE);
static_assert(no_epilogue == CUBLASLT_EPILOGUE_DEFAULT && bias_epilogue == CUBLASLT_EPILOGUE_BIAS);
static_assert(relu_epilogue == CUBLASLT_EPILOGUE_RELU && gelu_epilogue == CUBLASLT_EPILOGUE_GELU);
static_assert((relu_epilogue | bias_epilogue) == CUBLASLT_EPILOGUE_RELU_BIAS);
static_assert((gelu_epilogue | bias_epilogue) == CUBLASLT_EPILOGUE_GELU_BIAS);
static_assert(compute_code(gpuperf::Backend::cuda, {Type::tf32gemm}) == CUBLAS_COMPUTE_32F_FAST_TF32);
)" + function_assertions(lt_bindings, "cublasLt", 14));
}

TEST_CASE("the layer's entry points and constants agree with NVIDIA's headers") {
  check_against_header(cuda_folder(), "cublasLt.h", R"(
#include "bindings/preload/signatures.hpp"
#include "bindings/preload/vendor.hpp"
using namespace gpuperf::gemm::layer;
// Where ours has void*, theirs may point to any type.
template <class Ours, class Theirs>
constexpr bool is_alike = std::is_pointer_v<Ours> ? std::is_pointer_v<Theirs> : passed_alike<Ours, Theirs>();
template <class... Ours, class... Theirs>
constexpr bool fits(int (*)(Ours...), cublasStatus_t (*)(Theirs...)) { return (is_alike<Ours, Theirs> && ...); }
#define CHECK(major, library, name, Form, Int, ...) \
  static_assert(fits(static_cast<int (*)(GPUPERF_##Form##_PARAMETERS(Int))>(nullptr), name));
// The header overloads three functions. What the library exports is the one that is like its 64-bit form.
template <class... Theirs>
auto narrowed(cublasStatus_t (*)(Theirs...)) -> cublasStatus_t (*)(std::conditional_t<std::is_same_v<Theirs, int64_t>, int, Theirs>...);
#define EXPORTED(name) constexpr decltype(static_cast<decltype(narrowed(name##_64))>(::name)) name = nullptr;
namespace exported {
EXPORTED(cublasGemmEx) EXPORTED(cublasGemmBatchedEx) EXPORTED(cublasGemmStridedBatchedEx)
GPUPERF_OF_MAJOR(CHECK, 13)
}
static_assert(cublas::execution_failed == CUBLAS_STATUS_EXECUTION_FAILED && gpuperf::gemm::cublas_codes.conjugate_transposed == CUBLAS_OP_C);
static_assert(cublas::complex_f32 == CUDA_C_32F && cublas::complex_f64 == CUDA_C_64F);
static_assert(cublas::compute_16f == CUBLAS_COMPUTE_16F && cublas::compute_16f + 1 == CUBLAS_COMPUTE_16F_PEDANTIC);
static_assert(cublas::compute_32f == CUBLAS_COMPUTE_32F && cublas::compute_32f + 1 == CUBLAS_COMPUTE_32F_PEDANTIC);
static_assert(cublas::compute_64f == CUBLAS_COMPUTE_64F && cublas::compute_64f + 1 == CUBLAS_COMPUTE_64F_PEDANTIC);
static_assert(cublas::compute_tf32 == CUBLAS_COMPUTE_32F_FAST_TF32 && cublas::default_math == CUBLAS_DEFAULT_MATH);
static_assert(cublas::pedantic_math == CUBLAS_PEDANTIC_MATH && cublas::tf32_math == CUBLAS_TF32_TENSOR_OP_MATH);
static_assert(cublas::no_narrow_reductions == CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
static_assert(cublas::default_tensor_algorithm == CUBLAS_GEMM_DEFAULT_TENSOR_OP);
static_assert(cublas::last_tensor_algorithm == CUBLAS_GEMM_ALGO15_TENSOR_OP);
static_assert(lt_attribute::compute_type == CUBLASLT_MATMUL_DESC_COMPUTE_TYPE && lt_row_major == CUBLASLT_ORDER_ROW);
static_assert(lt_attribute::scalar_type == CUBLASLT_MATMUL_DESC_SCALE_TYPE);
static_assert(lt_attribute::bias_type == CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE);
static_assert(lt_attribute::element_type == CUBLASLT_MATRIX_LAYOUT_TYPE && lt_attribute::ld == CUBLASLT_MATRIX_LAYOUT_LD);
static_assert(lt_attribute::order == CUBLASLT_MATRIX_LAYOUT_ORDER && lt_attribute::rows == CUBLASLT_MATRIX_LAYOUT_ROWS);
static_assert(lt_attribute::columns == CUBLASLT_MATRIX_LAYOUT_COLS);
)" + function_assertions(handle_bindings, "cublas", 4));
}

TEST_CASE("every NCCL and RCCL function, structure and constant agrees with the vendor's header") {
  const auto [toolkit, header] = GENERATE(std::pair(cuda_folder(), "nccl.h"), std::pair(rocm_folder(), "rccl/rccl.h"));
  const auto folder = folder_with_or_skip(toolkit, header);
  if (!folder) return;
  if (read_text(*folder / header).find("minCTAs") == std::string::npos)
    return report_skipped(fmt::format("needs {} of version 2.17 or later", header));
  check_against_header(toolkit, header, R"(
#include "coll/operation.hpp"
#include "coll/rank/nccl_api.hpp"
using namespace gpuperf::coll::nccl;
using enum gpuperf::coll::DataType;
using enum gpuperf::coll::Reduction;
static_assert(ncclSuccess == 0 && invalid_argument == ncclInvalidArgument && invalid_usage == ncclInvalidUsage);
static_assert(int(i8) == ncclInt8 && int(u8) == ncclUint8 && int(i32) == ncclInt32 && int(u32) == ncclUint32);
static_assert(int(i64) == ncclInt64 && int(u64) == ncclUint64 && int(f16) == ncclFloat16);
static_assert(int(f32) == ncclFloat32 && int(f64) == ncclFloat64 && int(bf16) == ncclBfloat16);
#if NCCL_VERSION_CODE >= 22400
static_assert(int(f8e4m3) == ncclFloat8e4m3 && int(f8e5m2) == ncclFloat8e5m2);
#endif
static_assert(int(sum) == ncclSum && int(prod) == ncclProd && int(avg) == ncclAvg);
static_assert(int(gpuperf::coll::Reduction::max) == ncclMax && int(gpuperf::coll::Reduction::min) == ncclMin);
constexpr ncclConfig_t theirs = NCCL_CONFIG_INITIALIZER;
static_assert(Config().magic == theirs.magic && Config::undefined == theirs.minCTAs);
static_assert(offsetof(Config, version) == offsetof(ncclConfig_t, version));
static_assert(offsetof(Config, least_ctas) == offsetof(ncclConfig_t, minCTAs));
static_assert(offsetof(Config, most_ctas) == offsetof(ncclConfig_t, maxCTAs));
static_assert(offsetof(Config, network_name) == offsetof(ncclConfig_t, netName));
)" + function_assertions(nccl_bindings, "nccl", 14, "0"));
}

TEST_CASE("the installed HIP runtime has every function that is bound") {
  const driver::Api* api = driver::find_api(Backend::hip);
  if (!api) return report_skipped("needs the HIP runtime");
  CHECK_THROWS_AS(api->check(driver::out_of_memory, "allocate"), OutOfDeviceMemory);
  CHECK_THROWS_WITH(api->check(driver::out_of_memory, "allocate"), contains("emory (hip error 2)"));
}

}  // namespace gpuperf::test
