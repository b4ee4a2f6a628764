#include "reference.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace gpuperf::test {
namespace {

/// A long double holds any integer key exactly. NaNs come in the order of their bits, beyond the infinities.
struct KeyValue {
  long double number;
  long double nan_order;
  std::size_t index;
};

template <class Key>
KeyValue value_as(const unsigned char* bytes) {
  Key key;
  std::uint64_t bits = 0;
  std::memcpy(&key, bytes, sizeof key);
  std::memcpy(&bits, bytes, sizeof key);
  if (!std::isnan(key)) return {static_cast<long double>(key), 0};
  const long double sign = std::signbit(key) ? -1 : 1;
  return {sign * HUGE_VALL, sign * static_cast<long double>(bits)};
}

/// In the order of KeyType.
constexpr std::array value_readers = {value_as<std::int8_t>,   value_as<std::int16_t>,  value_as<std::int32_t>,
                                      value_as<std::int64_t>,  value_as<std::uint8_t>,  value_as<std::uint16_t>,
                                      value_as<std::uint32_t>, value_as<std::uint64_t>, value_as<float>,
                                      value_as<double>};

}  // namespace

SortTrial::SortTrial(sort::Format format, std::size_t count, const KeySource& key_of, std::size_t scratch_bytes)
    : format_(format), count_(count), scratch_bytes_(scratch_bytes) {
  const std::size_t key_bytes = sort::key_bytes(format);
  const std::size_t value_bytes = format.value_bytes;
  keys_in_ = reserve(count * key_bytes, key_bytes * 3);
  keys_out_ = reserve(count * key_bytes, key_bytes);
  values_in_ = reserve(count * value_bytes, value_bytes * 5);
  values_out_ = reserve(count * value_bytes, value_bytes * 2);
  scratch_ = reserve(scratch_bytes, 1);

  std::mt19937_64 random(count);
  std::vector<KeyValue> order(count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t bits[] = {key_of(i, random), random(), random()};
    std::memcpy(&memory_[keys_in_ + i * key_bytes], bits, key_bytes);
    std::memcpy(&memory_[values_in_ + i * value_bytes], bits + 1, value_bytes);
    order[i] = value_readers.at(static_cast<std::size_t>(format.key))(&memory_[keys_in_ + i * key_bytes]);
    order[i].index = i;
  }
  std::stable_sort(order.data(), order.data() + count, [&](const KeyValue& left, const KeyValue& right) {
    const KeyValue& low = format.order == sort::Order::ascending ? left : right;
    const KeyValue& high = format.order == sort::Order::ascending ? right : left;
    return low.number == high.number ? low.nan_order < high.nan_order : low.number < high.number;
  });
  expected_ = memory_;
  for (std::size_t i = 0; i < count; ++i) {
    std::memcpy(&expected_[keys_out_ + i * key_bytes], &memory_[keys_in_ + order[i].index * key_bytes], key_bytes);
    std::memcpy(&expected_[values_out_ + i * value_bytes], &memory_[values_in_ + order[i].index * value_bytes],
                value_bytes);
  }
}

std::size_t SortTrial::reserve(std::size_t bytes, std::size_t misalignment) {
  constexpr std::size_t guard_bytes = 64;
  const std::size_t first = (memory_.size() / guard_bytes + 1) * guard_bytes + misalignment;
  memory_.resize(first + bytes + guard_bytes, 0xC7);
  return first;
}

sort::Arrays SortTrial::arrays(void* copy) {
  unsigned char* const base = copy ? static_cast<unsigned char*>(copy) : memory_.data();
  return {base + keys_in_, base + keys_out_, base + values_in_, base + values_out_, count_};
}

sort::Scratch SortTrial::scratch(void* copy) {
  return {(copy ? static_cast<unsigned char*>(copy) : memory_.data()) + scratch_, scratch_bytes_};
}

bool SortTrial::is_right() const {
  const std::size_t after = scratch_ + scratch_bytes_;
  return std::memcmp(memory_.data(), expected_.data(), scratch_) == 0 &&
         std::memcmp(&memory_[after], &expected_[after], memory_.size() - after) == 0;
}

}  // namespace gpuperf::test
