// What follows for instructions from a device's features.
#pragma once

#include <algorithm>

#include "backend/isa/opcode.h"
#include "zeppole/device.h"

namespace zeppole::isa {

// A kernel may have been given fewer.
constexpr unsigned nameableRegisters(const Device& device) {
  return std::max(device.registerCount, device.largeRegisterCount);
}

// Message::addressOffset came with the loss of the older data ports.
constexpr bool hasAddressOffsets(const Features& features) { return !features.hdc; }

constexpr bool hasOpcode(const Device& device, Opcode opcode) {
  const Features& features = device.features;
  switch (opcode) {
    case Opcode::Rol:
    case Opcode::Ror: return features.rotate;
    case Opcode::Add3: return features.add3;
    case Opcode::Bfn: return features.bfn;
    case Opcode::Dp4a: return features.dp4a;
    case Opcode::Dpas: return features.dpas;
    case Opcode::Dpasw: return features.dpas && features.fusedEus;
    case Opcode::Madm: return features.mathMacros;
    case Opcode::Smov: return !features.softwareScoreboard;
    case Opcode::Lrp: return features.align16;
    default: return true;
  }
}

}  // namespace zeppole::isa
