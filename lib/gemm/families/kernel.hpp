#pragma once

// A kernel of any family, and what can be asked of it without knowing which. Families see a problem as_computed,
// and a complex one as_real.

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "device/gpu_kernel.hpp"
#include "gemm/families/cpu/cpu_gemm.hpp"
#include "gemm/families/direct/direct.hpp"
#include "gemm/families/hopper/hopper.hpp"
#include "gemm/families/mma/mma.hpp"
#include "gemm/families/portable/portable.hpp"
#include "gemm/problem/runnable.hpp"

namespace gpuperf::gemm {

using Kernel = std::variant<cpu::CpuKernel, PortableKernel, DirectKernel, MmaKernel, HopperKernel>;

/// Calls `visit` with a kernel that is not the CPU's.
template <class Visit>
auto visit_gpu_kernel(const Kernel& kernel, const Visit& visit) {
  using Result = decltype(visit(PortableKernel{}));
  return std::visit(
      [&]<class Family>(const Family& in_family) -> Result {
        if constexpr (std::is_same_v<Family, cpu::CpuKernel>) {
          return Result();
        } else {
          return visit(in_family);
        }
      },
      kernel);
}

struct KernelHash {
  std::size_t operator()(const Kernel& kernel) const;
};

enum class Math : std::uint8_t {
  automatic,  ///< sgemm may be emulated on tensor cores, which keeps its error bound on any data.
  ieee,       ///< sgemm uses f32 multiplications and additions only.
};

/// The family, and each parameter that departs from its default, as in "hopper_x128_y256_groups2_cx2".
std::string name_of(const Kernel& kernel);
/// The inverse of name_of. Nothing for any other text, or for a parameter out of its range.
std::optional<Kernel> parse_kernel(std::string_view name);

inline bool may_emulate_f32(const Problem& problem) { return traits_of(problem.type).mma == kernels::Mma::f16x3; }
/// Whether the kernel computes this problem by f16x3 emulation, which Math::ieee forbids.
bool emulates_f32(const Kernel& kernel, const Problem& problem);
/// Whether it brings f32 into the range of f16, so that it must be checked on hostile data. That holds for TF32 too.
bool scales_operands(const Kernel& kernel, const Problem& problem);
/// For results: "split" if it emulates f32, "tensor" for other work on tensor cores, and else "ieee".
std::string_view math_name(const Kernel& kernel, const Problem& problem);

Obstacle obstacle(const Kernel& kernel, const Problem& asked, const DeviceInfo& device);

/// About the time of the best kernel, without looking for it.
double least_time_us(const Problem& asked, const DeviceInfo& device);

// The rest need a kernel with no obstacle.

double estimate_us(const Kernel& kernel, const Problem& asked, const DeviceInfo& device,
                   const FittedCosts& costs = built_in_costs);

/// Its launches; none on the CPU, or for an empty D.
Plan plan_of(const Kernel& kernel, const Problem& problem, const DeviceInfo& gpu);

/// What it compiles to run the problem.
std::vector<std::string> sources_of(const Kernel& kernel, const Problem& problem, const DeviceInfo& device);

/// Nearby kernels that can run the problem with the same sources, the likeliest first.
std::vector<Kernel> variations(const Kernel& kernel, const Problem& problem, const DeviceInfo& device);

/// Compiles and loads what it needs through `producer`, which is null for the CPU. Throws CompileError.
std::unique_ptr<Runnable> prepare(const Kernel& kernel, const Problem& problem, KernelLoader* loader);

/// Drops those with an obstacle and those listed twice, and puts the best by the cost model first.
void rank(std::vector<Kernel>& kernels, const Problem& problem, const DeviceInfo& device);

/// Every kernel worth considering that can run the problem, the best by the cost model first. Never empty for a
/// problem that fits in the device's memory.
std::vector<Kernel> candidates(const Problem& asked, const DeviceInfo& device, Math math);

}  // namespace gpuperf::gemm
