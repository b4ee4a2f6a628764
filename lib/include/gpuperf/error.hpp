#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

namespace gpuperf {

/// Every failure that the library reports. Messages are written for users: the place, the cause and the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A request or an input file is wrong. The command exits with status 2.
class InputError : public Error {
 public:
  using Error::Error;
  /// "file:line: cause". Lines count from 1; 0 means the file as a whole.
  InputError(std::string_view file, std::size_t line, std::string_view cause)
      : Error(std::string(file) + (line == 0 ? "" : ":" + std::to_string(line)) + ": " + std::string(cause)) {}
};

/// The machine lacks something: a device, a library, memory, disk. The command exits with status 3.
class MachineError : public Error {
 public:
  using Error::Error;
};

}  // namespace gpuperf
