#pragma once

// Inputs for the sorts' tests, and a plain reference to hold their outputs against.

#include <bit>
#include <functional>
#include <random>
#include <span>
#include <vector>

#include "sort/format.hpp"

namespace gpuperf::test {

/// Gives a key's bits.
using KeySource = std::function<std::uint64_t(std::size_t index, std::mt19937_64& random)>;

inline std::uint64_t uniform_keys(std::size_t /*index*/, std::mt19937_64& random) { return random(); }
inline std::uint64_t sparse_keys(std::size_t /*index*/, std::mt19937_64& random) {
  std::uint64_t bits = random();
  for (int i = 0; i < 4; ++i) bits &= random();
  return bits;
}

inline KeySource masked_keys(std::uint64_t mask) {
  return [mask](std::size_t /*index*/, std::mt19937_64& random) { return random() & mask; };
}

inline std::uint64_t few_keys(std::size_t /*index*/, std::mt19937_64& random) {
  return kernels::scramble(random() % 40);
}

/// As f64.
inline std::uint64_t normal_keys(std::size_t /*index*/, std::mt19937_64& random) {
  return std::bit_cast<std::uint64_t>(std::normal_distribution()(random));
}

/// Evenly spread, but for a crowd in one bucket, a long run that differs only far down, and many short ones.
inline std::uint64_t awkward_keys(std::size_t index, std::mt19937_64& random) {
  // The trial of a code sees the first of every four stretches: of 33,000 keys, about the first of every four.
  if (index % 40 == 2) return 0x1200'0000'0000'0000 | (random() & 0x01FF'0000'00FF'0000);
  if (index % 600 == 3) return 0x4567'89AB'CD00'0000 | (random() & 0xFF);
  return index % 10 == 7 ? kernels::scramble(random() % 500) ^ (random() & 0xF) : kernels::u64{random()};
}

/// Zeros, infinities and NaNs of both signs, as floats of either width.
inline std::uint64_t special_keys(std::size_t /*index*/, std::mt19937_64& random) {
  constexpr std::uint64_t patterns[] = {
      0, 1, 0x7FF0'0000'7F80'0000, 0x7FF8'0000'7FC0'0000, 0x7FFF'FFFF'7FFF'FFFF, 0x3FF0'0000'3F80'0000};
  const std::uint64_t sign = random() % 2 == 0 ? 0 : 0x8000'0000'0000'0000 | (random() % 2) << 31;
  return patterns[random() % std::size(patterns)] | sign;
}

/// Arrays in the host's memory that start at odd places, with guard bytes on both sides.
class SortTrial {
 public:
  SortTrial(sort::Format format, std::size_t count, const KeySource& key_of, std::size_t scratch_bytes);

  /// All of it, for a copy on a device.
  std::span<unsigned char> memory() { return memory_; }

  /// Within such a copy, or else within the host's memory.
  sort::Arrays arrays(void* copy = nullptr);
  sort::Scratch scratch(void* copy = nullptr);

  /// Whether the outputs are what std::stable_sort gives, and the inputs and the guards are untouched.
  bool is_right() const;

 private:
  std::size_t reserve(std::size_t bytes, std::size_t misalignment);

  sort::Format format_;
  std::size_t count_;
  std::size_t scratch_bytes_;
  std::vector<unsigned char> memory_;
  std::vector<unsigned char> expected_;
  std::size_t keys_in_, keys_out_, values_in_, values_out_, scratch_;
};

}  // namespace gpuperf::test
