#pragma once

#include <cstddef>
#include <string_view>

#include "gpuperf/error.hpp"

namespace gpuperf {

struct InputPlace {
  std::string_view file;
  std::size_t line = 0;  ///< From 1; 0 means the file as a whole.

  [[noreturn]] void fail(std::string_view cause) const { throw InputError(file, line, cause); }

  /// What `step` returns. An InputError from it, which has only a cause, is given this place.
  template <class Step>
  auto locate_errors(const Step& step) const {
    try {
      return step();
    } catch (const InputError& error) {
      fail(error.what());
    }
  }
};

}  // namespace gpuperf
