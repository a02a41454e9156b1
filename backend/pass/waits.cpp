#include "backend/pass/waits.h"

#include <bit>

#include "backend/isa/pipes.h"

namespace zeppole::pass {
namespace {

using isa::Inst;
using isa::Pipe;
using isa::TokenMode;

// Waiting in all pipes is never wrong, and costs less than another instruction.
bool annotate(const Device& device, Inst& inst, const Waits& waits, TokenMode mode,
              unsigned token) {
  const isa::Swsb before = inst.swsb;
  for (const Pipe pipe : {Pipe::Implied, waits.pipe, Pipe::All}) {
    inst.swsb = {waits.distance, mode, static_cast<uint8_t>(token), pipe};
    if (waits.distance == 0) return true;
    const Pipe awaited = awaitedPipe(device, inst);
    if ((awaited == waits.pipe || awaited == Pipe::All) && canCarry(device, inst, inst.swsb))
      return true;
  }
  inst.swsb = before;
  return false;
}

void synchronise(Tokens tokens, TokenMode mode, std::vector<Inst>& out) {
  if (tokens == 0) return;
  Inst sync{.opcode = isa::Opcode::Sync, .noMask = true};
  if (std::has_single_bit(tokens)) {
    sync.swsb = {.mode = mode, .token = static_cast<uint8_t>(std::countr_zero(tokens))};
  } else {
    sync.sync =
        mode == TokenMode::WaitSource ? isa::SyncFunction::AllRead : isa::SyncFunction::AllWrite;
    sync.src[0] = isa::immediate(isa::Type::UD, tokens);
  }
  out.push_back(sync);
}

}  // namespace

void appendWaiting(const Device& device, Inst inst, Waits waits, std::vector<Inst>& out) {
  const auto carry = [&](Tokens& tokens, TokenMode mode) {
    const Tokens possible = tokens & ~waits.unmasked;
    if (possible == 0 || inst.swsb.mode != TokenMode::None || inst.isSend()) return false;
    const unsigned token = std::countr_zero(possible);
    if (!annotate(device, inst, waits, mode, token)) return false;
    tokens &= ~(1U << token);
    return true;
  };
  const bool carried = carry(waits.destinations, TokenMode::WaitDestination) ||
                       carry(waits.sources, TokenMode::WaitSource);
  synchronise(waits.sources, TokenMode::WaitSource, out);
  synchronise(waits.destinations, TokenMode::WaitDestination, out);
  if (isDrain(inst)) return;
  if (!carried && !annotate(device, inst, waits, inst.swsb.mode, inst.swsb.token)) {
    out.push_back({.opcode = isa::Opcode::Sync,
                   .swsb = {.distance = waits.distance, .pipe = waits.pipe},
                   .noMask = true});
  }
  out.push_back(inst);
}

}  // namespace zeppole::pass
