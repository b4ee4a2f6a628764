#include "gemm/check/placement.hpp"

#include <algorithm>
#include <vector>

#include "base/integers.hpp"
#include "gemm/problem/element.hpp"

namespace gpuperf::gemm {
namespace {

constexpr std::size_t region_alignment = 256;
/// More than any machine has, and small enough that sums of a few cannot overflow.
constexpr double absurd_bytes = 0x1p58;

kernels::OperandSteps steps_of(Layout layout, bool is_stored_along_k) {
  return {layout.stride, is_stored_along_k ? layout.ld : 1, is_stored_along_k ? 1 : layout.ld};
}

}  // namespace

std::int64_t span_elements(Extent extent, std::int64_t ld) {
  return extent.rows == 0 || extent.columns == 0 ? 0 : (extent.columns - 1) * ld + extent.rows;
}

Placement::Placement(const Problem& problem, Purpose purpose) : problem_(problem), purpose_(purpose) {
  a = place(input_type(problem), extent_of_a(problem), problem.a, 1);
  b = place(input_type(problem), extent_of_b(problem), problem.b, 3);
  if (!problem.in_place)
    c = place(output_type(problem), problem.beta != 0 ? extent_of_d(problem) : Extent{}, problem.c, 5);
  d = place(output_type(problem), extent_of_d(problem), problem.d, 7);
  if (problem.in_place) c = d;
  if (problem.bias) bias = place_vector(output_type(problem), problem.m);
  if (problem.device_scalars) scalars = place_vector(accumulator_type(problem), 2);
  if (problem.batching == Batching::pointers)
    pointers = place_bytes(4 * problem.batch * sizeof(void*), purpose == Purpose::checking ? sizeof(void*) : 0);
}

Placement::Matrix Placement::place(ElementType type, Extent extent, Layout layout, int odd_number) {
  const int size = element_bytes(type);
  const int alignment_bytes = alignment_of(problem_, size);
  const std::int64_t span = span_elements(extent, layout.ld);
  if (problem_.batching == Batching::pointers) layout.stride = round_up(span, 16 / size);
  const double elements =
      span == 0 || problem_.batch == 0
          ? 0
          : static_cast<double>(problem_.batch - 1) * static_cast<double>(layout.stride) + static_cast<double>(span);
  Matrix matrix = place_bytes(static_cast<std::size_t>(std::min(elements * size, absurd_bytes)),
                              purpose_ == Purpose::checking ? odd_number * alignment_bytes : alignment_bytes % 16);
  matrix.extent = extent;
  matrix.layout = layout;
  matrix.type = type;
  return matrix;
}

Placement::Matrix Placement::place_vector(ElementType type, std::int64_t count) {
  Matrix vector = place_bytes(count * element_bytes(type), purpose_ == Purpose::checking ? element_bytes(type) : 0);
  vector.extent = {count, 1};
  vector.layout = {count, 0};
  vector.type = type;
  return vector;
}

Placement::Matrix Placement::place_bytes(std::size_t bytes, std::size_t misalignment_bytes) {
  const std::size_t guard_bytes = purpose_ == Purpose::checking ? guard_band_bytes : 0;
  const std::size_t lead_bytes = guard_bytes + misalignment_bytes;
  const Matrix matrix{.region_offset = bytes_,
                      .region_bytes = round_up(lead_bytes + bytes + guard_bytes, region_alignment),
                      .first_offset = bytes_ + lead_bytes};
  bytes_ += matrix.region_bytes;
  return matrix;
}

kernels::OperandSteps Placement::steps_in_a() const { return steps_of(a.layout, problem_.transpose_a); }
kernels::OperandSteps Placement::steps_in_b() const { return steps_of(b.layout, !problem_.transpose_b); }

Operands Placement::bind(Device& device, std::byte* base) const {
  const std::byte* bias_address = problem_.bias ? base + bias.first_offset : nullptr;
  if (problem_.batching == Batching::strided) {
    return {base + a.first_offset, base + b.first_offset, base + c.first_offset, base + d.first_offset, bias_address};
  }
  std::vector<std::byte*> entries;
  for (const Matrix* matrix : {&a, &b, &c, &d}) {
    for (std::int64_t entry = problem_.batch; entry-- > 0;) {
      entries.push_back(base + matrix->first_offset + entry * matrix->layout.stride * element_bytes(matrix->type));
    }
  }
  auto* arrays = reinterpret_cast<void**>(base + pointers.first_offset);
  device.upload(arrays, entries.data(), entries.size() * sizeof(void*));
  return {arrays, arrays + problem_.batch, arrays + (problem_.in_place ? 3 : 2) * problem_.batch,
          arrays + 3 * problem_.batch, bias_address};
}

void Placement::add_scalars(Call& call, Device& device, std::byte* base, ImaginaryParts imaginary) const {
  const auto scalar = [&](double real_part, double imaginary_part, int index) {
    if (!problem_.device_scalars) return Scalar(real_part, imaginary_part);
    std::byte* address = base + scalars.first_offset + std::ptrdiff_t{index} * element_bytes(scalars.type);
    with_element_type(scalars.type, [&]<class Element>(Element /*zero*/) {
      using Part = AccumulatorOf<Element>;
      const std::array parts = {static_cast<Part>(real_part), static_cast<Part>(imaginary_part)};
      device.upload(address, parts.data(), element_bytes(scalars.type));
    });
    return Scalar::on_device(address);
  };
  if (has_product(problem_)) call.alpha = scalar(problem_.alpha, imaginary.alpha, 0);
  if (problem_.beta != 0) call.beta = scalar(problem_.beta, imaginary.beta, 1);
}

}  // namespace gpuperf::gemm
