#pragma once

#include <vector>

#include "exch/validator/effects.hpp"

namespace gpuperf::exch::validator {

struct Outgoing {
  std::size_t transfer = 0;
  Time start = 0;
  Time end = 0;
  bool own = true;  ///< False if the partner borrows the lane.
};

struct Incoming {
  std::size_t transfer = 0;
  Arrival at;
  Time items = 0;
  std::uint32_t address = 0;
  std::uint16_t source = 0;
  bool wide = false;

  std::uint32_t end_byte() const { return address + static_cast<std::uint32_t>(items) * (wide ? 8 : 4); }
  Time write_end() const { return at.write_cycle + items; }
  Time listening_from() const { return at.sets_mux ? at.mux_cycle : at.write_cycle - 2; }
};

/// What a tile must do, in any order, given when the transfers are sent.
struct Traffic {
  std::vector<Outgoing> outgoing;
  std::vector<Incoming> incoming;
};

/// Checks R2 to R9 on one tile. Throws RuleBroken.
void check_tile(const Phase& phase, int tile, Traffic traffic, const RowEffects& row, std::uint32_t base);

}  // namespace gpuperf::exch::validator
