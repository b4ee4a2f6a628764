#include "gemm/check/reference.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include "base/parallel.hpp"
#include "gemm/check/error_bound.hpp"
#include "gemm/check/real_products.hpp"
#include "gemm/problem/element.hpp"

namespace gpuperf::gemm {
namespace {

/// A very long k gets fewer, to bound the host's time and memory.
std::int64_t class_count(std::int64_t k) {
  if (k <= 1 << 18) return 32;
  return k <= 1 << 22 ? 8 : 2;
}

/// To the nearest value with TF32's 11 bits.
float rounded_to_tf32(float value) {
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + 0x1000) & ~0x1FFFU);
}

template <class Element, class Out>
class ReferenceBuilder {
 public:
  ReferenceBuilder(const Problem& problem, DataKind kind, Reference& reference)
      : problem_(problem),
        kind_(kind),
        reference_(reference),
        classes_(reference.classes),
        parts_(parts_of(problem)),
        a_(conjugated_if(problem.conjugate_a, draw<Element>(Side::a, problem.k, reference.a_prototypes), parts_)),
        b_(conjugated_if(problem.conjugate_b, draw<Element>(Side::b, problem.k, reference.b_prototypes), parts_)),
        c_(draw<Out>(Side::c, classes_, reference.c_table)) {
    if (problem.bias) draw_bias();
  }

  void build() {
    const auto count = static_cast<std::size_t>(classes_ * classes_ * parts_);
    std::vector<double> plain_errors(count);
    reference_.expectations.resize(count);
    parallel_for(
        count / parts_, [&](std::size_t index) { work_out(index, &plain_errors[index * parts_]); },
        problem_.k < 256 ? 1 : core_count());
    for (std::size_t i = 0; i < count; ++i) {
      const double square = plain_errors[i] * plain_errors[i];
      reference_.mean_square_value += std::pow(reference_.expectations[i].value, 2) / static_cast<double>(count);
      reference_.plain_mean_square_error += square / static_cast<double>(count);
      reference_.plain_largest_square_error = std::max(reference_.plain_largest_square_error, square);
    }
  }

 private:
  using Accumulator = AccumulatorOf<Element>;
  using Exact = std::conditional_t<std::is_same_v<Element, double>, long double, double>;

  template <class Stored>
  std::vector<Accumulator> draw(Side side, std::int64_t length, std::vector<std::byte>& stored) const {
    std::vector<Accumulator> values(classes_ * length * parts_);
    stored.resize(values.size() * sizeof(Stored));
    auto* elements = reinterpret_cast<Stored*>(stored.data());
    const double least_scale = std::ldexp(1.0, reference_.scaling.least_exponent * (side == Side::c ? 2 : 1));
    const auto draw_prototype = [&](std::size_t prototype) {
      for (std::int64_t at = 0; at < length * parts_; ++at) {
        const std::size_t i = prototype * length * parts_ + at;
        const double value = prototype_value(
            kind_, {side, static_cast<int>(prototype), at / parts_, length, static_cast<int>(at % parts_)});
        elements[i] = rounded<Stored>(static_cast<Accumulator>(value * least_scale));
        values[i] = widened(elements[i]);
      }
    };
    parallel_for(classes_, draw_prototype, length < 256 ? 1 : core_count());
    return values;
  }

  /// With whole numbers it is as large as a typical result, so that a wrong one shows everywhere. Otherwise it is as
  /// small as the least, so that it hides no error of the product.
  void draw_bias() const {
    const int exponent = reference_.scaling.least_exponent * (kind_ == DataKind::whole_numbers ? 1 : 2);
    reference_.bias_table.resize(classes_ * sizeof(Out));
    for (int i = 0; i < classes_; ++i) {
      const double value = std::ldexp(prototype_value(kind_, {Side::c, i, classes_, classes_ + 1}), exponent);
      reinterpret_cast<Out*>(reference_.bias_table.data())[i] = rounded<Out>(static_cast<Accumulator>(value));
    }
  }

  static double as_stored(Accumulator value) { return widened(rounded<Out>(value)); }

