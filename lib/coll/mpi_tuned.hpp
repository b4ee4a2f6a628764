#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace gpuperf::coll {

/// How Open MPI's `tuned` component knows a collective.
struct TunedCollective {
  std::string_view collective;
  std::string_view name;
  int rule_id;
  std::vector<std::string_view> algorithms;  ///< Numbered from 1.

  /// 0, which leaves the choice to Open MPI, for an empty name; nothing if there is no such algorithm.
  std::optional<int> algorithm_number(std::string_view algorithm) const;
};
std::span<const TunedCollective> tuned_collectives();
/// Null for sendrecv.
const TunedCollective* find_tuned(std::string_view collective);

}  // namespace gpuperf::coll
