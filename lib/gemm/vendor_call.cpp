#include "gemm/vendor_call.hpp"

#include <tuple>

#include "gemm/element.hpp"

namespace gpuperf::gemm {
namespace {

struct BlasCodes {
  int as_stored;
  int transposed;
  int default_algorithm;
  /// In the order of Type.
  std::array<int, type_names.size()> data;
  std::array<int, type_names.size()> sums;
};

constexpr BlasCodes cublas_codes{0, 1, -1, {0, 1, 2, 2, 14}, {68, 70, 64, 68, 68}};
constexpr BlasCodes rocblas_codes{111, 112, 0, {151, 152, 150, 150, 168}, {151, 152, 150, 151, 151}};

/// The function's type follows from the arguments, which must therefore have exactly the library's types.
template <class... Arguments>
int call_untyped(VendorGemm::Function function, const std::tuple<Arguments...>& arguments) {
  return std::apply(reinterpret_cast<int (*)(Arguments...)>(function), arguments);
}

int call_with_scalars(const VendorGemm& gemm, const Problem& p, const Operands& operands, const void* alpha,
                      const void* beta) {
  const BlasCodes& codes = gemm.backend == Backend::cuda ? cublas_codes : rocblas_codes;
  const auto type = static_cast<std::size_t>(p.type);
  const auto narrow = [](std::int64_t value) { return static_cast<int>(value); };
  const auto operation = [&](bool transposes) { return transposes ? codes.transposed : codes.as_stored; };
  const auto matrix = [&](const void* address, Layout layout) {
    return std::tuple(address, codes.data.at(type), narrow(layout.ld));
  };
  const auto strided_matrix = [&](const void* address, Layout layout) {
    return std::tuple_cat(matrix(address, layout), std::tuple(layout.stride));
  };
  const auto call = [&](VendorGemm::Function function, const auto& describe, auto... batch) {
    const auto d = describe(operands.d, p.d);
    const auto up_to_c = std::tuple_cat(std::tuple(gemm.handle, operation(p.transpose_a), operation(p.transpose_b),
                                                   narrow(p.m), narrow(p.n), narrow(p.k), alpha),
                                        describe(operands.a, p.a), describe(operands.b, p.b), std::tuple(beta), d);
    const auto method = std::tuple(batch..., codes.sums.at(type), codes.default_algorithm);
    if (gemm.backend == Backend::cuda) return call_untyped(function, std::tuple_cat(up_to_c, method));
    constexpr std::tuple<std::int32_t, std::uint32_t> any_solution_and_no_flags;
    return call_untyped(function, std::tuple_cat(up_to_c, d, method, any_solution_and_no_flags));
  };
  if (p.batching == Batching::pointers) return call(gemm.by_pointers, matrix, narrow(p.batch));
  return p.batch == 1 ? call(gemm.single, matrix) : call(gemm.strided, strided_matrix, narrow(p.batch));
}

}  // namespace

int VendorGemm::call(const Problem& problem, const Operands& operands) const {
  // The scalars have the type of the sums.
  const auto with = [&](auto alpha, auto beta) { return call_with_scalars(*this, problem, operands, &alpha, &beta); };
  if (problem.type == Type::dgemm) return with(problem.alpha, problem.beta);
  const auto alpha = static_cast<float>(problem.alpha);
  const auto beta = static_cast<float>(problem.beta);
  return problem.type == Type::hgemm ? with(rounded<Half>(alpha), rounded<Half>(beta)) : with(alpha, beta);
}

}  // namespace gpuperf::gemm
