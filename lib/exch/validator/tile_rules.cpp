#include "exch/validator/tile_rules.hpp"

#include <algorithm>
#include <tuple>

namespace gpuperf::exch::validator {
namespace {

constexpr Time write_settling_cycles = 5;

struct RequiredControl {
  Control control;
  const Incoming* receive = nullptr;
};

/// A read or a write of the bytes [first_byte, end_byte) during [begin, end).
struct Access {
  std::size_t transfer = 0;
  std::uint32_t first_byte = 0;
  std::uint32_t end_byte = 0;
  Time begin = 0;
  Time end = 0;
  bool writes = false;
};

std::uint32_t element_start(std::uint32_t byte) { return byte - byte % (byte < 0x80000 ? 0x4000 : 0x8000); }

const char* name_of(Stream stream) { return stream == Stream::mux ? "mux" : "pointer"; }

class TileJudge {
 public:
  TileJudge(const Phase& phase, int tile, Traffic traffic, const RowEffects& row, std::uint32_t base)
      : transfers_(phase.transfers),
        tile_(tile),
        outgoing_(std::move(traffic.outgoing)),
        incoming_(std::move(traffic.incoming)),
        row_(row),
        base_(base) {
    std::ranges::sort(outgoing_, {}, &Outgoing::start);
    std::ranges::sort(incoming_, {}, [](const Incoming& receive) { return receive.at.write_cycle; });
  }

  void check() const {
    check_outgoing_lane();
    check_incoming_lane();
    const std::vector<RequiredControl> required = required_controls();
    check_shared_cycles(required);
    check_send_starts(required);
    check_data_order();
    check_memory_elements();
    check_controls(required);
    check_length();
  }

 private:
  void check_outgoing_lane() const {
    for (std::size_t i = 1; i < outgoing_.size(); ++i) {
      if (outgoing_[i].start >= outgoing_[i - 1].end) continue;
      fail("R2", tile_, outgoing_[i].start, "transfer {} needs the outgoing lane, which transfer {} holds until {}",
           outgoing_[i].transfer, outgoing_[i - 1].transfer, outgoing_[i - 1].end);
    }
  }

  void check_incoming_lane() const {
    for (std::size_t i = 1; i < incoming_.size(); ++i) {
      const Incoming& a = incoming_[i - 1];
      const Incoming& b = incoming_[i];
      const auto require = [&](Time cycle, Time free_from, const char* action) {
        if (cycle >= free_from) return;
        fail("R3", tile_, cycle, "transfer {} {}, but transfer {} is not done until {}", b.transfer, action, a.transfer,
             free_from);
      };
      require(b.at.write_cycle, a.write_end(), "begins to write");
      require(b.listening_from(), a.listening_from() + a.items, "begins to listen");
      if (!a.wide && b.wide) require(b.at.write_cycle - 2, a.write_end(), "turns 64-bit mode on");
    }
  }

  std::vector<RequiredControl> required_controls() const {
    std::vector<RequiredControl> mux;
    std::vector<RequiredControl> pointer;
    for (std::size_t i = 0; i < incoming_.size(); ++i) {
      const Incoming& receive = incoming_[i];
      const Site source(receive.source);
      const auto [x, p, sets_mux] = receive.at;
      const auto set_mux = [&](Time at, std::uint32_t to) { mux.push_back({{at, Stream::mux, to}, &receive}); };
      const auto point = [&](Time at, std::uint32_t to) { pointer.push_back({{at, Stream::pointer, to}, &receive}); };
      if (receive.wide) {
        if (sets_mux) set_mux(x, wide_mux_flag + (source.physical ^ (2 * Site(tile_).lane)));
        if (sets_mux) set_mux(x + receive.items, wide_mux_flag + listen_to_nobody);
        point(p - 2, wide_mode_flag + way(source, Site(tile_)));
        point(p, pointer_for(receive));
        point(p - 2 + receive.items, wide_mode_flag);
        continue;
      }
      const Incoming* next = i + 1 < incoming_.size() && !incoming_[i + 1].wide ? &incoming_[i + 1] : nullptr;
      const Incoming* previous = i > 0 && !incoming_[i - 1].wide ? &incoming_[i - 1] : nullptr;
      set_mux(x, source.physical);
      if (!next || next->at.mux_cycle != x + receive.items) set_mux(x + receive.items, listen_to_nobody);
      if (!previous || previous->end_byte() != receive.address) point(p, pointer_for(receive));
    }
    // R3 holds, so each stream is in order of time.
    std::vector<RequiredControl> required(mux.size() + pointer.size());
    std::ranges::merge(mux, pointer, required.begin(), {}, &RequiredControl::control, &RequiredControl::control);
    return required;
  }

  std::uint32_t pointer_for(const Incoming& receive) const {
    if (base_ % 4 != 0 || base_ > receive.address || (receive.wide && base_ != 0)) {
      fail("R4", tile_, receive.at.write_cycle, "transfer {} cannot reach address {:#x} from the base {:#x}",
           receive.transfer, receive.address, base_);
    }
    return (receive.address - base_) / 4;
  }

  void check_shared_cycles(std::span<const RequiredControl> required) const {
    for (std::size_t i = 1; i < required.size(); ++i) {
      const auto& [a, b] = std::tie(required[i - 1], required[i]);
      if (a.control.cycle != b.control.cycle) continue;
      if (a.control.stream != b.control.stream && !a.receive->wide && !b.receive->wide) continue;
      fail("R5", tile_, a.control.cycle,
           "a {} control of transfer {} shares its cycle with a {} control of transfer {}", name_of(a.control.stream),
           a.receive->transfer, name_of(b.control.stream), b.receive->transfer);
    }
  }

