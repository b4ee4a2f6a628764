#pragma once

#include <string>

#include "gemm/check/placement.hpp"
#include "gemm/check/reference.hpp"
#include "gemm/check/testbed.hpp"

namespace gpuperf::gemm {

struct Verdict {
  std::string failure;  ///< Empty for a pass.
  double relative_rms_error = 0;

  bool passed() const { return failure.empty(); }
};

/// Holds kernels to the Reference on one kind of data.
///
/// D, the workspace, the gaps in all matrices and a guard band round each start as NaNs, as does C if beta is 0.
/// A pass needs every element within its tolerance, nothing else written, and on random data an RMS error within
/// twice that of plain arithmetic.
class Checker {
 public:
  /// Throws OutOfDeviceMemory.
  Checker(Testbed& testbed, const Problem& problem, DataKind kind);

  /// What kernels are to be prepared for. It is the given problem, with other non-zero scalars if they would make the
  /// result inexact or overflow it, and with batch entries moved apart if they overlap in part.
  const Problem& problem() const { return problem_; }

  Verdict check(const Runnable& kernel);

  /// For a vendor's kernel, which promises no bound: only that it computes this product and not another.
  Verdict check_roughly(const Runnable& kernel);

  /// What checking the problem needs of the device's memory.
  static std::size_t bytes_needed(const Problem& problem);

 private:
  kernels::PatternedMatrix patterned(const Placement::Matrix& matrix, kernels::PatternAxis rows,
                                     kernels::PatternAxis columns) const;
  kernels::PatternedMatrix like_d(const Placement::Matrix& matrix) const;
  kernels::PatternAxis class_axis(std::uint64_t salt, const Placement::Matrix& operand, std::int64_t step) const;
  Verdict run_and_inspect(const Runnable& kernel, const kernels::Expectation* expectations);
  std::string describe_element(std::uint64_t address) const;

  Testbed& testbed_;
  DataKind kind_;
  Problem problem_;
  Placement placement_;
  std::byte* base_;
  Reference reference_;
  Operands operands_;
  const void* c_table_ = nullptr;
  const kernels::Expectation* strict_ = nullptr;
  const kernels::Expectation* rough_ = nullptr;
};

}  // namespace gpuperf::gemm
