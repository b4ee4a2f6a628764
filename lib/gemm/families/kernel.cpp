#include "gemm/families/kernel.hpp"

#include <range/v3/range/conversion.hpp>
#include <range/v3/view/map.hpp>
#include <xxhash.h>

#include <algorithm>
#include <bit>

#include "gemm/families/complex/complex_gemm.hpp"
#include "gemm/families/complex/real_form.hpp"
#include "gemm/families/fitted_costs.hpp"
#include "gemm/families/gpu/costs.hpp"
#include "gemm/families/gpu/planned_gemm.hpp"

namespace gpuperf::gemm {
namespace {

/// Only whole powers of two stop short of overflowing an int.
bool could_overflow(const Kernel& kernel, const Problem& problem) {
  if (!nears_int_limit(problem)) return false;
  const auto* tiled = std::get_if<PortableKernel>(&kernel);
  return tiled == nullptr || !std::has_single_bit(static_cast<std::uint64_t>(tiled->thread_x) * tiled->lanes_x *
                                                  tiled->thread_y * tiled->lanes_y * tiled->depth);
}

bool uses_tensor_cores(const Kernel& kernel) {
  return std::holds_alternative<HopperKernel>(kernel) || std::holds_alternative<MmaKernel>(kernel);
}

/// Only for planning a run's length: the CPU family orders its own candidates.
double cpu_estimate_us(const Problem& problem, const DeviceInfo& cpu) {
  constexpr double flops_per_core_us = 80e3;
  constexpr double bytes_per_us = 10e3;
  const double width = accumulator_bytes(problem) / 4.0;
  return 0.2 + flop_count(problem) * width / (flops_per_core_us * cpu.processor_count) +
         compulsory_bytes(problem) / bytes_per_us;
}

}  // namespace

constinit const FittedCosts built_in_costs;

std::size_t KernelHash::operator()(const Kernel& kernel) const {
  const auto hash_in_family = []<class Family>(const Family& in_family) -> std::size_t {
    if constexpr (std::has_unique_object_representations_v<Family>) return XXH3_64bits(&in_family, sizeof in_family);
    return std::hash<std::string>()(name_of(Kernel(in_family)));
  };
  return std::visit(hash_in_family, kernel);
}

bool emulates_f32(const Kernel& kernel, const Problem& problem) {
  return may_emulate_f32(problem) && uses_tensor_cores(kernel);
}

bool scales_operands(const Kernel& kernel, const Problem& problem) {
  return traits_of(traits_of(problem.type).mma).is_emulated && uses_tensor_cores(kernel);
}

std::string_view math_name(const Kernel& kernel, const Problem& problem) {
  if (emulates_f32(kernel, problem)) return "split";
  return uses_tensor_cores(kernel) ? "tensor" : "ieee";
}

Obstacle obstacle(const Kernel& kernel, const Problem& asked, const DeviceInfo& device) {
  const Problem problem = as_real(as_computed(asked));
  const auto* for_cpu = std::get_if<cpu::CpuKernel>(&kernel);
  if ((for_cpu != nullptr) != (device.id.backend == Backend::cpu)) return "is for another kind of device";
  if (for_cpu) return cpu::can_run(*for_cpu) ? Obstacle() : "this CPU lacks its instructions";
  if (could_overflow(kernel, problem)) return "a size is too near 2^31";
  return visit_gpu_kernel(kernel, [&](const auto& in_family) -> Obstacle {
    return is_in_range(in_family) ? obstacle(in_family, problem, device) : "a parameter is out of range";
  });
}

double least_time_us(const Problem& asked, const DeviceInfo& device) {
  const Problem problem = as_real(as_computed(asked));
  return device.id.backend == Backend::cpu ? cpu_estimate_us(problem, device) : roofline_us(problem, device);
}

double estimate_us(const Kernel& kernel, const Problem& asked, const DeviceInfo& device, const FittedCosts& costs) {
  const Problem problem = as_real(as_computed(asked));
  if (device.id.backend == Backend::cpu) return cpu_estimate_us(problem, device);
  return complex_passes_us(as_computed(asked), device) + visit_gpu_kernel(kernel, [&](const auto& in_family) {
           return estimate_us(in_family, problem, device, costs);
         });
}

Plan plan_of(const Kernel& kernel, const Problem& problem, const DeviceInfo& gpu) {
  if (has_empty_output(problem)) return {};
  if (is_complex(problem))
    return with_complex_passes(plan_of(kernel, as_real(as_computed(problem)), gpu), as_computed(problem), gpu);
  return visit_gpu_kernel(kernel, [&](const auto& in_family) { return plan(in_family, as_computed(problem), gpu); });
}

std::vector<std::string> sources_of(const Kernel& kernel, const Problem& problem, const DeviceInfo& device) {
  std::vector<std::string> sources;
  for (PlannedLaunch& launch : plan_of(kernel, problem, device).launches) sources.push_back(std::move(launch.source));
  return sources;
}

std::vector<Kernel> variations(const Kernel& kernel, const Problem& problem, const DeviceInfo& device) {
  auto kernels = visit_gpu_kernel(kernel, [&](const auto& in_family) {
    const auto varied = variations(in_family, as_real(as_computed(problem)), device);
    return std::vector<Kernel>(varied.begin(), varied.end());
  });
  std::erase_if(kernels, [&](const Kernel& varied) { return varied == kernel || obstacle(varied, problem, device); });
  return kernels;
}

std::unique_ptr<Runnable> prepare(const Kernel& kernel, const Problem& problem, KernelLoader* loader) {
  if (is_complex(problem))
    return prepare_complex(as_computed(problem), prepare(kernel, as_real(as_computed(problem)), loader), loader);
  if (!loader) return cpu::prepare(std::get<cpu::CpuKernel>(kernel), as_computed(problem));
  return std::make_unique<PlannedGemm>(plan_of(kernel, problem, loader->info()), *loader);
}

void rank(std::vector<Kernel>& kernels, const Problem& problem, const DeviceInfo& device) {
  std::vector<std::pair<double, Kernel>> ranked;
  for (const Kernel& kernel : kernels) {
    if (!obstacle(kernel, problem, device)) ranked.emplace_back(estimate_us(kernel, problem, device), kernel);
  }
  std::ranges::sort(ranked);
  ranked.erase(std::unique(ranked.begin(), ranked.end()), ranked.end());
  kernels = ranked | ranges::views::values | ranges::to_vector;
}

std::vector<Kernel> candidates(const Problem& asked, const DeviceInfo& device, Math math) {
  const Problem problem = as_real(as_computed(asked));
  std::vector<Kernel> kernels;
  const auto add = [&](const auto& proposed) { kernels.insert(kernels.end(), proposed.begin(), proposed.end()); };
  if (device.id.backend == Backend::cpu) {
    add(cpu::candidates(problem));
    return kernels;
  }
  add(propose_portable(problem, device));
  add(propose_direct(problem, device));
  if (math == Math::automatic || !may_emulate_f32(problem)) {
    add(propose_mma(problem, device));
    add(propose_hopper(problem, device));
  }
  rank(kernels, problem, device);
  return kernels;
}

}  // namespace gpuperf::gemm
