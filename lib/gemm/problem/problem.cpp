#include "gemm/problem/problem.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

namespace gpuperf::gemm {

std::string transposes_name(const Problem& problem) {
  return {transpose_letter(problem.transpose_a, problem.conjugate_a && is_complex(problem)),
          transpose_letter(problem.transpose_b, problem.conjugate_b && is_complex(problem))};
}

std::string short_description(const Problem& problem) {
  std::vector<std::string> notes;
  if (problem.batch != 1) notes.push_back(fmt::format("batch {}", problem.batch));
  if (problem.bias) notes.emplace_back("bias");
  if (problem.activation != Activation::none) notes.emplace_back(name_of(problem.activation));
  if (problem.out_type) notes.push_back(fmt::format("to {}", name_of(*problem.out_type)));
  return fmt::format("{} {} {}x{}x{}{}", name_of(problem.type), transposes_name(problem), problem.m, problem.n,
                     problem.k, notes.empty() ? "" : fmt::format(" ({})", fmt::join(notes, ", ")));
}

Problem packed(Problem problem) {
  const auto packed_layout = [](Extent extent) {
    const std::int64_t ld = std::max<std::int64_t>(extent.rows, 1);
    return Layout{ld, ld * extent.columns};
  };
  problem.a = packed_layout(extent_of_a(problem));
  problem.b = packed_layout(extent_of_b(problem));
  problem.c = problem.d = packed_layout(extent_of_d(problem));
  return problem;
}

Problem with_defaults(const Problem& p) {
  Problem plain = packed({p.type, p.transpose_a, p.transpose_b, p.m, p.n, p.batch, p.k});
  plain.conjugate_a = p.conjugate_a;
  plain.conjugate_b = p.conjugate_b;
  return plain;
}

Problem as_computed(Problem problem) {
  if (has_product(problem)) return problem;
  problem.k = 0;
  const Problem without_gaps = packed(problem);
  problem.a = without_gaps.a;
  problem.b = without_gaps.b;
  // The empty sum is +0. Adding it as -0 leaves every beta C as it is, even -0.
  problem.alpha = problem.beta == 0 ? 1 : -1;
  return problem;
}

double flop_count(const Problem& problem) {
  if (!has_product(problem)) return 0;
  return (is_complex(problem) ? 8 : 2) * static_cast<double>(problem.m) * static_cast<double>(problem.n) *
         static_cast<double>(problem.k) * static_cast<double>(problem.batch);
}

}  // namespace gpuperf::gemm
