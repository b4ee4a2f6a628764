#include "gemm/problem/rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "gpuperf/error.hpp"

namespace gpuperf::gemm {
namespace {

void validate_size(std::string_view name, std::int64_t size) {
  if (size < 0 || size > max_dimension) {
    throw InputError(fmt::format("{} is {}; sizes run from 0 to {}", name, size, max_dimension));
  }
}

/// Saturates, so that validation can refuse the result.
std::int64_t packed_stride(std::int64_t ld, Extent extent) {
  std::int64_t stride = 0;
  return __builtin_mul_overflow(ld, extent.columns, &stride) ? std::numeric_limits<std::int64_t>::max() : stride;
}

void validate_layout(const Problem& problem, char matrix, Layout layout, Extent extent) {
  if (const std::int64_t least = std::max<std::int64_t>(extent.rows, 1); layout.ld < least) {
    throw InputError(fmt::format(
        "ld{} is {}, but a stored column has {} elements; matrices are column-major, so it must be at least {}", matrix,
        layout.ld, extent.rows, least));
  }
  if (uses_strides(problem) && layout.stride < 0) {
    throw InputError(fmt::format("stride_{} is {}; it cannot be negative", matrix, layout.stride));
  }
  const double entry_elements =
      static_cast<double>(layout.ld) * static_cast<double>(std::max<std::int64_t>(extent.columns, 1));
  const double batch_step = uses_strides(problem) ? static_cast<double>(layout.stride) : entry_elements;
  const double later_entries = static_cast<double>(std::max<std::int64_t>(problem.batch - 1, 0));
  // Short of 2^63, so that the sizes of all four matrices can be added up.
  constexpr double most_bytes = 0x1p60;
  if ((entry_elements + batch_step * later_entries) * (matrix < 'c' ? input_bytes(problem) : output_bytes(problem)) >
      most_bytes) {
    throw InputError(fmt::format("matrix {} would span more than 2^60 bytes; check its sizes, ld{} and stride_{}",
                                 static_cast<char>(matrix - 'a' + 'A'), matrix, matrix));
  }
}

/// Entries overlap when some number of strides comes within a column's height of some number of columns. Euclid's
/// algorithm visits the smallest such pairs in order, so entries that interleave without touching are told apart.
bool output_entries_overlap(const Problem& problem) {
  if (!uses_strides(problem) || problem.m == 0 || problem.n == 0) return false;
  struct Approach {
    std::int64_t gap, entries, columns;
  };
  Approach earlier{problem.d.ld, 0, 1};
  Approach later{problem.d.stride, 1, 0};
  while (later.gap >= problem.m) {
    const std::int64_t times = earlier.gap / later.gap;
    earlier = std::exchange(later, {earlier.gap % later.gap, earlier.entries + times * later.entries,
                                    earlier.columns + times * later.columns});
  }
  return later.entries < problem.batch && later.columns < problem.n;
}

/// A program can put any number in an enumeration.
void validate_types(const Problem& problem) {
  const auto require_known = [](std::string_view what, auto value, std::size_t count) {
    if (static_cast<std::size_t>(value) >= count)
      throw InputError(fmt::format("there is no {} {}; see gpuperf/gemm_problem.hpp", what, static_cast<int>(value)));
  };
  require_known("type", problem.type, type_names.size());
  require_known("out_type", output_type(problem), element_type_names.size());
  require_known("activation", problem.activation, activation_names.size());
  if (output_type(problem) != input_type(problem) && narrows_output(problem)) {
    throw InputError(fmt::format("{} cannot have the out_type {}; leave it out, or for f16 and bf16 inputs give f32",
                                 name_of(problem.type), name_of(output_type(problem))));
  }
}

void validate_complex(const Problem& problem) {
  if (has_fusion(problem) || problem.out_type)
    throw InputError(fmt::format("{} has no bias, activation or out_type; leave them out", name_of(problem.type)));
  if ((problem.conjugate_a && !problem.transpose_a) || (problem.conjugate_b && !problem.transpose_b))
    throw InputError("a matrix is conjugated only with its transpose; set both, or neither");
  if (std::max(problem.m, problem.k) > max_dimension / 2)
    throw InputError(fmt::format("m and k of {} go up to {}", name_of(problem.type), max_dimension / 2));
}

void validate_scalar(std::string_view name, double value, const Problem& problem) {
  const ElementTraits accumulator = traits_of(accumulator_type(problem));
  if (!(std::abs(value) <= accumulator.largest))
    throw InputError(fmt::format("{} is {}; it must be finite in {}", name, value, accumulator.name));
}

}  // namespace

void validate(const Problem& problem) {
  validate_types(problem);
  validate_size("m", problem.m);
  validate_size("n", problem.n);
  validate_size("batch", problem.batch);
  validate_size("k", problem.k);
  if (is_complex(problem)) validate_complex(problem);
  validate_layout(problem, 'a', problem.a, extent_of_a(problem));
  validate_layout(problem, 'b', problem.b, extent_of_b(problem));
  validate_layout(problem, 'c', problem.c, extent_of_d(problem));
  validate_layout(problem, 'd', problem.d, extent_of_d(problem));
  if (output_entries_overlap(problem)) {
    throw InputError(
        fmt::format("with ldd {} and stride_d {} the batch entries of D overlap; a stride of {} parts them",
                    problem.d.ld, problem.d.stride, packed_stride(problem.d.ld, extent_of_d(problem))));
  }
  if (problem.in_place && (problem.c.ld != problem.d.ld || (uses_strides(problem) && problem.c != problem.d))) {
    throw InputError("C and D are one buffer, so ldc must equal ldd and stride_c must equal stride_d");
  }
  const int alignment = problem.alignment_bytes;
  if (alignment < input_bytes(problem) || alignment > 16 || !std::has_single_bit(static_cast<unsigned>(alignment))) {
    throw InputError(fmt::format("the alignment is {} bytes; for {} it must be a power of two, at least {}", alignment,
                                 name_of(problem.type), input_bytes(problem)));
  }
  validate_scalar("alpha", problem.alpha, problem);
  validate_scalar("beta", problem.beta, problem);
}

Problem normalized(Problem problem) {
  if (problem.out_type && problem.out_type == input_type(problem)) problem.out_type.reset();
  if (!is_complex(problem)) problem.conjugate_a = problem.conjugate_b = false;
  if (uses_strides(problem)) return problem;
  problem.a.stride = packed_stride(problem.a.ld, extent_of_a(problem));
  problem.b.stride = packed_stride(problem.b.ld, extent_of_b(problem));
  problem.c.stride = packed_stride(problem.c.ld, extent_of_d(problem));
  problem.d.stride = packed_stride(problem.d.ld, extent_of_d(problem));
  return problem;
}

Problem with_layouts(Problem problem, const PartialLayouts& layouts) {
  const auto completed = [](const PartialLayout& partial, Extent extent) {
    std::int64_t ld = partial.ld.value_or(extent.rows);
    if (ld == 0 && extent.rows == 0) ld = 1;
    return Layout{ld, partial.stride.value_or(packed_stride(ld, extent))};
  };
  problem.a = completed(layouts.a, extent_of_a(problem));
  problem.b = completed(layouts.b, extent_of_b(problem));
  problem.c = completed(layouts.c, extent_of_d(problem));
  problem.d = completed(layouts.d, extent_of_d(problem));
  validate(problem);
  return normalized(problem);
}

}  // namespace gpuperf::gemm
