#include "gemm/problem_columns.hpp"

#include <fmt/format.h>

#include <cmath>

#include "gemm/problem_fields.hpp"
#include "gemm/problem_rules.hpp"

namespace gpuperf::gemm {
namespace {

/// Tables round real numbers, and a rounded alpha would read back as another problem.
results::Cell exact_cell(double value) {
  if (value == std::trunc(value) && std::abs(value) <= max_dimension) return static_cast<std::int64_t>(value);
  return fmt::to_string(value);
}

}  // namespace

std::vector<results::Column> problem_columns(std::span<const Problem> problems) {
  std::vector<results::Column> columns(field_names.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    columns[i].name = field_names.at(i);
    if (i >= required_field_count) columns[i].audience = results::Audience::programs;
  }
  for (const Problem& p : problems) {
    const Problem plain = with_defaults(p);
    if (p == plain) continue;
    const std::vector<results::Cell> actual = problem_cells(p);
    const std::vector<results::Cell> defaults = problem_cells(plain);
    for (std::size_t i = required_field_count; i < columns.size(); ++i) {
      const bool is_stride = field_names.at(i).starts_with("stride");
      if (actual[i].value != defaults[i].value && (!is_stride || uses_strides(p)))
        columns[i].audience = results::Audience::everyone;
    }
  }
  return columns;
}

std::vector<results::Cell> problem_cells(const Problem& p) {
  return {name_of(p.type),
          transposes_name(p),
          p.m,
          p.n,
          p.batch,
          p.k,
          name_of(p.batching),
          p.a.ld,
          p.b.ld,
          p.c.ld,
          p.d.ld,
          p.a.stride,
          p.b.stride,
          p.c.stride,
          p.d.stride,
          exact_cell(p.alpha),
          exact_cell(p.beta),
          p.alignment_bytes,
          p.in_place ? "true" : "false"};
}

}  // namespace gpuperf::gemm
