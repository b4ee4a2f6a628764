#pragma once

#include <filesystem>

#include "base/descriptor.hpp"
#include "gemm/problem.hpp"

namespace gpuperf::gemm {

/// Appends problems to a CSV file that gemm-tune reads. Threads and processes may share one file.
class MissLog {
 public:
  /// Throws InputError if the file cannot be written, or holds something else.
  explicit MissLog(std::filesystem::path path);

  void add(const Problem& problem);

 private:
  void append_line(const std::string& line);

  std::filesystem::path path_;
  Descriptor file_;
};

}  // namespace gpuperf::gemm