  void check_send_starts(std::span<const RequiredControl> required) const {
    auto next = required.begin();
    for (const Outgoing& send : outgoing_) {
      while (next != required.end() && next->control.cycle < send.start) ++next;
      if (!send.own || next == required.end() || next->control.cycle > send.start + 1) continue;
      fail("R6", tile_, next->control.cycle, "transfer {} has a control in the first two cycles of transfer {}'s send",
           next->receive->transfer, send.transfer);
    }
  }

  void check_memory_elements() const {
    auto first = incoming_.begin();
    for (const Outgoing& send : outgoing_) {
      if (!send.own) continue;
      while (first != incoming_.end() && first->write_end() + write_settling_cycles <= send.start) ++first;
      for (auto receive = first; receive != incoming_.end() && receive->at.write_cycle < send.end; ++receive) {
        const std::uint32_t last_written = receive->end_byte() - 1;
        for (const std::uint32_t address : transfers_[send.transfer].source_addresses) {
          const std::uint32_t last_read = address + 4 * transfers_[send.transfer].words - 1;
          const std::uint32_t element = element_start(std::max(address, receive->address));
          if (element > element_start(std::min(last_read, last_written))) continue;
          fail("R7", tile_, std::max(send.start, receive->at.write_cycle),
               "transfer {} reads the memory element at {:#x} while transfer {} writes it", send.transfer, element,
               receive->transfer);
        }
      }
    }
  }

  /// The runs of accesses that share bytes and include a write.
  std::vector<Access> overlapping_accesses() const {
    std::vector<Access> all;
    for (const Outgoing& send : outgoing_) {
      if (!send.own) continue;
      for (const std::uint32_t address : transfers_[send.transfer].source_addresses) {
        all.push_back({send.transfer, address, address + 4 * transfers_[send.transfer].words, send.start, send.end});
      }
    }
    for (const Incoming& receive : incoming_) {
      all.push_back(
          {receive.transfer, receive.address, receive.end_byte(), receive.at.write_cycle, receive.write_end(), true});
    }
    std::ranges::sort(all, {}, &Access::first_byte);
    std::vector<Access> overlapping;
    for (auto first = all.begin(), last = first; first != all.end(); first = last) {
      std::uint32_t reached = first->end_byte;
      while (++last != all.end() && last->first_byte < reached) reached = std::max(reached, last->end_byte);
      if (last - first > 1 && std::ranges::any_of(first, last, &Access::writes))
        overlapping.insert(overlapping.end(), first, last);
    }
    return overlapping;
  }

  void check_data_order() const {
    std::vector<Access> accesses = overlapping_accesses();
    std::ranges::sort(accesses, {}, &Access::transfer);
    std::vector<std::uint32_t> borders;
    for (const Access& access : accesses) borders.insert(borders.end(), {access.first_byte, access.end_byte});
    std::ranges::sort(borders);
    borders.erase(std::unique(borders.begin(), borders.end()), borders.end());
    // For the bytes from each border to the next: of the reads and of the writes so far, the one that ends last.
    std::vector<const Access*> last_read(borders.size());
    std::vector<const Access*> last_write(borders.size());
    for (const Access& access : accesses) {
      std::size_t i = std::ranges::lower_bound(borders, access.first_byte) - borders.begin();
      for (; borders[i] < access.end_byte; ++i) {
        require_after(last_write[i], access, borders[i]);
        if (access.writes) require_after(last_read[i], access, borders[i]);
        const Access*& last = access.writes ? last_write[i] : last_read[i];
        if (!last || last->end < access.end) last = &access;
      }
    }
  }

  void require_after(const Access* earlier, const Access& later, std::uint32_t byte) const {
    if (!earlier || earlier->end <= later.begin) return;
    fail("R8", tile_, later.begin, "transfer {} {} {:#x}, but transfer {}, listed before it, {} it until {}",
         later.transfer, later.writes ? "writes" : "reads", byte, earlier->transfer,
         earlier->writes ? "writes" : "reads", earlier->end);
  }

  void check_controls(std::span<const RequiredControl> required) const {
    const auto [wanted, found] = std::ranges::mismatch(required, row_.controls, {}, &RequiredControl::control);
    if (wanted != required.end() && (found == row_.controls.end() || wanted->control.cycle <= found->cycle)) {
      fail("R4", tile_, wanted->control.cycle, "transfer {} needs the {} set to {:#x} here, which the row does not do",
           wanted->receive->transfer, name_of(wanted->control.stream), wanted->control.value);
    }
    if (found != row_.controls.end()) {
      fail("R4", tile_, found->cycle, "the row sets the {} to {:#x}, which no transfer calls for",
           name_of(found->stream), found->value);
    }
  }

  void check_length() const {
    const auto require = [&](Time cycles, std::size_t transfer) {
      if (row_.length < cycles)
        fail("R9", tile_, row_.length, "the row ends, but transfer {} needs it until {}", transfer, cycles);
    };
    if (!outgoing_.empty()) require(std::max<Time>(outgoing_.back().end, 6), outgoing_.back().transfer);
    if (!incoming_.empty()) require(incoming_.back().write_end() + write_settling_cycles, incoming_.back().transfer);
  }

  std::span<const Transfer> transfers_;
  int tile_;
  std::vector<Outgoing> outgoing_;
  std::vector<Incoming> incoming_;
  const RowEffects& row_;
  std::uint32_t base_;
};

}  // namespace

void check_tile(const Phase& phase, int tile, Traffic traffic, const RowEffects& row, std::uint32_t base) {
  TileJudge(phase, tile, std::move(traffic), row, base).check();
}

}  // namespace gpuperf::exch::validator
