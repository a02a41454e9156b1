// The compaction tables of Gen8 to Gen11, with the values in Mesa's brw_eu_compact.c.
#pragma once

#include "backend/isa/compaction.h"

namespace zeppole::isa::gen8 {

inline constexpr Lookup kControl{
    {12, 8},
    {{8, 8}, {34, 34}, {10, 9}, {23, 12}, {33, 31}},
    {0x00002, 0x04000, 0x04001, 0x04002, 0x04003, 0x04004, 0x04005, 0x04007,
     0x04008, 0x04009, 0x0400D, 0x06000, 0x06001, 0x06002, 0x06003, 0x06004,
     0x06005, 0x06007, 0x06009, 0x0600D, 0x06010, 0x06100, 0x08000, 0x08002,
     0x08004, 0x08100, 0x16000, 0x16010, 0x18000, 0x18100, 0x28000, 0x28100}};

inline constexpr Lookup kDataTypes{
    {17, 13},
    {{46, 35}, {94, 89}, {63, 61}},
    {0x40001, 0x40040, 0x40041, 0x400C1, 0x4015D, 0x405DD, 0x40741, 0x40745,
     0x4075D, 0x41041, 0x43040, 0x43041, 0x45145, 0x47144, 0x47145, 0x5C75D,
     0x5D71D, 0x5D75C, 0x5D75D, 0x5F75C, 0x0040C, 0x4005D, 0x40145, 0x41040,
     0x45144, 0x47104, 0x49209, 0x5775D, 0x5F75D, 0x4F34C, 0x49248, 0x4B248}};

inline constexpr Lookup kGen11DataTypes{
    {17, 13},
    {{46, 35}, {94, 89}, {63, 61}},
    {0x40001, 0x40040, 0x40041, 0x400C1, 0x40165, 0x40BE5, 0x40941, 0x40945,
     0x40965, 0x41041, 0x43040, 0x43041, 0x45145, 0x47144, 0x47145, 0x64965,
     0x65925, 0x65964, 0x65965, 0x67964, 0x0040C, 0x40065, 0x40145, 0x41040,
     0x45144, 0x47104, 0x49209, 0x6F965, 0x67965, 0x4F34C, 0x49248, 0x4B248}};

inline constexpr Lookup kSubRegisters{
    {22, 18},
    {{52, 48}, {68, 64}, {100, 96}},
    {0x0000, 0x0001, 0x0008, 0x000F, 0x0010, 0x0080, 0x0100, 0x0180, 0x0200, 0x0210, 0x0280,
     0x1000, 0x1001, 0x1081, 0x1082, 0x1083, 0x1084, 0x1087, 0x1088, 0x108E, 0x108F, 0x1180,
     0x11E8, 0x2000, 0x2180, 0x3000, 0x3C87, 0x4000, 0x5000, 0x6000, 0x7000, 0x701C}};

constexpr Lookup sourceLookup(SplitBits index, Bits source) {
  return {
      index, {source}, {0x000, 0x002, 0x010, 0x012, 0x018, 0x020, 0x028, 0x048, 0x050, 0x070, 0x078,
                        0x300, 0x302, 0x308, 0x310, 0x312, 0x320, 0x328, 0x338, 0x340, 0x342, 0x348,
                        0x350, 0x360, 0x368, 0x370, 0x371, 0x378, 0x468, 0x469, 0x46A, 0x588}};
}
inline constexpr Lookup kSource0 = sourceLookup({34, 30}, {88, 77});
inline constexpr Lookup kSource1 = sourceLookup({39, 35}, {120, 109});

inline constexpr Lookup kTernaryControl{
    {9, 8}, {{28, 8}, {34, 32}, {36, 35}}, {0x806001, 0x006001, 0x008001, 0x008021}};

inline constexpr Lookup kTernarySources{
    {11, 10},
    {{55, 37}, {72, 65}, {93, 86}, {114, 107}, {84, 83}, {105, 104}, {126, 125}},
    {0x7272720F000, 0x7272720F002, 0x7272720F008, 0x7272720F020}};

inline constexpr Move kBasicMoves[] = {{{6, 0}, 0},    {{7, 7}, 30},   {{23, 23}, 28},
                                       {{27, 24}, 24}, {{47, 40}, 53}, {{55, 48}, 69},
                                       {{63, 56}, 101}};
inline constexpr Move kTernaryMoves[] = {{{6, 0}, 0},    {{18, 12}, 56}, {{28, 28}, 64},
                                         {{31, 30}, 30}, {{32, 32}, 85}, {{33, 33}, 106},
                                         {{36, 34}, 73}, {{39, 37}, 94}, {{42, 40}, 115},
                                         {{49, 43}, 76}, {{56, 50}, 97}, {{63, 57}, 118}};

inline constexpr const Lookup* kBasicLookups[] = {&kControl, &kDataTypes, &kSubRegisters, &kSource0,
                                                  &kSource1};
inline constexpr const Lookup* kGen11BasicLookups[] = {&kControl, &kGen11DataTypes, &kSubRegisters,
                                                       &kSource0, &kSource1};
inline constexpr const Lookup* kTernaryLookups[] = {&kTernaryControl, &kTernarySources};

inline constexpr SplitBits kShortImmediate{{63, 56}, {39, 35, 8}};
inline constexpr CompactLayout kCompactLayout{.basic = {kBasicMoves, kBasicLookups},
                                              .ternary = {kTernaryMoves, kTernaryLookups},
                                              .immediate = kShortImmediate};
inline constexpr CompactLayout kGen11CompactLayout{.basic = {kBasicMoves, kGen11BasicLookups},
                                                   .immediate = kShortImmediate};

}  // namespace zeppole::isa::gen8
