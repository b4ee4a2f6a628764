#pragma once

// A small elementwise kernel, as a framework puts between two products. It knows nothing of dependent launches.

#include "kernels/common/types.hpp"

namespace gpuperf::kernels {

extern "C" __global__ void add_one(u32* values) { ++values[blockIdx.x * blockDim.x + threadIdx.x]; }

}  // namespace gpuperf::kernels
