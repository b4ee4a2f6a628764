#include "measure/foreign_kernel.hpp"

#include "device/gpu.hpp"

namespace gpuperf::measure {

std::function<void()> foreign_kernel(Device& device) {
  Gpu* gpu = as_gpu(device);
  if (!gpu) return {};
  const LaunchShape shape{.blocks = static_cast<unsigned>(gpu->info().processor_count), .threads = 256};
  const std::shared_ptr<std::byte> values = gpu->allocate(sizeof(std::uint32_t) * shape.blocks * shape.threads);
  const GpuKernel kernel = gpu->kernels().load("#include \"kernels/measure/foreign.cuh\"\n", "add_one");
  return [=] { kernel.launch(shape, values.get(), gpu->stream()); };
}

}  // namespace gpuperf::measure
