// Where a generation keeps the fields of a full-size instruction, and how it codes their values.
// The tables are in layout_gen8.h and layout_gen12.h. They admit whatever a family can encode:
// validate() says what one GPU lacks.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "backend/isa/bits.h"
#include "backend/isa/inst.h"

namespace zeppole::isa {

struct OperandLayout {
  Bits type, isImmediate, indirect;
  Bits isGrf, isNotGrf;  // one at most; without either, only general registers
  Bits number;
  SplitBits byte;
  Bits macro, addressNumber;
  SplitBits addressOffset;
  Bits abs, negate;
  SplitBits vertical;
  Bits width, horizontal, immediate;
};

struct Layout {
  Bits opcode, swsb, execSize, channelOffset, flag, predicate, invertPredicate, compacted;
  Bits breakpoint, noMask, accumulatorWrite, branchControl, saturate, function, immediate;
  SplitBits wideImmediate;
  unsigned addressOffsetBits;
  OperandLayout dst;
  std::array<OperandLayout, 2> src;

  // Three-source instructions in Align1 mode.
  Bits ternaryIsFloat;
  unsigned ternarySmallStride;  // the vertical stride between 0 and 4
  OperandLayout ternaryDst;
  std::array<OperandLayout, 3> ternary;

  Bits jip, uip;
  unsigned firstMacroAccumulator;

  // A variant is an opcode's second code: sends beside send, macl beside mach.
  Codes opcodes, variants;
  Codes registerTypes, immediateTypes, verticalStrides, predicates;

  constexpr std::optional<Opcode> opcodeOf(Word word) const {
    const auto code = static_cast<uint8_t>(opcode.get(word));
    const unsigned value = std::min(opcodes.value(code), variants.value(code));
    return value == Codes::kNone ? std::nullopt : std::optional(static_cast<Opcode>(value));
  }
};

// What every generation codes alike.
namespace codes {
// clang-format off
inline constexpr Codes kPowers = {{1, 0}, {2, 1}, {4, 2}, {8, 3}, {16, 4}, {32, 5}};
inline constexpr Codes kStrides = {{0, 0}, {1, 1}, {2, 2}, {4, 3}, {8, 4}, {16, 5}, {32, 6}};

inline constexpr Codes kOpcodes = [] {
  using enum Opcode;
  return Codes{
    {Illegal, 0x00}, {Jmpi, 0x20}, {Brd, 0x21}, {If, 0x22}, {Brc, 0x23}, {Else, 0x24},
    {Endif, 0x25}, {While, 0x27}, {Break, 0x28}, {Cont, 0x29}, {Halt, 0x2A}, {Calla, 0x2B},
    {Call, 0x2C}, {Ret, 0x2D}, {Goto, 0x2E}, {Join, 0x2F}, {Opcode::Send, 0x31}, {Sendc, 0x32},
    {Math, 0x38}, {Add, 0x40}, {Mul, 0x41}, {Avg, 0x42}, {Frc, 0x43}, {Rndu, 0x44}, {Rndd, 0x45},
    {Rnde, 0x46}, {Rndz, 0x47}, {Mac, 0x48}, {Mach, 0x49}, {Lzd, 0x4A}, {Fbh, 0x4B}, {Fbl, 0x4C},
    {Cbit, 0x4D}, {Addc, 0x4E}, {Subb, 0x4F}, {Mad, 0x5B}, {Madm, 0x5D}};
}();

// Gen12 moved these together, from 0 to 0x60.
constexpr Codes opcodesWithLogicAt(uint8_t base) {
  using enum Opcode;
  Codes all = kOpcodes;
  for (const auto [opcode, code] : std::initializer_list<Codes::Pair>{
         {Mov, 0x01}, {Sel, 0x02}, {Movi, 0x03}, {Not, 0x04}, {And, 0x05}, {Or, 0x06}, {Xor, 0x07},
         {Shr, 0x08}, {Shl, 0x09}, {Asr, 0x0C}, {Ror, 0x0E}, {Rol, 0x0F}, {Cmp, 0x10}, {Cmpn, 0x11},
         {Csel, 0x12}, {Bfrev, 0x17}, {Bfe, 0x18}, {Bfi1, 0x19}, {Bfi2, 0x1A}}) {
    all.add({{opcode, static_cast<uint8_t>(base + code)}});
  }
  return all;
}

// The values from `first` to `last` are their own codes.
template <class Enum>
constexpr Codes themselves(Enum first, Enum last, Codes all = {}) {
  for (auto code = static_cast<uint8_t>(first); code <= static_cast<uint8_t>(last); ++code) {
    all.add({{code, code}});
  }
  return all;
}

inline constexpr Codes kGroupPredicates = themselves(Predicate::None, Predicate::All32);
inline constexpr Codes kConditions =
    themselves(Condition::None, Condition::Le,
               themselves(Condition::Overflow, Condition::Unordered));
inline constexpr Codes kMathFunctions =
    themselves(MathFunction::Inv, MathFunction::Cos,
               themselves(MathFunction::FloatDivide, MathFunction::RsqrtMacro));
inline constexpr Codes kSharedFunctions =
    themselves(Sfid::Sampler, Sfid::DataPort1, {{Sfid::Null, 0}});

inline constexpr Codes kArchitectureFiles = {
  {File::Null, 0}, {File::Address, 1}, {File::Accumulator, 2}, {File::Flag, 3},
  {File::ChannelEnable, 4}, {File::MessageControl, 5}, {File::State, 7}, {File::Control, 8},
  {File::Notification, 9}, {File::Ip, 10}, {File::ThreadDependency, 11}, {File::Timestamp, 12},
  {File::Debug, 15}};
// clang-format on
}  // namespace codes

}  // namespace zeppole::isa
