// Memory object control state: a field holds an index into i915's table (gt/intel_mocs.c), shifted
// left by one. Its low bit asks for encryption.
#pragma once

#include <cstdint>

namespace zeppole::sim {

constexpr bool usesL1(uint32_t field) { return field / 2 >= 48 && field / 2 <= 51; }

constexpr bool isDefinedMocs(uint32_t field) {
  return field % 2 == 0 && (field / 2 <= 23 || usesL1(field) || field / 2 >= 60);
}

}  // namespace zeppole::sim
