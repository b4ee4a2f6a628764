#include "gemm/check/prototypes.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "kernels/gemm/check/patterns.hpp"

namespace gpuperf::gemm {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

std::uint64_t counter_of(PrototypeElement at) {
  return static_cast<std::uint64_t>(at.k | std::int64_t{at.prototype} << 40 | static_cast<std::int64_t>(at.side) << 50 |
                                    std::int64_t{at.part} << 54);
}

double ordinary_value(PrototypeElement at) { return kernels::uniform_value(counter_of(at)); }

/// From 0 to `count` - 1, and independent of the ordinary value.
int drawn_below(int count, PrototypeElement at) { return static_cast<int>(kernels::scramble(~counter_of(at)) % count); }

int by_prototype(const std::array<int, 8>& choices, PrototypeElement at) { return choices.at(at.prototype % 8); }

double whole_value(PrototypeElement at) {
  // Stretches of 32, 64 and 128 differ, in A and B alike so that their scales never cancel. In a very long sum the
  // smallest would be lost in the rounding to a 16-bit D.
  const bool has_stretches = at.side != Side::c && at.length <= 1 << 16;
  return std::ldexp(drawn_below(7, at) - 3, has_stretches ? -kernels::hashed_exponent(0, at.k, 32 | 64 | 128) : 0);
}

double hostile_value(PrototypeElement at) {
  const double ordinary = ordinary_value(at);
  const auto ordinary_unless = [&](bool is_special, double special) { return is_special ? special : ordinary; };
  const std::int64_t k = at.k;
  const std::int64_t huge_at = at.side == Side::a ? 5 : 70;
  const std::int64_t zero_at = at.side == Side::a ? 70 : 5;
  const std::int64_t rare_phase = at.side == Side::a ? 3 : 11;
  if (k % 389 == zero_at) return 0;
  switch (at.prototype) {
    case 0:
      return k % 37 == rare_phase ? ordinary * 0x1p-30 : 0;
    case 1:
      return k % 389 == huge_at ? 0x1p40 : ordinary;
    case 2:
      return k / 64 % 5 == 3 ? std::ldexp(ordinary, drawn_below(121, at) - 60) : ordinary;
    case 3:
      return k % 101 == rare_phase + 10 ? ordinary * 0x1p-127 : 0;
    case 4:
      return ordinary_unless(at.length > 128 && k == at.length - 1 - rare_phase, infinity);
    case 5:
      return ordinary_unless(at.length > 128 && k == at.length - 2 - rare_phase, not_a_number);
    case 6:
      return ordinary * 0x1p-12;
    case 7:  // meets one of the few tiny elements in a step of B
      return ordinary_unless(at.side == Side::a && k == 4 * 37 + 11, infinity);
    case 8:
      return 0;
    default:
      return ordinary;
  }
}

/// Exponents are spread over the span, or in a quarter of the prototypes one element towers over the rest.
double wide_value(PrototypeElement at) {
  const int span = by_prototype({40, 150, 8, 16, 24, 30, 60, 100}, at);
  const bool is_peak = at.k == std::int64_t{at.prototype} * 7 % at.length;
  const int peaked_drop = is_peak ? 0 : span;
  return std::ldexp(ordinary_value(at), 20 - (at.prototype >= 24 ? peaked_drop : drawn_below(span + 1, at)));
}

/// Zeros hide a wide partner's large elements, and leave the result to its small ones.
double sparse_value(PrototypeElement at) {
  if (at.prototype == 6) return 0;
  if (at.prototype == 7) return at.k == at.length / 2 ? 1 : 0;
  return drawn_below(by_prototype({1, 2, 1, 1, 1, 16, 1, 2}, at), at) == 0 ? ordinary_value(at) : 0;
}

double both_wide_value(PrototypeElement at) {
  const int half_span = 32 - at.prototype / 2 * 2;
  if (at.prototype % 2 == 1) return std::ldexp(ordinary_value(at), drawn_below(2 * half_span + 1, at) - half_span);
  const auto exponent = static_cast<int>(std::lround(half_span * kernels::uniform_value(~at.k)));
  return std::ldexp(ordinary_value(at), at.side == Side::a ? exponent : -exponent);
}

/// A large element of the first two prototypes dominates every result, except with the other side's like.
double outlier_value(PrototypeElement at) {
  const bool is_a = at.side == Side::a;
  const bool is_large = at.k == (is_a ? at.length / 3 : at.length - 1);
  const bool meets_large = at.k == (is_a ? at.length - 1 : at.length / 3);
  if (is_large && at.prototype < 4)
    return std::array{0x1p40, 0x1p28, is_a ? -infinity : infinity, not_a_number}.at(at.prototype);
  if (meets_large && at.prototype < 2) return at.prototype == 0 ? 0 : ordinary_value(at) * 0x1p-28;
  return ordinary_value(at);
}

double huge_value(PrototypeElement at) {
  constexpr double below_one = 1 - 0x1p-24;  // makes the largest f32, which rounds up to Inf in any narrower type
  const double fraction = std::clamp(1.25 * ordinary_value(at), -below_one, below_one);
  return std::ldexp(fraction, by_prototype({128, -126, 127, 120, 100, 64, 0, -64}, at));
}

/// Small enough for its sum with the largest f32 to stay finite.
double minute_value(PrototypeElement at) {
  const int most = -2 - static_cast<int>(std::bit_width(static_cast<std::uint64_t>(at.length)));
  return std::ldexp(ordinary_value(at), by_prototype({most, -126, most - 20, -64, -100, -120, -135, -143}, at));
}

}  // namespace

