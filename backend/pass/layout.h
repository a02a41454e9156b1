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
    const unsigned left = registers - std::min(laneRegister(), registers);
    return std::min(left / (slotRegisters() * banks()), slotLimit);
  }
  unsigned bankRegisters() const { return slots() * slotRegisters(); }
  unsigned registerOf(unsigned slot, unsigned bank) const {
    return laneRegister() + bank * bankRegisters() + slot * slotRegisters();
  }
  unsigned spillBytes() const { return spillSlots * width * 4; }
};

}  // namespace zeppole::pass
