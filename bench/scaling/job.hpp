#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"

namespace gpuperf::bench {

struct Cost {
  Seconds wall{};
  Seconds cpu{};               ///< Of all threads, and of the processes that were waited for.
  std::size_t peak_bytes = 0;  ///< Resident, of the largest process.
};

inline constexpr const char* cache_name = "cache";

/// Marks the part of a job that counts. Without a call, the whole process does.
using Timed = std::function<void(const std::function<void()>&)>;

struct Inputs {
  std::string unit;                             ///< What a size counts.
  std::vector<std::size_t> sizes;               ///< A small one, and then a usual one and ten times that.
  std::function<void(std::size_t size)> write;  ///< The files that the job reads, if any.
};

/// Each step runs in a process of its own, in a scratch folder that also holds the cache.
struct Job {
  std::string name;
  Inputs inputs;
  std::function<void(std::size_t size, const Timed& timed)> run;
};

struct Costs {
  Cost first;  ///< With an empty cache.
  Cost least;  ///< Of the runs after it. Other programs disturb that less than they do the median.
};

/// Throws MachineError if the machine lacks what the job needs, and Error if the job fails.
Costs measure(const Job& job, std::size_t size);

/// Through the binary that lies beside this program.
std::vector<Job> command_jobs();

/// Through the public headers. Each checks what it timed.
std::vector<Job> api_jobs();

}  // namespace gpuperf::bench
