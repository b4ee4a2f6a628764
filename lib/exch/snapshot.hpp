#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "gpuperf/exchange.hpp"

namespace gpuperf::exch {

struct Snapshot {
  std::uint16_t tile_count = chip_tiles;
  std::vector<Phase> phases;
};

/// Reads schemas 2, 3 and 4, and applies check_phase to every phase. Throws InputError.
Snapshot read_snapshot(const std::filesystem::path& path);

/// Drops all other phases, and keeps the file's order. Throws InputError for an unknown or repeated id.
void keep_phases(Snapshot& snapshot, std::span<const std::uint32_t> ids);

/// Drops all source addresses but each transfer's first. Rows made so are not safe inside a Repeat.
void keep_first_iteration(Snapshot& snapshot);

}  // namespace gpuperf::exch
