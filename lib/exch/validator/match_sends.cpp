// A send says what it reads, but not where the data goes. Where a tile sends the same span more than once, the sends
// are told apart by who listens to them and where those tiles store the data. A wrong guess cannot make a bad schedule
// pass, since every rule is checked afterwards.

#include <algorithm>
#include <array>
#include <tuple>

#include "exch/validator/effects.hpp"

namespace gpuperf::exch::validator {
namespace {

/// A transfer or a send, by what it reads and whom it reaches.
struct Errand {
  std::uint32_t address = 0;
  Time items = 0;
  Width width = Width::word32;
  std::uint64_t audience = 0;  ///< The sum of audience_term over its destinations.
  std::size_t index = 0;

  auto span() const { return std::tuple(address, items, width); }
  auto operator<=>(const Errand&) const = default;
};

std::uint64_t audience_term(std::size_t tile, std::uint32_t address) {
  std::uint64_t mixed = (tile << 32 | address) * 0x9e3779b97f4a7c15;
  mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
  return mixed ^ mixed >> 32;
}

/// Follows every mux control back to the send that it picks up.
class Eavesdropper {
 public:
  Eavesdropper(std::span<const RowEffects> rows, std::span<const std::uint32_t> bases)
      : rows_(rows), bases_(bases), audiences_(rows.size()) {
    logical_of_.fill(chip_tiles);
    for (std::size_t tile = 0; tile < rows.size(); ++tile) {
      logical_of_.at(Site(static_cast<int>(tile)).physical) = static_cast<int>(tile);
      audiences_[tile].reserve(rows[tile].sends.size());
      for (const Send& send : rows[tile].sends)
        audiences_[tile].push_back({static_cast<std::int32_t>(send.start), static_cast<std::uint32_t>(send.items)});
    }
    for (std::size_t tile = 0; tile < rows.size(); ++tile) follow(static_cast<int>(tile));
  }

  std::uint64_t audience(std::size_t tile, std::size_t send) const { return audiences_[tile][send].sum; }

 private:
  /// A send, in few enough bytes that most of a large phase's stay in the cache.
  struct Audience {
    std::int32_t start = 0;
    std::uint32_t items = 0;
    std::uint64_t sum = 0;
  };

  std::optional<std::uint32_t> pointer_set_at(int tile, Time cycle) const {
    const std::vector<Control>& controls = rows_[tile].controls;
    const auto found = std::ranges::lower_bound(controls, Control{cycle, Stream::pointer});
    if (found == controls.end() || found->cycle != cycle) return std::nullopt;
    return 4 * found->value + (bases_.empty() ? 0 : bases_[tile]);
  }

  void follow(int tile) {
    std::uint32_t next_address = 0;
    for (const Control& control : rows_[tile].controls) {
      const bool wide = control.value >= wide_mux_flag;
      const std::uint32_t physical = wide ? (control.value - wide_mux_flag) ^ (2 * Site(tile).lane) : control.value;
      if (control.stream != Stream::mux || physical >= chip_tiles || logical_of_.at(physical) == chip_tiles) continue;
      const int source = logical_of_.at(physical);
      const Arrival offsets = arrival(source, tile, wide, 0);
      const Time start = control.cycle - offsets.mux_cycle;
      std::vector<Audience>& sends = audiences_[source];
      const auto send = std::ranges::lower_bound(sends, start, {}, &Audience::start);
      if (send == sends.end() || send->start != start) continue;
      std::uint64_t& audience = send->sum;
      const std::uint32_t address = pointer_set_at(tile, start + offsets.write_cycle).value_or(next_address);
      next_address = address + 4 * send->items;
      audience += audience_term(tile, address);
      if (const int partner = tile ^ 1; wide && static_cast<std::size_t>(partner) < rows_.size()) {
        audience += audience_term(partner, pointer_set_at(partner, start + offsets.write_cycle).value_or(0));
      }
    }
  }

  std::span<const RowEffects> rows_;
  std::span<const std::uint32_t> bases_;
  std::array<int, chip_tiles> logical_of_{};
  std::vector<std::vector<Audience>> audiences_;
};

/// Both lists are sorted.
void require_same_spans(std::span<const Errand> wanted, std::span<const Errand> made, const RowEffects& row,
                        std::size_t tile) {
  const auto [transfer, send] = std::ranges::mismatch(wanted, made, {}, &Errand::span, &Errand::span);
  if (send != made.end() && (transfer == wanted.end() || send->address <= transfer->address)) {
    fail("delivery", tile, row.sends[send->index].start, "a send of {} items from {:#x} matches no transfer",
         send->items, send->address);
  }
  if (transfer != wanted.end()) {
    fail("delivery", tile, row.length, "the row ends without sending transfer {}: {} items from {:#x}", transfer->index,
         transfer->items, transfer->address);
  }
}

/// Pairs those with equal audiences first, so that a fault is blamed on the transfer that has it.
void pair_up(std::span<const Errand> wanted, std::span<const Errand> made, const RowEffects& row,
             std::vector<const Send*>& send_of) {
  const auto key = [](const Errand& errand) { return std::pair(errand.span(), errand.audience); };
  std::vector<std::size_t> spare_transfers;
  std::vector<std::size_t> spare_sends;
  while (!wanted.empty() || !made.empty()) {
    const bool take_transfer = made.empty() || (!wanted.empty() && key(wanted[0]) <= key(made[0]));
    const bool take_send = wanted.empty() || (!made.empty() && key(made[0]) <= key(wanted[0]));
    if (take_transfer && take_send) {
      send_of[wanted[0].index] = &row.sends[made[0].index];
    } else if (take_transfer) {
      spare_transfers.push_back(wanted[0].index);
    } else {
      spare_sends.push_back(made[0].index);
    }
    if (take_transfer) wanted = wanted.subspan(1);
    if (take_send) made = made.subspan(1);
  }
  for (std::size_t i = 0; i < spare_sends.size(); ++i) send_of[spare_transfers[i]] = &row.sends[spare_sends[i]];
}

}  // namespace

std::vector<const Send*> match_sends(const Phase& phase, std::span<const RowEffects> rows,
                                     std::span<const std::uint32_t> bases) {
  std::vector<std::vector<Errand>> wanted_by_tile(rows.size());
  for (std::size_t index = 0; index < phase.transfers.size(); ++index) {
    const Transfer& transfer = phase.transfers[index];
    Errand errand{transfer.source_addresses.front(), item_count(transfer), transfer.width, 0, index};
    for (const auto& [tile, address] : transfer.destinations) errand.audience += audience_term(tile, address);
    wanted_by_tile[transfer.source].push_back(errand);
  }
  std::vector<const Send*> send_of(phase.transfers.size());
  std::optional<Eavesdropper> eavesdropper;
  for (std::size_t tile = 0; tile < rows.size(); ++tile) {
    std::vector<Errand>& wanted = wanted_by_tile[tile];
    std::ranges::sort(wanted);
    const bool ambiguous = std::ranges::adjacent_find(wanted, {}, &Errand::span) != wanted.end();
    if (ambiguous && !eavesdropper) eavesdropper.emplace(rows, bases);
    std::vector<Errand> made;
    for (const Send& send : rows[tile].sends) {
      const std::size_t index = made.size();
      made.push_back({send.address, send.items, send.wide() ? Width::paired64 : Width::word32,
                      ambiguous ? eavesdropper->audience(tile, index) : 0, index});
    }
    std::ranges::sort(made);
    require_same_spans(wanted, made, rows[tile], tile);
    pair_up(wanted, made, rows[tile], send_of);
  }
  return send_of;
}

}  // namespace gpuperf::exch::validator
