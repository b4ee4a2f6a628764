#pragma once

// What the text and JSON formats of nccl-tests and rccl-tests have in common.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "results/model.hpp"

namespace gpuperf::results::readers {

/// One size in one placement.
struct CollectiveRow {
  std::uint64_t bytes = 0;
  std::string type;
  std::string redop;  ///< Empty or "none" where there is none.
  std::string root;   ///< Empty or "-1" likewise.
  bool in_place = false;
  double time_us = 0;
  double resolution_us = 0;
  double algbw = 0;
  double busbw = 0;
  std::optional<double> wrong_count;  ///< Nothing if the output was not checked.
};

/// "all_reduce", from "/bin/all_reduce_perf" or "AllReduce".
std::string collective_name(std::string_view program);

/// "2.22.3", from 22203.
std::string nccl_version_name(std::int64_t code);

/// Adds what one run of one program printed. A size that it repeats becomes one case with several samples.
void add_collective_cases(Run& run, const std::string& collective, std::size_t ranks,
                          const std::vector<CollectiveRow>& rows);

}  // namespace gpuperf::results::readers
