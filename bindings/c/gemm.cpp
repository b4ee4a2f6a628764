// libgpuperf_c.so: gpuperf/gemm.h over gpuperf/gemm.hpp.

#include "gpuperf/gemm.h"

#include <fmt/format.h>

#include "bindings/c/status.hpp"
#include "gemm/problem/fields.hpp"
#include "gpuperf/gemm.hpp"

// NOLINTBEGIN(readability-identifier-naming): C's names
struct gpuperf_gemm_library {
  gpuperf::gemm::Library library;
};
struct gpuperf_gemm {
  gpuperf::gemm::Gemm gemm;
  bool is_complex;
};
// NOLINTEND(readability-identifier-naming)

namespace {

using gpuperf::InputError;
using gpuperf::c::as_known;
using gpuperf::c::or_empty;
using gpuperf::c::required;
using gpuperf::c::status_of;
using gpuperf::gemm::Activation;
using gpuperf::gemm::Batching;
using gpuperf::gemm::ElementType;
using gpuperf::gemm::Problem;
using gpuperf::gemm::Type;

static_assert(GPUPERF_ZGEMM + 1 == gpuperf::gemm::type_names.size() &&
                  GPUPERF_F64 == gpuperf::gemm::element_type_names.size() &&
                  GPUPERF_SILU + 1 == gpuperf::gemm::activation_names.size(),
              "gpuperf/gemm.h lacks a value");

int32_t known_value(int32_t value, int32_t last, std::string_view what) {
  if (value < 0 || value > last) throw InputError(fmt::format("there is no {} {}; see gpuperf/gemm.h", what, value));
  return value;
}

Problem from_c(const gpuperf_gemm_problem& p) {
  return {.type = static_cast<Type>(known_value(p.type, GPUPERF_ZGEMM, "type")),
          .transpose_a = p.transpose_a != 0,
          .transpose_b = p.transpose_b != 0,
          .m = p.m,
          .n = p.n,
          .batch = p.batch,
          .k = p.k,
          .batching = p.pointer_batches != 0 ? Batching::pointers : Batching::strided,
          .a = {p.a.ld, p.a.stride},
          .b = {p.b.ld, p.b.stride},
          .c = {p.c.ld, p.c.stride},
          .d = {p.d.ld, p.d.stride},
          .alpha = p.alpha,
          .beta = p.beta,
          .alignment_bytes = p.alignment_bytes,
          .in_place = p.in_place != 0,
          .conjugate_a = p.transpose_a == GPUPERF_CONJUGATE_TRANSPOSED,
          .conjugate_b = p.transpose_b == GPUPERF_CONJUGATE_TRANSPOSED};
}

int32_t transpose_code(bool transposes, bool conjugates) {
  if (conjugates) return GPUPERF_CONJUGATE_TRANSPOSED;
  return transposes ? GPUPERF_TRANSPOSED : GPUPERF_AS_STORED;
}

gpuperf_gemm_problem to_c(const Problem& p) {
  return {.type = static_cast<int32_t>(p.type),
          .transpose_a = transpose_code(p.transpose_a, p.conjugate_a),
          .transpose_b = transpose_code(p.transpose_b, p.conjugate_b),
          .pointer_batches = p.batching == Batching::pointers ? 1 : 0,
          .m = p.m,
          .n = p.n,
          .batch = p.batch,
          .k = p.k,
          .a = {p.a.ld, p.a.stride},
          .b = {p.b.ld, p.b.stride},
          .c = {p.c.ld, p.c.stride},
          .d = {p.d.ld, p.d.stride},
          .alpha = p.alpha,
          .beta = p.beta,
          .alignment_bytes = p.alignment_bytes,
          .in_place = p.in_place ? 1 : 0};
}

gpuperf::gemm::LibraryOptions from_c(const gpuperf_gemm_options& given) {
  gpuperf::gemm::LibraryOptions options{.device = std::string(or_empty(given.device)),
                                        .ieee_math = given.ieee_math != 0,
                                        .miss_log = or_empty(given.miss_log)};
  for (size_t i = 0; i < given.file_count; ++i)
    options.files.emplace_back(&required((&required(given.files, "files"))[i], "files"));
  return options;
}

Problem problem_of(const gpuperf_gemm_request& request) {
  Problem problem = from_c(request.problem);
  if (known_value(request.out_type, GPUPERF_F64, "out_type") != GPUPERF_AS_INPUTS)
    problem.out_type = static_cast<ElementType>(request.out_type - 1);
  problem.bias = request.bias != 0;
  problem.activation = static_cast<Activation>(known_value(request.activation, GPUPERF_SILU, "activation"));
  problem.device_scalars = request.device_scalars != 0;
  return problem;
}

gpuperf::gemm::Limits limits_of(const gpuperf_gemm_request& request) {
  return {request.limits_workspace != 0 ? request.most_workspace_bytes : gpuperf::gemm::no_workspace_limit};
}

gpuperf_gemm_choice to_c(const gpuperf::gemm::Choice& choice) {
  return {choice.kernel.data(), choice.match.data(), choice.math.data(), choice.expected_us};
}

std::optional<gpuperf::gemm::Scalar> from_c(gpuperf_gemm_scalar scalar, std::string_view name, bool is_complex) {
  if (scalar.on_host && scalar.on_device)
    throw InputError(fmt::format("{} is both on_host and on_device; give one", name));
  if (scalar.on_device) return gpuperf::gemm::Scalar::on_device(scalar.on_device);
  if (scalar.on_host) return gpuperf::gemm::Scalar(scalar.on_host[0], is_complex ? scalar.on_host[1] : 0);
  return std::nullopt;
}

}  // namespace

