#pragma once

#include "sort/sorter.hpp"

namespace gpuperf::sort {

/// The CPU's peer: std::stable_sort on an array of pairs, with the copies into that array and out of it.
std::unique_ptr<Sorter> make_stable_sorter(Format format);

}  // namespace gpuperf::sort
