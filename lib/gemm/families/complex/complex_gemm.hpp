#pragma once

// Running a complex problem, as_computed, through a kernel for its real form.

#include <memory>

#include "gemm/families/gpu/plan.hpp"
#include "gemm/problem/runnable.hpp"

namespace gpuperf::gemm {

/// The real form's plan with the launches and the workspace of the passes around it. Those have arguments of their own.
Plan with_complex_passes(Plan real, const Problem& complex, const DeviceInfo& gpu);

/// The loader is null for the CPU. Throws CompileError.
std::unique_ptr<Runnable> prepare_complex(const Problem& complex, std::unique_ptr<Runnable> real, KernelLoader* loader);

}  // namespace gpuperf::gemm
