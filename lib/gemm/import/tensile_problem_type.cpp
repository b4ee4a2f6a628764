#include "gemm/import/tensile_problem_type.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace gpuperf::gemm {
namespace {

constexpr auto understood_type_keys = std::to_array<std::string_view>({"OperationType",
                                                                       "DataType",
                                                                       "DataTypeA",
                                                                       "DataTypeB",
                                                                       "DestDataType",
                                                                       "ComputeDataType",
                                                                       "HighPrecisionAccumulate",
                                                                       "TransposeA",
                                                                       "TransposeB",
                                                                       "ComplexConjugateA",
                                                                       "ComplexConjugateB",
                                                                       "UseBeta",
                                                                       "Batched",
                                                                       "StridedBatched",
                                                                       "NumIndicesC",
                                                                       "IndexAssignmentsA",
                                                                       "IndexAssignmentsB",
                                                                       "F32XdlMathOp",
                                                                       "UseBias",
                                                                       "BiasDataTypeList",
                                                                       "SetConstStrideBias",
                                                                       "UseScaleAlphaVec",
                                                                       "Activation",
                                                                       "ActivationType"});

constexpr auto extra_type_keys =
    std::to_array<std::string_view>({"UseScaleAB", "UseScaleCD", "UseE", "Gradient", "OutputAmaxD", "GroupedGemm",
                                     "Sparse", "SwizzleTensorA", "SwizzleTensorB", "Fp16AltImpl", "SetConstStrideA",
                                     "SetConstStrideB", "ZeroPadA", "ZeroPadB", "MirrorDimsA", "MirrorDimsB"});

bool is_switched_on(const ConfigNode& setting) {
  if (!setting.is_scalar()) return !setting.children.empty();
  return !setting.text.empty() && !equal_ignoring_case(setting.text, "none") && parse_bool(setting.text).value_or(true);
}

std::string tensile_type_name(const ConfigNode& node, TensileDialect dialect) {
  std::vector<std::string_view> numbered = {"s", "d",  "c", "z",  "h",  "4xi8", "i",
                                            "b", "i8", "x", "f8", "b8", "f8b8", "b8f8"};
  if (dialect == TensileDialect::hipblaslt) numbered.insert(numbered.begin() + 9, "int64");
  const auto number = parse_number<std::size_t>(node.as_string());
  return plain_type_name(number && *number < numbered.size() ? numbered[*number] : node.text);
}

ForeignTypes read_tensile_types(const ConfigNode& node, TensileDialect dialect) {
  const auto named = [&](std::string_view key, const std::string& otherwise) {
    return node.find(key) ? tensile_type_name(node.at(key), dialect) : otherwise;
  };
  const std::string data = tensile_type_name(node.at("DataType"), dialect);
  const std::string output = named("DestDataType", data);
  std::string sum = named("ComputeDataType", output);
  if ((sum == "f16" || sum == "bf16") && node.bool_or("HighPrecisionAccumulate", false)) sum = "f32";
  // xf32 is its only value besides f32, and has had two numbers.
  if (sum == "f32" && data == "f32" && named("F32XdlMathOp", sum) != sum) sum = "tf32";
  return {named("DataTypeA", data), named("DataTypeB", data), output, output, sum};
}

void read_epilogue_support(const ConfigNode& node, TensileDialect dialect, TensileProblemType& type) {
  constexpr std::string_view only_along_n = "2";
  const ConfigNode& bias = node.at_or_null("UseBias");
  type.has_bias = is_switched_on(bias) && bias.text != only_along_n;
  if (bias.text == only_along_n) type.extras.emplace_back("a bias along N (UseBias 2)");
  for (const ConfigNode& each : node.at_or_null("BiasDataTypeList").items())
    type.bias_types.push_back(tensile_type_name(each, dialect));
  type.has_bias_for_each_entry =
      std::ranges::any_of(node.at_or_null("SetConstStrideBias").items(), [](const ConfigNode& index_and_stride) {
        return !index_and_stride.children.empty() && index_and_stride.children.back().as_integer() != 0;
      });
  type.has_alpha_vector = is_switched_on(node.at_or_null("UseScaleAlphaVec"));
  if (const ConfigNode& named = node.at_or_null("ActivationType"); is_switched_on(named)) {
    type.activation = named.text == "hipblaslt_all" ? any_tensile_activation : lower_cased(named.text);
  } else if (named.is_null() && is_switched_on(node.at_or_null("Activation"))) {
    type.activation = any_tensile_activation;
  }
}

/// A contraction whose indices are those of a batched matrix product is one.
void read_contraction(const ConfigNode& node, TensileProblemType& type) {
  using Indices = std::vector<std::int64_t>;
  const Indices a = node.at("IndexAssignmentsA").as_integers();
  const Indices b = node.at("IndexAssignmentsB").as_integers();
  type.batched = true;
  type.transpose_a = a == Indices{3, 0, 2};
  type.transpose_b = b == Indices{1, 3, 2};
  if (node.at("NumIndicesC").as_integer() != 3 || (!type.transpose_a && a != Indices{0, 3, 2}) ||
      (!type.transpose_b && b != Indices{3, 1, 2})) {
    type.why_no_gemm = fmt::format("a tensor contraction of A[{}] with B[{}] is not a matrix product",
                                   fmt::join(a, ","), fmt::join(b, ","));
  }
}

void read_conjugates(const ConfigNode& node, TensileProblemType& type) {
  if (!type.types.a.starts_with("complex")) return;
  type.conjugate_a = node.bool_or("ComplexConjugateA", false);
  type.conjugate_b = node.bool_or("ComplexConjugateB", false);
  if ((type.conjugate_a && !type.transpose_a) || (type.conjugate_b && !type.transpose_b))
    type.extras.emplace_back("a conjugate without a transpose");
}

}  // namespace

TensileProblemType read_tensile_problem_type(const ConfigNode& node, TensileDialect dialect) {
  TensileProblemType type{.types = read_tensile_types(node, dialect),
                          .transpose_a = node.bool_or("TransposeA", false),
                          .transpose_b = node.bool_or("TransposeB", true),
                          .batched = node.bool_or("Batched", false),
                          .batching = node.bool_or("StridedBatched", true) ? Batching::strided : Batching::pointers,
                          .uses_beta = node.bool_or("UseBeta", true)};
  const std::string& operation = node.at("OperationType").as_string();
  if (equal_ignoring_case(operation, "TensorContraction")) {
    read_contraction(node, type);
  } else if (!equal_ignoring_case(operation, "GEMM")) {
    type.why_no_gemm = fmt::format("OperationType {:.60} is not a matrix product", operation);
  }
  read_conjugates(node, type);
  read_epilogue_support(node, dialect, type);
  // DataType is what is multiplied, and DataTypeA and DataTypeB what is stored.
  if (const std::string data = tensile_type_name(node.at("DataType"), dialect); data != type.types.a)
    type.extras.push_back("inputs that are converted to " + data);
  for (const ConfigNode& entry : node.entries()) {
    if (std::ranges::count(extra_type_keys, entry.key) != 0) {
      if (is_switched_on(entry)) type.extras.push_back(entry.key);
    } else if (std::ranges::count(understood_type_keys, entry.key) == 0) {
      type.unknown_keys.push_back(entry.key);
      if (find_ignoring_case(understood_type_keys, entry.key)) {
        entry.fail(fmt::format("unknown key '{}'; {}", entry.key, suggest_name(entry.key, understood_type_keys)));
      }
    }
  }
  return type;
}

}  // namespace gpuperf::gemm
