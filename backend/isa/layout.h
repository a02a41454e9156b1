// Where each generation keeps the fields of a full-size instruction, and how it codes their values.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

#include "backend/isa/inst.h"

namespace zeppole::isa {

using Word = __uint128_t;

// Bits high down to low of an instruction. They hold a value from its bit `shift` upwards.
struct Bits {
  uint8_t high;
  uint8_t low;
  uint8_t shift = 0;

  constexpr unsigned width() const { return high - low + 1; }
  constexpr uint64_t ones() const { return ~uint64_t{0} >> (64 - width()); }
  constexpr Word mask() const { return Word{ones()} << low; }
  constexpr uint64_t get(Word word) const {
    return (static_cast<uint64_t>(word >> low) & ones()) << shift;
  }
  constexpr Word place(uint64_t value) const { return Word{value >> shift & ones()} << low; }
};

// A one-to-one map between small values and their codes.
class Codes {
 public:
  static constexpr uint16_t kNone = 0x100;

  struct Pair {
    template <class T>
    constexpr Pair(T from, uint8_t to) : value(static_cast<uint8_t>(from)), code(to) {}
    uint8_t value;
    uint8_t code;
  };

  constexpr Codes(std::initializer_list<Pair> pairs) {
    codes_.fill(kNone);
    values_.fill(kNone);
    for (const Pair& pair : pairs) {
      codes_[pair.value] = pair.code;
      values_[pair.code] = pair.value;
    }
  }

  constexpr unsigned code(uint8_t value) const { return codes_[value]; }
  constexpr unsigned value(uint8_t code) const { return values_[code]; }

 private:
  std::array<uint16_t, 256> codes_{};
  std::array<uint16_t, 256> values_{};
};

struct OperandLayout {
  Bits type, isImmediate, indirect, isGrf, number, byte, addressNumber, addressOffset;
  Bits abs, negate, vertical, width, horizontal;
};

struct TernarySourceLayout {
  Bits type, abs, negate, immediate;
  std::array<Bits, 2> vertical;
};

struct Layout {
  Bits opcode, swsb, execSize, channelOffset, flag, predicate, invertPredicate, compacted;
  Bits breakpoint, noMask, atomic, accumulatorWrite, branchControl, saturate, function;
  Bits immediate, immediateHigh;
  OperandLayout dst;
  std::array<OperandLayout, 2> src;

  // Three-source instructions keep their registers where the others do, and src2's at the top.
  Bits ternaryIsFloat, ternaryDstType, ternaryDstStride;
  OperandLayout src2;
  std::array<TernarySourceLayout, 3> ternary;

  Bits serialize, endOfThread, descriptorInRegister, extendedInRegister, extendedAddress;
  Bits source1Length;
  std::array<Bits, 5> descriptor;
  std::array<Bits, 4> extendedDescriptor;

  Bits jip, uip;

