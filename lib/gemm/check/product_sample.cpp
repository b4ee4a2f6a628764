#include "gemm/check/product_sample.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/parallel.hpp"
#include "gemm/check/error_bound.hpp"
#include "gemm/problem/element.hpp"

namespace gpuperf::gemm {
namespace {

/// Bounds the host's memory.
constexpr std::int64_t most_gathered_at_once = 1 << 22;
/// What fetching and judging an element costs, in multiplications.
constexpr double cost_of_an_element = 256;

kernels::SampledAxis with_step(kernels::SampledAxis axis, std::int64_t step) { return {axis.count, axis.size, step}; }

bool is_allowed(double found, kernels::Expectation expected, double largest) {
  if (std::isinf(expected.tolerance)) return true;
  if (std::isnan(expected.value)) return std::isnan(found);
  if (std::isinf(found)) return (found > 0 ? expected.value : -expected.value) + expected.tolerance > largest;
  return std::abs(found - expected.value) <= expected.tolerance;
}

}  // namespace

ProductSample::ProductSample(Testbed& testbed, const Problem& problem, const Placement& placement,
                             const std::byte* base, double multiplications)
    : testbed_(testbed),
      problem_(problem),
      placement_(placement),
      base_(base),
      entries_{has_empty_output(problem) ? 0 : std::min<std::int64_t>(problem.batch, 3), problem.batch} {
  if (entries_.count == 0) return;
  const double elements = multiplications / (static_cast<double>(problem.k * parts_ * parts_) + cost_of_an_element) /
                          static_cast<double>(entries_.count);
  const auto share = [](double count, std::int64_t size) {
    return static_cast<std::int64_t>(std::clamp(count, 1.0, static_cast<double>(size)));
  };
  rows_ = {share(std::sqrt(elements), problem.m), problem.m};
  columns_ = {share(std::sqrt(elements), problem.n), problem.n};
  const std::vector<double> bias =
      problem.bias ? gather(placement.bias, 0, with_step(rows_, 1), {1, 1}) : std::vector<double>(rows_.count);
  for (std::int64_t i = 0; i < entries_.count; ++i) {
    const std::vector<Sum> products = dot_products(entries_.index(i));
    const std::vector<double> c =
        problem.beta == 0 ? std::vector<double>(products.size()) : gather_like_d(placement.c, entries_.index(i));
    for (std::size_t at = 0; at < products.size(); ++at)
      expectations_.push_back(expectation_of(products[at], c[at], bias[at / parts_ / columns_.count]));
  }
}

Verdict ProductSample::inspect() const {
  long double squared_error = 0;
  long double squared_value = 0;
  long double squared_shares = 0;
  const kernels::Expectation* expected = expectations_.data();
  for (std::int64_t i = 0; i < entries_.count; ++i) {
    const std::vector<double> found = gather_like_d(placement_.d, entries_.index(i));
    for (std::int64_t at = 0; at < std::ssize(found); ++at, ++expected) {
      if (!is_allowed(found[at], *expected, traits_of(output_type(problem_)).largest)) {
        return {fmt::format("row {}, column {} of entry {} is {:.9g}, and should be within {:.2g} of {:.9g}",
                            rows_.index(at / parts_ / columns_.count), columns_.index(at / parts_ % columns_.count),
                            entries_.index(i), found[at], expected->tolerance, expected->value)};
      }
      const long double value = expected->value;
      if (!std::isfinite(found[at] - value + expected->tolerance)) continue;
      squared_error += (found[at] - value) * (found[at] - value);
      squared_value += value * value;
      if (expected->tolerance > 0) squared_shares += std::pow((found[at] - value) / expected->tolerance, 2);
    }
  }
  return {.relative_rms_error = squared_value > 0 ? static_cast<double>(std::sqrt(squared_error / squared_value)) : 0,
          .rms_share_of_bound =
              static_cast<double>(std::sqrt(squared_shares / std::max<std::size_t>(expectations_.size(), 1)))};
}

std::vector<double> ProductSample::gather(const Placement::Matrix& matrix, std::int64_t offset,
                                          kernels::SampledAxis rows, kernels::SampledAxis columns) const {
  std::vector<double> sample(rows.count * columns.count * parts_);
  auto* on_device = reinterpret_cast<double*>(testbed_.tables.reserve(sample.size() * sizeof(double)));
  const std::byte* first = base_ + matrix.first_offset + offset * parts_ * bytes_of(matrix.type);
  testbed_.passes.run(matrix.type, kernels::GatherSample{first, rows, columns, parts_, on_device});
  testbed_.device.download(sample.data(), on_device, sample.size() * sizeof(double));
  return sample;
}

std::vector<double> ProductSample::gather_like_d(const Placement::Matrix& matrix, std::int64_t entry) const {
  return gather(matrix, entry * matrix.layout.stride, with_step(rows_, 1), with_step(columns_, matrix.layout.ld));
}

std::vector<ProductSample::Sum> ProductSample::dot_products(std::int64_t entry) const {
  std::vector<Sum> sums(rows_.count * columns_.count * parts_);
  const std::int64_t piece = std::max<std::int64_t>(most_gathered_at_once / (rows_.count + columns_.count), 1);
  // As in BLAS, A and B do not count if alpha is 0.
  for (std::int64_t first_k = 0; first_k < problem_.k && problem_.alpha != 0; first_k += piece) {
    const std::int64_t depth = std::min(piece, problem_.k - first_k);
    const auto lines_of = [&](const Placement::Matrix& matrix, kernels::OperandSteps steps, kernels::SampledAxis lines,
                              bool conjugates) {
      std::vector<double> values = gather(matrix, entry * steps.entry + first_k * steps.k, with_step(lines, steps.line),
                                          {depth, depth, steps.k});
      return conjugated_if(conjugates, std::move(values), parts_);
    };
    const std::vector<double> a = lines_of(placement_.a, placement_.steps_in_a(), rows_, problem_.conjugate_a);
    const std::vector<double> b = lines_of(placement_.b, placement_.steps_in_b(), columns_, problem_.conjugate_b);
    const std::int64_t line_length = depth * parts_;
    parallel_for(rows_.count, [&](std::size_t row) {
      for (std::int64_t at = 0; at < columns_.count * parts_; ++at) {
        const double* from_a = &a[row * line_length];
        const double* from_b = &b[at / parts_ * line_length];
        const auto part = static_cast<int>(at % parts_);
        Sum sum = sums[row * columns_.count * parts_ + at];
        for (std::int64_t k = 0; k < line_length; k += parts_)
          for_each_real_product(from_a + k, from_b + k, parts_, part, [&](long double x, double y) { sum.add(x * y); });
        sums[row * columns_.count * parts_ + at] = sum;
      }
    });
  }
  return sums;
}

kernels::Expectation ProductSample::expectation_of(Sum product, double c, double bias) const {
  const long double alpha = rounded_to(accumulator_type(problem_), problem_.alpha);
  const long double beta = rounded_to(accumulator_type(problem_), problem_.beta);
  const long double value = alpha * product.value + beta * c;
  const long double magnitude = std::abs(alpha) * product.magnitude + std::abs(beta * c);
  // Whether such a sum overflows depends on its order, and no bound holds.
  if (std::isfinite(value + bias) &&
      std::max(magnitude + std::abs(bias), product.magnitude) > traits_of(accumulator_type(problem_)).largest)
    return {0, std::numeric_limits<double>::infinity()};
  return epilogue_bound(problem_).after(
      {static_cast<double>(value), rounding_bound(problem_, static_cast<double>(magnitude))}, bias);
}

}  // namespace gpuperf::gemm
