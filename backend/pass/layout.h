// How one kernel divides the register file:
//
//   r0 | local ids, payload and uniform values | staging | factors | doubles | spill addresses |
//   lanes
//
// A per-lane register always holds lane i in dword i and is only written under the execution
// mask, so the lanes that wait elsewhere keep their values. What is written without the mask, or
// in another shape, lives in the parts before. An operand spans two registers at most, so where
// they have 32 bytes, SIMD32 is SIMD16 twice, in two banks.
#pragma once

#include <algorithm>

#include "backend/ir/kernel.h"
#include "zeppole/device.h"

namespace zeppole::pass {

using ir::kMaxSlots;
// What the latency scheduler may add to the scalar registers.
inline constexpr unsigned kSpareScalarRegisters = 4;
inline constexpr unsigned kWideScalars = 8;

struct Layout {
  Layout(const Device& device, unsigned lanes)
      : width(lanes),
        registers(device.registerCount),
        registerDwords(device.registerBytes / 4),
        flagRegisters(device.flagRegisters) {}

  unsigned width;
  unsigned registers;
  unsigned registerDwords;
  unsigned flagRegisters;
  unsigned scalarRegisters = 0;   // r0 and the payload included
  unsigned stagingRegisters = 0;  // for message payloads, each within one instruction of the IR
  unsigned unusedRegisters = 0;   // the last ones
  unsigned slotLimit = kMaxSlots;
  unsigned spillSlots = 0;
  bool hasFactors = false;  // of matrix products
  bool hasWideValues = false;
  bool hasSpillAddresses = false;  // two slots of one bank: each lane's offset, and a sum
  // Slots of two registers would all start in one bank of the register file, and three sources
  // from one bank cost a cycle. So one register may be skipped before `firstOddSlot`.
  bool staggered = false;
  unsigned firstOddSlot = kMaxSlots;

  unsigned registerBytes() const { return 4 * registerDwords; }
  unsigned registersFor(unsigned bytes) const {
    return (bytes + registerBytes() - 1) / registerBytes();
  }
  unsigned bankWidth() const { return std::min(width, 2 * registerDwords); }
  unsigned banks() const { return width / bankWidth(); }
  // Of one slot in one bank.
  unsigned slotRegisters() const { return bankWidth() / registerDwords; }
  unsigned flags() const { return width == 32 ? flagRegisters : 2 * flagRegisters; }

  unsigned localIdRegister(unsigned dimension) const { return 1 + dimension * banks(); }
  unsigned payloadRegister() const { return localIdRegister(3); }
  // The right factor has eight registers, and the left one up to eight rows of 32 bytes.
  unsigned rightFactorRegister() const { return scalarRegisters + stagingRegisters; }
  unsigned leftFactorRegister() const { return rightFactorRegister() + 8; }
  unsigned wideScalarRegister() const {
    return hasFactors ? leftFactorRegister() + registersFor(8 * 32) : rightFactorRegister();
  }
  // The three sources of an instruction, and where there is room a little that is wanted again.
  unsigned wideSlots() const { return banks() > 1 ? 3 : 5; }
  unsigned wideSlotRegister(unsigned slot) const {
    return wideScalarRegister() + registersFor(8 * (kWideScalars + slot * width));
  }
  unsigned spillAddressRegister() const {
    return hasWideValues ? wideSlotRegister(wideSlots()) : wideScalarRegister();
  }
  unsigned laneRegister() const {
    return spillAddressRegister() + (hasSpillAddresses ? 2 * slotRegisters() : 0);
  }
  // How many per-lane values fit.
  unsigned slots() const {
    const unsigned used = laneRegister() + unusedRegisters + (staggered ? banks() : 0);
    return std::min((registers - std::min(used, registers)) / (slotRegisters() * banks()),
                    slotLimit);
  }
  unsigned bankRegisters() const { return slots() * slotRegisters() + (staggered ? 1 : 0); }
  unsigned registerOf(unsigned slot, unsigned bank) const {
    return laneRegister() + (bank != 0 ? bankRegisters() : 0) + slot * slotRegisters() +
           (slot >= firstOddSlot ? 1 : 0);
  }
  // Whether the registers of these slots follow each other.
  bool isRun(unsigned first, unsigned count) const {
    return first >= firstOddSlot || first + count <= firstOddSlot;
  }
  unsigned spillBytes() const { return spillSlots * width * 4; }
};

}  // namespace zeppole::pass
