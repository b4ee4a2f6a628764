#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuperf::cmd {

/// The command that runs this binary as a worker for a subcommand. Throws MachineError without /proc.
std::vector<std::string> worker_command(std::string_view kind);

/// The same without the kind, and by a path that holds in a launcher's processes too.
std::vector<std::string> launchable_worker_command();

}  // namespace gpuperf::cmd
