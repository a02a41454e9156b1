// The codes of the software scoreboard field. After IGA's iga_types_swsb.cpp.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "backend/isa/inst.h"
#include "zeppole/device.h"

namespace zeppole::isa {

// What a distance beside a token means depends on the instruction.
enum class SwsbUser : uint8_t { InOrder, OutOfOrder, Send, Systolic };

struct SwsbCodes {
  static constexpr uint8_t kAbsent = 0xFF;

  struct Pair {
    Pipe pipe = Pipe::Implied;
    TokenMode mode = TokenMode::None;
  };

  uint8_t tokenBits;
  std::array<uint8_t, 6> distance;  // by Pipe; the distance is added
  std::array<uint8_t, 4> token;     // by TokenMode; the token is added
  // By SwsbUser. The code is the pair's number from 1, then three bits of distance, then the token.
  std::array<std::array<Pair, 3>, 4> both;

  constexpr std::optional<unsigned> encode(SwsbUser user, Swsb swsb) const {
    if (swsb.distance >= 8 || swsb.token >> tokenBits != 0) return std::nullopt;
    if (swsb.mode == TokenMode::None) {
      const unsigned base = swsb.distance == 0 ? 0 : distance[static_cast<size_t>(swsb.pipe)];
      return base == kAbsent ? std::nullopt : std::optional(base | swsb.distance);
    }
    if (swsb.distance == 0) return token[static_cast<size_t>(swsb.mode)] | swsb.token;
    unsigned number = 0;
    for (const Pair& pair : both[static_cast<size_t>(user)]) {
      ++number;
      if (pair.pipe == swsb.pipe && pair.mode == swsb.mode) {
        return (number << 3 | swsb.distance) << tokenBits | swsb.token;
      }
    }
    return std::nullopt;
  }

  constexpr std::optional<Swsb> decode(SwsbUser user, unsigned code) const {
    const auto low = static_cast<uint8_t>(code & ((1U << tokenBits) - 1));
    if (const unsigned number = code >> (tokenBits + 3); number != 0) {
      const Pair pair = both[static_cast<size_t>(user)][number - 1];
      const auto steps = static_cast<uint8_t>(code >> tokenBits & 7);
      if (steps == 0 || pair.mode == TokenMode::None) return std::nullopt;
      return Swsb{steps, pair.mode, low, pair.pipe};
    }
    for (size_t mode = 1; mode < token.size(); ++mode) {
      if (code - low == token[mode]) return Swsb{0, static_cast<TokenMode>(mode), low};
    }
    const auto steps = static_cast<uint8_t>(code & 7);
    for (size_t pipe = 0; pipe < distance.size(); ++pipe) {
      if (code - steps == distance[pipe] && (steps != 0 || code == 0)) {
        return Swsb{.distance = steps, .pipe = static_cast<Pipe>(pipe)};
      }
    }
    return std::nullopt;
  }
};

// clang-format off
inline constexpr SwsbCodes kGen12LpSwsb{
    4, {0, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF}, {0, 0x40, 0x30, 0x20},
    {{{{{Pipe::Implied, TokenMode::WaitDestination}}},
      {{{Pipe::Implied, TokenMode::Set}}},
      {{{Pipe::Implied, TokenMode::Set}}}}}};

inline constexpr SwsbCodes kXeHpgSwsb{
    4, {0, 0x08, 0x10, 0x18, 0x50, 0xFF}, {0, 0x40, 0x30, 0x20},
    {{{{{Pipe::Implied, TokenMode::WaitDestination}}},
      {{{Pipe::Implied, TokenMode::Set}}},
      {{{Pipe::All, TokenMode::Set}}},
      {{{Pipe::Implied, TokenMode::Set}}}}}};

inline constexpr SwsbCodes kXe2Swsb{
    5, {0, 0x08, 0x10, 0x18, 0x20, 0x28}, {0, 0xC0, 0xA0, 0x80},
    {{{{{Pipe::Implied, TokenMode::WaitDestination}, {Pipe::Implied, TokenMode::WaitSource},
        {Pipe::All, TokenMode::WaitDestination}}},
      {},
      {{{Pipe::All, TokenMode::Set}, {Pipe::Float, TokenMode::Set}, {Pipe::Int, TokenMode::Set}}},
      {{{Pipe::Implied, TokenMode::Set}, {Pipe::Implied, TokenMode::WaitSource},
        {Pipe::Implied, TokenMode::WaitDestination}}}}}};
// clang-format on

constexpr bool touchesDouble(const Inst& inst) {
  const auto* end = inst.src.begin() + inst.sourceCount();
  return inst.dst.type == Type::DF ||
         std::any_of(inst.src.begin(), end, [](const Operand& o) { return o.type == Type::DF; });
}

constexpr SwsbUser swsbUser(const Features& features, const Inst& inst) {
  if (inst.isSend()) return SwsbUser::Send;
  if (inst.format() == Format::Systolic) return SwsbUser::Systolic;
  if (features.inOrderMath) return SwsbUser::InOrder;
  const bool inMathUnit =
      inst.opcode == Opcode::Math || (features.fp64OutOfOrder && touchesDouble(inst));
  return inMathUnit ? SwsbUser::OutOfOrder : SwsbUser::InOrder;
}

constexpr const SwsbCodes& swsbCodes(const Features& features) {
  if (features.inOrderMath) return kXe2Swsb;
  return features.separatePipes ? kXeHpgSwsb : kGen12LpSwsb;
}

}  // namespace zeppole::isa
