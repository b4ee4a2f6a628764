#pragma once

// How NCCL's ranks first find each other: through files in their start's folder. Later ids go over NCCL itself.

#include <string>

#include "coll/rank/fabric.hpp"

namespace gpuperf::coll {

struct Census {
  int hosts = 0;
  int gpus = 0;
};

/// Every rank says where it is, and learns how many different hosts and GPUs they all have.
Census take_census(const Mailbox& mailbox, const Seat& seat, const std::string& bus_id);

/// Rank 0's `bytes`, on every rank.
std::string share_from_first(const Mailbox& mailbox, const Seat& seat, const std::string& name,
                             const std::string& bytes);

}  // namespace gpuperf::coll
