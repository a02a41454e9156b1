// The packed builtin library. Each function and table is a bitcode module of its own, so a build
// pays only for what it calls. The file holds a 32-bit count, that many entries sorted by name, and
// then the bytes that the entries point at.
#pragma once

#include <cstdint>

namespace zeppole::front {

struct LibraryEntry {
  uint32_t nameOffset;
  uint32_t nameBytes;
  uint32_t bitcodeOffset;
  uint32_t bitcodeBytes;
  uint32_t instructions;  // with everything that it calls
  uint32_t pure;          // touches no memory that the program can change or see
};

}  // namespace zeppole::front