std::string_view name_of(DataKind kind) {
  constexpr std::array<std::string_view, 11> names = {"whole-number",   "random", "positive",  "hostile",
                                                      "wide-A",         "wide-B", "both-wide", "rare-outlier",
                                                      "near-underflow", "huge-A", "huge-B"};
  return names.at(static_cast<std::size_t>(kind));
}

double prototype_value(DataKind kind, PrototypeElement element) {
  const bool is_a = element.side == Side::a;
  if (element.side == Side::c && kind != DataKind::whole_numbers && !is_random(kind))
    return drawn_below(4, element) == 0 ? ordinary_value(element) : 0;  // or C would hide every tiny product
  switch (kind) {
    case DataKind::whole_numbers:
      return whole_value(element);
    case DataKind::signed_random:
      return ordinary_value(element);
    case DataKind::positive_random:
      return std::abs(ordinary_value(element));
    case DataKind::hostile:
      return hostile_value(element);
    case DataKind::wide_a:
    case DataKind::wide_b:
      return is_a == (kind == DataKind::wide_a) ? wide_value(element) : sparse_value(element);
    case DataKind::wide_both:
      return both_wide_value(element);
    case DataKind::rare_outliers:
      return outlier_value(element);
    case DataKind::near_underflow:
      return std::ldexp(ordinary_value(element), by_prototype({-64, -64, -60, -56, -70, -50, 0, -64}, element));
    case DataKind::huge_a:
    case DataKind::huge_b:
      return is_a == (kind == DataKind::huge_a) ? huge_value(element) : minute_value(element);
  }
  return not_a_number;
}

std::int64_t rare_class_count(DataKind kind, std::int64_t classes) {
  return kind == DataKind::rare_outliers ? std::min<std::int64_t>(classes / 2, 4) : 0;
}

Scaling scaling_of(DataKind kind, ElementType type) {
  const bool is_f16 = type == ElementType::f16;
  const bool has_room = kind == DataKind::whole_numbers || (is_random(kind) && !is_f16);
  if (has_room) return {.levels = 511, .least_exponent = -8};
  return {.levels = 1 | 64 | 128, .least_exponent = -4};  // the largest scale is 1
}

}  // namespace gpuperf::gemm
