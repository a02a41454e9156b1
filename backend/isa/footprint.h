// Which bytes of which registers an instruction touches.
#pragma once

#include <cstdint>

#include "backend/isa/inst.h"
#include "zeppole/device.h"

namespace zeppole::isa {

// Bytes [begin, end) of one register file, counted from the start of its register 0. A strided
// operand includes its gaps. Null and immediate operands are empty; an indirect one may be
// anywhere, and so covers the whole file.
struct Footprint {
  File file = File::Null;
  uint16_t begin = 0;
  uint16_t end = 0;

  constexpr bool empty() const { return begin == end; }
  constexpr bool overlaps(const Footprint& other) const {
    return file == other.file && begin < other.end && other.begin < end;
  }
  bool operator==(const Footprint&) const = default;
};

// A send's lengths are read from inst.send: fill in descriptors held in a0 first.
Footprint destinationFootprint(const Device& device, const Inst& inst);
Footprint sourceFootprint(const Device& device, const Inst& inst, unsigned index);

// Flag bytes that the predicate reads and that the condition writes; f1.0 begins at byte 4.
Footprint predicateFootprint(const Inst& inst);
Footprint conditionFootprint(const Inst& inst);

}  // namespace zeppole::isa
