#pragma once

#include <span>
#include <vector>

#include "exch/problem.hpp"

namespace gpuperf::exch {

/// Tiles that exchange with each other and with nobody else, and so can be scheduled by themselves.
struct Component {
  std::span<const JobId> jobs;           ///< In the order listed.
  std::span<const std::uint16_t> tiles;  ///< Ascending.
};

class Components {
 public:
  Components(const Problem& problem, std::span<const Cycle> resource_loads);

  /// The one with the busiest resource comes first.
  std::size_t size() const { return jobs_.bucket_count(); }
  Component operator[](std::size_t index) const { return {jobs_[index], tiles_[index]}; }

 private:
  Buckets<JobId> jobs_;
  Buckets<std::uint16_t> tiles_;
};

}  // namespace gpuperf::exch
