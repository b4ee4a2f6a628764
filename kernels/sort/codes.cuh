#pragma once

// A code is a number that never falls as keys rise, and whose top bits say which bucket a key belongs to.
//
// Evenly spread keys are their own codes. For others the code is the share of all keys that lie below, estimated as
// an arithmetic coder would, from how often each digit occurs in each place. Buckets then come out about equal, but
// for keys so frequent that each has a bucket to itself, where nothing is left to sort.

#include "kernels/sort/block.cuh"

namespace gpuperf::kernels::radix {

/// A digit's share of the range 0 to 2^16: the start in the upper half of a word, and the width in the lower.
GPUPERF_DEVICE u32 pack_interval(u32 start, u32 width) { return start << 16 | width; }

GPUPERF_DEVICE u32 bucket_of(u32 code, int bits) { return static_cast<u32>(u64{code} << bits >> 32); }

/// An f64's exponent runs on into its second byte, whose frequencies so depend on the first. That place has a table for
/// each sign and each parity of the first byte, which tells apart any 32 binades in a row.
constexpr int dependent_place = most_places - 2;

/// Where a key's digit is in the tables.
template <class Format>
GPUPERF_DEVICE u32 entry_of(typename Format::Key ordered, int place) {
  const auto half = static_cast<u32>(u64{ordered} >> place / 4 * 32);
  u32 table = place;
  if (Format::tables == most_code_tables && place == dependent_place) {
    const u32 context = (half >> 30 & 2) | (half >> 24 & 1);
    if (context > 0) table = most_places - 1 + context;
  }
  return table * digit_values + pick_bytes(half, 0, 0x4440 + place % 4);
}

template <class Format>
class Coder {
 public:
  using Key = typename Format::Key;

  /// `intervals` is in shared memory, and is used only on the fitted route.
  GPUPERF_DEVICE Coder(Route route, const u32* intervals) : route_(route), intervals_(intervals) {}

  /// A barrier must follow.
  template <int Threads>
  GPUPERF_DEVICE static Coder load(const Arguments& arguments, int offset_bytes) {
    const Coder coder(Format::has_codes ? arguments.state->route : Route::bytes, shared_at<u32>(offset_bytes));
    if (coder.is_fitted()) {
      for (int i = thread_index(); i < Format::tables * digit_values; i += Threads) {
        shared_at<u32>(offset_bytes)[i] = arguments.intervals[i];
      }
    }
    return coder;
  }

  GPUPERF_DEVICE Route route() const { return route_; }
  GPUPERF_DEVICE bool has_buckets() const { return Format::has_codes && route_ != Route::bytes; }
  GPUPERF_DEVICE bool is_fitted() const { return Format::has_codes && route_ == Route::fitted_codes; }
  GPUPERF_DEVICE int bucket_bits(const Arguments& arguments) const {
    return static_cast<int>(is_fitted() ? arguments.fitted_bits : arguments.flat_bits);
  }

  /// These take a key's ordered bits.
  GPUPERF_DEVICE static u32 flat(Key ordered) { return static_cast<u32>(ordered >> larger(Format::key_bits - 32, 0)); }

  /// The middle of the key's interval.
  GPUPERF_DEVICE u32 fitted(Key ordered) const {
    u32 code = 1U << 31;
    GPUPERF_UNROLL
    for (int place = 0; place < Format::key_bytes; ++place) {
      const u32 interval = interval_of(ordered, place);
      code = (interval & 0xFFFF0000) + multiply_high(code, interval << 16);
    }
    return code;
  }

  GPUPERF_DEVICE u32 code(Key ordered) const { return is_fitted() ? fitted(ordered) : flat(ordered); }

  /// Whether no other key can share this one's bucket.
  GPUPERF_DEVICE bool has_own_bucket(Key ordered, int bits) const {
    const u32 bucket = bucket_of(code(ordered), bits);
    return bucket_of(code(ordered - 1), bits) != bucket && bucket_of(code(ordered + 1), bits) != bucket;
  }

  /// A quicker test, for a fitted code, that passes over some such keys: the key's interval is over two buckets wide.
  GPUPERF_DEVICE bool surely_has_own_bucket(Key ordered, int bits) const {
    constexpr u32 rounding = 4 * most_places;
    u32 width = ~0U;
    GPUPERF_UNROLL
    for (int place = 0; place < Format::key_bytes; ++place)
      width = multiply_high(width, interval_of(ordered, place) << 16);
    return width > (u64{2} << (32 - bits)) + rounding;
  }

 private:
  GPUPERF_DEVICE u32 interval_of(Key ordered, int place) const { return intervals_[entry_of<Format>(ordered, place)]; }

  Route route_;
  const u32* intervals_;
};

/// A bucket's number, split evenly over as few passes as will do.
struct BucketDigits {
  int passes;
  int width;
  int lowest_bit;  ///< In a code.

  GPUPERF_DEVICE explicit BucketDigits(int bucket_bits)
      : passes(ceil_div(bucket_bits, digit_bits)), width(ceil_div(bucket_bits, passes)), lowest_bit(32 - bucket_bits) {}

  GPUPERF_DEVICE int shift(int pass) const { return lowest_bit + pass * width; }
  GPUPERF_DEVICE u32 mask() const { return (1U << width) - 1; }
};

}  // namespace gpuperf::kernels::radix
