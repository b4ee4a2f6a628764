#include "gemm/select/neighbours.hpp"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "gemm/gpu/orientation.hpp"

namespace gpuperf::gemm {
namespace {

constexpr std::size_t points_per_leaf = 16;
constexpr float other_width_distance = 1000;

}  // namespace

class NeighbourIndex::Search {
 public:
  Search(const NeighbourIndex& index, const Position& target) : index_(index), target_(target) {}

  /// `least_square` is the squared distance to the node's box, of which `gaps_` has the parts.
  void visit(const Node& node, float least_square) {
    if (node.end - node.begin <= points_per_leaf) {
      for (std::size_t i = node.begin; i < node.end; ++i) consider(index_.points_[i]);
      return;
    }
    const Cut cut = index_.cuts_[node.number];
    const std::size_t middle = (node.begin + node.end) / 2;
    const std::array<Node, 2> halves = {
        {{2 * node.number, node.begin, middle}, {2 * node.number + 1, middle, node.end}}};
    const std::array<float, 2> gaps = {target_[cut.axis] - cut.low_end, cut.high_start - target_[cut.axis]};
    const std::size_t nearer = gaps[0] < gaps[1] ? 0 : 1;
    const float outer_gap = gaps_[cut.axis];
    for (const std::size_t half : {nearer, 1 - nearer}) {
      const float gap = gaps_[cut.axis] = std::max(gaps[half], outer_gap);
      const float square = least_square + gap * gap - outer_gap * outer_gap;
      if (square * slack < limit_) visit(halves[half], square);
    }
    gaps_[cut.axis] = outer_gap;
  }

  Found finish() {
    for (Neighbour& each : found_.slots) each.distance = std::sqrt(each.distance);
    return found_;
  }

 private:
  /// Boxes that could hold only a slightly nearer last neighbour are passed over.
  static constexpr float slack = 2;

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
    if (square >= limit_) return;
    found_.count = std::min(found_.count + 1, most_neighbours);
    std::size_t slot = found_.count - 1;
    for (; slot > 0 && found_.slots[slot - 1].distance > square; --slot) found_.slots[slot] = found_.slots[slot - 1];
    found_.slots[slot] = {point.entry, square};
    if (found_.count == most_neighbours) limit_ = found_.slots.back().distance;
  }

  const NeighbourIndex& index_;
  Position target_;
  Position gaps_{};
  Found found_;
  float limit_ = other_width_distance * other_width_distance;
};

NeighbourIndex::Position NeighbourIndex::position_of(const Problem& problem) {
  const Orientation oriented(problem, false);
  const auto doublings = [](std::int64_t size) { return std::log2(static_cast<float>(size) + 1); };
  const auto flag = [](bool is_set, float distance) { return is_set ? distance : 0; };
  // f32 never goes through the copy engine, so alignment changes less.
  const float unaligned = oriented.element_size == 2 ? 3 : 0.7F;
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
          other_width_distance * static_cast<float>(oriented.element_size)};
}

void NeighbourIndex::add(const Problem& problem, std::uint32_t entry) {
  points_.push_back({position_of(problem), entry});
}

/// Halves the node along the axis on which a sample of its points varies most.
NeighbourIndex::Cut NeighbourIndex::cut(const Node& node) {
  const auto points = std::span(points_).subspan(node.begin, node.end - node.begin);
  Position spread{};
  const std::size_t step = std::max<std::size_t>(points.size() / 16, 1);
  for (std::size_t i = 0; i < points.size() / 2; i += step) {
    const Position& first = points[i].position;
    const Position& second = points[points.size() - 1 - i].position;
    for (std::size_t axis = 0; axis < spread.size(); ++axis)
      spread[axis] += (first[axis] - second[axis]) * (first[axis] - second[axis]);
  }
  const auto axis = static_cast<std::uint32_t>(std::ranges::max_element(spread) - spread.begin());
  const auto along = [axis](const Point& point) { return point.position[axis]; };
  const auto low = points.first(points.size() / 2);
  std::ranges::nth_element(points, points.begin() + std::ssize(low), {}, along);
  return {axis, along(*std::ranges::max_element(low, {}, along)), along(points[low.size()])};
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
  cuts_.resize(std::bit_ceil(points_.size() / points_per_leaf + 1));
  for (std::vector<Node> open = {{1, 0, points_.size()}}; !open.empty();) {
    const Node node = open.back();
    open.pop_back();
    if (node.end - node.begin <= points_per_leaf) continue;
    cuts_.at(node.number) = cut(node);
    const std::size_t middle = (node.begin + node.end) / 2;
    open.insert(open.end(), {{2 * node.number, node.begin, middle}, {2 * node.number + 1, middle, node.end}});
  }
}

NeighbourIndex::Found NeighbourIndex::nearest(const Problem& problem) const {
  Search search(*this, position_of(problem));
  search.visit({1, 0, points_.size()}, 0);
  return search.finish();
}

}  // namespace gpuperf::gemm
