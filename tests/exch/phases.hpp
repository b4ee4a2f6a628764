#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "gpuperf/exchange.hpp"

namespace gpuperf::exch::fixtures {

// In three different memory elements.
inline constexpr std::uint32_t at_a = 0x60000;
inline constexpr std::uint32_t at_b = 0x64000;
inline constexpr std::uint32_t at_c = 0x68000;

inline constexpr std::uint32_t row_end = 0x43a00000;

/// Sends to the same address on each of the tiles.
inline Transfer transfer(std::uint16_t source, std::uint32_t from, const std::vector<std::uint16_t>& tiles,
                         std::uint32_t to, std::uint32_t words, Width width = Width::word32) {
  Transfer made{source, {from}, {}, words, width};
  for (const std::uint16_t tile : tiles) made.destinations.push_back({tile, to});
  return made;
}

using RowsByTile = std::map<std::size_t, std::vector<std::uint32_t>>;

/// Tiles that are not named take no part.
inline Program program_of(const RowsByTile& rows) {
  Program program;
  for (std::size_t tile = 0; tile < chip_tiles; ++tile) {
    program.rows.append(rows.contains(tile) ? rows.at(tile) : std::vector{row_end});
  }
  return program;
}

inline RowsByTile rows_of(const Program& program) {
  RowsByTile rows;
  for (std::size_t tile = 0; tile < program.rows.tile_count(); ++tile) {
    if (const auto row = program.rows[tile]; row.size() > 1) rows[tile].assign(row.begin(), row.end());
  }
  return rows;
}

/// "valid", or the rule, tile and cycle, as in "R7 on 2 at 55".
inline std::string verdict(const Phase& phase, const Program& program, std::uint16_t tile_count = chip_tiles) {
  const auto found = find_violation(phase, program, tile_count);
  return found ? found->rule + " on " + std::to_string(found->tile) + " at " + std::to_string(found->cycle) : "valid";
}

}  // namespace gpuperf::exch::fixtures
