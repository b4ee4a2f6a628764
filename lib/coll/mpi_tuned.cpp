#include "coll/mpi_tuned.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace gpuperf::coll {

std::optional<int> TunedCollective::algorithm_number(std::string_view algorithm) const {
  if (algorithm.empty()) return 0;
  if (const auto index = find_ignoring_case(algorithms, algorithm)) return static_cast<int>(*index) + 1;
  const auto number = parse_number<int>(algorithm);
  return number >= 0 && number <= std::ssize(algorithms) ? number : std::nullopt;
}

std::span<const TunedCollective> tuned_collectives() {
  // In order of id, as a rule file lists them.
  static const std::vector<TunedCollective> collectives = {
      {"all_gather", "allgather", 0, {"linear", "bruck", "recursive_doubling", "ring", "neighbor", "two_proc"}},
      {"all_reduce",
       "allreduce",
       2,
       {"basic_linear", "nonoverlapping", "recursive_doubling", "ring", "segmented_ring", "rabenseifner"}},
      {"alltoall", "alltoall", 3, {"linear", "pairwise", "modified_bruck", "linear_sync", "two_proc"}},
      {"broadcast",
       "bcast",
       7,
       {"basic_linear", "chain", "pipeline", "split_binary_tree", "binary_tree", "binomial", "knomial",
        "scatter_allgather", "scatter_allgather_ring"}},
      {"reduce",
       "reduce",
       11,
       {"linear", "chain", "pipeline", "binary", "binomial", "in-order_binary", "rabenseifner"}},
      {"reduce_scatter",
       "reduce_scatter_block",
       13,
       {"basic_linear", "recursive_doubling", "recursive_halving", "butterfly"}}};
  return collectives;
}

const TunedCollective* find_tuned(std::string_view collective) {
  const auto all = tuned_collectives();
  const auto found = std::ranges::find(all, collective, &TunedCollective::collective);
  return found == all.end() ? nullptr : &*found;
}

}  // namespace gpuperf::coll
