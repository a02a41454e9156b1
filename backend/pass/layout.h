// How one kernel divides the register file:
//
//   r0 | local ids, payload and uniform values | staging | lanes 0-15 | lanes 16-31
//
// A per-lane register always holds lane i in dword i and is only written under the execution
// mask, so the lanes that wait elsewhere keep their values. What is written without the mask, or
// in another shape, lives in the parts before. SIMD32 is SIMD16 twice, in two banks.
#pragma once

#include <algorithm>

namespace zeppole::pass {

inline constexpr unsigned kRegisterDwords = 8;
inline constexpr unsigned kRegisterBytes = 4 * kRegisterDwords;
inline constexpr unsigned kMaxSlots = 128;
// What the latency scheduler may add to the scalar registers.
inline constexpr unsigned kSpareScalarRegisters = 4;

struct Layout {
  unsigned width = 8;
  unsigned registers = 128;
  unsigned scalarRegisters = 0;   // r0 and the payload included
  unsigned stagingRegisters = 0;  // for message payloads, each within one instruction of the IR
  unsigned slotLimit = kMaxSlots;
  unsigned spillSlots = 0;
  // Slots of two registers would all start in one bank of the register file, and three sources
  // from one bank cost a cycle. So one register may be skipped before `firstOddSlot`.
  bool staggered = false;
  unsigned firstOddSlot = kMaxSlots;

  unsigned bankWidth() const { return std::min(width, 16U); }
  unsigned banks() const { return width / bankWidth(); }
  // Of one slot in one bank.
  unsigned slotRegisters() const { return bankWidth() / kRegisterDwords; }
  unsigned flags() const { return width == 32 ? 2 : 4; }

  unsigned localIdRegister(unsigned dimension) const { return 1 + dimension * banks(); }
  unsigned payloadRegister() const { return localIdRegister(3); }
  unsigned laneRegister() const { return scalarRegisters + stagingRegisters; }
  // How many per-lane values fit.
  unsigned slots() const {
    const unsigned used = laneRegister() + (staggered ? banks() : 0);
    return std::min((registers - std::min(used, registers)) / (slotRegisters() * banks()),
                    slotLimit);
  }
  unsigned bankRegisters() const { return slots() * slotRegisters() + (staggered ? 1 : 0); }
  unsigned registerOf(unsigned slot, unsigned bank) const {
    return laneRegister() + bank * bankRegisters() + slot * slotRegisters() +
           (slot >= firstOddSlot ? 1 : 0);
  }
  // Whether the registers of these slots follow each other.
  bool isRun(unsigned first, unsigned count) const {
    return first >= firstOddSlot || first + count <= firstOddSlot;
  }
  unsigned spillBytes() const { return spillSlots * width * 4; }
};

}  // namespace zeppole::pass
