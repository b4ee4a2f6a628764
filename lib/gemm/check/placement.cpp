#include "gemm/check/placement.hpp"

#include <algorithm>
#include <vector>

#include "base/integers.hpp"

namespace gpuperf::gemm {
namespace {

constexpr std::size_t region_alignment = 256;
/// More than any machine has, and small enough that sums of a few cannot overflow.
constexpr double absurd_bytes = 0x1p58;

}  // namespace

std::int64_t span_elements(Extent extent, std::int64_t ld) {
  return extent.rows == 0 || extent.columns == 0 ? 0 : (extent.columns - 1) * ld + extent.rows;
}

Placement::Placement(const Problem& problem, std::size_t guard_bytes) : problem_(problem), guard_bytes_(guard_bytes) {
  a = place(extent_of_a(problem), problem.a);
  b = place(extent_of_b(problem), problem.b);
  if (!problem.in_place) c = place(problem.beta != 0 ? extent_of_d(problem) : Extent{}, problem.c);
  d = place(extent_of_d(problem), problem.d);
  if (problem.in_place) c = d;
  arrays_offset_ = bytes_;
  if (problem.batching == Batching::pointers) bytes_ += round_up(4 * problem.batch * sizeof(void*), region_alignment);
}

Placement::Matrix Placement::place(Extent extent, Layout layout) {
  const int size = element_bytes(problem_.type);
  const std::int64_t span = span_elements(extent, layout.ld);
  if (problem_.batching == Batching::pointers) layout.stride = round_up(span, 16 / size);
  const double elements =
      span == 0 || problem_.batch == 0
          ? 0
          : static_cast<double>(problem_.batch - 1) * static_cast<double>(layout.stride) + static_cast<double>(span);
  const std::size_t lead_bytes = guard_bytes_ + problem_.alignment_bytes % 16;
  const auto matrix_bytes = static_cast<std::size_t>(std::min(elements * size, absurd_bytes));
  const Matrix matrix{extent, layout, bytes_, round_up(lead_bytes + matrix_bytes + guard_bytes_, region_alignment),
                      bytes_ + lead_bytes};
  bytes_ += matrix.region_bytes;
  return matrix;
}

Operands Placement::bind(Device& device, std::byte* base) const {
  if (problem_.batching == Batching::strided) {
    return {base + a.first_offset, base + b.first_offset, base + c.first_offset, base + d.first_offset};
  }
  std::vector<std::byte*> pointers;
  for (const Matrix* matrix : {&a, &b, &c, &d}) {
    for (std::int64_t entry = problem_.batch; entry-- > 0;) {
      pointers.push_back(base + matrix->first_offset + entry * matrix->layout.stride * element_bytes(problem_.type));
    }
  }
  auto* arrays = reinterpret_cast<void**>(base + arrays_offset_);
  device.upload(arrays, pointers.data(), pointers.size() * sizeof(void*));
  return {arrays, arrays + problem_.batch, arrays + (problem_.in_place ? 3 : 2) * problem_.batch,
          arrays + 3 * problem_.batch};
}

}  // namespace gpuperf::gemm
