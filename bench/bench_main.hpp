#pragma once

#include <cstdio>
#include <exception>
#include <string>
#include <vector>

namespace gpuperf::bench {

/// A benchmark's `main`: gives `run` the arguments, and turns an exception into a message and status 1.
template <class Run>
int bench_main(int argc, char** argv, Run run) {
  try {
    run(std::vector<std::string>(argv + 1, argv + argc));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
    return 1;
  }
}

}  // namespace gpuperf::bench
