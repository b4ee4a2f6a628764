#include "gemm/gpu/planned_gemm.hpp"

namespace gpuperf::gemm {

PlannedGemm::PlannedGemm(const Plan& plan, KernelLoader& loader)
    : arguments_(plan.arguments),
      api_(loader.api()),
      workspace_bytes_(plan.workspace_bytes),
      swapped_(plan.swapped),
      maps_x_(plan.x_boxes),
      maps_y_(plan.y_boxes),
      maps_d_(plan.d_boxes) {
  if (plan.x_boxes) encode_tensor_map(loader.api(), *plan.x_boxes, &arguments_.x_map);
  if (plan.y_boxes) encode_tensor_map(loader.api(), *plan.y_boxes, &arguments_.y_map);
  if (plan.d_boxes) encode_tensor_map(loader.api(), *plan.d_boxes, &arguments_.d_map);
  for (const PlannedLaunch& launch : plan.launches) {
    launches_.emplace_back(loader.load(launch.source, gemm_entry), launch.shape).second.starts_early = true;
  }
}

void PlannedGemm::run(const Operands& operands, void* workspace, driver::Stream stream) const {
  kernels::HopperArguments arguments = arguments_;
  arguments.gemm.x.address = swapped_ ? operands.b : operands.a;
  arguments.gemm.y.address = swapped_ ? operands.a : operands.b;
  arguments.gemm.c.address = operands.c;
  arguments.gemm.d.address = operands.d;
  arguments.gemm.workspace = static_cast<char*>(workspace);
  if (maps_x_) rebase_tensor_map(api_, arguments.gemm.x.address, &arguments.x_map);
  if (maps_y_) rebase_tensor_map(api_, arguments.gemm.y.address, &arguments.y_map);
  if (maps_d_) rebase_tensor_map(api_, operands.d, &arguments.d_map);
  for (const auto& [kernel, shape] : launches_) kernel.launch(shape, arguments, stream);
}

}  // namespace gpuperf::gemm
