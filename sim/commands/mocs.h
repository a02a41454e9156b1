// Memory object control state: a field holds an index into the kernel driver's table (i915's
// gt/intel_mocs.c, xe_mocs.c), shifted left by one. Its low bit asks for encryption.
#pragma once

#include "zeppole/device.h"

namespace zeppole::sim {

constexpr bool usesL1(uint32_t field) { return field / 2 >= 48 && field / 2 <= 51; }

// A bit for each index.
constexpr uint64_t definedMocs(const Device& device) {
  switch (device.isa) {
    case IsaFamily::Gen8: return ~0ULL;  // no table: the field holds the controls themselves
    case IsaFamily::Gen9: return 0x8000'0000'0000'000f;  // Intel's driver uses 3, a copy of 1
    case IsaFamily::Gen11: return 0xc000'0000'00ff'ffff;
    case IsaFamily::Gen12Lp:
      return device.features.localMemory ? 0xf003'0000'0000'01e3 : 0xf00f'0000'00ff'ffff;
    case IsaFamily::XeHpg: return device.features.patIndex ? 0xc3ff : 0xf;
    default: return 0x1f;
  }
}

constexpr bool isDefinedMocs(const Device& device, uint32_t field) {
  return (field % 2 == 0 || device.isa == IsaFamily::Gen8) &&
         (definedMocs(device) >> field / 2 & 1);
}

}  // namespace zeppole::sim
