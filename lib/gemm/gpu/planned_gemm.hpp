#pragma once

#include "gemm/gpu/plan.hpp"
#include "gemm/runnable.hpp"

namespace gpuperf::gemm {

/// A plan with its kernels loaded. A call only fills in the addresses and launches.
class PlannedGemm final : public Runnable {
 public:
  PlannedGemm(const Plan& plan, KernelLoader& loader);

  std::size_t workspace_bytes() const override { return workspace_bytes_; }
  void run(const Operands& operands, void* workspace, driver::Stream stream) const override;

 private:
  kernels::HopperArguments arguments_;
  const driver::Api& api_;
  std::vector<std::pair<GpuKernel, LaunchShape>> launches_;
  std::size_t workspace_bytes_;
  bool swapped_;
  bool maps_x_;
  bool maps_y_;
  bool maps_d_;
};

}  // namespace gpuperf::gemm
