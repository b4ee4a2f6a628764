// The CPU sort. All threads split the items by their highest varying byte; then each sorts whole parts, which by now
// fit in its cache, from the lowest byte up. A part that is still large is split again.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>
#include <vector>

#include "base/parallel.hpp"
#include "sort/cpu/dispatch.hpp"

namespace gpuperf::sort {
namespace {

template <int KeyBytes, int ValueBytes>
class CpuRadixSort {
 public:
  CpuRadixSort(Format format, const Arrays& arrays, radix::Pairs spare)
      : flip_(radix::ordered_bits<Key>(0, traits_of(format.key).kind, format.order == Order::descending)),
        is_floating_(traits_of(format.key).kind == radix::KeyKind::floating),
        input_{const_cast<Key*>(static_cast<const Key*>(arrays.keys_in)),
               const_cast<Value*>(static_cast<const Value*>(arrays.values_in))},
        output_{static_cast<Key*>(arrays.keys_out), static_cast<Value*>(arrays.values_out)},
        spare_{static_cast<Key*>(spare.keys), static_cast<Value*>(spare.values)} {}

  void run(std::size_t count) const { sort(input_, {0, count}, core_count()); }

 private:
  using Key = typename radix::Storage<KeyBytes>::Type;
  using Value = typename radix::Storage<ValueBytes>::Type;
  using Counts = std::array<std::size_t, radix::digit_values>;

  struct Side {
    Key* keys;
    Value* values;
  };
  struct Part {
    std::size_t first;
    std::size_t end;
    std::size_t size() const { return end - first; }
  };

  /// With its copy, such a part stays in a core's own cache.
  static constexpr std::size_t cached_items = (std::size_t{512} << 10) / (KeyBytes + ValueBytes);
  static constexpr std::size_t least_items_per_thread = 1 << 15;
  static constexpr std::size_t most_items_to_insert = 32;

  /// As radix::ordered_bits, with the choices made beforehand.
  struct Ordering {
    Key flip;
    bool is_floating;
    Key operator()(Key key) const {
      if (KeyBytes >= 4 && is_floating) return radix::ordered_bits(key, radix::KeyKind::floating, (flip & 1) != 0);
      return key ^ flip;
    }
    unsigned digit(Key key, int shift) const { return (*this)(key) >> shift & 0xFF; }
  };
  Ordering ordering() const { return {flip_, is_floating_}; }

  Side other_than(Side side) const { return side.keys == spare_.keys ? output_ : spare_; }

  static void copy(Side from, Side to, Part part) {
    if (from.keys == to.keys) return;
    std::copy_n(from.keys + part.first, part.size(), to.keys + part.first);
    if constexpr (ValueBytes > 0) std::copy_n(from.values + part.first, part.size(), to.values + part.first);
  }

  struct Survey {
    Key varying = 0;  ///< The bits in which keys differ.
    bool is_sorted = true;
  };

  /// Takes in the key before the part too, unless the part starts at `start`.
  Survey survey(const Key* keys, Part part, std::size_t start) const {
    const Ordering ordered = ordering();
    Key varying = 0;
    Key descents = 0;
    const auto look_at = [&](std::size_t i) {
      varying |= static_cast<Key>(ordered(keys[i - 1]) ^ ordered(keys[i]));
      descents |= static_cast<Key>(ordered(keys[i - 1]) > ordered(keys[i]));
    };
    constexpr std::size_t block = 64;  // a fixed count is what lets the compiler use vectors
    std::size_t next = std::max(part.first, start + 1);
    for (; !ordered.is_floating && next + block <= part.end; next += block) {
      for (std::size_t i = 0; i < block; ++i) look_at(next + i);
    }
    while (next < part.end) look_at(next++);
    return {varying, descents == 0};
  }

  Counts count(const Key* keys, Part part, int shift) const {
    const Ordering ordered = ordering();
    // Two sets, so that a run of one digit does not wait on one counter.
    std::array<Counts, 2> counts{};
    for (std::size_t i = part.first; i + 1 < part.end; i += 2) {
      ++counts[0][ordered.digit(keys[i], shift)];
      ++counts[1][ordered.digit(keys[i + 1], shift)];
    }
    if (part.size() % 2 == 1) ++counts[0][ordered.digit(keys[part.end - 1], shift)];
    std::ranges::transform(counts[0], counts[1], counts[0].begin(), std::plus());
    return counts[0];
  }

  template <bool Prefetches>
  void scatter(Side from, Side to, Part part, int shift, Counts next) const {
    constexpr std::size_t line_bytes = 64;
    const Ordering ordered = ordering();
    for (std::size_t i = part.first; i < part.end; ++i) {
      const Key key = from.keys[i];
      const std::size_t position = next[ordered.digit(key, shift)]++;
      if constexpr (Prefetches) __builtin_prefetch(to.keys + position + line_bytes / KeyBytes, 1);
      to.keys[position] = key;
      if constexpr (ValueBytes > 0) {
        if constexpr (Prefetches) __builtin_prefetch(to.values + position + line_bytes / ValueBytes, 1);
        to.values[position] = from.values[i];
      }
    }
  }

