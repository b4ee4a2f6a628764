#pragma once

#include "coll/study.hpp"

namespace gpuperf::coll {

inline constexpr std::string_view tool_name = "gpuperf coll-sweep";

/// The inverse of to_run, which also takes a run of nccl-tests. `file` is for messages.
Study study_of_run(const results::Run& run, const std::string& file);

}  // namespace gpuperf::coll
