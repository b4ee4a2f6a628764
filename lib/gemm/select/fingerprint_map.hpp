#pragma once

#include <utility>
#include <vector>

#include "gemm/select/problem_key.hpp"

namespace gpuperf::gemm {

/// A hash table with open addressing, at most half full. A byte for each slot answers most searches that fail, so
/// only one that succeeds touches a line of the slots.
template <class Value>
class FingerprintMap {
 public:
  explicit FingerprintMap(std::size_t expected_size = 64) : tags_(2 * expected_size + 2), slots_(tags_.size()) {}

  std::size_t size() const { return size_; }

  const Value* find(Fingerprint fingerprint) const {
    const std::size_t position = position_of(fingerprint);
    return tags_[position] == empty_tag ? nullptr : &slots_[position].value;
  }

  /// The value that is there afterwards, and whether it is this one.
  std::pair<Value&, bool> try_emplace(Fingerprint fingerprint, const Value& value) {
    if (2 * size_ >= slots_.size()) grow();
    const std::size_t position = position_of(fingerprint);
    const bool is_new = tags_[position] == empty_tag;
    if (is_new) place(position, {fingerprint, value});
    return {slots_[position].value, is_new};
  }

 private:
  struct Slot {
    Fingerprint fingerprint;
    Value value;
  };
  static constexpr std::uint8_t empty_tag = 0;

  static std::uint8_t tag_of(Fingerprint fingerprint) { return static_cast<std::uint8_t>(fingerprint.words[1] | 1); }

  /// The slot that holds it, or else the empty one where it belongs.
  std::size_t position_of(Fingerprint fingerprint) const {
    for (std::size_t position = std::uint64_t{fingerprint.words[0]} * tags_.size() >> 32;;) {
      const std::uint8_t tag = tags_[position];
      if (tag == empty_tag || (tag == tag_of(fingerprint) && slots_[position].fingerprint == fingerprint))
        return position;
      position = position + 1 == tags_.size() ? 0 : position + 1;
    }
  }

  void place(std::size_t position, const Slot& slot) {
    tags_[position] = tag_of(slot.fingerprint);
    slots_[position] = slot;
    ++size_;
  }

  void grow() {
    const FingerprintMap old = std::exchange(*this, FingerprintMap(2 * size_));
    for (std::size_t i = 0; i < old.slots_.size(); ++i) {
      if (old.tags_[i] != empty_tag) place(position_of(old.slots_[i].fingerprint), old.slots_[i]);
    }
  }

  std::vector<std::uint8_t> tags_;
  std::vector<Slot> slots_;
  std::size_t size_ = 0;
};

}  // namespace gpuperf::gemm
