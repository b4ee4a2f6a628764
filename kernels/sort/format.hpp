#pragma once

#include "kernels/sort/arguments.hpp"

namespace gpuperf::kernels::radix {

template <int Bytes>
struct Storage {
  using Type = Vector<u32, Bytes / 4>;
};
template <>
struct Storage<0> {
  using Type = u8;
};
template <>
struct Storage<1> {
  using Type = u8;
};
template <>
struct Storage<2> {
  using Type = u16;
};
template <>
struct Storage<4> {
  using Type = u32;
};
template <>
struct Storage<8> {
  using Type = u64;
};

/// A key's bits, changed so that their order as unsigned numbers is the order wanted. The two zeros become one.
template <class Key>
GPUPERF_DEVICE constexpr Key ordered_bits(Key key, KeyKind kind, bool descending) {
  constexpr Key sign = Key{1} << (8 * sizeof(Key) - 1);
  if (kind == KeyKind::floating) {
    key = static_cast<Key>(key > sign ? ~key : key | sign);
  } else if (kind == KeyKind::signed_integer) {
    key ^= sign;
  }
  return static_cast<Key>(descending ? ~key : key);
}

/// What a kernel is compiled for. Offsets of 4 bytes serve for fewer than 2^30 items.
template <int KeyBytes, KeyKind Kind, bool Descending, int ValueBytes, int OffsetBytes>
struct Format {
  using Key = typename Storage<KeyBytes>::Type;
  using Value = typename Storage<ValueBytes>::Type;
  using Offset = typename Storage<OffsetBytes>::Type;
  static constexpr int key_bytes = KeyBytes;
  static constexpr int key_bits = 8 * KeyBytes;
  static constexpr int value_bytes = ValueBytes;
  static constexpr int tables = code_tables(KeyBytes, Kind);
  static constexpr bool has_codes = tables > 0;

  /// For integers it is its own inverse.
  GPUPERF_DEVICE static constexpr Key ordered(Key key) { return ordered_bits(key, Kind, Descending); }
};

/// A bit for each byte of `bits` that is not zero.
GPUPERF_DEVICE constexpr u32 places_of(u64 bits) {
  u32 places = 0;
  for (int place = 0; place < most_places; ++place)
    places |= (bits >> digit_bits * place & 0xFF) != 0 ? 1U << place : 0;
  return places;
}

}  // namespace gpuperf::kernels::radix
