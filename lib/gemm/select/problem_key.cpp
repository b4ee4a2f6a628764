#include "gemm/select/problem_key.hpp"

#include <xxhash.h>

#include <array>

#include "gemm/problem/rules.hpp"

namespace gpuperf::gemm {

Problem key_of(Problem problem) {
  problem = as_computed(problem);
  problem.alpha = 1;
  problem.beta = problem.beta == 0 ? 0 : 1;
  if (problem.beta == 0) {
    problem.c = problem.d;
    problem.in_place = false;
  }
  return normalized(problem);
}

// Flattened, the key stays in registers.
[[gnu::flatten]] Fingerprint fingerprint_of(const Problem& problem) {
  const Problem key = key_of(problem);
  std::int64_t flags = 0;
  for (const auto choice : {static_cast<int>(key.type), static_cast<int>(key.batching),
                            key.out_type ? 1 + static_cast<int>(*key.out_type) : 0, static_cast<int>(key.activation)})
    flags = flags << 8 | choice;
  for (const bool flag : {key.transpose_a, key.transpose_b, key.conjugate_a, key.conjugate_b, key.in_place,
                          key.beta == 0, key.bias, key.device_scalars})
    flags = 2 * flags + (flag ? 1 : 0);
  const auto words =
      std::to_array<std::int64_t>({flags, key.alignment_bytes, key.m, key.n, key.batch, key.k, key.a.ld, key.a.stride,
                                   key.b.ld, key.b.stride, key.c.ld, key.c.stride, key.d.ld, key.d.stride});
  const XXH128_hash_t hash = XXH3_128bits(words.data(), sizeof(words));
  return {{static_cast<std::uint32_t>(hash.low64), static_cast<std::uint32_t>(hash.low64 >> 32),
           static_cast<std::uint32_t>(hash.high64)}};
}

}  // namespace gpuperf::gemm
