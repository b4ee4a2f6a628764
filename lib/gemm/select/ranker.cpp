#include "gemm/select/ranker.hpp"

#include <algorithm>
#include <limits>

#include "base/integers.hpp"

namespace gpuperf::gemm {
namespace {

/// With three entries within this, their kernels come within 1% of a search, in a tenth of the time.
constexpr std::ptrdiff_t near_entries_needed = 3;
constexpr float far_distance = 1.5F;
// Each candidate costs about 0.3 us.
constexpr std::size_t most_borrowed = 8;
constexpr std::size_t most_retiled = 6;
constexpr std::size_t most_from_search = 16;
constexpr std::size_t offers_per_neighbour = 9;
/// A runner-up that lost by 10% is as good a lead as a winner that much further away.
constexpr float distance_per_loss = 12;

/// The narrowest tile_y with which that many blocks cover the problem; 0 if there is none.
int narrowest_tile_y(const HopperKernel& kernel, const Orientation& oriented, std::int64_t blocks) {
  const std::int64_t tiles_x = round_up(divide_rounding_up(oriented.x.extent, kernel.tile_x), kernel.cluster_x);
  const std::int64_t tiles_y =
      blocks / tiles_x / oriented.problem.batch / kernel.splits / kernel.cluster_y * kernel.cluster_y;
  if (tiles_y <= 0) return 0;
  const std::int64_t width = divide_rounding_up(oriented.y.extent, tiles_y);
  if (width <= 8) return 8;
  // The widths that the tuner tries.
  return width > 256 ? 0 : static_cast<int>(round_up(width, oriented.y.k_major || width <= 48 ? 16 : 32));
}

}  // namespace

/// The ranking of one problem.
class Ranker::Round {
 public:
  Round(const Ranker& ranker, const Problem& problem)
      : ranker_(ranker), problem_(problem), situation_(problem, ranker.device_) {
    ranking.candidates.reserve(most_borrowed + most_retiled + 1);
  }

  void consider(const Kernel& kernel) {
    const Obstacle found = obstacle(kernel, problem_, ranker_.device_, ranker_.math_);
    const double us = found ? std::numeric_limits<double>::infinity() : ranker_.model_.predict_us(kernel, situation_);
    ranking.candidates.push_back({kernel, found, us});
  }
  void consider_if_new(const Kernel& kernel) {
    if (std::ranges::find(ranking.candidates, kernel, &Candidate::kernel) == ranking.candidates.end()) consider(kernel);
  }

  /// Takes the kernels that came closest to winning on the closest problems, by merging the neighbours' lists.
  void borrow_from_neighbours() {
    const LibraryTable& table = ranker_.table_;
    const std::span<const Neighbour> neighbours = ranking.neighbours.all();
    std::array<std::span<const TimedKernel>, NeighbourIndex::most_neighbours> offers;
    for (std::size_t i = 0; i < neighbours.size(); ++i) {
      const auto timed = table.timed_of(table.entries[neighbours[i].entry]);
      offers[i] = timed.first(std::min(timed.size(), offers_per_neighbour));
    }
    while (ranking.candidates.size() < most_borrowed) {
      std::span<const TimedKernel>* nearest = nullptr;
      float least_distance = std::numeric_limits<float>::infinity();
      for (std::size_t i = 0; i < neighbours.size(); ++i) {
        if (offers[i].empty()) continue;
        const float distance = neighbours[i].distance + distance_per_loss * (offers[i].front().time_ratio - 1);
        if (distance < least_distance) std::tie(least_distance, nearest) = std::pair(distance, &offers[i]);
      }
      if (!nearest) return;
      consider_if_new(plain(table.kernels[nearest->front().kernel]));
      *nearest = nearest->subspan(1);
    }
  }

  /// A borrowed tile fills the device's last wave on its own problem, and seldom on this one. So it is also tried as
  /// narrow as the same number of waves allows, and as wide as one fewer needs.
  void retile() {
    const std::size_t borrowed = ranking.candidates.size();
    for (std::size_t i = 0; i < borrowed && ranking.candidates.size() < borrowed + most_retiled; ++i) {
      const auto* seed = std::get_if<HopperKernel>(&ranking.candidates[i].kernel);
      if (!seed || seed->streaming != 0) continue;
      HopperKernel kernel = *seed;
      const Orientation oriented(problem_, kernel.swap != 0);
      const std::int64_t wave = std::int64_t{ranker_.device_.processor_count} * kernel.blocks_per_processor;
      const std::int64_t blocks = round_up(oriented.tile_count(kernel.tile_x, kernel.tile_y) * kernel.splits, wave);
      for (const std::int64_t wanted : {blocks, blocks - wave}) {
        kernel.tile_y = narrowest_tile_y(kernel, oriented, wanted);
        if (kernel.tile_y > 0) consider_if_new(kernel);
      }
    }
  }

  Ranking ranking;

 private:
  const Ranker& ranker_;
  const Problem& problem_;
  Situation situation_;
};

Obstacle obstacle(const Kernel& kernel, const Problem& problem, const DeviceInfo& device, Math math) {
  if (math == Math::ieee && splits_f32(kernel, problem)) return "splits f32, which --math ieee forbids";
  return obstacle(kernel, problem, device);
}

const Candidate* Ranking::best() const {
  const auto found = std::ranges::min_element(candidates, {}, &Candidate::predicted_us);
  return found == candidates.end() || found->obstacle ? nullptr : &*found;
}

Ranker::Ranker(const LibraryTable& table, std::span<const std::uint32_t> entries, DeviceInfo device, Math math)
    : table_(table), device_(std::move(device)), math_(math), model_(table, entries) {
  for (const std::uint32_t entry : entries) index_.add(table.entries[entry].problem, entry);
  index_.build();
}

bool Ranker::has_enough_near(const Problem& problem, const NeighbourIndex::Found& neighbours) const {
  const auto within = [&](float distance) {
    return std::ranges::count_if(neighbours.all(), [&](Neighbour each) { return each.distance <= distance; });
  };
  if (device_.id.backend == Backend::cpu) return within(1) > 0;
  // Under ieee the entries that are left may be only those on which splitting lost, which says little of the rest.
  if (math_ == Math::ieee && problem.type == Type::sgemm) return false;
  return within(far_distance) >= near_entries_needed;
}

Ranking Ranker::rank(const Problem& problem) const {
  Round round(*this, problem);
  Ranking& ranking = round.ranking;
  ranking.neighbours = index_.nearest(problem);
  const bool trusts_neighbours = has_enough_near(problem, ranking.neighbours);
  // The CPU's cost model cannot tell kernels apart, so there the first to be considered wins.
  if (trusts_neighbours || device_.id.backend != Backend::cpu) round.borrow_from_neighbours();
  if (flop_count(problem) > 0) round.retile();
  ranking.searched_all = !trusts_neighbours || ranking.best() == nullptr;
  if (ranking.searched_all) {
    const std::vector<Kernel> all = candidates(problem, device_, math_);
    for (const Kernel& kernel : std::span(all).first(std::min(all.size(), most_from_search)))
      round.consider_if_new(kernel);
  }
  return std::move(ranking);
}

Ranking Ranker::rank(const Problem& problem, std::span<const Kernel> kernels) const {
  Round round(*this, problem);
  for (const Kernel& kernel : kernels) round.consider(kernel);
  return std::move(round.ranking);
}

}  // namespace gpuperf::gemm
