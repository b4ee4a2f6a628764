#include "gemm/check/reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "base/parallel.hpp"
#include "gemm/element.hpp"

namespace gpuperf::gemm {
namespace {

enum class Side : std::uint8_t { a, b, c };

/// A very long k gets fewer, to bound the host's time and memory.
std::int64_t class_count(std::int64_t k) {
  if (k <= 1 << 18) return 32;
  return k <= 1 << 22 ? 8 : 2;
}

double hostile_value(Side side, std::int64_t prototype, std::int64_t k, std::int64_t k_count, std::uint64_t counter) {
  const double ordinary = kernels::uniform_value(counter);
  const std::int64_t huge_at = side == Side::a ? 5 : 70;
  const std::int64_t zero_at = side == Side::a ? 70 : 5;
  const std::int64_t rare_phase = side == Side::a ? 3 : 11;
  if (k % 389 == zero_at) return 0;
  switch (prototype) {
    case 0:
      return k % 37 == rare_phase ? ordinary * 0x1p-30 : 0;
    case 1:
      return k % 389 == huge_at ? 0x1p40 : ordinary;
    case 2:
      return k / 64 % 5 == 3 ? std::ldexp(ordinary, static_cast<int>(kernels::scramble(~counter) % 121) - 60)
                             : ordinary;
    case 3:
      return k % 101 == rare_phase + 10 ? ordinary * 0x1p-130 : 0;
    case 4:
      return k_count > 128 && k == k_count - 1 - rare_phase ? std::numeric_limits<double>::infinity() : ordinary;
    case 5:
      return k_count > 128 && k == k_count - 2 - rare_phase ? std::numeric_limits<double>::quiet_NaN() : ordinary;
    case 6:
      return ordinary * 0x1p-12;
    case 7:  // meets one of the few tiny elements in a step of B
      return side == Side::a && k == 4 * 37 + 11 ? std::numeric_limits<double>::infinity() : ordinary;
    default:
      return ordinary;
  }
}

double drawn_value(DataKind kind, Side side, std::int64_t prototype, std::int64_t k, std::int64_t k_count) {
  const auto counter = static_cast<std::uint64_t>(k | prototype << 40 | static_cast<std::int64_t>(side) << 50);
  if (kind == DataKind::whole_numbers) return static_cast<double>(kernels::scramble(counter) % 7) - 3;
  if (kind == DataKind::hostile && side != Side::c) return hostile_value(side, prototype, k, k_count, counter);
  const double value = kernels::uniform_value(counter);
  return kind == DataKind::positive_random ? std::abs(value) : value;
}

template <class Element>
class ReferenceBuilder {
 public:
  ReferenceBuilder(const Problem& problem, DataKind kind, Reference& reference)
      : problem_(problem),
        kind_(kind),
        reference_(reference),
        classes_(reference.classes),
        a_(draw(Side::a, problem.k, reference.a_prototypes)),
        b_(draw(Side::b, problem.k, reference.b_prototypes)),
        c_(draw(Side::c, classes_, reference.c_table)) {}

  void build() {
    const auto count = static_cast<std::size_t>(classes_ * classes_);
    std::vector<double> plain_errors(count);
    reference_.expectations.resize(count);
    parallel_for(
        count, [&](std::size_t index) { plain_errors[index] = work_out(index); }, problem_.k < 256 ? 1 : core_count());
    for (std::size_t i = 0; i < count; ++i) {
      const double square = plain_errors[i] * plain_errors[i];
      reference_.mean_square_value += std::pow(reference_.expectations[i].value, 2) / static_cast<double>(count);
      reference_.plain_mean_square_error += square / static_cast<double>(count);
      reference_.plain_largest_square_error = std::max(reference_.plain_largest_square_error, square);
    }
  }

 private:
  using Sum = SumOf<Element>;
  using Exact = std::conditional_t<std::is_same_v<Element, double>, long double, double>;

  std::vector<Sum> draw(Side side, std::int64_t length, std::vector<std::byte>& stored) const {
    std::vector<Sum> values(classes_ * length);
    stored.resize(values.size() * sizeof(Element));
    auto* elements = reinterpret_cast<Element*>(stored.data());
    for (std::int64_t i = 0; i < classes_ * length; ++i) {
      elements[i] = rounded<Element>(static_cast<Sum>(drawn_value(kind_, side, i / length, i % length, length)));
      values[i] = widened(elements[i]);
    }
    return values;
  }

  static double as_stored(Sum value) { return widened(rounded<Element>(value)); }

  /// Sets one expectation, and returns the error of plain arithmetic.
  double work_out(std::size_t index) const {
    const Sum* a = a_.data() + index / classes_ * problem_.k;
    const Sum* b = b_.data() + index % classes_ * problem_.k;
    Exact exact = 0;
    Exact magnitude = 0;
    Sum plain = 0;
    for (std::int64_t k = 0; k < problem_.k; ++k) {
      const Exact product = static_cast<Exact>(a[k]) * b[k];
      exact += product;
      magnitude += std::abs(product);
      plain += a[k] * b[k];
    }
    const auto alpha = static_cast<Sum>(problem_.alpha);
    const auto beta = static_cast<Sum>(problem_.beta);
    const Exact c_term = static_cast<Exact>(beta) * c_[index];
    const auto value = static_cast<double>(alpha * exact + c_term);
    reference_.expectations[index] =
        kind_ == DataKind::whole_numbers
            ? kernels::Expectation{as_stored(static_cast<Sum>(value)), 0}
            : kernels::Expectation{
                  value, tolerance(value, static_cast<double>(std::abs(alpha) * magnitude + std::abs(c_term)))};
    return as_stored(alpha * plain + beta * c_[index]) - reference_.expectations[index].value;
  }

  double tolerance(double value, double magnitude) const {
    if (!std::isfinite(value)) return 0;
    const double unit = std::numeric_limits<Sum>::epsilon() / (sizeof(Element) == 2 ? 1 : 2);
    const double in_sums =
        static_cast<double>(problem_.k + 2) * (unit * magnitude + std::numeric_limits<Sum>::denorm_min());
    if constexpr (std::is_same_v<Element, Half>) return in_sums + (std::abs(value) + in_sums) * 0x1p-11 + 0x1p-25;
    if constexpr (std::is_same_v<Element, BFloat16>) return in_sums + (std::abs(value) + in_sums) * 0x1p-8;
    return in_sums;
  }

  const Problem& problem_;
  DataKind kind_;
  Reference& reference_;
  std::int64_t classes_;
  std::vector<Sum> a_;
  std::vector<Sum> b_;
  std::vector<Sum> c_;
};

}  // namespace

std::string_view name_of(DataKind kind) {
  constexpr std::array<std::string_view, 4> names = {"whole-number", "random", "positive", "hostile"};
  return names.at(static_cast<std::size_t>(kind));
}

Reference::Reference(const Problem& problem, DataKind kind) : classes(class_count(problem.k)) {
  with_element_type(problem.type, [&](auto zero) { ReferenceBuilder<decltype(zero)>(problem, kind, *this).build(); });
}

}  // namespace gpuperf::gemm
