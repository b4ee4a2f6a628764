#pragma once

#include <cstdint>

#include "gpuperf/exchange.hpp"

namespace gpuperf::exch {

inline constexpr std::uint32_t max_transfer_words = 4148;

/// Throws InputError, naming the phase and the transfer, if the hardware cannot make one of the transfers.
void check_phase(const Phase& phase, std::uint16_t tile_count);

}  // namespace gpuperf::exch
