#pragma once

#include <cstddef>
#include <cstdint>

#include "gemm/problem.hpp"

namespace gpuperf::gemm {

/// The problem without what cannot matter to the choice of a kernel: alpha, which beta other than 0, and C if unread.
Problem key_of(Problem problem);

/// A key in 128 bits, so that finding it touches one line of memory and not four.
struct Fingerprint {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  bool operator==(const Fingerprint&) const = default;

  struct Hash {
    std::size_t operator()(Fingerprint fingerprint) const noexcept { return fingerprint.low; }
  };
};

Fingerprint fingerprint_of(const Problem& key);

}  // namespace gpuperf::gemm
