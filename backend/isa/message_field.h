// The fields of a descriptor, for the table of messages that came before the load/store cache.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "backend/isa/message.h"

namespace zeppole::isa {

// A member of Message that a descriptor field holds.
// clang-format off
enum class Slot : uint8_t {
  None, Surface, Simd, DisabledChannels, ElementBytes, Count, Atomic, Returns, DwordAligned,
  Invalidate, UpperSlots, Flush, Offset, SamplerOp, Sampler,
};
// clang-format on

constexpr unsigned get(const Message& m, Slot slot) {
  switch (slot) {
    case Slot::None: return 0;
    case Slot::Surface: return m.surface;
    case Slot::Simd: return m.simd;
    case Slot::DisabledChannels: return m.channels ^ 0xFU;
    case Slot::ElementBytes: return m.elementBytes;
    case Slot::Count: return m.count;
    case Slot::Atomic: return static_cast<unsigned>(m.atomic);
    case Slot::Returns: return m.returns;
    case Slot::DwordAligned: return m.dwordAligned;
    case Slot::Invalidate: return m.invalidateAfterRead;
    case Slot::UpperSlots: return m.upperSlots;
    case Slot::Flush: return m.flush;
    case Slot::Offset: return m.offset;
    case Slot::SamplerOp: return static_cast<unsigned>(m.samplerOp);
    case Slot::Sampler: return m.sampler;
  }
  return 0;
}

constexpr void set(Message& m, Slot slot, unsigned value) {
  switch (slot) {
    case Slot::None: break;
    case Slot::Surface: m.surface = value; break;
    case Slot::Simd: m.simd = value; break;
    case Slot::DisabledChannels: m.channels = value ^ 0xFU; break;
    case Slot::ElementBytes: m.elementBytes = value; break;
    case Slot::Count: m.count = value; break;
    case Slot::Atomic: m.atomic = static_cast<AtomicOp>(value); break;
    case Slot::Returns: m.returns = value != 0; break;
    case Slot::DwordAligned: m.dwordAligned = value != 0; break;
    case Slot::Invalidate: m.invalidateAfterRead = value != 0; break;
    case Slot::UpperSlots: m.upperSlots = value != 0; break;
    case Slot::Flush: m.flush = value; break;
    case Slot::Offset: m.offset = value; break;
    case Slot::SamplerOp: m.samplerOp = static_cast<SamplerOp>(value); break;
    case Slot::Sampler: m.sampler = value; break;
  }
}

// Codes firstCode to lastCode stand for `values` in turn; with no values, for themselves.
// A field of no bits has the one code 0, and so fixes its slot.
struct Field {
  Slot slot = Slot::None;
  uint8_t shift = 0;
  uint8_t bits = 0;
  uint16_t firstCode = 0;
  uint16_t lastCode = (1U << bits) - 1;
  std::array<uint8_t, 5> values{};

  constexpr uint32_t mask() const { return ((1U << bits) - 1) << shift; }
  constexpr bool isDirect() const { return values == decltype(values){}; }

  constexpr std::optional<unsigned> value(uint32_t descriptor) const {
    const unsigned code = (descriptor & mask()) >> shift;
    if (code < firstCode || code > lastCode) return std::nullopt;
    if (isDirect()) return code;
    const unsigned found = values[code - firstCode];
    return found == kReserved ? std::nullopt : std::optional(found);
  }
  constexpr std::optional<uint32_t> encode(unsigned wanted) const {
    const unsigned code =
        isDirect() ? wanted : firstCode + (std::ranges::find(values, wanted) - values.begin());
    if (code < firstCode || code > lastCode) return std::nullopt;
    return code << shift;
  }

  static constexpr uint8_t kReserved = 0xFF;
};

}  // namespace zeppole::isa
