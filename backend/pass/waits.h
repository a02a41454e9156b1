// What an instruction must wait for, and how that is written down.
#pragma once

#include <cstdint>
#include <vector>

#include "backend/isa/inst.h"
#include "zeppole/device.h"

namespace zeppole::pass {

using Tokens = uint32_t;

struct Waits {
  uint8_t distance = 0;
  isa::Pipe pipe = isa::Pipe::All;
  Tokens destinations = 0;
  Tokens sources = 0;
  Tokens unmasked = 0;  // those that must hold even if the instruction has no lanes
};

// A bare sync.nop asks for all that holds a token, and gives way to the waits that this needs.
constexpr bool isDrain(const isa::Inst& inst) {
  return inst.opcode == isa::Opcode::Sync && inst.sync == isa::SyncFunction::Nop;
}

// Appends the instruction, after syncs for the waits that it has no room for. If it takes a token,
// its annotation says so already.
void appendWaiting(const Device& device, isa::Inst inst, Waits waits, std::vector<isa::Inst>& out);

}  // namespace zeppole::pass
