// The layouts of Gen8 to Gen11, as in Mesa's brw_eu_inst.h and as iga64 writes them.
#pragma once

#include "backend/isa/layout.h"

namespace zeppole::isa {

// Gen8 and Gen9, whose three-source instructions are Align16.
// clang-format off
inline constexpr Layout kGen8Layout = [] {
  using enum Opcode;
  using enum Type;
  return Layout{
    .opcode = {6, 0}, .execSize = {23, 21}, .channelOffset = {13, 11, 2}, .flag = {33, 32},
    .predicate = {19, 16}, .invertPredicate = {20, 20}, .compacted = {29, 29},
    .breakpoint = {30, 30}, .noMask = {34, 34}, .accumulatorWrite = {28, 28},
    .branchControl = {28, 28}, .saturate = {31, 31}, .function = {27, 24}, .immediate = {127, 96},
    .wideImmediate = {127, 64}, .addressOffsetBits = 10,
    .dst = {.type = {40, 37}, .indirect = {63, 63}, .isGrf = {35, 35}, .number = {60, 53},
            .byte = {52, 48}, .macro = {51, 48}, .addressNumber = {60, 57},
            .addressOffset = {{56, 48}, {47, 47, 9}}, .horizontal = {62, 61}},
    .src = {{{.type = {46, 43}, .isImmediate = {42, 42}, .indirect = {79, 79}, .isGrf = {41, 41},
              .number = {76, 69}, .byte = {68, 64}, .macro = {67, 64}, .addressNumber = {76, 73},
              .addressOffset = {{72, 64}, {95, 95, 9}}, .abs = {77, 77}, .negate = {78, 78},
              .vertical = {88, 85}, .width = {84, 82}, .horizontal = {81, 80}},
             {.type = {94, 91}, .isImmediate = {90, 90}, .indirect = {111, 111}, .isGrf = {89, 89},
              .number = {108, 101}, .byte = {100, 96}, .macro = {99, 96},
              .addressNumber = {108, 105}, .addressOffset = {{104, 96}, {121, 121, 9}},
              .abs = {109, 109}, .negate = {110, 110}, .vertical = {120, 117}, .width = {116, 114},
              .horizontal = {113, 112}}}},

    .ternarySmallStride = 2,
    .ternaryDst = {.type = {48, 46}, .number = {63, 56}, .byte = {55, 53, 2}, .macro = {52, 49}},
    .ternary = {{{.type = {45, 43}, .number = {83, 76}, .byte = {{75, 73, 2}, {84, 84, 1}},
                  .macro = {68, 65}, .abs = {37, 37}, .negate = {38, 38}},
                 {.type = {36, 36}, .number = {104, 97}, .byte = {{96, 94, 2}, {105, 105, 1}},
                  .macro = {89, 86}, .abs = {39, 39}, .negate = {40, 40}},
                 {.type = {35, 35}, .number = {125, 118}, .byte = {{117, 115, 2}, {126, 126, 1}},
                  .macro = {110, 107}, .abs = {41, 41}, .negate = {42, 42}}}},

    .jip = {127, 96}, .uip = {95, 64}, .firstMacroAccumulator = 2,

    .opcodes = codes::opcodesWithLogicAt(0).with(
        {{Smov, 0x0A}, {Sync, 0x30}, {Lrp, 0x5C}, {Nop, 0x7E}}),
    .variants = {{Opcode::Send, 0x33}, {Sendc, 0x34}},
    .registerTypes = {{UD, 0}, {D, 1}, {UW, 2}, {W, 3}, {UB, 4}, {B, 5}, {DF, 6}, {F, 7},
                      {UQ, 8}, {Q, 9}, {HF, 10}},
    .immediateTypes = {{UD, 0}, {D, 1}, {UW, 2}, {W, 3}, {UV, 4}, {VF, 5}, {V, 6}, {F, 7},
                       {UQ, 8}, {Q, 9}, {DF, 10}, {HF, 11}},
    .verticalStrides = codes::kStrides.with({{Region::kPerRow, 15}}),
    .predicates = codes::kGroupPredicates,
  };
}();

inline constexpr Layout kGen11Layout = [] {
  using enum Type;
  Layout layout = kGen8Layout;
  layout.ternaryIsFloat = {35, 35, 3};
  layout.ternaryDst = {.type = {48, 46}, .isNotGrf = {36, 36}, .number = {63, 56},
                       .byte = {55, 54, 3}, .horizontal = {49, 49}};
  layout.ternary = {{
    {.type = {66, 64}, .isImmediate = {43, 43}, .number = {83, 76}, .byte = {75, 71},
     .abs = {37, 37}, .negate = {38, 38}, .vertical = {68, 67}, .horizontal = {70, 69},
     .immediate = {82, 67}},
    {.type = {87, 85}, .isNotGrf = {44, 44}, .number = {104, 97}, .byte = {96, 92},
     .abs = {39, 39}, .negate = {40, 40}, .vertical = {89, 88}, .horizontal = {91, 90}},
    {.type = {108, 106}, .isImmediate = {45, 45}, .number = {125, 118}, .byte = {117, 113},
     .abs = {41, 41}, .negate = {42, 42}, .horizontal = {112, 111}, .immediate = {124, 109}}}};
  const Codes common = {{UD, 0}, {D, 1}, {UW, 2}, {W, 3}, {UQ, 6}, {Q, 7},
                        {HF, 8}, {F, 9}, {DF, 10}};
  layout.registerTypes = common.with({{UB, 4}, {B, 5}});
  layout.immediateTypes = common.with({{UV, 4}, {V, 5}, {VF, 11}});
  return layout;
}();

// The fields that went with Gen11.
namespace gen8 {

inline constexpr Bits kAlign16{8, 8}, kNoDependencyClear{9, 9}, kNoDependencyCheck{10, 10};
inline constexpr Bits kThreadControl{15, 14}, kNoSourceDependency{28, 28};
enum ThreadControl : uint8_t { kNormal, kAtomic, kSwitch, kNoPreempt };

inline constexpr Bits kDescriptor{126, 96}, kEndOfThread{127, 127};
inline constexpr std::array<Bits, 4> kExtendedDescriptor{
    {{67, 64, 16}, {83, 80, 20}, {88, 85, 24}, {94, 91, 28}}};

// Of sends.
inline constexpr OperandLayout kPayload0{.number = {76, 69}};
inline constexpr OperandLayout kPayload1{.isGrf = {36, 36}, .number = {51, 44}};
inline constexpr Bits kDescriptorInRegister{77, 77}, kExtendedInRegister{61, 61};
inline constexpr Bits kExtendedAddress{82, 80}, kSplitExtendedDescriptor{95, 80, 16};
inline constexpr Bits kSource1Length{67, 64};

// Of three-source instructions in Align16 mode, whose channels are dwords.
inline constexpr Bits kWriteMask{52, 49};
inline constexpr Bits kReplicate[] = {{64, 64}, {85, 85}, {106, 106}};
inline constexpr Bits kSwizzle[] = {{72, 65}, {93, 86}, {114, 107}};
inline constexpr unsigned kXyzw = 0xE4, kXyxy = 0x44, kZwzw = 0xEE;
inline constexpr Codes kAlign16Types = {
    {Type::F, 0}, {Type::D, 1}, {Type::UD, 2}, {Type::DF, 3}, {Type::HF, 4}};

}  // namespace gen8
// clang-format on

}  // namespace zeppole::isa
