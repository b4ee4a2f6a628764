#pragma once

#include <cstddef>
#include <string_view>

#include "base/units.hpp"

namespace gpuperf {

/// How a long job in the library tells its caller what is going on. By default nobody listens.
class Progress {
 public:
  virtual ~Progress() = default;

  /// `expected` may be rough: the estimate of the time left corrects it as steps finish.
  virtual void start(std::size_t /*steps*/, Seconds /*expected*/) {}
  /// A step is done, whose part of the expected time was `expected`.
  virtual void advance(std::string_view /*label*/, Seconds /*expected*/) {}
  virtual void note(std::string_view /*message*/) {}
};

}  // namespace gpuperf
