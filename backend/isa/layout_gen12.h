// The layouts from Gen12LP on: Tiger Lake PRM, volume 2a (each instruction's bits) and volume 2d
// (the operand structures). What came later is as in Mesa's brw_eu_inst.h, and as iga64 writes it.
#pragma once

#include "backend/isa/layout.h"

namespace zeppole::isa {

// Gen12LP and Xe-HPG.
// clang-format off
inline constexpr Layout kGen12Layout = [] {
  using enum Opcode;
  using enum Type;
  return Layout{
    .opcode = {6, 0}, .swsb = {15, 8}, .execSize = {18, 16}, .channelOffset = {21, 19, 2},
    .flag = {23, 22}, .predicate = {27, 24}, .invertPredicate = {28, 28}, .compacted = {29, 29},
    .breakpoint = {30, 30}, .noMask = {31, 31}, .accumulatorWrite = {33, 33},
    .branchControl = {33, 33}, .saturate = {34, 34}, .function = {95, 92}, .immediate = {127, 96},
    .wideImmediate = {{127, 96}, {95, 64, 32}}, .addressOffsetBits = 10,
    .dst = {.type = {39, 36}, .indirect = {35, 35}, .isGrf = {50, 50}, .number = {63, 56},
            .byte = {55, 51}, .macro = {54, 51}, .addressNumber = {63, 60},
            .addressOffset = {59, 50}, .horizontal = {49, 48}},
    .src = {{{.type = {43, 40}, .isImmediate = {46, 46}, .indirect = {80, 80}, .isGrf = {66, 66},
              .number = {79, 72}, .byte = {71, 67}, .macro = {70, 67}, .addressNumber = {79, 76},
              .addressOffset = {75, 66}, .abs = {44, 44}, .negate = {45, 45},
              .vertical = {87, 84}, .width = {83, 81}, .horizontal = {65, 64}},
             {.type = {91, 88}, .isImmediate = {47, 47}, .indirect = {112, 112}, .isGrf = {98, 98},
              .number = {111, 104}, .byte = {103, 99}, .macro = {102, 99},
              .addressNumber = {111, 108}, .addressOffset = {107, 98}, .abs = {120, 120},
              .negate = {121, 121}, .vertical = {119, 116}, .width = {115, 113},
              .horizontal = {97, 96}}}},

    .ternaryIsFloat = {39, 39, 3}, .ternarySmallStride = 1,
    .ternaryDst = {.type = {38, 36}, .isGrf = {50, 50}, .number = {63, 56}, .byte = {55, 51},
                   .macro = {54, 51}, .horizontal = {48, 48}},
    .ternary = {{{.type = {42, 40}, .isImmediate = {46, 46}, .isGrf = {66, 66}, .number = {79, 72},
                  .byte = {71, 67}, .macro = {70, 67}, .abs = {44, 44}, .negate = {45, 45},
                  .vertical = {{35, 35}, {43, 43, 1}}, .horizontal = {65, 64},
                  .immediate = {79, 64}},
                 {.type = {90, 88}, .isGrf = {98, 98}, .number = {111, 104}, .byte = {103, 99},
                  .macro = {102, 99}, .abs = {86, 86}, .negate = {87, 87},
                  .vertical = {{83, 83}, {91, 91, 1}}, .horizontal = {97, 96}},
                 {.type = {82, 80}, .isImmediate = {47, 47}, .isGrf = {114, 114},
                  .number = {127, 120}, .byte = {119, 115}, .macro = {118, 115}, .abs = {84, 84},
                  .negate = {85, 85}, .horizontal = {113, 112}, .immediate = {127, 112}}}},

    .jip = {127, 96}, .uip = {95, 64}, .firstMacroAccumulator = 8,

    .opcodes = codes::opcodesWithLogicAt(0x60).with(
        {{Sync, 0x01}, {Add3, 0x52}, {Dp4a, 0x58}, {Dpas, 0x59}, {Dpasw, 0x5A}, {Nop, 0x60},
         {Bfn, 0x6B}}),
    .variants = {},
    .registerTypes = {{UB, 0}, {UW, 1}, {UD, 2}, {UQ, 3}, {B, 4}, {W, 5}, {D, 6}, {Q, 7},
                      {HF, 9}, {F, 10}, {DF, 11}, {BF, 13}},
    .immediateTypes = {{UV, 0}, {UW, 1}, {UD, 2}, {UQ, 3}, {V, 4}, {W, 5}, {D, 6}, {Q, 7},
                       {VF, 8}, {HF, 9}, {F, 10}, {DF, 11}},
    .verticalStrides = codes::kStrides.with({{Region::kPerRow, 15}}),
    .predicates = codes::kGroupPredicates,
  };
}();

// Offsets in the wider registers count words. The two operands that can be bytes keep their lowest
// bit where others gave way.
inline constexpr Layout kXe2Layout = [] {
  Layout layout = kGen12Layout;
  layout.swsb = {17, 8};
  layout.execSize = {20, 18};
  layout.flag = {23, 21};
  layout.channelOffset = {25, 24, 3};
  layout.predicate = {27, 26};
  layout.accumulatorWrite = {};
  layout.addressOffsetBits = 11;
  for (OperandLayout* operand : {&layout.dst, &layout.src[0], &layout.src[1], &layout.ternaryDst,
                                 &layout.ternary[0], &layout.ternary[1], &layout.ternary[2]}) {
    operand->byte[0].shift = operand->addressOffset[0].shift = 1;
  }
  layout.dst.byte[1] = layout.dst.addressOffset[1] = {33, 33};
  layout.src[0].byte[1] = layout.src[0].addressOffset[1] = {87, 87};
  layout.src[0].vertical = {86, 84};
  layout.src[1].vertical = {118, 116};
  layout.variants = {{Opcode::Mach, 0x53}};
  layout.verticalStrides = codes::kStrides.with({{Region::kPerRow, 7}});
  layout.predicates = {{Predicate::None, 0}, {Predicate::Normal, 1}, {Predicate::Any, 2},
                       {Predicate::All, 3}};
  return layout;
}();

// The fields that no earlier generation has, and that Xe2 left in place.
namespace gen12 {

inline constexpr Bits kAtomic{32, 32}, kSerialize{33, 33}, kEndOfThread{34, 34};
inline constexpr Bits kDescriptorInRegister{48, 48}, kExtendedInRegister{49, 49};
inline constexpr Bits kExtendedAddress{42, 40}, kSurfaceInRegister{39, 39}, kSource1Length{103, 99};
inline constexpr std::array<Bits, 5> kDescriptor{
    {{91, 81}, {121, 113, 11}, {55, 51, 20}, {71, 67, 25}, {123, 122, 30}}};
inline constexpr std::array<Bits, 4> kExtendedDescriptor{
    {{47, 35, 11}, {65, 64, 24}, {97, 96, 26}, {127, 124, 28}}};
inline constexpr std::array<Bits, 5> kAddressOffset{
    {{39, 36}, {47, 43, 4}, {65, 64, 9}, {97, 96, 11}, {127, 124, 13}}};
inline constexpr unsigned kAddressOffsetBits = 17;
inline constexpr unsigned kNoAccumulatorDependency = 0xF0;  // in the swsb field

inline constexpr SplitBits kTruthTable{{87, 84}, {95, 92, 4}};
inline constexpr Bits kBfnCondition{45, 44};
inline constexpr Codes kBfnConditions = {
    {Condition::None, 0}, {Condition::Eq, 1}, {Condition::Gt, 2}, {Condition::Lt, 3}};

inline constexpr Bits kSystolicDepth{49, 48}, kSystolicRepeat{45, 43};
inline constexpr Bits kSubByte[] = {{}, {87, 86, 4}, {85, 84, 4}};  // above each source's type
inline constexpr Codes kSystolicTypes = kGen12Layout.registerTypes.with(
    {{Type::TF32, 14}, {Type::U4, 0x10}, {Type::S4, 0x14}, {Type::U2, 0x20}, {Type::S2, 0x24}});

inline constexpr Codes kSyncFunctions = {
    {SyncFunction::Nop, 0}, {SyncFunction::AllRead, 2}, {SyncFunction::AllWrite, 3},
    {SyncFunction::Barrier, 14}, {SyncFunction::Host, 15}};
inline constexpr Codes kSharedFunctions =
    codes::themselves(Sfid::Tgm, Sfid::Ugm, codes::kSharedFunctions);

}  // namespace gen12
// clang-format on

}  // namespace zeppole::isa
