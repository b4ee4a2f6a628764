#pragma once

// A program's call to cuBLAS or cuBLASLt, and the same call in gpuperf's terms.

#include <optional>
#include <span>
#include <variant>

#include "gemm/layer/route.hpp"
#include "gemm/problem/problem.hpp"

namespace gpuperf::gemm::layer {

/// The numbers of cublas_api.h, beside those in peer/vendor_codes.hpp.
namespace cublas {
inline constexpr int execution_failed = 13;
inline constexpr int complex_f32 = 4;
inline constexpr int complex_f64 = 5;
inline constexpr int compute_16f = 64;
inline constexpr int compute_32f = 68;
inline constexpr int compute_64f = 70;
inline constexpr int compute_tf32 = 77;
inline constexpr int default_math = 0;
inline constexpr int pedantic_math = 2;
inline constexpr int tf32_math = 3;
inline constexpr int no_narrow_reductions = 16;  ///< A flag on the math mode. gpuperf never makes any.
inline constexpr int default_tensor_algorithm = 99;
inline constexpr int last_tensor_algorithm = 115;
}  // namespace cublas

struct CublasMatrix {
  const void* address = nullptr;
  int type = 0;
  std::int64_t ld = 0;
  std::int64_t stride = 0;
};

/// Column-major, with types and modes as cuBLAS numbers them.
struct CublasCall {
  int operation_a = 0;
  int operation_b = 0;
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  const void* alpha = nullptr;
  CublasMatrix a;
  CublasMatrix b;
  const void* beta = nullptr;
  CublasMatrix c;
  CublasMatrix d;
  std::int64_t batch = 1;
  Batching batching = Batching::strided;
  int compute_type = 0;
  int algorithm = -1;
  int math_mode = cublas::default_math;
  bool scalars_on_device = false;
  bool has_bias = false;
  const void* bias = nullptr;
  Activation activation = Activation::none;
  void* stream = nullptr;
  std::span<std::byte> workspace;  ///< What the program lends for this call.
};

/// What cuBLAS's variables change, whatever a call says.
struct MathOverrides {
  static MathOverrides from_environment();

  bool forbids_tf32 = false;
  bool hastens_f32 = false;  ///< cuBLAS then runs other kernels than those that were measured.
  bool hastens_f64 = false;
};

struct Request {
  Problem problem;  ///< As key_of gives it. It may be invalid.
  Call call;
};

/// A request that is at least as precise as the program asked for, or why there is none.
std::variant<Request, Route> translate(const CublasCall& given, const MathOverrides& overrides);

}  // namespace gpuperf::gemm::layer
