#pragma once

#include <cstddef>
#include <functional>

namespace gpuperf {

/// The cores that this process may run on.
std::size_t core_count();

/// Calls `body(0)` to `body(count - 1)` on up to `max_threads` threads, the caller's included, and returns when all
/// have. The first exception stops further calls and is rethrown. The threads persist, so a call costs microseconds.
/// While they are busy, as in a nested call, the caller does all of the work itself.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body,
                  std::size_t max_threads = core_count());

}  // namespace gpuperf
