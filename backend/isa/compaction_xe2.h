// Xe2's compaction tables, with the values in Mesa's brw_eu_compact.c.
#pragma once

#include "backend/isa/compaction.h"

namespace zeppole::isa::xe2 {

inline constexpr SplitBits kSplitIndex{{28, 26}, {31, 30, 3}};

inline constexpr Lookup kControl{
    {22, 18},
    {{28, 18}, {32, 31}, {34, 34}, {95, 92}},
    {0x00004, 0x00800, 0x00084, 0x00000, 0x00804, 0x10004, 0x14004, 0x00802,
     0x00005, 0x00803, 0x0C800, 0x02004, 0x04004, 0x00801, 0x0C004, 0x04800,
     0x14802, 0x10800, 0x10802, 0x14800, 0x08004, 0x00124, 0x14803, 0x0011C,
     0x10803, 0x0010C, 0x00114, 0x00134, 0x0013C, 0x0012C, 0x00104, 0x14024}};

inline constexpr Lookup kDataTypes{
    kSplitIndex,
    {{43, 35}, {50, 46}, {66, 66}, {91, 88}, {98, 98}},
    {0xD6954, 0xD4954, 0x06954, 0x06844, 0x56D54, 0xD2954, 0xBE8EE, 0x00800,
     0x56954, 0x02A44, 0x2ECCC, 0xD0954, 0x54954, 0x54D54, 0x02B54, 0x068CC,
     0x2ECEE, 0x06866, 0x50954, 0xB68CC, 0x52954, 0x07044, 0x36CCE, 0x2CCCC,
     0xDE976, 0x52D54, 0x96844, 0x02844, 0x0EC44, 0x02AAC, 0x50D54, 0x04844}};

inline constexpr Lookup kSubRegisters{{51, 48},
                                      {{33, 33}, {55, 51}, {71, 67}, {87, 87}},
                                      {0x000, 0x080, 0x004, 0x400, 0x200, 0x008, 0x100, 0x500,
                                       0x600, 0x180, 0x010, 0x680, 0x300, 0x700, 0x580, 0x480}};

inline constexpr Lookup kSource0{{25, 23},
                                 {{45, 44}, {65, 64}, {86, 80}},
                                 {0x100, 0x000, 0x200, 0x102, 0x300, 0x101, 0x002, 0x240}};

inline constexpr Lookup kSource1{{55, 52},
                                 {{97, 96}, {103, 99}, {118, 112}, {121, 120}},
                                 {0x0800, 0x0000, 0x8800, 0x0010, 0x0008, 0x0018, 0x0050, 0x0040,
                                  0x0020, 0x0078, 0x0038, 0x0028, 0x0058, 0x0048, 0x0070, 0x0030}};

inline constexpr Lookup kTernaryControl{
    {21, 18},
    {{28, 18}, {32, 31}, {34, 34}, {42, 36}, {50, 48}, {82, 80}, {90, 88}, {95, 92}},
    {0x128A8004, 0x120A8004, 0x128A8804, 0x120A8804, 0x1B8EC004, 0x1B8EC084, 0x1B0EC004, 0x128A8005,
     0x120A8005, 0x120AA004, 0x128AA004, 0x1B0EC084, 0x128A8800, 0x12888004, 0x36998005,
     0x1B0EC003}};

inline constexpr Lookup kTernarySources{
    {25, 22},
    {{35, 35}, {47, 43}, {66, 64}, {87, 83}, {91, 91}, {98, 96}, {114, 112}},
    {0x160301, 0x160201, 0x120300, 0x120201, 0x120301, 0x100300, 0x100301, 0x160B01, 0x140301,
     0x140201, 0x100201, 0x120100, 0x120101, 0x160A01, 0x122301, 0x122201}};

inline constexpr Lookup kTernarySubRegisters{
    kSplitIndex,
    {{55, 51}, {71, 67}, {103, 99}, {119, 115}},
    {0x00000, 0x20000, 0x80000, 0x10000, 0xE0000, 0x50000, 0xB0000, 0x400C0,
     0x60000, 0xA0000, 0xC0000, 0x40000, 0x70180, 0xA0240, 0xD0300, 0x70000,
     0xF0000, 0x90000, 0x30000, 0x20080, 0x10040, 0x300C0, 0xD0000, 0x00040,
     0x05800, 0x04000, 0x00080, 0x00300, 0x00340, 0x06800, 0x00200, 0x003C0}};

inline constexpr Lookup kSystolicControl{
    {21, 18},
    {{28, 18}, {32, 31}, {34, 34}, {42, 36}, {50, 48}, {82, 80}, {90, 88}, {95, 92}},
    {0x00F99004, 0x04F99004, 0x20F99004, 0x24F99004, 0x00F98004, 0x24F98004, 0x2DEA9004, 0x2DF69004,
     0x2DEB5004, 0x2DF75004, 0x2DEA8004, 0x09EA9004, 0x09E69004, 0x09EA5004, 0x09E65004,
     0x09EA8004}};

inline constexpr Lookup kSystolicSources{
    {25, 22},
    {{35, 35}, {47, 43}, {66, 64}, {87, 83}, {91, 91}, {98, 96}, {114, 112}},
    {0x120100, 0x120500, 0x120900, 0x121100, 0x121500, 0x121900, 0x122100, 0x122500, 0x122900,
     0x120102, 0x120502, 0x121102, 0x121502, 0x122902, 0x12010E, 0x12150E}};

inline constexpr Move kBasicMoves[] = {{{6, 0}, 0},    {{7, 7}, 30},   {{17, 8}, 8},
                                       {{39, 32}, 56}, {{47, 40}, 72}, {{63, 56}, 104}};
inline constexpr Move kTernaryMoves[] = {{{6, 0}, 0},    {{7, 7}, 30},   {{17, 8}, 8},
                                         {{39, 32}, 56}, {{47, 40}, 72}, {{63, 56}, 104},
                                         {{55, 48}, 120}};

inline constexpr const Lookup* kBasicLookups[] = {&kControl, &kDataTypes, &kSubRegisters, &kSource0,
                                                  &kSource1};
inline constexpr const Lookup* kTernaryLookups[] = {&kTernaryControl, &kTernarySources,
                                                    &kTernarySubRegisters};
inline constexpr const Lookup* kSystolicLookups[] = {&kSystolicControl, &kSystolicSources,
                                                     &kTernarySubRegisters};

inline constexpr CompactLayout kCompactLayout{.basic = {kBasicMoves, kBasicLookups},
                                              .ternary = {kTernaryMoves, kTernaryLookups},
                                              .systolic = {kTernaryMoves, kSystolicLookups},
                                              .immediate = {63, 52},
                                              .typedImmediate = true};

}  // namespace zeppole::isa::xe2
