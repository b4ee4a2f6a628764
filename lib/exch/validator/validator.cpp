#include "exch/validator/validator.hpp"

#include <algorithm>

#include "exch/checks.hpp"
#include "exch/validator/tile_rules.hpp"

namespace gpuperf::exch {
namespace validator {
namespace {

void check_send_mode(const Transfer& transfer, std::size_t index, const Send& send) {
  const bool single = transfer.destinations.size() == (is_wide(transfer) ? 2 : 1);
  const std::uint32_t mode =
      (single ? way(Site(transfer.source), Site(transfer.destinations[0].tile)) : 3) + (is_wide(transfer) ? 4 : 0);
  if (send.mode != mode) {
    fail("delivery", transfer.source, send.start, "transfer {} is sent in mode {}, not {}", index, send.mode, mode);
  }
}

/// Works out what each tile must do if the transfers start with these sends, and checks R1 on the way.
std::vector<Traffic> derive_traffic(const Phase& phase, std::span<const Send* const> send_of, std::size_t tile_count) {
  std::vector<Traffic> traffic(tile_count);
  for (std::size_t index = 0; index < phase.transfers.size(); ++index) {
    const Transfer& transfer = phase.transfers[index];
    const Send& send = *send_of[index];
    const bool wide = is_wide(transfer);
    check_send_mode(transfer, index, send);
    traffic[transfer.source].outgoing.push_back({index, send.start, send.start + send.items});
    if (wide) traffic[transfer.source ^ 1].outgoing.push_back({index, send.start, send.start + send.items, false});
    for (const auto& [tile, address] : transfer.destinations) {
      const Arrival at = arrival(transfer.source, tile, wide, send.start);
      if (at.mux_cycle < 1) {
        fail("R1", transfer.source, send.start,
             "transfer {} starts so early that tile {} would set its mux at cycle {}", index, tile, at.mux_cycle);
      }
      traffic[tile].incoming.push_back({index, at, send.items, address, transfer.source, wide});
    }
  }
  return traffic;
}

void require_count(const char* rule, const char* what, std::size_t count, std::size_t wanted) {
  if (count != wanted) fail(rule, 0, 0, "there are {} {}, not {}", count, what, wanted);
}

void check_claims(const Phase& phase, const Program& program, std::span<const RowEffects> rows,
                  std::span<const Send* const> send_of) {
  const auto longest = std::ranges::max_element(rows, {}, &RowEffects::length);
  if (program.horizon_cycles && *program.horizon_cycles != longest->length) {
    fail("claim", longest - rows.begin(), longest->length, "the longest row ends here, but the horizon is given as {}",
         *program.horizon_cycles);
  }
  if (program.send_starts.empty()) return;
  require_count("claim", "send starts", program.send_starts.size(), send_of.size());
  for (std::size_t index = 0; index < send_of.size(); ++index) {
    if (program.send_starts[index] == send_of[index]->start) continue;
    fail("claim", phase.transfers[index].source, send_of[index]->start,
         "transfer {} starts here, but its start is given as {}", index, program.send_starts[index]);
  }
}

Timing check_program(const Phase& phase, const Program& program, std::size_t tile_count) {
  const std::vector<std::uint32_t>& bases = program.incoming_bases;
  require_count("R10", "rows", program.rows.tile_count(), tile_count);
  if (!bases.empty()) require_count("R10", "incoming bases", bases.size(), tile_count);
  std::vector<RowEffects> rows;
  rows.reserve(tile_count);
  for (std::size_t tile = 0; tile < tile_count; ++tile) rows.push_back(run_row(program.rows[tile], tile));
  const std::vector<const Send*> send_of = match_sends(phase, rows, bases);
  std::vector<Traffic> traffic = derive_traffic(phase, send_of, tile_count);
  for (std::size_t tile = 0; tile < tile_count; ++tile) {
    check_tile(phase, static_cast<int>(tile), std::move(traffic[tile]), rows[tile], bases.empty() ? 0 : bases[tile]);
  }
  check_claims(phase, program, rows, send_of);
  Timing timing{.horizon_cycles =
                    static_cast<std::int32_t>(std::ranges::max_element(rows, {}, &RowEffects::length)->length)};
  for (const Send* send : send_of) timing.send_starts.push_back(static_cast<std::int32_t>(send->start));
  return timing;
}

}  // namespace

std::variant<Timing, Violation> judge(const Phase& phase, const Program& program, std::uint16_t tile_count) {
  try {
    return check_program(phase, program, tile_count);
  } catch (const RuleBroken& broken) {
    return broken.violation;
  }
}

}  // namespace validator

std::optional<Violation> find_violation(const Phase& phase, const Program& program, std::uint16_t tile_count) {
  check_phase(phase, tile_count);
  const auto verdict = validator::judge(phase, program, tile_count);
  const auto* violation = std::get_if<Violation>(&verdict);
  return violation ? std::optional(*violation) : std::nullopt;
}

}  // namespace gpuperf::exch
