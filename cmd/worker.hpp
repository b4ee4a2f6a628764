#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuperf::cmd {

/// The command that runs this binary as a worker for a subcommand.
std::vector<std::string> worker_command(std::string_view kind);

}  // namespace gpuperf::cmd
