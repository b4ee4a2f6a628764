#pragma once

#include <algorithm>
#include <random>

#include "gpuperf/exchange.hpp"

namespace gpuperf::bench {

/// Every tile sends `sends` transfers of 8 to 71 words, each to `fan` random tiles of its own group.
inline exch::Phase random_phase(std::uint32_t group, std::uint32_t sends, std::uint32_t fan) {
  std::mt19937 random(1);
  std::vector<std::uint32_t> next_address(exch::chip_tiles, 0x80000);
  exch::Phase phase;
  for (std::uint16_t source = 0; source < exch::chip_tiles; ++source) {
    for (std::uint32_t send = 0; send < sends; ++send) {
      exch::Transfer transfer{source, {0x60000}, {}, static_cast<std::uint32_t>(8 + random() % 64)};
      while (transfer.destinations.size() < fan) {
        const auto tile = static_cast<std::uint16_t>(source - source % group + random() % group);
        if (tile == source || std::ranges::count(transfer.destinations, tile, &exch::Destination::tile) > 0) continue;
        transfer.destinations.push_back({tile, next_address[tile]});
        next_address[tile] += 4 * transfer.words;
      }
      phase.transfers.push_back(std::move(transfer));
    }
  }
  return phase;
}

}  // namespace gpuperf::bench
