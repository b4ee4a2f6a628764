#pragma once

#include "kernels/coll/pattern.hpp"

extern "C" __global__ void run_pattern_pass(gpuperf::kernels::PatternPass pass) {
  using gpuperf::kernels::i64;
  const auto wrong =
      pass.visit(static_cast<i64>(blockIdx.x) * blockDim.x + threadIdx.x, static_cast<i64>(gridDim.x) * blockDim.x);
  if (wrong > 0) atomicAdd(pass.wrong_count, wrong);
}
