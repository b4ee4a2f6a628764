#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "gemm/problem_rules.hpp"

namespace gpuperf::gemm {

/// The problem without what cannot matter to the choice of a kernel: alpha, which beta other than 0, and C if unread.
inline Problem key_of(Problem problem) {
  problem.alpha = 1;
  problem.beta = problem.beta == 0 ? 0 : 1;
  if (problem.beta == 0) {
    problem.c = problem.d;
    problem.in_place = false;
  }
  return normalized(problem);
}

/// Folds a value into a hash whose high bits are the good ones.
constexpr std::uint64_t hash_with(std::uint64_t hash, std::int64_t value) {
  return ((hash << 27 | hash >> 37) ^ static_cast<std::uint64_t>(value)) * 0x9E3779B97F4A7C15ULL;
}

struct KeyHash {
  std::size_t operator()(const Problem& key) const noexcept {
    const int kind = static_cast<int>(key.type) | (key.transpose_a ? 8 : 0) | (key.transpose_b ? 16 : 0) |
                     (key.beta == 0 ? 0 : 32) | static_cast<int>(key.batching) << 6 | (key.alignment_bytes & 31) << 8;
    std::uint64_t hash = hash_with(0, kind);
    for (const std::int64_t value :
         {key.m, key.n, key.batch, key.k, key.a.ld ^ key.b.stride, key.b.ld ^ key.d.stride, key.d.ld ^ key.a.stride})
      hash = hash_with(hash, value);
    return hash ^ hash >> 32;
  }
};

}  // namespace gpuperf::gemm
