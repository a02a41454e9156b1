// The faults of each generation that generated code must avoid. docs/errata.md has the sources.
#pragma once

#include "zeppole/device.h"

namespace zeppole::pass {

struct Errata {
  bool overlapInLastRegister = false;   // a send whose result overlaps its payload and ends in r127
  bool overlappingSends = false;        // any send whose result overlaps its payload
  bool unreadFlagsAtEnd = false;        // WaClearArfDependenciesBeforeEot
  bool staleNotification = false;       // WaResetN0BeforeGatewayMessage
  bool uncommittedWritesAtEnd = false;  // Wa_1807084924
  bool accumulatorAtEnd = false;        // Wa_14010017096
  bool staleReadSuppression = false;    // Wa_16012061344
  bool sharedSourceRegister = false;    // Wa_14018126777
  bool readSuppressionAtEnd = false;    // Wa_14016880151, with 256 registers
  bool silentAtomicsAtEnd = false;      // Wa_22013689345, which covers stores past L1 too
  bool localFenceOvertakes = false;     // Wa_14014063774
  bool resultsIgnoreMask = false;       // Wa_14019028097
  bool staleRightFactor = false;        // Wa_22012856258
  bool repeatedFactor = false;          // Wa_18035690555
};

constexpr Errata errataOf(const Device& device) {
  constexpr uint32_t kMeteorLakeRelease = 70;
  switch (device.isa) {
    case IsaFamily::Gen8: return {.overlapInLastRegister = true, .unreadFlagsAtEnd = true};
    case IsaFamily::Gen9:
      return {.overlapInLastRegister = true, .unreadFlagsAtEnd = true, .staleNotification = true};
    case IsaFamily::Gen11: return {.overlappingSends = true, .uncommittedWritesAtEnd = true};
    case IsaFamily::Gen12Lp:
      return {.uncommittedWritesAtEnd = true,
              .accumulatorAtEnd = true,
              .staleReadSuppression = true,
              .sharedSourceRegister = true};
    case IsaFamily::XeHpg:
      return {.overlappingSends = device.release() >= kMeteorLakeRelease,
              .sharedSourceRegister = true,
              .readSuppressionAtEnd = true,
              .silentAtomicsAtEnd = true,
              .localFenceOvertakes = true,
              .resultsIgnoreMask = device.release() >= kMeteorLakeRelease,
              .staleRightFactor = true};
    case IsaFamily::Xe2: break;
  }
  return {.repeatedFactor = true};
}

}  // namespace zeppole::pass
