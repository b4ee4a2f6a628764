#pragma once

#include <cstddef>
#include <optional>

namespace gpuperf {

/// The whole number that an environment variable holds, if it does.
std::optional<std::size_t> number_in_variable(const char* name);

/// A process among those that mpirun or srun started together.
struct LauncherPlace {
  std::size_t index = 0;
  std::size_t count = 1;
  std::optional<std::size_t> index_on_host;
};

/// Nothing if no launcher started this process.
std::optional<LauncherPlace> place_given_by_launcher();

}  // namespace gpuperf
