#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "exch/problem.hpp"

namespace gpuperf::exch {

/// A sum of trapezoids over a window of cycles. It keeps only their corners, marked in a bitmap, so that reading it
/// needs no sorting and takes time by the corners rather than by the cycles.
class CostProfile {
 public:
  /// Begins a profile of the cycles [first, last]. The one before must have been drained.
  void open(Cycle first, Cycle last) {
    first_ = first;
    width_ = last - first;
    if (changes_.size() > static_cast<std::size_t>(width_)) return;
    changes_.resize(width_ + 1);
    marks_.resize(width_ / 64 + 1);
  }

  /// Adds `step` over [from, to), and `slope` more for each cycle from the nearer end, up to `ramp` cycles.
  void add(Cycle from, Cycle to, std::int64_t step, std::int64_t slope, Cycle ramp) {
    if (ramp <= 0) {
      change(from, step, 0);
      change(to, -step, 0);
      return;
    }
    change(from, step, slope);
    change(from + ramp, 0, -slope);
    change(to - 1 - ramp, 0, -slope);
    change(to, slope - step, slope);
  }

  /// Calls `visit(cycle, cost)` in order of time for every cycle where a minimum can lie, and empties the profile.
  template <class Visit>
  void drain(const Visit& visit) {
    change(first_, 0, 0);
    change(first_ + width_, 0, 0);
    std::int64_t cost = 0;
    std::int64_t slope = 0;
    Cycle previous = 0;
    for (int block = 0; block <= width_ / 64; ++block) {
      for (std::uint64_t bits = std::exchange(marks_[block], 0); bits != 0; bits &= bits - 1) {
        const Cycle offset = 64 * block + std::countr_zero(bits);
        cost += slope * (offset - previous);
        if (offset > previous + 1) visit(first_ + offset - 1, cost - slope);
        const Change here = std::exchange(changes_[offset], {});
        cost += here.cost;
        slope += here.slope;
        previous = offset;
        visit(first_ + offset, cost);
      }
    }
  }

 private:
  struct Change {
    std::int64_t cost = 0;
    std::int64_t slope = 0;
  };

  void change(Cycle cycle, std::int64_t cost, std::int64_t slope) {
    Cycle offset = cycle - first_;
    if (offset > width_) return;
    if (offset < 0) cost -= slope * std::exchange(offset, 0);
    changes_[offset].cost += cost;
    changes_[offset].slope += slope;
    marks_[offset / 64] |= std::uint64_t{1} << (offset % 64);
  }

  Cycle first_ = 0;
  Cycle width_ = 0;
  std::vector<Change> changes_;
  std::vector<std::uint64_t> marks_;
};

}  // namespace gpuperf::exch
