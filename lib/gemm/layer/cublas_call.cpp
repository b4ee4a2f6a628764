#include "gemm/layer/cublas_call.hpp"

#include <bit>
#include <cmath>

#include "gemm/layer/settings.hpp"
#include "gemm/peer/vendor_codes.hpp"
#include "gemm/select/problem_key.hpp"

namespace gpuperf::gemm::layer {
namespace {

struct CodedType {
  Type type;
  std::optional<ElementType> out_type;
  int input = data_code(Backend::cuda, traits_of(type).input, {.type = type});
  int output = data_code(Backend::cuda, out_type.value_or(traits_of(type).input), {.type = type});
  int compute = compute_code(Backend::cuda, {.type = type, .out_type = out_type});
};

constexpr auto coded_types = std::to_array<CodedType>({{Type::sgemm},
                                                       {Type::hpa_bf16gemm},
                                                       {Type::tf32gemm},
                                                       {Type::hpa_hgemm},
                                                       {Type::hgemm},
                                                       {Type::dgemm},
                                                       {Type::cgemm},
                                                       {Type::zgemm},
                                                       {Type::hpa_bf16gemm, ElementType::f32},
                                                       {Type::hpa_hgemm, ElementType::f32}});

/// Those are what cuBLAS may narrow.
bool has_f32_inputs(const CublasCall& call) {
  return call.a.type == data_code(Backend::cuda, ElementType::f32) || call.a.type == cublas::complex_f32;
}

bool is_pedantic(const CublasCall& call) {
  const int plain = call.compute_type - 1;  // each pedantic type follows its plain one
  return (call.math_mode & ~cublas::no_narrow_reductions) == cublas::pedantic_math || plain == cublas::compute_16f ||
         plain == cublas::compute_32f || plain == cublas::compute_64f;
}

/// Whether cuBLAS would run the kernels that gpuperf's were measured against.
bool has_usual_math(const CublasCall& call, const MathOverrides& overrides) {
  const int mode = call.math_mode & ~cublas::no_narrow_reductions;
  if (call.algorithm < -1 || call.algorithm > cublas::last_tensor_algorithm) return false;
  const bool has_usual_mode = mode == cublas::default_math || mode == cublas::tf32_math;
  if (call.compute_type == cublas::compute_64f) return has_usual_mode && !overrides.hastens_f64;
  // The other modes, and the numbered tensor algorithms, let it narrow f32 inputs in its own way. CuPy names the
  // default tensor algorithm for products that it expects in full f32, which is never less than cuBLAS would give.
  return !has_f32_inputs(call) ||
         (has_usual_mode && !overrides.hastens_f32 && call.algorithm <= cublas::default_tensor_algorithm);
}

const CodedType* type_of(const CublasCall& call, const MathOverrides& overrides) {
  int compute = call.compute_type;
  if (compute == cublas::compute_32f && (call.math_mode & ~cublas::no_narrow_reductions) == cublas::tf32_math)
    compute = cublas::compute_tf32;
  if (compute == cublas::compute_tf32 && (overrides.forbids_tf32 || !has_f32_inputs(call)))
    compute = cublas::compute_32f;
  const auto* const found = std::ranges::find_if(coded_types, [&](const CodedType& each) {
    return each.input == call.a.type && each.output == call.d.type && each.compute == compute;
  });
  return found != coded_types.end() && call.a.type == call.b.type && call.c.type == call.d.type ? found : nullptr;
}

Scalar scalar_at(const void* address, const Problem& problem) {
  return with_element_type(vendor_accumulator(problem), [&]<class Element>(Element /*zero*/) {
    const auto* parts = static_cast<const Element*>(address);
    return Scalar(widened(parts[0]), is_complex(problem) ? widened(parts[1]) : 0);
  });
}

/// All that a problem keeps of a scalar is whether it is 0.
double size_of(const Scalar& scalar) { return std::abs(scalar.value) + std::abs(scalar.imaginary); }

int alignment_bytes_of(const CublasCall& call, const Problem& problem) {
  // The entries of such a batch are in the device's memory, where the host cannot look.
  if (call.batching == Batching::pointers) return input_bytes(problem);
  std::uintptr_t bits = 16;
  for (const void* address :
       {call.a.address, call.b.address, call.d.address, problem.beta == 0 ? nullptr : call.c.address})
    bits |= reinterpret_cast<std::uintptr_t>(address);
  return 1 << std::countr_zero(bits);
}

bool is_operation(int code) { return code >= 0 && code <= cublas_codes.conjugate_transposed; }

}  // namespace

MathOverrides MathOverrides::from_environment() {
  const std::string tf32 = variable("NVIDIA_TF32_OVERRIDE");
  return {.forbids_tf32 = tf32 == "0",
          .hastens_f32 = (!tf32.empty() && tf32 != "0") || variable("CUBLAS_EMULATE_SINGLE_PRECISION") == "1",
          .hastens_f64 = variable("CUBLAS_EMULATE_DOUBLE_PRECISION") == "1"};
}

std::variant<Request, Route> translate(const CublasCall& given, const MathOverrides& overrides) {
  if (is_pedantic(given)) return Route::pedantic;
  const CodedType* type = type_of(given, overrides);
  if (!type) return Route::unknown_type;
  if (!has_usual_math(given, overrides)) return Route::unknown_setting;
  if (!is_operation(given.operation_a) || !is_operation(given.operation_b) || !given.alpha || !given.beta)
    return Route::invalid;
  Problem problem{.type = type->type,
                  .transpose_a = given.operation_a != cublas_codes.as_stored,
                  .transpose_b = given.operation_b != cublas_codes.as_stored,
                  .m = given.m,
                  .n = given.n,
                  .batch = given.batch,
                  .k = given.k,
                  .batching = given.batching,
                  .a = {given.a.ld, given.a.stride},
                  .b = {given.b.ld, given.b.stride},
                  .c = {given.c.ld, given.c.stride},
                  .d = {given.d.ld, given.d.stride},
                  .beta = 1,
                  .in_place = given.c.address == given.d.address,
                  .out_type = type->out_type,
                  .bias = given.has_bias,
                  .activation = given.activation,
                  .device_scalars = given.scalars_on_device,
                  .conjugate_a = given.operation_a == cublas_codes.conjugate_transposed,
                  .conjugate_b = given.operation_b == cublas_codes.conjugate_transposed};
  Call call{.stream = given.stream};
  if (given.scalars_on_device) {
    if (vendor_accumulator(problem) != accumulator_type(problem)) return Route::unknown_type;
    call.alpha = Scalar::on_device(given.alpha);
    call.beta = Scalar::on_device(given.beta);
  } else {
    problem.alpha = size_of(call.alpha.emplace(scalar_at(given.alpha, problem)));
    problem.beta = size_of(call.beta.emplace(scalar_at(given.beta, problem)));
    if (!std::isfinite(problem.alpha) || !std::isfinite(problem.beta)) return Route::invalid;
  }
  if (!has_product(problem) || has_empty_output(problem)) return Route::no_product;
  // The vendor refuses this even where it would not read C.
  if (given.c.ld < given.m) return Route::invalid;
  problem.alignment_bytes = alignment_bytes_of(given, problem);
  call.operands = {.a = given.a.address,
                   .b = given.b.address,
                   .c = problem.beta == 0 ? nullptr : given.c.address,
                   .d = const_cast<void*>(given.d.address),
                   .bias = given.has_bias ? given.bias : nullptr};
  return Request{key_of(problem), call};
}

}  // namespace gpuperf::gemm::layer
