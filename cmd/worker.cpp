#include "worker.hpp"

#include <map>

#include "gemm/tune/tuning_worker.hpp"
#include "subcommands.hpp"

namespace gpuperf::cmd {

std::vector<std::string> worker_command(std::string_view kind) {
  // The link, and not the path behind it, which a rebuild may replace during a long run.
  return {"/proc/self/exe", "worker", std::string(kind)};
}

Action define_worker(CLI::App& command) {
  static const std::map<std::string, search::TaskRunner (*)(std::string_view)> starters = {
      {"gemm-tune", gemm::start_tuning_worker},
  };
  const auto kind = std::make_shared<std::string>();
  command.group("");  // not for users, so not in --help
  command.add_option("kind", *kind)->required()->check(CLI::IsMember(starters));
  return [kind] {
    search::serve_tasks(starters.at(*kind));
    return ExitStatus::done;
  };
}

}  // namespace gpuperf::cmd
