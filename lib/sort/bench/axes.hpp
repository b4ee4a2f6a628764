#pragma once

// The benchmark's axes: their names and values as people write them, and the cases that they span.

#include <span>
#include <string>
#include <vector>

#include "results/model.hpp"
#include "sort/bench/case.hpp"

namespace gpuperf::sort {

struct MatrixRequest {
  std::string preset;
  std::vector<std::string> axes;    ///< Each as in "KeyT=I32,I64". They replace the preset's values.
  std::filesystem::path keys_file;  ///< Raw keys in the machine's byte order, in place of generated ones.
};

/// Throws InputError, with the valid names, for an unknown axis or value.
std::vector<SortCase> expand_matrix(const MatrixRequest& request);

/// KeyT, ValueT, OffsetT, Elements, Entropy, Order and Data.
results::Fields axes_of(const SortCase& sort_case);

/// As a result file has them: without Order and Data at their defaults, so that cases match those of CCCL's benchmark.
results::Fields identifying_axes(const SortCase& sort_case);

/// The inverse of axes_of, for one axis. Throws InputError.
void set_axis(SortCase& sort_case, std::string_view name, std::string_view value);

}  // namespace gpuperf::sort
