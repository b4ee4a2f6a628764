#include "gemm/families/complex/complex_gemm.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/integers.hpp"
#include "base/parallel.hpp"
#include "gemm/families/complex/real_form.hpp"
#include "kernels/gemm/complex/passes.hpp"

namespace gpuperf::gemm {
namespace {

template <class Pass>
PlannedLaunch launch_of(const Pass& pass, const Problem& problem, const DeviceInfo& gpu) {
  constexpr int threads = 256;
  constexpr int blocks_per_sm = 8;
  const auto blocks = std::clamp<std::int64_t>(divide_rounding_up(pass.runs(), threads / 32), 1,
                                               std::int64_t{blocks_per_sm} * gpu.processor_count);
  return {fmt::format("#include \"kernels/gemm/complex/passes.cuh\"\n"
                      "using namespace gpuperf::kernels;\n"
                      "extern \"C\" __global__ void __launch_bounds__({}) {}(const {} pass) {{\n"
                      "  run_complex_pass<{}>(pass);\n}}\n",
                      threads, gemm_entry,
                      std::is_same_v<Pass, kernels::ExpandOperands> ? "ExpandOperands" : "ScaleProduct",
                      traits_of(input_type(problem)).name_in_kernels),
          {.blocks = static_cast<unsigned>(blocks), .threads = threads}};
}

kernels::Matrix matrix_like(Layout layout) { return {nullptr, layout.ld, layout.stride}; }

/// Without its addresses.
kernels::ExpandOperands expanding_pass(const Problem& problem, const RealForm& form) {
  const auto stored = [&](Extent extent, Layout real) {
    return kernels::StoredExtent{extent.rows, extent.columns, real.stride == 0 ? 1 : problem.batch};
  };
  return {{matrix_like(problem.a), matrix_like(form.problem.a), stored(extent_of_a(problem), form.problem.a),
           problem.transpose_a, problem.conjugate_a},
          {matrix_like(problem.b), matrix_like(form.problem.b),
           form.copies_b ? stored(extent_of_b(problem), form.problem.b) : kernels::StoredExtent{}, problem.transpose_b,
           problem.conjugate_b},
          problem.batching == Batching::pointers};
}

/// Without its addresses, and with the problem's scalars.
kernels::ScaleProduct scaling_pass(const Problem& problem, const RealForm& form) {
  return {.product = matrix_like({form.problem.d.ld / 2, form.problem.d.stride / 2}),
          .c = matrix_like(problem.c),
          .d = matrix_like(problem.d),
          .extent = {problem.m, problem.n, problem.batch},
          .alpha = {problem.k == 0 ? 0 : problem.alpha},
          .beta = {problem.beta},
          .pointer_batches = problem.batching == Batching::pointers};
}

/// A pass for one problem, on a GPU or, with no loader, on the host.
template <class Pass>
class PreparedPass {
 public:
  PreparedPass(const Pass& pass, const Problem& problem, KernelLoader* loader)
      : pass_(pass), is_f64_(input_type(problem) == ElementType::f64) {
    if (!loader || pass.runs() == 0) return;
    const PlannedLaunch launch = launch_of(pass, problem, loader->info());
    kernel_ = loader->load(launch.source, gemm_entry);
    shape_ = launch.shape;
    shape_.allows_pdl = true;
  }

  const Pass& without_addresses() const { return pass_; }

  void run(const Pass& pass, void* stream) const {
    if (kernel_) return kernel_->launch(shape_, pass, static_cast<driver::Stream>(stream));
    constexpr kernels::i64 runs_per_job = 512;
    parallel_for(divide_rounding_up(pass.runs(), runs_per_job), [&](std::size_t job) {
      const auto first = static_cast<kernels::i64>(job) * runs_per_job;
      for (kernels::i64 run = first; run < std::min(pass.runs(), first + runs_per_job); ++run)
        is_f64_ ? pass.template visit_run<double>(run, 0, 1) : pass.template visit_run<float>(run, 0, 1);
    });
  }

 private:
  Pass pass_;
  bool is_f64_;
  std::optional<GpuKernel> kernel_;
  LaunchShape shape_;
};

class ComplexGemm final : public Runnable {
 public:
  ComplexGemm(const Problem& problem, std::unique_ptr<Runnable> real, KernelLoader* loader)
      : form_(problem),
        real_(std::move(real)),
        aligning_bytes_(loader || form_.workspace_bytes == 0 ? 0 : workspace_alignment),
        expanding_(expanding_pass(problem, form_), problem, loader),
        scaling_(scaling_pass(problem, form_), problem, loader) {}

  std::size_t workspace_bytes() const override {
    return aligning_bytes_ + form_.workspace_bytes + real_->workspace_bytes();
  }

  void run(const Call& call) const override {
    kernels::ScaleProduct scaling = scaling_.without_addresses();
    if (scaling.runs() == 0) return;
    const auto bind = [](const std::optional<Scalar>& given, kernels::ComplexScalar& scalar) {
      if (given) scalar = {given->value, given->imaginary, given->address.value_or(nullptr)};
    };
    bind(call.alpha, scaling.alpha);
    bind(call.beta, scaling.beta);
    if (form_.problem.k > 0) {
      const bool needs_scaling =
          form_.buffers_product || scaling.alpha.address != nullptr || scaling.alpha.imaginary != 0;
      scaling.product.address = multiply(call, needs_scaling ? 1 : scaling.alpha.real);
      if (!needs_scaling) return;
    }
    scaling.c.address = call.operands.c;
    scaling.d.address = call.operands.d;
    scaling_.run(scaling, call.stream);
  }

 private:
  static constexpr std::size_t workspace_alignment = 256;

  /// Returns where the product is.
  void* multiply(const Call& call, double alpha) const {
    auto* workspace = static_cast<std::byte*>(call.workspace);
    workspace += -reinterpret_cast<std::uintptr_t>(workspace) % workspace_alignment;
    kernels::ExpandOperands expanding = expanding_.without_addresses();
    expanding.a.given.address = call.operands.a;
    expanding.b.given.address = call.operands.b;
    expanding.a.real.address = workspace;
    expanding.b.real.address = form_.copies_b ? workspace + form_.b_offset : call.operands.b;
    expanding_.run(expanding, call.stream);
    void* product = form_.buffers_product ? workspace + form_.product_offset : call.operands.d;
    real_->run({.operands = {workspace, expanding.b.real.address, nullptr, product},
                .alpha = alpha,
                .workspace = workspace + form_.workspace_bytes,
                .stream = call.stream});
    return product;
  }

  RealForm form_;
  std::unique_ptr<Runnable> real_;
  std::size_t aligning_bytes_;  ///< The CPU's workspace may start anywhere.
  PreparedPass<kernels::ExpandOperands> expanding_;
  PreparedPass<kernels::ScaleProduct> scaling_;
};

}  // namespace

Plan with_complex_passes(Plan real, const Problem& complex, const DeviceInfo& gpu) {
  const RealForm form(complex);
  real.launches.insert(real.launches.begin(), launch_of(expanding_pass(complex, form), complex, gpu));
  real.launches.push_back(launch_of(scaling_pass(complex, form), complex, gpu));
  real.workspace_bytes += form.workspace_bytes;
  return real;
}

std::unique_ptr<Runnable> prepare_complex(const Problem& complex, std::unique_ptr<Runnable> real,
                                          KernelLoader* loader) {
  return std::make_unique<ComplexGemm>(complex, std::move(real), loader);
}

}  // namespace gpuperf::gemm
