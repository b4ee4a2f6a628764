#pragma once

#include <cstddef>

#include "device/device.hpp"
#include "gemm/check/prototypes.hpp"
#include "gemm/problem/problem.hpp"
#include "kernels/gemm/check/distributions.hpp"

namespace gpuperf::gemm {

constexpr std::size_t guard_band_bytes = 64 << 10;

/// Where one call's matrices lie in a block of memory.
class Placement {
 public:
  struct Matrix {
    Extent extent;
    Layout layout;                  ///< For pointer batches too, `stride` leads from one entry to the next.
    std::size_t region_offset = 0;  ///< The region holds the matrix and a guard band on each side.
    std::size_t region_bytes = 0;
    std::size_t first_offset = 0;
    ElementType type = ElementType::f32;  ///< Of each part of a complex element.
  };

  enum class Purpose : std::uint8_t {
    timing,    ///< As an allocator would place them, unless the problem promises less than 16 bytes of alignment.
    checking,  ///< Between guard bands, and each at an odd multiple of the alignment that the problem promises.
  };

  Placement(const Problem& problem, Purpose purpose);

  Matrix a;
  Matrix b;
  Matrix c;  ///< D's own if the problem is in place, and empty if it is otherwise not read.
  Matrix d;
  Matrix bias;
  Matrix scalars;   ///< alpha and beta, if calls leave them on the device.
  Matrix pointers;  ///< Only its region and offset count. It holds the four arrays of a pointer batch.

  kernels::OperandSteps steps_in_a() const;
  kernels::OperandSteps steps_in_b() const;

  /// A multiple of 256.
  std::size_t bytes() const { return bytes_; }

  /// The operands of the block at `base`. For pointer batches this writes the arrays, in an order that tells a kernel
  /// which follows them from one which assumes a stride: the last entry in memory comes first.
  Operands bind(Device& device, std::byte* base) const;

  /// Gives the call the problem's scalars, but for those that Runnable::run leaves out. If the problem
  /// asks for it, they go by their addresses in the block.
  void add_scalars(Call& call, Device& device, std::byte* base, ImaginaryParts imaginary = {}) const;

 private:
  int element_bytes(ElementType type) const { return parts_of(problem_) * bytes_of(type); }
  Matrix place(ElementType type, Extent extent, Layout layout, int odd_number);
  Matrix place_vector(ElementType type, std::int64_t count);
  Matrix place_bytes(std::size_t bytes, std::size_t misalignment_bytes);

  Problem problem_;
  Purpose purpose_;
  std::size_t bytes_ = 0;
};

/// From a matrix's first element to just past its last, within one batch entry.
std::int64_t span_elements(Extent extent, std::int64_t ld);

}  // namespace gpuperf::gemm
