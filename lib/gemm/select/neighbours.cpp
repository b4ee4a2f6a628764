#include "gemm/select/neighbours.hpp"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "gemm/families/complex/real_form.hpp"
#include "gemm/families/gpu/costs.hpp"
#include "gemm/families/gpu/orientation.hpp"

namespace gpuperf::gemm {
namespace {

constexpr std::size_t points_per_leaf = 12;
/// Problems this far apart are never neighbours.
constexpr float unrelated = 1000;

/// On the axis of types. TF32 borrows from sgemm, and f32 output from 16-bit output, but each prefers its own kind.
float type_coordinate(const Problem& problem) {
  switch (traits_of(problem.type).mma) {
    case kernels::Mma::half:
      return narrows_output(problem) ? 0 : 1.5F;
    case kernels::Mma::f16x3:
      return 2 * unrelated;
    case kernels::Mma::f16x1:
      return 2 * unrelated + 3;
    case kernels::Mma::f64:
      return 4 * unrelated;
  }
  __builtin_unreachable();
}

}  // namespace

class NeighbourIndex::Search {
 public:
  Search(const NeighbourIndex& index, const Position& target) : index_(index), target_(target) { nearest_.fill(none); }

  /// `least_square` is the squared distance to the node's box, of which `gaps_` has the parts.
  void visit(const Node& node, float least_square) {
    if (node.halves == 0) {
      for (std::size_t i = node.begin; i < node.end; ++i) consider(index_.points_[i]);
      return;
    }
    const std::array<float, 2> gaps = {target_[node.axis] - node.low_end, node.high_start - target_[node.axis]};
    const std::size_t nearer = gaps[0] < gaps[1] ? 0 : 1;
    const float outer_gap = gaps_[node.axis];
    for (const std::size_t half : {nearer, 1 - nearer}) {
      const float gap = gaps_[node.axis] = std::max(gaps[half], outer_gap);
      const float square = least_square + gap * gap - outer_gap * outer_gap;
      if (square * slack < limit()) visit(index_.nodes_[node.halves + half], square);
    }
    gaps_[node.axis] = outer_gap;
  }

  Found finish() const {
    Found found;
    for (const Rank rank : nearest_) {
      if (rank != none) found.slots[found.count++] = {static_cast<std::uint32_t>(rank), std::sqrt(square_of(rank))};
    }
    return found;
  }

 private:
  /// Boxes that could hold only a slightly nearer last neighbour are passed over.
  static constexpr float slack = 2;

  /// A squared distance above an entry's number. As integers, they stay in order with no branch to mispredict.
  using Rank = std::uint64_t;
  static constexpr Rank none = Rank{std::bit_cast<std::uint32_t>(unrelated * unrelated)} << 32;

  static float square_of(Rank rank) { return std::bit_cast<float>(static_cast<std::uint32_t>(rank >> 32)); }
  float limit() const { return square_of(nearest_.back()); }

  void consider(const Point& point) {
    std::array<float, 4> sums{};
#pragma GCC unroll 3
    for (std::size_t first = 0; first < target_.size(); first += sums.size()) {
      for (std::size_t i = 0; i < sums.size(); ++i) {
        const float gap = point.position[first + i] - target_[first + i];
        sums[i] += gap * gap;
      }
    }
    const float square = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    if (square >= limit()) return;
    Rank rank = Rank{std::bit_cast<std::uint32_t>(square)} << 32 | point.entry;
#pragma GCC unroll 8
    for (Rank& slot : nearest_) {
      const Rank nearer = std::min(slot, rank);
      rank ^= slot ^ nearer;
      slot = nearer;
    }
  }

  const NeighbourIndex& index_;
  Position target_;
  Position gaps_{};
  std::array<Rank, most_neighbours> nearest_;  ///< In order.
};

NeighbourIndex::Position NeighbourIndex::position_of(const Problem& problem) {
  if (is_complex(problem)) return position_of(as_real(problem));
  const Orientation oriented(problem, false);
  const auto doublings = [](std::int64_t size) { return std::log2(static_cast<float>(size) + 1); };
  const auto flag = [](bool is_set, float distance) { return is_set ? distance : 0; };
  // f32 never goes through TMA, so alignment changes less.
  const float unaligned = oriented.mma == kernels::Mma::half ? 3 : 0.7F;
  return {doublings(problem.m),
          doublings(problem.n),
          doublings(problem.batch),
          0.7F * doublings(problem.k),
          flag(oriented.x.k_major, 0.6F),
          flag(oriented.y.k_major, 0.6F),
          flag(oriented.x.lines_aligned, unaligned),
          flag(oriented.y.lines_aligned, unaligned),
          flag(oriented.d_lines_aligned, 1.5F),
          flag(oriented.reads_c(), 1.5F),
          flag(uses_mufu(problem.activation), 1),
          type_coordinate(problem)};
}

void NeighbourIndex::add(const Problem& problem, std::uint32_t entry) {
  points_.push_back({position_of(problem), entry});
}

/// Along the axis on which its points vary most, at their mean. The median would part equal values, which are common.
void NeighbourIndex::divide(std::size_t node) {
  const Node whole = nodes_[node];
  const auto points = std::span(points_).subspan(whole.begin, whole.end - whole.begin);
  if (points.size() <= points_per_leaf) return;
  const Position origin = points.front().position;
  Position sums{};
  Position spreads{};
  for (const Point& point : points) {
    for (std::size_t axis = 0; axis < sums.size(); ++axis) {
      const float offset = point.position[axis] - origin[axis];
      sums[axis] += offset;
      spreads[axis] += offset * offset;
    }
  }
  const auto count = static_cast<float>(points.size());
  for (std::size_t axis = 0; axis < sums.size(); ++axis) spreads[axis] -= sums[axis] * sums[axis] / count;
  const auto axis = static_cast<std::uint32_t>(std::ranges::max_element(spreads) - spreads.begin());
  const auto along = [axis](const Point& point) { return point.position[axis]; };
  const float mean = origin[axis] + sums[axis] / count;
  const auto split =
      std::partition(points.begin(), points.end(), [&](const Point& point) { return along(point) < mean; });
  if (split == points.begin() || split == points.end()) return;
  const auto by_axis = [&](const Point& first, const Point& second) { return along(first) < along(second); };
  const std::uint32_t middle = whole.begin + static_cast<std::uint32_t>(split - points.begin());
  nodes_[node] = {whole.begin,
                  whole.end,
                  static_cast<std::uint32_t>(nodes_.size()),
                  axis,
                  along(*std::max_element(points.begin(), split, by_axis)),
                  along(*std::min_element(split, points.end(), by_axis))};
  nodes_.insert(nodes_.end(), {{whole.begin, middle}, {middle, whole.end}});
}

void NeighbourIndex::drop_repeats() {
  // A table of hashes with no probing. A repeat that it misses only costs a place among the neighbours.
  std::vector<std::size_t> seen(std::bit_ceil(2 * points_.size() + 1));
  std::erase_if(points_, [&](const Point& point) {
    const std::size_t hash = XXH3_64bits(point.position.data(), sizeof(Position));
    return std::exchange(seen[hash & (seen.size() - 1)], hash) == hash;
  });
}

void NeighbourIndex::build() {
  drop_repeats();
  nodes_ = {{0, static_cast<std::uint32_t>(points_.size())}};
  for (std::size_t node = 0; node < nodes_.size(); ++node) divide(node);
}

NeighbourIndex::Found NeighbourIndex::nearest(const Problem& problem) const {
  Search search(*this, position_of(problem));
  search.visit(nodes_.front(), 0);
  return search.finish();
}

}  // namespace gpuperf::gemm
