#pragma once

// Sums of real or complex products, one part at a time, with the magnitudes that their error bounds need.

#include <array>
#include <cmath>
#include <vector>

namespace gpuperf::gemm {

/// `numbers` have `parts` parts each, so real ones stay as they are.
template <class Real>
std::vector<Real> conjugated_if(bool conjugates, std::vector<Real> numbers, int parts) {
  if (!conjugates || parts == 1) return numbers;
  for (std::size_t i = 1; i < numbers.size(); i += 2) numbers[i] = -numbers[i];
  return numbers;
}

/// Calls `add` with the factors of each real product in one part of a times b, whose numbers have `parts` parts.
template <class Real, class Add>
void for_each_real_product(const Real* a, const Real* b, int parts, int part, const Add& add) {
  add(a[0], b[part]);
  if (parts == 2) add(part == 0 ? -a[1] : a[1], b[1 - part]);
}

/// A real sum, and that of its terms' magnitudes.
template <class Real>
struct BoundedSum {
  Real value = 0;
  Real magnitude = 0;

  void add(Real term) {
    value += term;
    magnitude += std::abs(term);
  }

  /// Adds one part of a scalar times a number. A real scalar does not touch the other part, which may be infinite.
  void add_scaled(std::array<Real, 2> scalar, const BoundedSum* number, int part) {
    const auto add_term = [&](Real factor, const BoundedSum& of) {
      value += factor * of.value;
      magnitude += std::abs(factor) * of.magnitude;
    };
    add_term(scalar[0], number[part]);
    if (scalar[1] != 0) add_term(part == 0 ? -scalar[1] : scalar[1], number[1 - part]);
  }
};

}  // namespace gpuperf::gemm
