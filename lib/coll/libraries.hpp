#pragma once

#include <optional>
#include <string>

#include "coll/operation.hpp"
#include "device/device.hpp"
#include "device/shared_library.hpp"

namespace gpuperf::coll {

struct LibraryInfo {
  std::string version;  ///< As in "2.28.9".
  std::string path;
};

Backend backend_of(Library library);

/// Throws MachineError if it is not installed.
SharedLibrary require_library(Library library);

/// Needs no device, and starts nothing.
std::optional<LibraryInfo> find_library(Library library);

}  // namespace gpuperf::coll
