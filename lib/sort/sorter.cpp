#include "sort/sorter.hpp"

#include "device/gpu.hpp"
#include "sort/gpu/launcher.hpp"

namespace gpuperf::sort {
namespace {

class CpuSorter final : public Sorter {
 public:
  explicit CpuSorter(Format format) : format_(format) {}
  std::size_t scratch_bytes(std::size_t count) const override { return cpu_scratch_bytes(format_, count); }
  void enqueue(const Arrays& arrays, Scratch scratch) const override { sort_on_cpu(format_, arrays, scratch); }

 private:
  Format format_;
};

class GpuSorter final : public Sorter {
 public:
  GpuSorter(Gpu& gpu, Format format, const Policy& policy)
      : launcher_(gpu.kernels(), format, policy), stream_(gpu.stream()) {}
  std::size_t scratch_bytes(std::size_t count) const override { return launcher_.scratch_bytes(count); }
  void enqueue(const Arrays& arrays, Scratch scratch) const override { launcher_.launch(arrays, scratch, stream_); }

 private:
  Launcher launcher_;
  driver::Stream stream_;
};

}  // namespace

std::unique_ptr<Sorter> make_sorter(Device& device, Format format, const Policy* policy) {
  Gpu* gpu = as_gpu(device);
  if (!gpu) return std::make_unique<CpuSorter>(format);
  return std::make_unique<GpuSorter>(*gpu, format, policy ? *policy : default_policy(format, device.info()));
}

}  // namespace gpuperf::sort
