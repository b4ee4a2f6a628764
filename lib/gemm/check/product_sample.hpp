#pragma once

#include <vector>

#include "gemm/check/real_products.hpp"
#include "gemm/check/testbed.hpp"

namespace gpuperf::gemm {

/// Some elements of D, worked out on the host in higher precision from whatever the operands hold. They lie on a grid
/// that includes the corners, in up to three batch entries that include the first and the last.
class ProductSample {
 public:
  /// Reads the operands of the block at `base`, so it comes before the call. The sample has as many elements as
  /// `multiplications` pays for. It uses the testbed's tables.
  ProductSample(Testbed& testbed, const Problem& problem, const Placement& placement, const std::byte* base,
                double multiplications);

  /// Holds D to error_bound.hpp.
  Verdict inspect() const;

 private:
  using Sum = BoundedSum<long double>;

  /// As [row][column][part].
  std::vector<double> gather(const Placement::Matrix& matrix, std::int64_t offset, kernels::SampledAxis rows,
                             kernels::SampledAxis columns) const;
  std::vector<double> gather_like_d(const Placement::Matrix& matrix, std::int64_t entry) const;
  std::vector<Sum> dot_products(std::int64_t entry) const;
  kernels::Expectation expectation_of(Sum product, double c, double bias) const;

  Testbed& testbed_;
  const Problem& problem_;
  const Placement& placement_;
  const std::byte* base_;
  int parts_ = parts_of(problem_);
  kernels::SampledAxis entries_;
  kernels::SampledAxis rows_{};
  kernels::SampledAxis columns_{};
  std::vector<kernels::Expectation> expectations_;  ///< [entry][row][column][part]
};

}  // namespace gpuperf::gemm
