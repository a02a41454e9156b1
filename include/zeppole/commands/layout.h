// Each layout is a plain struct whose `describe` says where its members lie; pack() and unpack()
// both follow that one description, and inline to shifts and masks.
//
//   auto dwords = pack(PipeControl{.hdcFlush = true, .dcFlush = true, .csStall = true});
//
// A command whose length differs between generations has a `dwordsOn`; missing dwords are zero.
#pragma once

#include <array>
#include <cstdint>

#include "zeppole/device.h"

namespace zeppole::cmd {

// Bits high..low, counted from the start of a dword. `high` may reach into the next dword.
struct Bits {
  unsigned dword, high, low;
  bool inPlace = false;  // an aligned address: the value is masked, not shifted

  constexpr uint64_t mask() const { return (~0ULL >> (63 - high)) & (~0ULL << low); }
};

constexpr Bits bit(unsigned dword, unsigned index) { return {dword, index, index}; }
constexpr Bits bits(unsigned dword, unsigned high, unsigned low) { return {dword, high, low}; }
constexpr Bits aligned(unsigned dword, unsigned high, unsigned low) {
  return {dword, high, low, true};
}

// The first dword of a command without its length and flags.
constexpr uint32_t miOpcode(uint32_t opcode) { return opcode << 23; }
constexpr uint32_t renderOpcode(uint32_t pipeline, uint32_t opcode, uint32_t subOpcode) {
  return 3U << 29 | pipeline << 27 | opcode << 24 | subOpcode << 16;
}
constexpr uint32_t opcodeOf(uint32_t header) {
  return header & (header >> 29 == 0 ? 0xff800000 : 0xffff0000);
}

// In dwords.
constexpr uint32_t lengthOf(uint32_t header) {
  const bool isMi = header >> 29 == 0;
  const bool single = isMi ? header < miOpcode(0x10) : header >> 27 == renderOpcode(1, 0, 0) >> 27;
  return single ? 1 : (header & 0xff) + 2;
}

template <class Layout>
[[gnu::flatten]] constexpr std::array<uint32_t, Layout::kDwords> pack(Layout layout) {
  std::array<uint32_t, Layout::kDwords> dwords{};
  if constexpr (requires { Layout::kOpcode; }) {
    dwords[0] = Layout::kOpcode | (Layout::kDwords > 1 ? Layout::kDwords - 2 : 0);
  }
  layout.describe([&](auto value, Bits at) {
    const uint64_t placed = (static_cast<uint64_t>(value) << (at.inPlace ? 0 : at.low)) & at.mask();
    dwords[at.dword] |= static_cast<uint32_t>(placed);
    if (at.high > 31) dwords[at.dword + 1] |= static_cast<uint32_t>(placed >> 32);
  });
  return dwords;
}

template <class Layout>
[[gnu::flatten]] constexpr Layout unpack(const uint32_t* dwords) {
  Layout layout{};
  layout.describe([&]<class Value>(Value& value, Bits at) {
    uint64_t placed = dwords[at.dword];
    if (at.high > 31) placed |= uint64_t{dwords[at.dword + 1]} << 32;
    value = static_cast<Value>((placed & at.mask()) >> (at.inPlace ? 0 : at.low));
  });
  return layout;
}

}  // namespace zeppole::cmd
