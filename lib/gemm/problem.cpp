#include "gemm/problem.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gpuperf::gemm {

std::string transposes_name(const Problem& problem) {
  return {problem.transpose_a ? 'T' : 'N', problem.transpose_b ? 'T' : 'N'};
}

std::string short_description(const Problem& problem) {
  return fmt::format("{} {} {}x{}x{}{}", name_of(problem.type), transposes_name(problem), problem.m, problem.n,
                     problem.k, problem.batch == 1 ? "" : fmt::format(" (batch {})", problem.batch));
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
  return packed({p.type, p.transpose_a, p.transpose_b, p.m, p.n, p.batch, p.k});
}

double flop_count(const Problem& problem) {
  return 2 * static_cast<double>(problem.m) * static_cast<double>(problem.n) * static_cast<double>(problem.k) *
         static_cast<double>(problem.batch);
}

}  // namespace gpuperf::gemm
