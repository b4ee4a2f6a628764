#pragma once

// The data that kernels are checked on: the values of the prototypes that rows and columns copy, and their scales.

#include <array>
#include <cstdint>
#include <string_view>

#include "gemm/problem/problem.hpp"

namespace gpuperf::gemm {

enum class DataKind : std::uint8_t {
  /// From -3 to 3, with a power of two for each stretch of k. Any order of summation is exact, so the result must be
  /// too.
  whole_numbers,
  signed_random,    ///< Uniform in [-1, 1).
  positive_random,  ///< Uniform in [0, 1), where rounding toward zero shows most.

  // The rest are for f32. No order of summation overflows on them.

  /// In every tile: rows that span 2^-60 to 2^60, rows of only zeros or of only tiny or subnormal elements, huge
  /// elements that meet zeros, an Inf and a NaN.
  hostile,
  wide_a,          ///< A's rows span up to 2^150. B is tame, but some of its columns are half, mostly or all zeros.
  wide_b,          ///< The reverse.
  wide_both,       ///< Spans from 2^4 to 2^64. In half of the rows and columns, large elements meet tiny ones.
  rare_outliers,   ///< Tame, but for one row and one column in about 200. Most tiles have no hard output, and some one.
  near_underflow,  ///< Most rows and columns are near 1e-20, so their products are subnormal.
  huge_a,          ///< A's rows reach the largest f32, and B's columns the least. Each is tame in itself.
  huge_b,          ///< The reverse.
};

/// What an sgemm that does not use f32 arithmetic must get right.
inline constexpr std::array hostile_kinds = {DataKind::hostile,   DataKind::wide_a,        DataKind::wide_b,
                                             DataKind::wide_both, DataKind::rare_outliers, DataKind::near_underflow,
                                             DataKind::huge_a,    DataKind::huge_b};

std::string_view name_of(DataKind kind);

constexpr bool is_random(DataKind kind) { return kind == DataKind::signed_random || kind == DataKind::positive_random; }

enum class Side : std::uint8_t { a, b, c };

struct PrototypeElement {
  Side side;
  int prototype;
  std::int64_t k;
  std::int64_t length;
  int part = 0;  ///< 1 for an imaginary one.
};

/// Before scaling.
double prototype_value(DataKind kind, PrototypeElement element);

/// Of the scalars that the checker gives a complex problem.
struct ImaginaryParts {
  double alpha = 0;
  double beta = 0;
};

/// Real scalars take a shorter way, so the random kinds have those.
inline ImaginaryParts imaginary_parts(const Problem& problem, DataKind kind) {
  if (!is_complex(problem) || is_random(kind)) return {};
  return {problem.alpha == 0 ? 0 : 0.5, problem.beta == 0 ? 0 : -0.25};
}

/// How many of the first prototypes are used seldom.
std::int64_t rare_class_count(DataKind kind, std::int64_t classes);

/// A row's scale is 2 to the power of `least_exponent` plus what kernels::PatternAxis gives for `levels`.
struct Scaling {
  std::uint32_t levels;
  int least_exponent;
};

Scaling scaling_of(DataKind kind, ElementType type);

}  // namespace gpuperf::gemm
