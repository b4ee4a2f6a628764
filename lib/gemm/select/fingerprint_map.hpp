#pragma once

#include <utility>
#include <vector>

#include "gemm/select/problem_key.hpp"

namespace gpuperf::gemm {

/// A hash table with open addressing, so that a search mostly touches one line of memory. It is at most half full.
template <class Value>
class FingerprintMap {
 public:
  explicit FingerprintMap(std::size_t expected_size = 64) : slots_(2 * expected_size + 2) {}

  std::size_t size() const { return size_; }

  const Value* find(Fingerprint fingerprint) const {
    const Slot& slot = slots_[position_of(fingerprint)];
    return slot.is_empty() ? nullptr : &slot.value;
  }

  /// The value that is there afterwards, and whether it is this one.
  std::pair<Value&, bool> try_emplace(Fingerprint fingerprint, const Value& value) {
    if (2 * size_ >= slots_.size()) grow();
    Slot& slot = slots_[position_of(fingerprint)];
    if (!slot.is_empty()) return {slot.value, false};
    slot = {fingerprint, value};
    ++size_;
    return {slot.value, true};
  }

 private:
  struct Slot {
    Fingerprint fingerprint;
    Value value;

    bool is_empty() const { return fingerprint == Fingerprint(); }
  };

  /// The slot that holds it, or else the empty one where it belongs.
  std::size_t position_of(Fingerprint fingerprint) const {
    std::size_t position = std::uint64_t{fingerprint.words[0]} * slots_.size() >> 32;
    while (slots_[position].fingerprint != fingerprint && !slots_[position].is_empty())
      position = position + 1 == slots_.size() ? 0 : position + 1;
    return position;
  }

  void grow() {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(4 * size_))) {
      if (!slot.is_empty()) slots_[position_of(slot.fingerprint)] = slot;
    }
  }

  std::vector<Slot> slots_;
  std::size_t size_ = 0;
};

}  // namespace gpuperf::gemm
