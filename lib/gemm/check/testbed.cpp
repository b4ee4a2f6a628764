#include "gemm/check/testbed.hpp"

#include <algorithm>

#include "device/gpu.hpp"
#include "gemm/check/product_sample.hpp"
#include "measure/foreign_kernel.hpp"

namespace gpuperf::gemm {
namespace {

void fill_uniformly(Testbed& testbed, ElementType type, std::byte* first, std::size_t bytes) {
  testbed.passes.run(type, kernels::FillUniform{first, static_cast<kernels::i64>(bytes / bytes_of(type))});
}

void copy_within(Device& device, std::byte* to, const std::byte* from, std::size_t bytes) {
  if (Gpu* gpu = as_gpu(device)) return gpu->copy(to, from, bytes);
  std::copy_n(from, bytes, to);
}

}  // namespace

Testbed::Testbed(Device& on)
    : device(on),
      stream(as_gpu(on) ? as_gpu(on)->stream() : nullptr),
      passes(on),
      timer(on, measure::foreign_kernel(on)),
      operands(on),
      tables(on),
      workspace(on) {}

std::size_t Testbed::available_bytes() const { return device.free_memory_bytes() + operands.capacity_bytes(); }

TimedOperands::TimedOperands(Testbed& testbed, const Problem& problem, double expected_us, double sample_us,
                             const TimedData& data)
    : testbed_(testbed), problem_(problem), placement_(problem, Placement::Purpose::timing) {
  if (const std::string misfit = data.misfit(problem); !misfit.empty()) throw InputError(misfit);
  const std::size_t set_bytes = placement_.bytes();
  const std::size_t sets = measure::choose_rotation(testbed.device.info(), {expected_us, set_bytes}, sample_us,
                                                    testbed.available_bytes() / 4)
                               .buffer_sets;
  base_ = testbed.operands.reserve(sets * set_bytes);
  fill_uniformly(testbed, input_type(problem), base_, sets * set_bytes);
  const std::size_t outputs_offset = placement_.b.region_offset + placement_.b.region_bytes;
  for (std::size_t set = 0; set < sets && output_type(problem) != input_type(problem); ++set)
    fill_uniformly(testbed, output_type(problem), base_ + set * set_bytes + outputs_offset, set_bytes - outputs_offset);
  if (!data.is_default()) {
    data.fill(testbed, problem, placement_, base_);
    for (std::size_t set = 1; set < sets; ++set) copy_within(testbed.device, base_ + set * set_bytes, base_, set_bytes);
  }
  for (std::size_t set = 0; set < sets; ++set) {
    std::byte* block = base_ + set * set_bytes;
    Call& call = sets_.emplace_back(Call{.operands = placement_.bind(testbed.device, block), .stream = testbed.stream});
    if (problem.device_scalars) placement_.add_scalars(call, testbed.device, block);
  }
}

std::vector<Call> TimedOperands::calls_with(std::size_t workspace_bytes) const {
  std::byte* workspace = testbed_.workspace.reserve(workspace_bytes);
  std::vector<Call> calls = sets_;
  for (Call& call : calls) call.workspace = workspace;
  return calls;
}

Verdict TimedOperands::check(const Runnable& kernel, double multiplications) const {
  // Earlier calls have left their results in D. In place they have also piled them up there, maybe to infinity.
  std::byte* d = base_ + placement_.d.region_offset;
  if (problem_.in_place && problem_.beta != 0) {
    fill_uniformly(testbed_, output_type(problem_), d, placement_.d.region_bytes);
  } else {
    testbed_.device.fill(d, kernels::poison_byte, placement_.d.region_bytes);
  }
  const ProductSample sample(testbed_, problem_, placement_, base_, multiplications);
  kernel.run(calls_with(kernel.workspace_bytes()).front());
  return sample.inspect();
}

std::vector<measure::Timing> TimedOperands::time(std::span<const Runnable* const> rivals, double expected_us,
                                                 double sample_us, const stats::StoppingRule& rule) const {
  std::size_t workspace_bytes = 0;
  for (const Runnable* rival : rivals) workspace_bytes = std::max(workspace_bytes, rival->workspace_bytes());
  const std::vector<Call> on_sets = calls_with(workspace_bytes);
  std::vector<measure::Call> calls;
  for (const Runnable* rival : rivals) {
    calls.emplace_back([&on_sets, rival](std::size_t set) { rival->run(on_sets[set]); });
  }
  const auto rotation = measure::choose_rotation(testbed_.device.info(), {expected_us, placement_.bytes()}, sample_us,
                                                 sets_.size() * placement_.bytes());
  return testbed_.timer.time(calls, rotation, rule);
}

}  // namespace gpuperf::gemm
