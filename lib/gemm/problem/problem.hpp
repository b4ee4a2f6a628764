#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "gemm/problem/types.hpp"

namespace gpuperf::gemm {

/// The rows and columns of a matrix as it is stored.
struct Extent {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
};

inline Extent extent_of_a(const Problem& p) { return p.transpose_a ? Extent{p.k, p.m} : Extent{p.m, p.k}; }
inline Extent extent_of_b(const Problem& p) { return p.transpose_b ? Extent{p.n, p.k} : Extent{p.k, p.n}; }
inline Extent extent_of_d(const Problem& p) { return {p.m, p.n}; }

inline Extent extent_of_bias(const Problem& p) { return {p.bias ? p.m : 0, 1}; }

inline bool has_fusion(const Problem& p) { return p.bias || p.activation != Activation::none; }

inline bool has_empty_output(const Problem& p) { return p.m == 0 || p.n == 0 || p.batch == 0; }

constexpr char transpose_letter(bool transposes, bool conjugates) {
  if (!transposes) return 'N';
  return conjugates ? 'C' : 'T';
}

/// As in "NT".
std::string transposes_name(const Problem& problem);

/// As in "sgemm NT 1024x512x64 (batch 8, bias, gelu)", in the order m, n, k.
std::string short_description(const Problem& problem);

/// The problem with no gaps between the columns or the batch entries of any matrix.
Problem packed(Problem problem);

/// The same type, transposes and sizes, with every other field at its default.
Problem with_defaults(const Problem& problem);

/// Whether A and B are read. As in BLAS, with alpha 0 they are not.
inline bool has_product(const Problem& p) { return p.alpha != 0 && p.k != 0; }

/// What kernels are chosen for and given. Without a product, that is D = beta C as the problem with k = 0.
Problem as_computed(Problem problem);

/// For a scalar that the host can read.
inline Scalar on_host(const Scalar& scalar, const Problem& problem) {
  if (!scalar.address) return scalar;
  const auto part = [&](int index) -> double {
    return accumulator_type(problem) == ElementType::f64 ? static_cast<const double*>(*scalar.address)[index]
                                                         : static_cast<const float*>(*scalar.address)[index];
  };
  return {part(0), is_complex(problem) ? part(1) : 0};
}
// Their real parts.
inline double alpha_of(const Call& call, const Problem& p) {
  return call.alpha ? on_host(*call.alpha, p).value : p.alpha;
}
inline double beta_of(const Call& call, const Problem& p) { return call.beta ? on_host(*call.beta, p).value : p.beta; }

/// A complex multiplication and addition count as 8.
double flop_count(const Problem& problem);

}  // namespace gpuperf::gemm
