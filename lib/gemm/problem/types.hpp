#pragma once

// What each type is. No switch over types has a default, so a new one does not compile until every switch handles it.

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "gpuperf/gemm_problem.hpp"
#include "kernels/gemm/mma_kind.hpp"

namespace gpuperf::gemm {

struct ElementTraits {
  std::string_view name;
  std::string_view name_in_kernels;
  int bytes;
  double largest;   ///< Of the finite values.
  double roundoff;  ///< Half of the distance from 1 to the next value.
  double least;     ///< Of the subnormal values.
};

constexpr ElementTraits traits_of(ElementType type) {
  switch (type) {
    case ElementType::f16:
      return {"f16", "Half", 2, 65504, 0x1p-11, 0x1p-24};
    case ElementType::bf16:
      return {"bf16", "BFloat16", 2, 0x1.fep127, 0x1p-8, 0x1p-133};
    case ElementType::f32:
      return {"f32", "float", 4, 0x1.fffffep127, 0x1p-24, 0x1p-149};
    case ElementType::f64:
      return {"f64", "double", 8, 0x1.fffffffffffffp1023, 0x1p-53, 0x1p-1074};
  }
  __builtin_unreachable();
}

struct TypeTraits {
  std::string_view name;
  ElementType input;  ///< For a complex type, of each part, as is the accumulator.
  ElementType accumulator;
  kernels::Mma mma;
  double accumulation_roundoff;                  ///< Twice the accumulator's own where tensor cores round toward zero.
  double product_roundoff = 0;                   ///< What a product may lose before it is added.
  std::optional<Type> real_type = std::nullopt;  ///< Of a complex type's parts.
};

constexpr TypeTraits traits_of(Type type) {
  using enum ElementType;
  using kernels::Mma;
  switch (type) {
    case Type::sgemm:
      return {"sgemm", f32, f32, Mma::f16x3, 0x1p-24};
    case Type::dgemm:
      return {"dgemm", f64, f64, Mma::f64, 0x1p-53};
    case Type::hgemm:
      return {"hgemm", f16, f32, Mma::half, 0x1p-23};
    case Type::hpa_hgemm:
      return {"hpa_hgemm", f16, f32, Mma::half, 0x1p-23};
    case Type::hpa_bf16gemm:
      return {"hpa_bf16gemm", bf16, f32, Mma::half, 0x1p-23};
    case Type::tf32gemm:  // 2^-11 for each factor, and as much again for elements far below the rest of their row
      return {"tf32gemm", f32, f32, Mma::f16x1, 0x1p-23, 3 * 0x1p-11};
    case Type::cgemm:
      return {"cgemm", f32, f32, Mma::f16x3, 0x1p-24, 0, Type::sgemm};
    case Type::zgemm:
      return {"zgemm", f64, f64, Mma::f64, 0x1p-53, 0, Type::dgemm};
  }
  __builtin_unreachable();
}

/// The name of each value of an enumeration, from the first to `Last`.
template <auto Last>
constexpr auto names_up_to() {
  std::array<std::string_view, static_cast<std::size_t>(Last) + 1> names;
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = traits_of(static_cast<decltype(Last)>(i)).name;
  return names;
}

inline constexpr auto type_names = names_up_to<Type::zgemm>();
inline constexpr auto element_type_names = names_up_to<ElementType::f64>();
/// In the order of Activation.
inline constexpr auto activation_names = std::to_array<std::string_view>({"none", "relu", "gelu", "silu"});

constexpr std::string_view name_of(Type type) { return traits_of(type).name; }
constexpr std::string_view name_of(ElementType type) { return traits_of(type).name; }
constexpr std::string_view name_of(Activation activation) {
  return activation_names.at(static_cast<std::size_t>(activation));
}

constexpr ElementType input_type(const Problem& problem) { return traits_of(problem.type).input; }
constexpr ElementType output_type(const Problem& problem) { return problem.out_type.value_or(input_type(problem)); }
constexpr ElementType accumulator_type(const Problem& problem) { return traits_of(problem.type).accumulator; }

constexpr bool is_complex(const Problem& problem) { return traits_of(problem.type).real_type.has_value(); }
/// The real numbers in one element.
constexpr int parts_of(const Problem& problem) { return is_complex(problem) ? 2 : 1; }

constexpr int bytes_of(ElementType type) { return traits_of(type).bytes; }
constexpr int input_bytes(const Problem& problem) { return parts_of(problem) * bytes_of(input_type(problem)); }
constexpr int output_bytes(const Problem& problem) { return parts_of(problem) * bytes_of(output_type(problem)); }
constexpr int accumulator_bytes(const Problem& problem) {
  return parts_of(problem) * bytes_of(accumulator_type(problem));
}

/// What the base pointer of a matrix with such elements is a multiple of.
constexpr int alignment_of(const Problem& problem, int element_bytes) {
  return std::max(problem.alignment_bytes, element_bytes);
}

/// Whether storing a result rounds it again.
constexpr bool narrows_output(const Problem& problem) { return output_type(problem) != accumulator_type(problem); }

}  // namespace gpuperf::gemm
