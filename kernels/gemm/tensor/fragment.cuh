#pragma once

// Sums as mma and wgmma leave them. A warp holds 16 rows (x). For each group of 8 columns (y) a lane has four sums:
// two adjacent columns of one row, then the same columns 8 rows further on.

#include "kernels/gemm/tensor/ptx.cuh"

namespace gpuperf::kernels {

GPUPERF_DEVICE int fragment_row(int sum) { return lane_index() / 4 + sum / 2 % 2 * 8; }
GPUPERF_DEVICE int fragment_column(int sum) { return sum / 4 * 8 + lane_index() % 4 * 2 + sum % 2; }

/// Writes a warp's sums straight from its registers: the quickest way for small tiles, though not the fastest.
template <class Config, class Destination, class Sum, int Count>
GPUPERF_DEVICE void store_fragment(const Destination& output, int first_x, int first_y, const Sum (&sums)[Count]) {
  constexpr int run = Config::d_x_contiguous ? 1 : 2;
  GPUPERF_UNROLL
  for (int i = 0; i < Count; i += run) {
    output.template store<run>(first_x + fragment_row(i), first_y + fragment_column(i), sums + i);
  }
}

}  // namespace gpuperf::kernels
