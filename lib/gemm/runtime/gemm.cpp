// The Gemm of gpuperf/gemm.hpp.

#include <fmt/format.h>

#include "device/gpu_share.hpp"
#include "gemm/runtime/state.hpp"
#include "gemm/runtime/substitutes.hpp"
#include "gemm/runtime/workspace_limit.hpp"

namespace gpuperf::gemm {

namespace {

void require_address(const void* address, std::uintptr_t alignment_bytes, std::string_view what) {
  if (!address) throw InputError(fmt::format("{} is null", what));
  if ((reinterpret_cast<std::uintptr_t>(address) & (alignment_bytes - 1)) != 0)
    throw InputError(fmt::format("{} is at {}, which is not the multiple of {} bytes that was prepared for", what,
                                 address, alignment_bytes));
}

bool is_zero(const std::optional<Scalar>& scalar) {
  return scalar && !scalar->address && scalar->value == 0 && scalar->imaginary == 0;
}

}  // namespace

void Gemm::State::launch(Call call) const {
  if (!check_overlap) return;
  settle_scalar(call.alpha, "alpha", asked.alpha);
  settle_scalar(call.beta, "beta", asked.beta);
  // As the CUDA runtime does for a thread's first call.
  if (loader && !current_context(loader->api()))
    loader->api().check(loader->api().set_current_context(context), "enter the context");
  if (is_zero(call.beta)) return without_c_.of(*this).launch(call);
  if (has_product(problem) && is_zero(call.alpha)) return without_product_.of(*this).launch(call);
  check_addresses(call);
  if (!has_product(problem)) {
    call.alpha.reset();
    // Even then kernels look up a pointer batch's entries, so D's array stands in for those that may be null.
    call.operands.a = call.operands.b = call.operands.d;
  }
  launch_kernel(call);
}

void Gemm::State::settle_scalar(std::optional<Scalar>& scalar, std::string_view name, double prepared_value) const {
  if (!scalar) return;
  if (prepared_value == 0) {
    if (is_zero(scalar)) return scalar.reset();
    throw InputError(
        fmt::format("the problem's {0} is 0, so a call's must be too; prepare it with {0} 1 to give any", name));
  }
  if (scalar->imaginary != 0 && !is_complex(problem))
    throw InputError(fmt::format("{} has an imaginary part, and {} is real", name, name_of(problem.type)));
  if (!scalar->address) return;
  if (!problem.device_scalars)
    throw InputError(fmt::format("{} is given by its address; prepare the problem with device_scalars", name));
  require_address(*scalar->address, accumulator_bytes(problem), name);
  if (!loader) scalar = on_host(*scalar, problem);
}

void Gemm::State::check_addresses(const Call& call) const {
  const auto require_matrix = [&](const void* address, int element_bytes, std::string_view name) {
    require_address(
        address, problem.batching == Batching::pointers ? sizeof(void*) : alignment_of(problem, element_bytes), name);
  };
  const Operands& operands = call.operands;
  if (has_product(problem)) {
    require_matrix(operands.a, input_bytes(problem), "A");
    require_matrix(operands.b, input_bytes(problem), "B");
  }
  if (problem.beta != 0) require_matrix(operands.c, output_bytes(problem), "C");
  require_matrix(operands.d, output_bytes(problem), "D");
  if (problem.bias) {
    require_address(operands.bias, output_bytes(problem), "the bias");
  } else if (operands.bias) {
    throw InputError("the call has a bias, and the problem has none; prepare it with bias set");
  }
  if (runnable->workspace_bytes() > 0) require_address(call.workspace, loader ? 256 : 1, "the workspace");
  (*check_overlap)(operands, call.workspace);
}

void Gemm::State::launch_kernel(const Call& call) const {
  if (cluster_blocks == 1) return runnable->run(call);
  if (cluster_blocks > share_of(loader->api(), static_cast<driver::Stream>(call.stream)).cluster_blocks)
    return without_clusters().run(call);
  try {
    runnable->run(call);
  } catch (const driver::LaunchTooLarge&) {
    without_clusters().run(call);  // the launches before it wrote only the workspace
  }
}

const Runnable& Gemm::State::without_clusters() const {
  std::call_once(substitute_loaded_, [&] {
    const auto found = substitutes(library->selector, problem, runnable->workspace_bytes());
    first_that_compiles(
        found.front(), [&] { return std::vector(found.begin() + 1, found.end()); },
        [&](const Selection& each) { substitute_ = prepare(each, problem, loader); });
  });
  return *substitute_;
}

const Gemm::State& Gemm::State::WithZero::of(const State& whole) {
  std::call_once(is_prepared, [&] {
    Problem changed = whole.asked;
    changed.*scalar = 0;
    state = whole.library->prepare(changed, {whole.runnable->workspace_bytes()}, {}, IfNotCompiled::wait);
  });
  return *state;
}

const Choice& Gemm::choice() const { return state_->choice; }

std::size_t Gemm::workspace_bytes() const { return state_->runnable->workspace_bytes(); }

void Gemm::launch(const Call& call) const { state_->launch(call); }

}  // namespace gpuperf::gemm
