#pragma once

#include <string>
#include <vector>

#include "coll/rows.hpp"

namespace gpuperf::coll {

/// In plain words, where what NCCL ran was not what the settings asked for.
std::vector<std::string> describe_deviations(Library library, std::span<const Row> rows);

}  // namespace gpuperf::coll
