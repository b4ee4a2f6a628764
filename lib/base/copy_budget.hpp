#pragma once

#include <cstddef>

namespace gpuperf {

/// Some things are written once in a file and copied many times in reading it: a YAML anchor, a column's title, a
/// benchmark's name. Paying for the copies from this budget keeps a small file from taking all of the memory.
class CopyBudget {
 public:
  explicit CopyBudget(std::size_t file_bytes) : left_bytes_((std::size_t{32} << 20) + 64 * file_bytes) {}

  /// False if the budget does not reach.
  [[nodiscard]] bool spend(std::size_t bytes, std::size_t copies = 1) {
    if (copies != 0 && bytes > left_bytes_ / copies) return false;
    left_bytes_ -= bytes * copies;
    return true;
  }

 private:
  std::size_t left_bytes_;
};

}  // namespace gpuperf
