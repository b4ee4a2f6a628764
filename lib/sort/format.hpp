#pragma once

#include <array>
#include <string_view>

#include "base/integers.hpp"
#include "gpuperf/sort.hpp"
#include "kernels/sort/arguments.hpp"

namespace gpuperf::sort {

namespace radix = kernels::radix;

struct KeyTraits {
  std::string_view name;  ///< As NVBench spells it.
  std::string_view cpp_name;
  int bytes;
  radix::KeyKind kind;
};

/// In the order of KeyType.
inline constexpr auto key_traits = std::to_array<KeyTraits>({
    {"I8", "std::int8_t", 1, radix::KeyKind::signed_integer},
    {"I16", "std::int16_t", 2, radix::KeyKind::signed_integer},
    {"I32", "std::int32_t", 4, radix::KeyKind::signed_integer},
    {"I64", "std::int64_t", 8, radix::KeyKind::signed_integer},
    {"U8", "std::uint8_t", 1, radix::KeyKind::unsigned_integer},
    {"U16", "std::uint16_t", 2, radix::KeyKind::unsigned_integer},
    {"U32", "std::uint32_t", 4, radix::KeyKind::unsigned_integer},
    {"U64", "std::uint64_t", 8, radix::KeyKind::unsigned_integer},
    {"F32", "float", 4, radix::KeyKind::floating},
    {"F64", "double", 8, radix::KeyKind::floating},
});

inline const KeyTraits& traits_of(KeyType key) { return key_traits.at(static_cast<std::size_t>(key)); }
inline int key_bytes(Format format) { return traits_of(format.key).bytes; }
inline int code_tables(Format format) { return radix::code_tables(key_bytes(format), traits_of(format.key).kind); }
inline int pair_bytes(Format format) { return key_bytes(format) + format.value_bytes; }

/// The most items in a sort. No memory holds so many, and sizes in bytes cannot overflow below it.
inline constexpr std::size_t most_items = std::size_t{1} << 44;

/// These throw InputError for what the public header rules out.
void require_valid(Format format, std::size_t count = 0);
void require_valid(Format format, const Arrays& arrays, Scratch scratch, std::size_t scratch_bytes_needed);

/// Hands out the parts of a block of memory, each aligned to 256 bytes. Without a block it only adds up their sizes.
class Carver {
 public:
  explicit Carver(void* memory = nullptr) : next_(round_up(reinterpret_cast<std::uintptr_t>(memory), alignment)) {}

  template <class Item = std::byte>
  Item* take(std::size_t count) {
    const std::size_t bytes = round_up(count * sizeof(Item), alignment);
    bytes_ += bytes;
    return reinterpret_cast<Item*>((next_ += bytes) - bytes);
  }

  radix::Pairs take_pairs(Format format, std::size_t count) {
    return {take(count * key_bytes(format)), take(count * format.value_bytes)};
  }

  /// What a block of any alignment must hold.
  std::size_t bytes() const { return bytes_; }

 private:
  static constexpr std::size_t alignment = 256;

  std::uintptr_t next_;
  std::size_t bytes_ = alignment;
};

}  // namespace gpuperf::sort
