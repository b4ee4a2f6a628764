#include "gemm/import/foreign_types.hpp"

#include <fmt/format.h>

#include <map>

#include "base/text.hpp"

namespace gpuperf::gemm {

std::optional<Type> ForeignTypes::as_type() const {
  if (a != b || c != d) return std::nullopt;
  if (d != a && (d != "f32" || sum != "f32")) return std::nullopt;
  if (a == "f32" && sum == "tf32") return Type::tf32gemm;
  if (a == "f32" && sum == "f32") return Type::sgemm;
  if (a == "f64" && sum == "f64") return Type::dgemm;
  // cuBLAS names a complex sum by its parts.
  if (a == "complex f32" && d == a && (sum == a || sum == "f32")) return Type::cgemm;
  if (a == "complex f64" && d == a && (sum == a || sum == "f64")) return Type::zgemm;
  if (a == "f16" && sum == "f16") return Type::hgemm;
  if (a == "f16" && sum == "f32") return Type::hpa_hgemm;
  if (a == "bf16" && sum == "f32") return Type::hpa_bf16gemm;
  return std::nullopt;
}

std::string ForeignTypes::description() const {
  return fmt::format("{} inputs with {} output and {} sums", a == b ? a : a + " and " + b, c == d ? d : c + " C, " + d,
                     sum);
}

std::string plain_type_name(std::string_view name) {
  static const std::map<std::string_view, std::string_view> plain_names = {{"s", "f32"},
                                                                           {"32f", "f32"},
                                                                           {"float", "f32"},
                                                                           {"fp32", "f32"},
                                                                           {"float32", "f32"},
                                                                           {"single", "f32"},
                                                                           {"d", "f64"},
                                                                           {"64f", "f64"},
                                                                           {"double", "f64"},
                                                                           {"h", "f16"},
                                                                           {"16f", "f16"},
                                                                           {"half", "f16"},
                                                                           {"fp16", "f16"},
                                                                           {"float16", "f16"},
                                                                           {"b", "bf16"},
                                                                           {"16bf", "bf16"},
                                                                           {"bfloat16", "bf16"},
                                                                           {"c", "complex f32"},
                                                                           {"f32_c", "complex f32"},
                                                                           {"c_32f", "complex f32"},
                                                                           {"z", "complex f64"},
                                                                           {"f64_c", "complex f64"},
                                                                           {"c_64f", "complex f64"},
                                                                           {"i", "int32"},
                                                                           {"i32", "int32"},
                                                                           {"32i", "int32"},
                                                                           {"i8", "int8"},
                                                                           {"8i", "int8"},
                                                                           {"4xi8", "packed int8"},
                                                                           {"x", "tf32"},
                                                                           {"xf32", "tf32"},
                                                                           {"32xf", "tf32"},
                                                                           {"32f_fast_tf32", "tf32"},
                                                                           {"f8", "fp8"},
                                                                           {"b8", "bf8"},
                                                                           {"8f_e4m3", "fp8"},
                                                                           {"8f_e5m2", "bf8"},
                                                                           {"4f_e2m1", "fp4"}};
  constexpr std::size_t longest_name = 60;
  const std::string lower = lower_cased(name.substr(0, longest_name));
  std::string_view core = lower;
  for (const std::string_view prefix : {"cublas_", "cuda_", "hipblas_", "hip_", "compute_", "r_"}) {
    if (core.starts_with(prefix)) core.remove_prefix(prefix.size());
  }
  if (core.starts_with("c_") && core.ends_with("_r")) core.remove_prefix(2);  // hipBLASLt's compute types
  for (const std::string_view suffix : {"_pedantic", "_r"}) {
    if (core.ends_with(suffix)) core.remove_suffix(suffix.size());
  }
  const auto known = plain_names.find(core);
  return std::string(known == plain_names.end() ? core : known->second);
}

std::optional<Activation> activation_named(std::string_view name) {
  const auto position = find_ignoring_case(activation_names, name);
  return position ? std::optional(static_cast<Activation>(*position)) : std::nullopt;
}

}  // namespace gpuperf::gemm
