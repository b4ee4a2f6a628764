#pragma once

// The reference that every kernel is held to.
//
// Each row of op(A) and each column of op(B) is a copy of one of a few random prototypes, chosen by a hash of its
// number and batch entry. Every element of D then has one of a small table of values, which the host works out in
// higher precision. So all of D is checked, at a cost that grows with its size and not with the work of computing it.

#include <cstddef>
#include <vector>

#include "gemm/problem.hpp"
#include "kernels/gemm/patterns.hpp"

namespace gpuperf::gemm {

enum class DataKind : std::uint8_t {
  whole_numbers,    ///< From -3 to 3. Any order of summation is exact, so the result must be too.
  signed_random,    ///< Uniform in [-1, 1).
  positive_random,  ///< Uniform in [0, 1), where rounding toward zero shows most.
  /// For sgemm: rows that span 2^-60 to 2^60, rows that only their tiny or subnormal elements make up, huge elements
  /// that meet zeros, an Inf and a NaN.
  hostile,
};

std::string_view name_of(DataKind kind);

struct Reference {
  Reference(const Problem& problem, DataKind kind);

  std::int64_t classes;
  // The problem's elements.
  std::vector<std::byte> a_prototypes;  ///< [class of the row][k]
  std::vector<std::byte> b_prototypes;  ///< [class of the column][k]
  std::vector<std::byte> c_table;       ///< [class of the row][class of the column]

  /// As c_table. The tolerance is the classical bound (k + 2) u (|alpha| |A||B| + |beta C|), plus the rounding to D's
  /// type. u is 2^-24, or 2^-53 for dgemm, or 2^-23 for 16-bit types, whose tensor cores round toward zero.
  std::vector<kernels::Expectation> expectations;
  double mean_square_value = 0;
  /// Of summing in order in f32 (f64 for dgemm) and rounding once.
  double plain_mean_square_error = 0;
  double plain_largest_square_error = 0;
};

}  // namespace gpuperf::gemm
