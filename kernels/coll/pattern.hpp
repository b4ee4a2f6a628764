#pragma once

// Inputs whose reduction has one exact answer in any order of operations, and that answer. Both are functions of the
// seed and the element's index alone, so each rank can check its output without hearing from the others.

#include "kernels/common/types.hpp"

namespace gpuperf::kernels {

/// Numbered as NCCL numbers them.
enum class Reduction : int { sum, prod, max, min, avg, none };

struct NumberFormat {
  int bytes;
  bool is_signed;
  int mantissa_bits;  ///< 0 for integers.

  /// Every whole number from 0 to this one is exact.
  GPUPERF_DEVICE constexpr u32 exact_limit() const {
    const int bits = mantissa_bits > 0 ? mantissa_bits + 1 : 8 * bytes - static_cast<int>(is_signed);
    return (u32{1} << smaller(bits, 24)) - 1;
  }

  /// Rounds to the nearest number, ties to even; an integer is truncated.
  GPUPERF_DEVICE u64 encode(double value) const {
    if (mantissa_bits == 0 || value == 0) return static_cast<u64>(static_cast<i64>(value));
    const union {
      double number;
      u64 bits;
    } wide{value};
    if (bytes == 8) return wide.bits;
    const int bias = (1 << (8 * bytes - 2 - mantissa_bits)) - 1;
    const int exponent = static_cast<int>(wide.bits >> 52 & 0x7FF) - 1023 + bias;
    const u64 significand = (wide.bits & ((u64{1} << 52) - 1)) | u64{1} << 52;
    const int dropped = 52 - mantissa_bits + larger(1 - exponent, 0);
    const u64 kept = (significand + (u64{1} << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped;
    return (wide.bits >> 63 << (8 * bytes - 1)) + (static_cast<u64>(larger(exponent - 1, 0)) << mantissa_bits) + kept;
  }
};

/// To each element a run of ranks contributes, which starts at a random one. The others give the neutral value, which
/// keeps sums exact in narrow types and the check's cost bounded however many ranks there are.
class Pattern {
 public:
  Pattern() = default;
  GPUPERF_DEVICE Pattern(NumberFormat format, Reduction reduction, int ranks, u64 seed)
      : format_(format), reduction_(reduction), ranks_(static_cast<u32>(ranks)), seed_(scramble(seed)) {
    constexpr u32 most_contributors = 16;
    const u32 limit = format.exact_limit();
    u32 room = limit / 2;
    if (reduction == Reduction::prod) {
      room = 0;
      for (u32 product = 3; product <= limit; product *= 3) ++room;
    }
    // An average is a sum of inputs times the rounded 1 / ranks. Only two equal powers of two keep that exact.
    has_inexact_share_ = reduction == Reduction::avg && format.mantissa_bits > 0 && (ranks_ & (ranks_ - 1)) != 0;
    contributors_ = smaller(smaller(ranks_, most_contributors), has_inexact_share_ ? 2 : room);
    largest_term_ = limit / contributors_;
  }

  GPUPERF_DEVICE int element_bytes() const { return format_.bytes; }

  /// Only the low element_bytes() count.
  GPUPERF_DEVICE u64 input_bits(int rank, i64 index) const {
    const u64 random = scramble(seed_ + static_cast<u64>(index));
    if (reduction_ == Reduction::none) return scramble(random + static_cast<u64>(rank));
    const u32 first = below(ranks_, random);
    const u32 place = static_cast<u32>(rank) + (static_cast<u32>(rank) < first ? ranks_ : 0) - first;
    return format_.encode(place < contributors_ ? term(random, place) : neutral());
  }

  GPUPERF_DEVICE u64 reduced_bits(i64 index) const {
    const u64 random = scramble(seed_ + static_cast<u64>(index));
    double result = neutral();
    for (u32 place = 0; place < contributors_; ++place) result = combine(result, term(random, place));
    return format_.encode(reduction_ == Reduction::avg ? result / ranks_ : result);
  }

 private:
  GPUPERF_DEVICE static u32 below(u32 bound, u64 random) { return static_cast<u32>((random >> 32) * bound >> 32); }

  GPUPERF_DEVICE double lowest() const { return format_.is_signed ? -1.0 * format_.exact_limit() : 0; }

  GPUPERF_DEVICE double neutral() const {
    if (reduction_ == Reduction::max) return lowest();
    if (reduction_ == Reduction::min) return format_.exact_limit();
    return reduction_ == Reduction::prod ? 1 : 0;
  }

  /// Never the neutral value, so that a contribution that is left out of a sum always shows.
  GPUPERF_DEVICE double term(u64 random, u32 place) const {
    if (has_inexact_share_) return 1 + static_cast<u32>(random & 1);
    const u64 own = scramble(random + place);
    if (reduction_ == Reduction::prod) return 2 + below(2, own);
    if (reduction_ == Reduction::sum || reduction_ == Reduction::avg) return 1 + below(largest_term_, own);
    return lowest() + 1 + below(static_cast<u32>(format_.exact_limit() - lowest()) - 1, own);
  }

  GPUPERF_DEVICE double combine(double left, double right) const {
    if (reduction_ == Reduction::max) return larger(left, right);
    if (reduction_ == Reduction::min) return smaller(left, right);
    return reduction_ == Reduction::prod ? left * right : left + right;
  }

  NumberFormat format_;
  Reduction reduction_;
  u32 ranks_;
  u64 seed_;
  bool has_inexact_share_;
  u32 contributors_;
  u32 largest_term_;
};

/// Consecutive elements of one rank's input, or of the reduction of all: to be written, or else compared.
struct PatternPass {
  static constexpr int all_ranks = -1;

  Pattern pattern;
  int source_rank;
  i64 first_index;
  i64 count;
  void* elements;
  u64* wrong_count;  ///< Null to write.

  /// Visits every `stride`th element from `start`, and returns how many differ.
  GPUPERF_DEVICE u64 visit(i64 start, i64 stride) const {
    const int bytes = pattern.element_bytes();
    if (bytes == 1) return visit_as<unsigned char>(start, stride);
    if (bytes == 2) return visit_as<u16>(start, stride);
    return bytes == 4 ? visit_as<u32>(start, stride) : visit_as<u64>(start, stride);
  }

  template <class Bits>
  GPUPERF_DEVICE u64 visit_as(i64 start, i64 stride) const {
    u64 wrong = 0;
    for (i64 at = start; at < count; at += stride) {
      const auto bits = static_cast<Bits>(source_rank == all_ranks ? pattern.reduced_bits(first_index + at)
                                                                   : pattern.input_bits(source_rank, first_index + at));
      Bits& element = static_cast<Bits*>(elements)[at];
      if (!wrong_count) {
        element = bits;
      } else if (element != bits) {
        ++wrong;
      }
    }
    return wrong;
  }
};

}  // namespace gpuperf::kernels