  void insertion_sort(Side from, Part part) const {
    const Ordering ordered = ordering();
    for (std::size_t i = part.first; i < part.end; ++i) {
      const Key key = from.keys[i];
      Value value{};
      if constexpr (ValueBytes > 0) value = from.values[i];
      std::size_t hole = i;
      for (; hole > part.first && ordered(output_.keys[hole - 1]) > ordered(key); --hole) {
        output_.keys[hole] = output_.keys[hole - 1];
        if constexpr (ValueBytes > 0) output_.values[hole] = output_.values[hole - 1];
      }
      output_.keys[hole] = key;
      if constexpr (ValueBytes > 0) output_.values[hole] = value;
    }
  }

  /// Sorts by the top varying bytes, as many as it takes to tell most items apart, and then each run that shares them.
  void sort_cached(Side from, Part part) const {
    if (part.size() <= most_items_to_insert) return insertion_sort(from, part);
    const auto [varying, is_sorted] = survey(from.keys, part, part.first);
    if (is_sorted) return copy(from, output_, part);
    const int top_bit = static_cast<int>(std::bit_width(varying));
    const int telling_bits =
        (static_cast<int>(std::bit_width(part.size())) + 10) / radix::digit_bits * radix::digit_bits;
    const int lowest_bit = std::max(top_bit - telling_bits, 0);
    for (int shift = lowest_bit; shift < top_bit; shift += radix::digit_bits) {
      if ((varying >> shift & 0xFF) == 0) continue;
      Counts next = count(from.keys, part, shift);
      std::exclusive_scan(next.begin(), next.end(), next.begin(), part.first);
      scatter<false>(from, other_than(from), part, shift, next);
      from = other_than(from);
    }
    copy(from, output_, part);
    if (std::countr_zero(varying) >= lowest_bit) return;
    const Ordering ordered = ordering();
    for (std::size_t first = part.first, end = first; first < part.end; first = end) {
      while (++end < part.end && (ordered(output_.keys[first]) ^ ordered(output_.keys[end])) >> lowest_bit == 0)
        continue;
      if (end - first > 1) sort_cached(output_, {first, end});
    }
  }

  /// Leaves the part in order in the output.
  void sort(Side from, Part part, std::size_t most_threads) const {
    const std::size_t threads = std::clamp<std::size_t>(part.size() / least_items_per_thread, 1, most_threads);
    if (threads == 1 && part.size() <= cached_items) return sort_cached(from, part);
    const auto for_each_share = [&](const auto& work) {
      const auto edge = [&](std::size_t i) { return part.first + part.size() * i / threads; };
      parallel_for(
          threads,
          [&](std::size_t i) {
            work(i, Part{edge(i), edge(i + 1)});
          },
          threads);
    };
    std::vector<Survey> surveys(threads);
    for_each_share([&](std::size_t i, Part share) { surveys[i] = survey(from.keys, share, part.first); });
    if (std::ranges::all_of(surveys, &Survey::is_sorted))
      return for_each_share([&](std::size_t /*i*/, Part share) { copy(from, output_, share); });

    const int top_bit = static_cast<int>(std::bit_width(std::ranges::max(surveys, {}, &Survey::varying).varying));
    const int shift = std::max(top_bit - radix::digit_bits, 0);
    std::vector<Counts> next(threads);
    for_each_share([&](std::size_t i, Part share) { next[i] = count(from.keys, share, shift); });
    std::vector<Part> parts;
    for (std::size_t digit = 0, position = part.first; digit < radix::digit_values; ++digit) {
      const std::size_t first = position;
      for (Counts& counts : next) position += std::exchange(counts[digit], position);
      if (position > first) parts.push_back({first, position});
    }
    const Side to = from.keys == input_.keys && shift == 0 ? output_ : other_than(from);
    for_each_share([&](std::size_t i, Part share) { scatter<true>(from, to, share, shift, next[i]); });
    if (shift == 0) return for_each_share([&](std::size_t /*i*/, Part share) { copy(to, output_, share); });

    const auto large = std::ranges::partition(parts, [&](Part each) {
      return threads == 1 || each.size() <= part.size() / std::min<std::size_t>(4 * threads, 64);
    });
    parallel_for(
        parts.size() - large.size(), [&](std::size_t i) { sort(to, parts[i], 1); }, threads);
    for (const Part each : large) sort(to, each, threads);
  }

  Key flip_;
  bool is_floating_;
  Side input_;
  Side output_;
  Side spare_;
};

}  // namespace

std::size_t cpu_scratch_bytes(Format format, std::size_t count) {
  require_valid(format, count);
  Carver carver;
  carver.take_pairs(format, count);
  return count == 0 ? 0 : carver.bytes();
}

void sort_on_cpu(Format format, const Arrays& arrays, Scratch scratch) {
  require_valid(format, arrays, scratch, cpu_scratch_bytes(format, arrays.count));
  with_sizes(format, [&]<int KeyBytes, int ValueBytes>() {
    CpuRadixSort<KeyBytes, ValueBytes>(format, arrays, Carver(scratch.memory).take_pairs(format, arrays.count))
        .run(arrays.count);
  });
}

}  // namespace gpuperf::sort
