#include "sort/format.hpp"

#include <fmt/format.h>

#include <bit>
#include <span>

namespace gpuperf::sort {

void require_valid(Format format, std::size_t count) {
  if (format.value_bytes != 0 && (format.value_bytes > 16 || format.value_bytes < 0 ||
                                  !std::has_single_bit(static_cast<unsigned>(format.value_bytes)))) {
    throw InputError(
        fmt::format("cannot sort values of {} bytes; use 1, 2, 4, 8 or 16, or sort their indices", format.value_bytes));
  }
  if (count > most_items) throw InputError(fmt::format("cannot sort {} items; the most is 2^44", count));
}

void require_valid(Format format, const Arrays& arrays, Scratch scratch, std::size_t scratch_bytes_needed) {
  if (arrays.count == 0) return;
  if (scratch.bytes < scratch_bytes_needed) {
    throw InputError(fmt::format("sorting {} items needs {} bytes of scratch memory, and was given {}", arrays.count,
                                 scratch_bytes_needed, scratch.bytes));
  }
  struct Range {
    std::string_view name;
    std::uintptr_t first;
    std::size_t item_bytes;
    std::size_t count;
  };
  const auto array = [&](std::string_view name, const void* first, int item_bytes) {
    return Range{name, reinterpret_cast<std::uintptr_t>(first), static_cast<std::size_t>(item_bytes), arrays.count};
  };
  constexpr std::size_t inputs = 2;
  const std::array ranges = {
      array("keys_in", arrays.keys_in, key_bytes(format)), array("values_in", arrays.values_in, format.value_bytes),
      array("keys_out", arrays.keys_out, key_bytes(format)), array("values_out", arrays.values_out, format.value_bytes),
      Range{"the scratch memory", reinterpret_cast<std::uintptr_t>(scratch.memory), 1, scratch_bytes_needed}};
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const Range& range = ranges[i];
    if (range.item_bytes * range.count == 0) continue;
    if (range.first == 0) throw InputError(fmt::format("cannot sort: {} is null", range.name));
    if (range.first % range.item_bytes != 0) {
      throw InputError(fmt::format("cannot sort: {} is not aligned to {} bytes", range.name, range.item_bytes));
    }
    for (const Range& other : std::span(ranges).first(i < inputs ? 0 : i)) {
      if (other.item_bytes > 0 && range.first < other.first + other.item_bytes * other.count &&
          other.first < range.first + range.item_bytes * range.count) {
        throw InputError(fmt::format("cannot sort: {} overlaps {}", range.name, other.name));
      }
    }
  }
}

}  // namespace gpuperf::sort
