#include "gemm/families/complex/real_form.hpp"

#include <algorithm>

#include "base/integers.hpp"
#include "gemm/families/gpu/costs.hpp"
#include "gemm/problem/rules.hpp"

namespace gpuperf::gemm {
namespace {

Layout in_parts(Layout layout) { return {2 * layout.ld, 2 * layout.stride}; }

bool is_broadcast(const Problem& problem, Layout layout) { return uses_strides(problem) && layout.stride == 0; }

}  // namespace

RealForm::RealForm(const Problem& complex)
    : problem{.type = traits_of(complex.type).real_type.value(),
              .transpose_a = complex.transpose_a,
              .transpose_b = complex.transpose_b,
              .m = 2 * complex.m,
              .n = complex.n,
              .batch = complex.batch,
              .k = 2 * complex.k,
              .b = in_parts(complex.b),
              .d = in_parts(complex.d),
              .alignment_bytes = complex.alignment_bytes},
      copies_b(complex.transpose_b || complex.batching == Batching::pointers),
      buffers_product(complex.beta != 0 || complex.batching == Batching::pointers) {
  const auto reserve = [&](Extent extent, bool is_shared) {
    // Far more than any memory, and far from overflowing.
    constexpr double absurd_bytes = 0x1p58;
    const std::int64_t ld = round_up(std::max<std::int64_t>(extent.rows, 1), 16 / input_bytes(problem));
    const double bytes = real(ld) * real(extent.columns) * real(is_shared ? 1 : problem.batch) * input_bytes(problem);
    if (problem.k > 0) workspace_bytes += round_up(static_cast<std::size_t>(std::min(bytes, absurd_bytes)), 256);
    return Layout{ld, is_shared ? 0 : ld * extent.columns};
  };
  problem.a = reserve(extent_of_a(problem), is_broadcast(complex, complex.a));
  b_offset = workspace_bytes;
  if (copies_b) problem.b = reserve(extent_of_b(problem), is_broadcast(complex, complex.b));
  product_offset = workspace_bytes;
  if (buffers_product) problem.d = reserve(extent_of_d(problem), false);
  problem.c = problem.d;
  problem = normalized(problem);
}

double complex_passes_us(const Problem& problem, const DeviceInfo& device) {
  if (!is_complex(problem) || device.id.backend == Backend::cpu) return 0;
  const RealForm form(problem);
  const auto bytes = [](std::size_t from, std::size_t to) { return static_cast<double>(to - from); };
  const double expanding_bytes = 1.5 * bytes(0, form.b_offset) + 2 * bytes(form.b_offset, form.product_offset);
  const double expanding_us = kernel_gap_us + memory_us(expanding_bytes, device);
  if (!form.buffers_product) return expanding_us;
  return expanding_us + kernel_gap_us + memory_us(3 * bytes(form.product_offset, form.workspace_bytes), device);
}

}  // namespace gpuperf::gemm