  Codes opcodes, registerTypes, immediateTypes, architectureFiles, mathFunctions, syncFunctions;
  Codes sharedFunctions;
};

// Tiger Lake PRM, volume 2a (each instruction's bits) and volume 2d (the operand structures).
// clang-format off
inline constexpr Layout kGen12LpLayout = [] {
  using enum Opcode;
  using enum Type;
  using enum MathFunction;
  return Layout{
    .opcode = {6, 0}, .swsb = {15, 8}, .execSize = {18, 16}, .channelOffset = {21, 19, 2},
    .flag = {23, 22}, .predicate = {27, 24}, .invertPredicate = {28, 28}, .compacted = {29, 29},
    .breakpoint = {30, 30}, .noMask = {31, 31}, .atomic = {32, 32}, .accumulatorWrite = {33, 33},
    .branchControl = {33, 33}, .saturate = {34, 34}, .function = {95, 92},
    .immediate = {127, 96}, .immediateHigh = {95, 64, 32},
    .dst = {.type = {39, 36}, .indirect = {35, 35}, .isGrf = {50, 50}, .number = {63, 56},
            .byte = {55, 51}, .addressNumber = {63, 60}, .addressOffset = {59, 50},
            .horizontal = {49, 48}},
    .src = {{{.type = {43, 40}, .isImmediate = {46, 46}, .indirect = {80, 80}, .isGrf = {66, 66},
              .number = {79, 72}, .byte = {71, 67}, .addressNumber = {79, 76},
              .addressOffset = {75, 66}, .abs = {44, 44}, .negate = {45, 45},
              .vertical = {87, 84}, .width = {83, 81}, .horizontal = {65, 64}},
             {.type = {91, 88}, .isImmediate = {47, 47}, .indirect = {112, 112}, .isGrf = {98, 98},
              .number = {111, 104}, .byte = {103, 99}, .addressNumber = {111, 108},
              .addressOffset = {107, 98}, .abs = {120, 120}, .negate = {121, 121},
              .vertical = {119, 116}, .width = {115, 113}, .horizontal = {97, 96}}}},

    .ternaryIsFloat = {39, 39, 3}, .ternaryDstType = {38, 36}, .ternaryDstStride = {48, 48},
    .src2 = {.isImmediate = {47, 47}, .isGrf = {114, 114}, .number = {127, 120},
             .byte = {119, 115}, .horizontal = {113, 112}},
    .ternary = {{{.type = {42, 40}, .abs = {44, 44}, .negate = {45, 45}, .immediate = {79, 64},
                  .vertical = {{{35, 35}, {43, 43, 1}}}},
                 {.type = {90, 88}, .abs = {86, 86}, .negate = {87, 87},
                  .vertical = {{{83, 83}, {91, 91, 1}}}},
                 {.type = {82, 80}, .abs = {84, 84}, .negate = {85, 85}, .immediate = {127, 112}}}},

    .serialize = {33, 33}, .endOfThread = {34, 34}, .descriptorInRegister = {48, 48},
    .extendedInRegister = {49, 49}, .extendedAddress = {42, 40}, .source1Length = {103, 99},
    .descriptor = {{{91, 81}, {121, 113, 11}, {55, 51, 20}, {71, 67, 25}, {123, 122, 30}}},
    .extendedDescriptor = {{{47, 35, 11}, {65, 64, 24}, {97, 96, 26}, {127, 124, 28}}},

    .jip = {127, 96}, .uip = {95, 64},

    .opcodes = {
      {Illegal, 0x00}, {Sync, 0x01}, {Jmpi, 0x20}, {Brd, 0x21}, {If, 0x22}, {Brc, 0x23},
      {Else, 0x24}, {Endif, 0x25}, {While, 0x27}, {Break, 0x28}, {Cont, 0x29}, {Halt, 0x2A},
      {Calla, 0x2B}, {Call, 0x2C}, {Ret, 0x2D}, {Goto, 0x2E}, {Join, 0x2F}, {Opcode::Send, 0x31},
      {Sendc, 0x32}, {Math, 0x38}, {Add, 0x40}, {Mul, 0x41}, {Avg, 0x42}, {Frc, 0x43},
      {Rndu, 0x44}, {Rndd, 0x45}, {Rnde, 0x46}, {Rndz, 0x47}, {Mac, 0x48}, {Mach, 0x49},
      {Lzd, 0x4A}, {Fbh, 0x4B}, {Fbl, 0x4C}, {Cbit, 0x4D}, {Addc, 0x4E}, {Subb, 0x4F},
      {Dp4a, 0x58}, {Mad, 0x5B}, {Nop, 0x60}, {Mov, 0x61}, {Sel, 0x62}, {Movi, 0x63},
      {Not, 0x64}, {And, 0x65}, {Or, 0x66}, {Xor, 0x67}, {Shr, 0x68}, {Shl, 0x69}, {Asr, 0x6C},
      {Ror, 0x6E}, {Rol, 0x6F}, {Cmp, 0x70}, {Cmpn, 0x71}, {Csel, 0x72}, {Bfrev, 0x77},
      {Bfe, 0x78}, {Bfi1, 0x79}, {Bfi2, 0x7A}},
    .registerTypes = {{UB, 0}, {UW, 1}, {UD, 2}, {UQ, 3}, {B, 4}, {W, 5}, {D, 6}, {Q, 7},
                      {HF, 9}, {F, 10}, {DF, 11}},
    .immediateTypes = {{UV, 0}, {UW, 1}, {UD, 2}, {UQ, 3}, {V, 4}, {W, 5}, {D, 6}, {Q, 7},
                       {VF, 8}, {HF, 9}, {F, 10}, {DF, 11}},
    .architectureFiles = {
      {File::Null, 0}, {File::Address, 1}, {File::Accumulator, 2}, {File::Flag, 3},
      {File::ChannelEnable, 4}, {File::State, 7}, {File::Control, 8}, {File::Notification, 9},
      {File::Ip, 10}, {File::ThreadDependency, 11}, {File::Timestamp, 12}, {File::Debug, 15}},
    .mathFunctions = {{Inv, 1}, {Log, 2}, {Exp, 3}, {Sqrt, 4}, {Rsqrt, 5}, {Sin, 6}, {Cos, 7},
                      {IntDivide, 11}, {IntQuotient, 12}, {IntRemainder, 13}},
    .syncFunctions = {{SyncFunction::Nop, 0}, {SyncFunction::AllRead, 2},
                      {SyncFunction::AllWrite, 3}, {SyncFunction::Barrier, 14},
                      {SyncFunction::Host, 15}},
    .sharedFunctions = {
      {Sfid::Null, 0}, {Sfid::Sampler, 2}, {Sfid::Gateway, 3}, {Sfid::DataPort2, 4},
      {Sfid::RenderCache, 5}, {Sfid::Urb, 6}, {Sfid::ThreadSpawner, 7},
      {Sfid::MotionEstimation, 8}, {Sfid::ConstantCache, 9}, {Sfid::DataPort0, 10},
      {Sfid::PixelInterpolator, 11}, {Sfid::DataPort1, 12}, {Sfid::CheckAndRefine, 13}},
  };
}();
// clang-format on

}  // namespace zeppole::isa
