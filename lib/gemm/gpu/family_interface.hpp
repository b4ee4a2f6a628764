#pragma once

// What each GPU family supplies. A new family adds its parameters to families.hpp and to Kernel, and these functions.
//
//   obstacle     why the kernel cannot run the problem; its parameters are within their ranges
//   plan         the launches, given no obstacle
//   estimate_us  the cost model, which only has to rank kernels well
//   propose      the kernels worth considering for a problem; some may still have an obstacle
//   variations   nearby settings that need no compilation of their own

#include <vector>

#include "gemm/gpu/plan.hpp"

namespace gpuperf::gemm {

Obstacle obstacle(const PortableKernel& kernel, const Problem& problem, const DeviceInfo& gpu);
Plan plan(const PortableKernel& kernel, const Problem& problem, const DeviceInfo& gpu);
double estimate_us(const PortableKernel& kernel, const Problem& problem, const DeviceInfo& gpu);
std::vector<PortableKernel> propose_portable(const Problem& problem, const DeviceInfo& gpu);
std::vector<PortableKernel> variations(const PortableKernel& kernel, const Problem& problem, const DeviceInfo& gpu);

Obstacle obstacle(const DirectKernel& kernel, const Problem& problem, const DeviceInfo& gpu);
Plan plan(const DirectKernel& kernel, const Problem& problem, const DeviceInfo& gpu);
double estimate_us(const DirectKernel& kernel, const Problem& problem, const DeviceInfo& gpu);
std::vector<DirectKernel> propose_direct(const Problem& problem, const DeviceInfo& gpu);
std::vector<DirectKernel> variations(const DirectKernel& kernel, const Problem& problem, const DeviceInfo& gpu);
/// The most similar kernel of those that would be proposed, for one that was tuned on another problem.
DirectKernel adapted(const DirectKernel& kernel, const Problem& problem);

Obstacle obstacle(const MmaKernel& kernel, const Problem& problem, const DeviceInfo& gpu);
Plan plan(const MmaKernel& kernel, const Problem& problem, const DeviceInfo& gpu);
double estimate_us(const MmaKernel& kernel, const Problem& problem, const DeviceInfo& gpu);
std::vector<MmaKernel> propose_mma(const Problem& problem, const DeviceInfo& gpu);
std::vector<MmaKernel> variations(const MmaKernel& kernel, const Problem& problem, const DeviceInfo& gpu);

Obstacle obstacle(const HopperKernel& kernel, const Problem& problem, const DeviceInfo& gpu);
Plan plan(const HopperKernel& kernel, const Problem& problem, const DeviceInfo& gpu);
double estimate_us(const HopperKernel& kernel, const Problem& problem, const DeviceInfo& gpu);
std::vector<HopperKernel> propose_hopper(const Problem& problem, const DeviceInfo& gpu);
std::vector<HopperKernel> variations(const HopperKernel& kernel, const Problem& problem, const DeviceInfo& gpu);

/// Copies of `kernel` with one parameter set to each of `values`.
template <class Family>
void vary(std::vector<Family>& into, Family kernel, int Family::*parameter, std::initializer_list<int> values) {
  for (const int value : values) {
    kernel.*parameter = value;
    into.push_back(kernel);
  }
}

}  // namespace gpuperf::gemm
