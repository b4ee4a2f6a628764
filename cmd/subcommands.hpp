#pragma once

#include <CLI/CLI.hpp>

#include <functional>

namespace gpuperf::cmd {

enum class ExitStatus {
  done = 0,
  check_failed = 1,  ///< The thing checked is bad: a regression, a wrong output, an invalid schedule.
  bad_input = 2,
  machine_lacks = 3,
  interrupted = 130,
};

/// What a subcommand does once its flags are parsed.
using Action = std::function<ExitStatus()>;

// Each declares its description and flags on `command`, and returns what to do with them.
Action define_gemm_tune(CLI::App& command);
Action define_gemm_select(CLI::App& command);
Action define_sort_bench(CLI::App& command);
Action define_coll_sweep(CLI::App& command);
Action define_exch_sched(CLI::App& command);
Action define_compare(CLI::App& command);
Action define_presets(CLI::App& command);
Action define_info(CLI::App& command);
Action define_worker(CLI::App& command);

}  // namespace gpuperf::cmd
