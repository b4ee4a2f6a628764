#pragma once

// How the vendors' libraries spell our types and take our scalars.

#include <array>

#include "device/device.hpp"
#include "gemm/problem/element.hpp"
#include "gemm/problem/problem.hpp"

namespace gpuperf::gemm {

struct BlasCodes {
  int as_stored;
  int transposed;
  int conjugate_transposed;
  int default_algorithm;

  constexpr int operation(bool transposes, bool conjugates = false) const {
    if (!transposes) return as_stored;
    return conjugates ? conjugate_transposed : transposed;
  }
};

inline constexpr BlasCodes cublas_codes{0, 1, 2, -1};
inline constexpr BlasCodes rocblas_codes{111, 112, 113, 0};

constexpr int data_code(Backend backend, ElementType type) {
  const bool is_cuda = backend == Backend::cuda;
  switch (type) {
    case ElementType::f16:
      return is_cuda ? 2 : 150;
    case ElementType::bf16:
      return is_cuda ? 14 : 168;
    case ElementType::f32:
      return is_cuda ? 0 : 151;
    case ElementType::f64:
      return is_cuda ? 1 : 152;
  }
  __builtin_unreachable();
}

/// For elements of the problem, whose parts have that type.
constexpr int data_code(Backend backend, ElementType type, const Problem& problem) {
  const int to_complex = backend == Backend::cuda ? 4 : 3;
  return data_code(backend, type) + (is_complex(problem) ? to_complex : 0);
}

/// The vendors' hgemm accumulates in f16, unless D is wider. Their scalars have this type too.
constexpr ElementType vendor_accumulator(const Problem& problem) {
  return problem.type == Type::hgemm ? output_type(problem) : accumulator_type(problem);
}

constexpr int compute_code(Backend backend, const Problem& problem) {
  if (backend != Backend::cuda) return data_code(backend, vendor_accumulator(problem), problem);
  constexpr int compute_16f = 64;
  constexpr int compute_32f = 68;
  switch (problem.type) {
    case Type::hgemm:
      return vendor_accumulator(problem) == ElementType::f16 ? compute_16f : compute_32f;
    case Type::sgemm:
    case Type::cgemm:
    case Type::hpa_hgemm:
    case Type::hpa_bf16gemm:
      return compute_32f;
    case Type::dgemm:
    case Type::zgemm:
      return 70;
    case Type::tf32gemm:
      return 77;
  }
  __builtin_unreachable();
}

/// Gives what `use` gives for the addresses of alpha and beta, on the host and in the vendor's type.
template <class Use>
int with_vendor_scalars(const Problem& problem, const Call& call, const Use& use) {
  return with_element_type(vendor_accumulator(problem), [&]<class Element>(Element /*zero*/) {
    const auto parts = [&](const Scalar& given) {
      const Scalar scalar = on_host(given, problem);
      return std::array{rounded<Element>(static_cast<AccumulatorOf<Element>>(scalar.value)),
                        rounded<Element>(static_cast<AccumulatorOf<Element>>(scalar.imaginary))};
    };
    alignas(16) const auto alpha = parts(call.alpha.value_or(problem.alpha));
    alignas(16) const auto beta = parts(call.beta.value_or(problem.beta));
    return use(alpha.data(), beta.data());
  });
}

}  // namespace gpuperf::gemm
