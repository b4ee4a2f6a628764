#pragma once

#include <string>
#include <string_view>

#include "results/model.hpp"

namespace gpuperf::results {

/// Names the cases of a plot by what tells them apart, since a row has little room. Add all, and then ask for each.
class CaseLabels {
 public:
  void add(std::string_view benchmark, const Fields& axes);

  /// Without what all cases share, and with only the values where the names would crowd those out.
  std::string of(std::string_view benchmark, const Fields& axes) const;

  /// Followed by what all cases share, if they share anything.
  std::string title(std::string_view text) const;

 private:
  std::size_t count_ = 0;
  std::string shared_benchmark_;  ///< Empty if they differ.
  Fields shared_axes_;
};

}  // namespace gpuperf::results
