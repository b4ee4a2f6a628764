#pragma once

// A complex product is a real one of twice the rows and twice the depth, which any family can run.
//
// Each element x + iy of op(A) becomes the block (x, -y; y, x), and each of op(B) the column (x; y). Their product is
// that of the complex matrices, with real and imaginary parts in turn down each column, which is how D stores them.
// It takes the four real multiplications of the classical method, so each part keeps its own error bound.

#include <cstddef>

#include "device/device.hpp"
#include "gemm/problem/problem.hpp"

namespace gpuperf::gemm {

/// For a complex problem, as_computed.
struct RealForm {
  explicit RealForm(const Problem& complex);

  Problem problem;       ///< Its alpha is 1, and its beta 0.
  bool copies_b;         ///< Otherwise B is its own real form.
  bool buffers_product;  ///< Otherwise the real product writes D.
  // In the workspace, where A's real form comes first. Each is a multiple of 256.
  std::size_t b_offset = 0;
  std::size_t product_offset = 0;
  std::size_t workspace_bytes = 0;
};

/// A real problem is its own.
inline Problem as_real(const Problem& problem) { return is_complex(problem) ? RealForm(problem).problem : problem; }

/// What the passes around the real product take on a GPU. It is 0 for a real problem.
double complex_passes_us(const Problem& problem, const DeviceInfo& device);

}  // namespace gpuperf::gemm