gpuperf_gemm_problem gpuperf_gemm_packed(int32_t type, int32_t transpose_a, int32_t transpose_b, int64_t m, int64_t n,
                                         int64_t batch, int64_t k) {
  gpuperf_gemm_problem problem =
      to_c(gpuperf::gemm::packed({Type::sgemm, transpose_a != 0, transpose_b != 0, m, n, batch, k}));
  problem.type = type;  // as given, for the call that uses it to check
  problem.transpose_a = transpose_code(transpose_a != 0, transpose_a == GPUPERF_CONJUGATE_TRANSPOSED);
  problem.transpose_b = transpose_code(transpose_b != 0, transpose_b == GPUPERF_CONJUGATE_TRANSPOSED);
  return problem;
}

int gpuperf_gemm_parse(const char* text, gpuperf_gemm_problem* problem) {
  return status_of([&] {
    const Problem parsed = gpuperf::gemm::parse_problem(or_empty(text));
    if (from_c(to_c(parsed)) != parsed)
      throw InputError(
          fmt::format("a gpuperf_gemm_problem cannot hold all of '{}'; use gpuperf_gemm_request_parse", text));
    required(problem, "problem") = to_c(parsed);
  });
}

int gpuperf_gemm_open(const gpuperf_gemm_options* options, gpuperf_gemm_library** library) {
  return status_of([&] {
    auto*& opened = required(library, "library");
    opened = new gpuperf_gemm_library{gpuperf::gemm::Library(from_c(options ? *options : gpuperf_gemm_options{}))};
  });
}

void gpuperf_gemm_close(gpuperf_gemm_library* library) { delete library; }

const char* gpuperf_gemm_warning(const gpuperf_gemm_library* library, size_t index) {
  return library && index < library->library.warnings().size() ? library->library.warnings()[index].c_str() : nullptr;
}

int gpuperf_gemm_select(const gpuperf_gemm_library* library, const gpuperf_gemm_problem* problem,
                        gpuperf_gemm_choice* choice) {
  return status_of([&] {
    const auto chosen = required(library, "library").library.select(from_c(required(problem, "problem")));
    required(choice, "choice") = to_c(chosen);
  });
}

