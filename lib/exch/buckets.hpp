#pragma once

#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace gpuperf::exch {

/// Many short lists in one block of memory, each in the order that its items were given.
template <class Item>
class Buckets {
 public:
  Buckets() = default;

  /// `list(add)` calls `add(bucket, item)` for every item. It is called twice: to count, and to fill.
  template <class List>
  Buckets(std::size_t bucket_count, const List& list) : begins_(bucket_count + 2) {
    list([&](std::size_t bucket, const Item&) { ++begins_[bucket + 2]; });
    std::partial_sum(begins_.begin(), begins_.end(), begins_.begin());
    items_.resize(begins_.back());
    list([&](std::size_t bucket, const Item& item) { items_[begins_[bucket + 1]++] = item; });
    begins_.pop_back();
  }

  std::span<Item> operator[](std::size_t bucket) {
    return {items_.data() + begins_[bucket], items_.data() + begins_[bucket + 1]};
  }
  std::span<const Item> operator[](std::size_t bucket) const {
    return {items_.data() + begins_[bucket], items_.data() + begins_[bucket + 1]};
  }
  std::vector<Item> joined() && { return std::move(items_); }
  std::size_t bucket_count() const { return begins_.size() - 1; }
  bool empty() const { return items_.empty(); }

 private:
  std::vector<std::uint32_t> begins_{0};
  std::vector<Item> items_;
};

}  // namespace gpuperf::exch
