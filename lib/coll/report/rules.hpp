#pragma once

// Advice in the forms that the libraries read.

#include <filesystem>
#include <string>
#include <vector>

#include "coll/report/advice.hpp"

namespace gpuperf::coll {

/// Lines for a shell that apply the advice's one setting.
std::vector<std::string> export_lines(const Study& study, const Advice& advice);

/// Lines for a shell that apply the rule file at `path` instead.
std::vector<std::string> rule_export_lines(const Study& study, const Advice& advice, const std::filesystem::path& path);

/// For NCCL's example tuner plugin, or for Open MPI's `tuned` component.
std::string rule_file(const Study& study, const Advice& advice, const std::filesystem::path& path);

}  // namespace gpuperf::coll
