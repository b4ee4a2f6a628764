#pragma once

// How far an element of D may lie from the exact result. docs/checking.md gives the bound as one formula.

#include "gemm/problem/problem.hpp"
#include "kernels/gemm/check/expectation.hpp"

namespace gpuperf::gemm {

/// For alpha A B + beta C: the classical bound (k + 2) u `magnitude`, where that is |alpha| |A||B| + |beta C|. A bias
/// is one more term, and TF32 also rounds each factor. It holds for each part of a complex result, over its real terms.
double rounding_bound(const Problem& problem, double magnitude);

/// The same for data whose products and their sums are exact, so that only adding a bias rounds.
double exact_data_bound(const Problem& problem, double magnitude);

/// What the bias, the activation, a 16-bit D and gradual underflow add.
kernels::EpilogueBound epilogue_bound(const Problem& problem);

}  // namespace gpuperf::gemm
