// The errata and habits of each generation that the rules depend on, beyond the device's features.
// docs/simulator-rules.md says which rule each one feeds.
#pragma once

#include <cstdint>

#include "zeppole/device.h"

namespace zeppole::sim {

// Which writes can be lost unless a fence follows them before the thread ends.
enum class LostWrites : uint8_t { None, UncachedAndAtomic, All };

struct Traps {
  uint32_t barrierMask = 0;  // Of r0.2, for a barrier that does not count its threads.
  LostWrites lostWrites = LostWrites::None;
  bool fenceNeedsCommit = true;  // Otherwise the data port keeps messages in order.
  bool localNeedsFence = true;
  bool barrierNeedsReset = false;  // WaResetN0BeforeGatewayMessage
  bool gotoJumpsOnFalse = false;   // A forward one.
  bool sendOverlap = false;        // A response must not overlap its own payload.
  bool localFenceRaces = false;    // Wa_14014063774
  bool deadLaneAddresses = true;   // Indirect addressing looks at disabled lanes too.
  bool a64Window = false;
  bool typedHeader = false;          // Typed messages may have a header.
  bool divideThenWideWrite = false;  // Mesa's brw_generator.cpp, after the Broadwell PRM.
  bool flagsAtEnd = false;           // WaClearArfDependenciesBeforeEot
  bool accumulatorAtEnd = false;     // Wa_14010017096
  bool lateDescriptors = false;      // A send reads a0 with its payload, not when it issues.
  bool systolicMode = false;         // dpas needs its unit switched on.
  bool multiplierReuse = false;      // Wa_18035690555
  bool latchesAtEnd = false;         // Wa_14016880151
  bool drainsAtEnd = false;          // Wa_14013672992
};

constexpr Traps trapsOf(const Device& device) {
  switch (device.isa) {
    case IsaFamily::Gen8:
    case IsaFamily::Gen9:
      return {.barrierMask = device.isa == IsaFamily::Gen8 ? 0x0F000000 : 0x8F000000,
              .fenceNeedsCommit = false,
              .localNeedsFence = false,
              .barrierNeedsReset = device.isa == IsaFamily::Gen9,
              .gotoJumpsOnFalse = true,
              .deadLaneAddresses = false,
              .typedHeader = true,
              .divideThenWideWrite = true,
              .flagsAtEnd = device.isa == IsaFamily::Gen9};
    case IsaFamily::Gen11:
      return {.barrierMask = 0x7F000000, .lostWrites = LostWrites::All, .sendOverlap = true};
    case IsaFamily::Gen12Lp:
      return {.barrierMask = 0x7F000000,
              .lostWrites = LostWrites::All,
              .a64Window = true,
              .accumulatorAtEnd = true,
              .drainsAtEnd = true};
    case IsaFamily::XeHpg: {
      // Release 70 is the first of the integrated parts, which have neither erratum.
      const bool isEarly = device.release() < 70;
      return {.lostWrites = isEarly ? LostWrites::UncachedAndAtomic : LostWrites::None,
              .sendOverlap = !isEarly,
              .localFenceRaces = true,
              .systolicMode = true,
              .latchesAtEnd = true,
              .drainsAtEnd = isEarly};
    }
    case IsaFamily::Xe2: break;
  }
  return {.lateDescriptors = true, .multiplierReuse = true};
}

}  // namespace zeppole::sim
