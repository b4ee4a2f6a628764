#pragma once

#include <cstddef>

#include "device/device.hpp"
#include "gemm/problem.hpp"

namespace gpuperf::gemm {

/// Where one call's matrices lie in a block of memory, no better aligned than the problem promises.
class Placement {
 public:
  struct Matrix {
    Extent extent;
    Layout layout;                  ///< For pointer batches too, `stride` leads from one entry to the next.
    std::size_t region_offset = 0;  ///< The region holds the matrix and a guard band on each side.
    std::size_t region_bytes = 0;
    std::size_t first_offset = 0;
  };

  Placement(const Problem& problem, std::size_t guard_bytes);

  Matrix a;
  Matrix b;
  Matrix c;  ///< D's own if the problem is in place, and empty if it is otherwise not read.
  Matrix d;  ///< Last in the block, but for any arrays of pointers.

  /// A multiple of 256.
  std::size_t bytes() const { return bytes_; }

  /// The operands of the block at `base`. For pointer batches this writes the arrays, in an order that tells a kernel
  /// which follows them from one which assumes a stride: the last entry in memory comes first.
  Operands bind(Device& device, std::byte* base) const;

 private:
  Matrix place(Extent extent, Layout layout);

  Problem problem_;
  std::size_t guard_bytes_;
  std::size_t bytes_ = 0;
  std::size_t arrays_offset_ = 0;
};

/// From a matrix's first element to just past its last, within one batch entry.
std::int64_t span_elements(Extent extent, std::int64_t ld);

}  // namespace gpuperf::gemm
