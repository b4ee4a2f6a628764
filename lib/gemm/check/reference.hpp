#pragma once

// The reference that every kernel is held to.
//
// Each row of op(A) and each column of op(B) is a copy of one of a few random prototypes, chosen by a hash of its
// number and batch entry, times a hashed power of two. Every element of D is then one of a small table of values, times
// its row's and its column's scale. The host works the table out in higher precision. So all of D is checked, at a cost
// that grows with its size and not with the work of computing it.

#include <cstddef>
#include <vector>

#include "gemm/check/prototypes.hpp"
#include "gemm/problem/problem.hpp"
#include "kernels/gemm/check/patterns.hpp"

namespace gpuperf::gemm {

struct Reference {
  Reference(const Problem& problem, DataKind kind);

  std::int64_t classes;
  Scaling scaling;
  // The problem's elements, at the least scale. Complex ones have their two parts in turn, as do the expectations.
  std::vector<std::byte> a_prototypes;  ///< [class of the row][k]
  std::vector<std::byte> b_prototypes;  ///< [class of the column][k]
  std::vector<std::byte> c_table;       ///< [class of the row][class of the column]
  std::vector<std::byte> bias_table;    ///< [class]

  /// As c_table, for alpha A B + beta C. The tolerances are those of error_bound.hpp. Whole numbers get none that they
  /// do not need.
  std::vector<kernels::Expectation> expectations;
  kernels::EpilogueBound epilogue;
  double mean_square_value = 0;
  /// Of summing in order in f32 (f64 for dgemm) and rounding once; for tf32gemm, of factors rounded to TF32. For random
  /// data only.
  double plain_mean_square_error = 0;
  double plain_largest_square_error = 0;
};

}  // namespace gpuperf::gemm
