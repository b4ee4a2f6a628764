#pragma once

#include <cstdint>
#include <optional>

#include "gemm/problem/problem.hpp"

namespace gpuperf::gemm {

/// The most that m, n, k or the batch count may be.
inline constexpr std::int64_t max_dimension = 2'147'483'647;

inline bool uses_strides(const Problem& problem) { return problem.batch > 1 && problem.batching == Batching::strided; }

/// Throws an InputError that gives the cause, but no place, unless kernels can run the problem: sizes from 0 to
/// max_dimension, leading dimensions that span a column, matrices within 2^60 bytes, and no element of D twice.
void validate(const Problem& problem);

/// A valid problem with the strides that nothing uses (one batch entry, or pointer batches) set to the packed ones,
/// and with no out_type or conjugate that changes nothing, so that equal work compares equal.
Problem normalized(Problem problem);

/// What is left out is packed.
struct PartialLayout {
  std::optional<std::int64_t> ld;
  std::optional<std::int64_t> stride;
};

struct PartialLayouts {
  PartialLayout a;
  PartialLayout b;
  PartialLayout c;
  PartialLayout d;
};

/// The problem with these layouts, validated and normalised.
Problem with_layouts(Problem problem, const PartialLayouts& layouts);

}  // namespace gpuperf::gemm
