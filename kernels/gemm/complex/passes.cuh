#pragma once

// Runs the passes of passes.hpp on a GPU, with a warp to each run.

#include "kernels/common/platform.cuh"
#include "kernels/gemm/complex/passes.hpp"

namespace gpuperf::kernels {

template <class Real, class Pass>
GPUPERF_DEVICE void run_complex_pass(const Pass& pass) {
  const i64 thread = static_cast<i64>(blockIdx.x) * blockDim.x + threadIdx.x;
  const i64 teams = static_cast<i64>(gridDim.x) * blockDim.x / shuffle_lanes;
  wait_for_previous_kernel();
  let_next_kernel_start();
  for (i64 run = thread / shuffle_lanes; run < pass.runs(); run += teams)
    pass.template visit_run<Real>(run, static_cast<int>(thread % shuffle_lanes), shuffle_lanes);
}

}  // namespace gpuperf::kernels
