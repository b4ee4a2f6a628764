#include <fmt/format.h>

#include <map>
#include <new>

#include "console.hpp"
#include "gpuperf/error.hpp"
#include "subcommands.hpp"

namespace gpuperf::cmd {
namespace {

ExitStatus run_command_line(int argc, char** argv) {
  CLI::App app("Tunes, benchmarks and compares accelerator code.", "gpuperf");
  app.set_version_flag("--version", "gpuperf " GPUPERF_VERSION);
  app.require_subcommand(0, 1);
  std::map<const CLI::App*, Action> actions;
  const auto add = [&](const char* name, Action (*define)(CLI::App&)) {
    CLI::App* command = app.add_subcommand(name);
    actions[command] = define(*command);
  };
  add("gemm-tune", define_gemm_tune);
  add("gemm-select", define_gemm_select);
  add("sort-bench", define_sort_bench);
  add("coll-sweep", define_coll_sweep);
  add("exch-sched", define_exch_sched);
  add("compare", define_compare);
  add("info", define_info);
  add("worker", define_worker);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    print(text.str());
    return ExitStatus::done;
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}; see --help", error.what()));
  }
  if (app.get_subcommands().empty()) {
    note(app.help());
    return ExitStatus::bad_input;
  }
  return actions.at(app.get_subcommands().front())();
}

ExitStatus report_failure(std::string_view message, ExitStatus status) {
  note(fmt::format("gpuperf: {}", message));
  return status;
}

ExitStatus run_reporting_errors(int argc, char** argv) {
  try {
    return run_command_line(argc, argv);
  } catch (const InputError& error) {
    return report_failure(error.what(), ExitStatus::bad_input);
  } catch (const std::bad_alloc&) {
    return report_failure("out of memory", ExitStatus::machine_lacks);
  } catch (const std::exception& error) {
    return report_failure(error.what(), ExitStatus::machine_lacks);
  }
}

}  // namespace
}  // namespace gpuperf::cmd

int main(int argc, char** argv) { return static_cast<int>(gpuperf::cmd::run_reporting_errors(argc, argv)); }
