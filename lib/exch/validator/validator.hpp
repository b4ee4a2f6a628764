#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "gpuperf/exchange.hpp"

namespace gpuperf::exch::validator {

/// What the rows of a valid program were seen to do.
struct Timing {
  std::vector<std::int32_t> send_starts;
  std::int32_t horizon_cycles = 0;
};

/// As find_violation, for a phase that has passed check_phase.
std::variant<Timing, Violation> judge(const Phase& phase, const Program& program, std::uint16_t tile_count);

}  // namespace gpuperf::exch::validator
