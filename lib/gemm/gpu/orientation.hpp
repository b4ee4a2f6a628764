#pragma once

#include <cstdint>

#include "gemm/problem.hpp"

namespace gpuperf::gemm {

/// X or Y as a kernel sees it; kernels/gemm/arguments.hpp explains the terms.
struct OrientedOperand {
  std::int64_t extent = 0;
  Layout layout;
  bool k_major = false;
  int vector = 1;             ///< The elements that one access may take.
  bool lines_aligned = true;  ///< Every line starts on 16 bytes, as the copy engine needs.
};

/// A problem in a kernel's terms, with its operands swapped or not.
struct Orientation {
  Orientation(const Problem& of, bool swap);

  const Problem& problem;
  bool swapped;
  int element_size;
  OrientedOperand x;
  OrientedOperand y;
  Layout c;
  Layout d;
  bool d_x_contiguous = true;
  int d_vector = 1;  ///< Holds for C too, if it is read.
  bool d_lines_aligned = true;

  int sum_bytes() const { return sum_bytes_of(problem.type); }
  bool reads_c() const { return problem.beta != 0; }
  std::int64_t tile_count(int tile_x, int tile_y) const;
};

}  // namespace gpuperf::gemm
