#include "gemm/peer/vendor_call.hpp"

#include <tuple>

#include "gemm/peer/vendor_codes.hpp"

namespace gpuperf::gemm {
namespace {

/// The function's type follows from the arguments, which must therefore have exactly the library's types.
template <class... Arguments>
int call_untyped(VendorGemm::Function function, const std::tuple<Arguments...>& arguments) {
  return std::apply(reinterpret_cast<int (*)(Arguments...)>(function), arguments);
}

int call_with_scalars(const VendorGemm& gemm, const Problem& p, const Operands& operands, const void* alpha,
                      const void* beta) {
  const BlasCodes& codes = gemm.backend == Backend::cuda ? cublas_codes : rocblas_codes;

  const auto narrow = [](std::int64_t value) { return static_cast<int>(value); };
  const auto matrix = [&](const void* address, ElementType type, Layout layout) {
    return std::tuple(address, data_code(gemm.backend, type, p), narrow(layout.ld));
  };
  const auto strided_matrix = [&](const void* address, ElementType type, Layout layout) {
    return std::tuple_cat(matrix(address, type, layout), std::tuple(layout.stride));
  };
  const auto call = [&](VendorGemm::Function function, const auto& describe, auto... batch) {
    const auto d = describe(operands.d, output_type(p), p.d);
    const auto up_to_c = std::tuple_cat(
        std::tuple(gemm.handle, codes.operation(p.transpose_a, p.conjugate_a),
                   codes.operation(p.transpose_b, p.conjugate_b), narrow(p.m), narrow(p.n), narrow(p.k), alpha),
        describe(operands.a, input_type(p), p.a), describe(operands.b, input_type(p), p.b), std::tuple(beta), d);
    const auto method = std::tuple(batch..., compute_code(gemm.backend, p), codes.default_algorithm);
    if (gemm.backend == Backend::cuda) return call_untyped(function, std::tuple_cat(up_to_c, method));
    constexpr std::tuple<std::int32_t, std::uint32_t> any_solution_and_no_flags;
    return call_untyped(function, std::tuple_cat(up_to_c, d, method, any_solution_and_no_flags));
  };
  if (p.batching == Batching::pointers) return call(gemm.by_pointers, matrix, narrow(p.batch));
  return p.batch == 1 ? call(gemm.single, matrix) : call(gemm.strided, strided_matrix, narrow(p.batch));
}

}  // namespace

bool VendorGemm::takes(const Problem& problem) const {
  return !has_fusion(problem) && !problem.device_scalars &&
         (backend == Backend::cuda || problem.type != Type::tf32gemm);
}

int VendorGemm::call(const Problem& problem, const Call& given) const {
  return with_vendor_scalars(problem, given, [&](const void* alpha, const void* beta) {
    return call_with_scalars(*this, problem, given.operands, alpha, beta);
  });
}

}  // namespace gpuperf::gemm
