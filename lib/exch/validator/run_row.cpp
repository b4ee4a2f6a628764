#include "exch/decoder.hpp"
#include "exch/validator/effects.hpp"

namespace gpuperf::exch::validator {
namespace {

void continue_send(Send* running, const Instruction& instruction, std::size_t tile, Time now) {
  if (!running) fail("R10", tile, now, "an instruction continues a send, but none is running");
  if (instruction.opcode != Opcode::sendpic && instruction.mode != running->mode) {
    fail("R10", tile, now, "a send in mode {} goes on in mode {}", running->mode, instruction.mode);
  }
  const Time next_item = running->address / (running->wide() ? 8 : 4) + running->items;
  if (instruction.opcode == Opcode::sendpicp && instruction.from != next_item) {
    fail("R10", tile, now, "sendpicp reads from item {:#x}, but its send has reached {:#x}", instruction.from,
         next_item);
  }
  running->items += instruction.cycles;
}

/// Returns the send that is running after the instruction, if any.
Send* execute(const Instruction& instruction, Send* running, RowEffects& effects, std::size_t tile) {
  const Time now = effects.length;
  switch (instruction.opcode) {
    case Opcode::send:
      return &effects.sends.emplace_back(
          Send{now, instruction.cycles, instruction.from * (instruction.mode >= 4 ? 8 : 4), instruction.mode});
    case Opcode::sendpicp:
      if (instruction.mode == 0 && instruction.from == 0) return nullptr;
      [[fallthrough]];
    case Opcode::sendoff:
    case Opcode::sendpic:
      continue_send(running, instruction, tile, now);
      return running;
    default:
      return nullptr;
  }
}

}  // namespace

RowEffects run_row(std::span<const std::uint32_t> row, std::size_t tile) {
  RowEffects effects;
  Send* running = nullptr;
  for (std::size_t index = 0; index < row.size();) {
    const Time now = effects.length;
    const Instruction instruction = decode_instruction(row.subspan(index));
    if (instruction.opcode == Opcode::row_return) {
      if (index + 1 != row.size()) fail("R10", tile, now, "word {} is a return, but the row goes on", index);
      return effects;
    }
    if (instruction.opcode == Opcode::unknown) {
      fail("R10", tile, now, "word {}, {:08x}, is no instruction", index, row[index]);
    }
    if (instruction.opcode == Opcode::sendpicp && index % 2 != 0) {
      fail("R10", tile, now, "sendpicp stands at word {}, which is odd", index);
    }
    running = execute(instruction, running, effects, tile);
    const Time control_cycle = now + instruction.control_delay();
    if (instruction.mux) effects.controls.push_back({control_cycle, Stream::mux, *instruction.mux});
    if (instruction.pointer) effects.controls.push_back({control_cycle, Stream::pointer, *instruction.pointer});
    effects.length += instruction.cycles;
    if (effects.length > INT32_MAX)
      fail("R10", tile, now, "the row lasts longer than the limit of {} cycles", INT32_MAX);
    index += instruction.word_count();
  }
  fail("R10", tile, effects.length, "the row does not end with return");
}

}  // namespace gpuperf::exch::validator
