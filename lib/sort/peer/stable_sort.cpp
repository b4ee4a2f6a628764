#include "sort/peer/stable_sort.hpp"

#include <algorithm>
#include <cstring>

#include "sort/cpu/dispatch.hpp"

namespace gpuperf::sort {
namespace {

/// The key is held so that one comparison of unsigned numbers orders it. The value's bytes are padded as a structure
/// of the real types would be, which also leaves fewer sorts to compile.
template <class Key, int PaddedValueBytes>
struct StablePair {
  Key ordered;
  unsigned char value[PaddedValueBytes];
};
template <class Key>
struct StablePair<Key, 0> {
  Key ordered;
};

template <class Pair>
void stable_sort_pairs(Pair* pairs, std::size_t count) {
  std::stable_sort(pairs, pairs + count,
                   [](const Pair& left, const Pair& right) { return left.ordered < right.ordered; });
}

template <int KeyBytes, int ValueBytes>
class StableSorter final : public Sorter {
 public:
  explicit StableSorter(Format format)
      : kind_(traits_of(format.key).kind), descending_(format.order == Order::descending) {}

  std::size_t scratch_bytes(std::size_t count) const override {
    Carver carver;
    carver.take<Pair>(count);
    return carver.bytes();
  }

  void enqueue(const Arrays& arrays, Scratch scratch) const override {
    Pair* const pairs = Carver(scratch.memory).take<Pair>(arrays.count);
    const auto* const keys = static_cast<const Key*>(arrays.keys_in);
    for (std::size_t i = 0; i < arrays.count; ++i) {
      pairs[i].ordered = radix::ordered_bits(keys[i], kind_, descending_);
      if constexpr (ValueBytes > 0)
        std::memcpy(pairs[i].value, static_cast<const char*>(arrays.values_in) + i * ValueBytes, ValueBytes);
    }
    stable_sort_pairs(pairs, arrays.count);
    const Key* next_zero = keys;
    for (std::size_t i = 0; i < arrays.count; ++i) {
      static_cast<Key*>(arrays.keys_out)[i] = key_from(pairs[i].ordered, next_zero);
      if constexpr (ValueBytes > 0)
        std::memcpy(static_cast<char*>(arrays.values_out) + i * ValueBytes, pairs[i].value, ValueBytes);
    }
  }

 private:
  using Key = typename radix::Storage<KeyBytes>::Type;
  using Pair = StablePair<Key, ValueBytes == 0 ? 0 : std::max(KeyBytes, ValueBytes)>;

  /// Ordering made the two floating-point zeros one, so they are read from the input again, in turn.
  Key key_from(Key ordered, const Key*& next_zero) const {
    if (kind_ != radix::KeyKind::floating) return radix::ordered_bits(ordered, kind_, descending_);
    constexpr Key sign = Key{1} << (8 * KeyBytes - 1);
    const auto bits = static_cast<Key>(descending_ ? ~ordered : ordered);
    if (bits != sign) return static_cast<Key>(bits > sign ? bits ^ sign : ~bits);
    while ((*next_zero | sign) != sign) ++next_zero;
    return *next_zero++;
  }

  radix::KeyKind kind_;
  bool descending_;
};

}  // namespace

std::unique_ptr<Sorter> make_stable_sorter(Format format) {
  std::unique_ptr<Sorter> sorter;
  with_sizes(format, [&]<int KeyBytes, int ValueBytes>() {
    sorter = std::make_unique<StableSorter<KeyBytes, ValueBytes>>(format);
  });
  return sorter;
}

}  // namespace gpuperf::sort
