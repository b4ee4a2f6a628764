#include "gemm/check/error_bound.hpp"

#include <algorithm>
#include <cmath>

#include "gemm/problem/activation.hpp"

namespace gpuperf::gemm {
namespace {

/// The bias may be added before beta C, and is then rounded twice.
double bias_roundoff(const Problem& problem) {
  return problem.bias ? 2 * traits_of(problem.type).accumulation_roundoff : 0;
}

/// Half of it is the kernel's, from two approximate instructions, and for dgemm the reference needs the rest.
double activation_roundoff(const Problem& problem) {
  const bool is_exact = problem.activation == Activation::none || problem.activation == Activation::relu;
  return is_exact ? 0 : 12 * traits_of(accumulator_type(problem)).roundoff;
}

/// Of a sum and its scalars. A part of a complex sum has twice the terms, and its scalars take four more steps.
double rounding_count(const Problem& problem) {
  return static_cast<double>(is_complex(problem) ? 2 * problem.k + 6 : problem.k + 2);
}

}  // namespace

double rounding_bound(const Problem& problem, double magnitude) {
  const TypeTraits type = traits_of(problem.type);
  const double roundings = rounding_count(problem) + (problem.bias ? 1 : 0);
  return (roundings * type.accumulation_roundoff + type.product_roundoff) * magnitude;
}

double exact_data_bound(const Problem& problem, double magnitude) { return bias_roundoff(problem) * magnitude; }

kernels::EpilogueBound epilogue_bound(const Problem& problem) {
  const ElementTraits output = traits_of(output_type(problem));
  // Each step may lose half of the least accumulator, before alpha multiplies it.
  const double steps = rounding_count(problem) * std::max(1.0, std::abs(problem.alpha) / 2);
  return {.activation = in_kernels(problem.activation),
          .bias_roundoff = bias_roundoff(problem),
          .activation_roundoff = activation_roundoff(problem),
          .store_roundoff = narrows_output(problem) ? output.roundoff : 0,
          .underflow =
              steps * traits_of(accumulator_type(problem)).least + (narrows_output(problem) ? output.least / 2 : 0)};
}

}  // namespace gpuperf::gemm