int gpuperf_gemm_precompile(const gpuperf_gemm_library* library, const gpuperf_gemm_problem* problems, size_t count) {
  return status_of([&] {
    std::vector<Problem> converted(count);
    for (size_t i = 0; i < count; ++i) converted[i] = from_c((&required(problems, "problems"))[i]);
    required(library, "library").library.precompile(converted);
  });
}

int gpuperf_gemm_prepare(const gpuperf_gemm_library* library, const gpuperf_gemm_problem* problem, const char* kernel,
                         gpuperf_gemm** gemm) {
  return status_of([&] {
    auto*& prepared = required(gemm, "gemm");
    const Problem converted = from_c(required(problem, "problem"));
    prepared = new gpuperf_gemm{required(library, "library").library.prepare(converted, or_empty(kernel)),
                                is_complex(converted)};
  });
}

void gpuperf_gemm_destroy(gpuperf_gemm* gemm) { delete gemm; }

size_t gpuperf_gemm_workspace_bytes(const gpuperf_gemm* gemm) { return gemm ? gemm->gemm.workspace_bytes() : 0; }

int gpuperf_gemm_run(const gpuperf_gemm* gemm, const void* a, const void* b, const void* c, void* d, void* workspace,
                     void* stream) {
  return status_of([&] { required(gemm, "gemm").gemm.run({a, b, c, d}, workspace, stream); });
}

int gpuperf_gemm_request_parse(const char* text, gpuperf_gemm_request* request) {
  return status_of([&] {
    gpuperf_gemm_request known = as_known(request, "request");
    const Problem parsed = gpuperf::gemm::parse_problem(or_empty(text));
    known.problem = to_c(parsed);
    known.out_type = parsed.out_type ? static_cast<int32_t>(*parsed.out_type) + 1 : int32_t{GPUPERF_AS_INPUTS};
    known.bias = parsed.bias ? 1 : 0;
    known.activation = static_cast<int32_t>(parsed.activation);
    known.device_scalars = parsed.device_scalars ? 1 : 0;
    gpuperf::c::give_back(known, request, "request");
  });
}

int gpuperf_gemm_request_select(const gpuperf_gemm_library* library, const gpuperf_gemm_request* request,
                                gpuperf_gemm_choice* choice) {
  return status_of([&] {
    const gpuperf_gemm_request known = as_known(request, "request");
    if (known.kernel) throw InputError("the request names its kernel, so there is none to select; prepare it instead");
    required(choice, "choice") = to_c(required(library, "library").library.select(problem_of(known), limits_of(known)));
  });
}

int gpuperf_gemm_request_prepare(const gpuperf_gemm_library* library, const gpuperf_gemm_request* request,
                                 gpuperf_gemm** gemm) {
  bool is_compiling = false;
  const int status = status_of([&] {
    const gpuperf_gemm_request known = as_known(request, "request");
    const gpuperf::gemm::Library& from = required(library, "library").library;
    auto*& prepared = required(gemm, "gemm");
    const auto found = known.does_not_wait != 0
                           ? from.try_prepare(problem_of(known), limits_of(known), or_empty(known.kernel))
                           : from.prepare(problem_of(known), limits_of(known), or_empty(known.kernel));
    is_compiling = !found;
    if (found) prepared = new gpuperf_gemm{*found, is_complex(problem_of(known))};
  });
  return is_compiling ? int{GPUPERF_NOT_READY} : status;
}

int gpuperf_gemm_chosen(const gpuperf_gemm* gemm, gpuperf_gemm_choice* choice) {
  return status_of([&] { required(choice, "choice") = to_c(required(gemm, "gemm").gemm.choice()); });
}

int gpuperf_gemm_launch(const gpuperf_gemm* gemm, const gpuperf_gemm_call* call) {
  return status_of([&] {
    const gpuperf_gemm_call known = as_known(call, "call");
    const auto& [prepared, is_complex] = required(gemm, "gemm");
    prepared.launch({{known.a, known.b, known.c, known.d, known.bias},
                     from_c(known.alpha, "alpha", is_complex),
                     from_c(known.beta, "beta", is_complex),
                     known.workspace,
                     known.stream});
  });
}
