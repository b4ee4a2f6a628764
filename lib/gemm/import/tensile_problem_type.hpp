#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/config_node.hpp"
#include "gemm/import/foreign_types.hpp"
#include "gemm/problem/problem.hpp"

namespace gpuperf::gemm {

/// Kernels that take their activation from each call.
inline constexpr std::string_view any_tensile_activation = "all";

/// The ProblemType of a Tensile config or logic file.
struct TensileProblemType {
  std::string why_no_gemm;  ///< Empty for a matrix product, to which the rest applies.
  ForeignTypes types;
  bool transpose_a = false;
  bool transpose_b = false;
  bool conjugate_a = false;  ///< Never for a real type.
  bool conjugate_b = false;
  bool batched = false;  ///< Whether sizes are [M, N, batch, K] rather than [M, N, K].
  Batching batching = Batching::strided;
  bool uses_beta = true;
  // What the kernels are built to take. A call may do without.
  bool has_bias = false;  ///< Along M.
  bool has_bias_for_each_entry = false;
  std::vector<std::string> bias_types;  ///< As plain_type_name gives them. Empty if they are not listed.
  bool has_alpha_vector = false;
  std::string activation = "none";  ///< In lower case.
  std::vector<std::string> extras;  ///< What gpuperf's kernels lack, as in "UseE".
  std::vector<std::string> unknown_keys;
};

/// Logic files number the types, and hipBLASLt's numbers differ from rocBLAS's.
enum class TensileDialect : std::uint8_t { rocblas, hipblaslt };

TensileProblemType read_tensile_problem_type(const ConfigNode& node, TensileDialect dialect = TensileDialect::rocblas);

}  // namespace gpuperf::gemm
