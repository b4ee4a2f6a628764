#pragma once

#include <functional>
#include <optional>

#include "coll/run/assignment.hpp"
#include "coll/run/workers.hpp"

namespace gpuperf::coll {

struct StartOutcome {
  std::optional<Greeting> greeting;  ///< Nothing if the ranks never got ready.
  std::string failure;               ///< Why they ended before the last trial, unless they were told to.
};

/// Takes each trial's result in turn, and says whether to go on.
using ResultTaker = std::function<bool(TrialResult)>;

/// Starts the ranks once, and returns when none of them is left. They count as hung after `patience` without progress.
/// `folder` is made and removed. Throws InputError if the launcher does not fit the request.
StartOutcome start_ranks(const Assignment& assignment, const WorkerCommand& worker, const std::filesystem::path& folder,
                         Seconds patience, const ResultTaker& take_result);

}  // namespace gpuperf::coll