  Accumulator as_multiplied(Accumulator factor) const {
    return problem_.type == Type::tf32gemm ? rounded_to_tf32(static_cast<float>(factor)) : factor;
  }

  /// Tensor cores round toward zero, which only an f32 D of 16-bit inputs shows. Doing so at every second product
  /// loses about as much as Ampere's, and more than Hopper's.
  Accumulator plain_sum(Accumulator sum, Accumulator product, std::int64_t k) const {
    const Accumulator nearest = sum + product;
    const bool truncates = !std::is_same_v<Element, Out> && k % 2 == 1;
    return truncates && std::abs(nearest) > std::abs(Exact{sum} + product) ? std::nextafter(nearest, Accumulator{0})
                                                                           : nearest;
  }

  /// One part of a dot product, and the same in plain arithmetic.
  std::pair<BoundedSum<Exact>, Accumulator> dot_product(std::size_t index, int part) const {
    const Accumulator* a = a_.data() + index / classes_ * problem_.k * parts_;
    const Accumulator* b = b_.data() + index % classes_ * problem_.k * parts_;
    BoundedSum<Exact> exact;
    Accumulator plain = 0;
    const std::int64_t depth = problem_.alpha == 0 ? 0 : problem_.k;  // as in BLAS, A and B then do not count
    const bool needs_plain = is_random(kind_);                        // subnormal products would take long
    for (std::int64_t k = 0; k < depth; ++k) {
      for_each_real_product(a + k * parts_, b + k * parts_, parts_, part, [&](Accumulator x, Accumulator y) {
        exact.add(static_cast<Exact>(x) * y);
        if (needs_plain) plain = plain_sum(plain, as_multiplied(x) * as_multiplied(y), k);
      });
    }
    return {exact, plain};
  }

  /// Sets the expectation of each part of one element, and the error of plain arithmetic.
  void work_out(std::size_t index, double* plain_errors) const {
    std::array<BoundedSum<Exact>, 2> product;
    std::array<BoundedSum<Exact>, 2> c;
    std::array<Accumulator, 2> plain{};
    for (int part = 0; part < parts_; ++part) {
      std::tie(product.at(part), plain.at(part)) = dot_product(index, part);
      c.at(part).add(c_[index * parts_ + part]);
    }
    const auto alpha = static_cast<Accumulator>(problem_.alpha);
    const auto beta = static_cast<Accumulator>(problem_.beta);
    const ImaginaryParts imaginary = imaginary_parts(problem_, kind_);
    const auto bound = kind_ == DataKind::whole_numbers ? exact_data_bound : rounding_bound;
    for (int part = 0; part < parts_; ++part) {
      BoundedSum<Exact> sum;
      sum.add_scaled({alpha, imaginary.alpha}, product.data(), part);
      sum.add_scaled({beta, imaginary.beta}, c.data(), part);
      const auto value = static_cast<double>(sum.value);
      const std::size_t at = index * parts_ + part;
      reference_.expectations[at] = {value,
                                     std::isfinite(value) ? bound(problem_, static_cast<double>(sum.magnitude)) : 0};
      plain_errors[part] = is_random(kind_) ? as_stored(alpha * plain.at(part) + beta * c_[at]) - value : 0;
    }
  }

  const Problem& problem_;
  DataKind kind_;
  Reference& reference_;
  std::int64_t classes_;
  int parts_;
  std::vector<Accumulator> a_;
  std::vector<Accumulator> b_;
  std::vector<Accumulator> c_;
};

}  // namespace

Reference::Reference(const Problem& problem, DataKind kind)
    : classes(class_count(problem.k)),
      scaling(scaling_of(kind, input_type(problem))),
      epilogue(epilogue_bound(problem)) {
  // Such a result is exact until it is stored, and must then be the nearest value.
  if (kind == DataKind::whole_numbers && !problem.bias && epilogue.activation_roundoff == 0)
    epilogue.store_roundoff = epilogue.underflow = 0;
  with_element_types(problem, [&]<class Element, class Out>(Element /*zero*/, Out /*zero*/) {
    ReferenceBuilder<Element, Out>(problem, kind, *this).build();
  });
}

}  // namespace gpuperf::gemm
