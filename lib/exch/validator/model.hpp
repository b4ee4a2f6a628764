#pragma once

// The validator's own statement of the timing model, formula by formula. It deliberately includes nothing of the
// scheduler or the encoder: a mistake would have to be made twice to pass.

#include <cstdint>
#include <cstdlib>

#include "gpuperf/exchange.hpp"

namespace gpuperf::exch::validator {

using Time = std::int64_t;

inline constexpr std::uint32_t listen_to_nobody = 0x640;
inline constexpr std::uint32_t wide_mux_flag = 0x2000;
inline constexpr std::uint32_t wide_mode_flag = 0x40000;

struct Site {
  explicit constexpr Site(int logical) {
    const int block = logical / 46;
    row = (logical / 2) % 23;
    if (block % 2 == 1) row = 22 - row;
    physical = 64 * row + 4 * (block / 2) + block % 2 + 2 * (logical % 2);
    group = (physical / 4) % 16;
    side = group / 8;
    column = side == 0 ? group : 15 - group;
    odd = physical % 2;
    lane = (physical / 2) % 2;
  }

  int physical = 0;
  int row = 0;
  int group = 0;
  int side = 0;
  int column = 0;
  int odd = 0;
  int lane = 0;
};

inline int reach(const Site& s, const Site& d) {
  constexpr int taps[2][2] = {{5, 4}, {1, 2}};
  return 6 * (d.column - s.column - (s.side ^ s.odd)) + taps[d.side == d.odd ? 1 : 0][d.lane];
}

inline std::uint32_t way(const Site& s, const Site& d) { return reach(s, d) >= 1 ? 1 : 2; }

inline int route_delay(const Site& s, const Site& d) {
  const int turn = s.side == d.side ? s.group % 8 + 1 : 16 - s.group % 8;
  return std::abs(reach(s, d)) + turn + 4 * (s.column - d.column) + 8 * s.side - d.group + 2 * (s.row - d.row) - 31;
}

/// When a destination sets its mux (X) and begins to write (P).
struct Arrival {
  Time mux_cycle = 0;
  Time write_cycle = 0;
  bool sets_mux = true;  ///< False on the tile of a pair that is not its owner.
};

inline Arrival arrival(int source, int destination, bool wide, Time start) {
  const Site s(source);
  const Site d(destination);
  const int own_delay = route_delay(s, d);
  if (!wide) return {start + own_delay + 1, start + own_delay + 1 + 52 + Time{2} * d.row};
  const int other_delay = route_delay(s, Site(destination ^ 1));
  const bool owner = own_delay < other_delay;
  const Time mux_cycle = start + (owner ? own_delay : other_delay) + 1;
  return {mux_cycle, mux_cycle + 53 + Time{2} * d.row, owner};
}

inline bool is_wide(const Transfer& transfer) { return transfer.width == Width::paired64; }
inline Time item_count(const Transfer& transfer) { return is_wide(transfer) ? transfer.words / 2 : transfer.words; }

}  // namespace gpuperf::exch::validator
