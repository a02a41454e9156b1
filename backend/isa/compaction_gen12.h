// The compaction tables of Gen12LP (Tiger Lake PRM, volume 9, "EU Compact Instructions"), and
// those that Xe-HPG replaces, with the values in Mesa's brw_eu_compact.c.
#pragma once

#include "backend/isa/compaction.h"

namespace zeppole::isa::gen12 {

inline constexpr Lookup kControl{
    {28, 24},
    {{28, 16}, {34, 31}, {95, 92}},
    {0x00004, 0x00003, 0x02000, 0x02004, 0x02003, 0x80004, 0x00024, 0xA0004,
     0x00000, 0x10004, 0x00013, 0x60004, 0x20004, 0x22004, 0x40004, 0x00104,
     0xA0003, 0x00184, 0x02001, 0x00144, 0x001C4, 0x82004, 0x00023, 0x00033,
     0xA2004, 0x80003, 0x22000, 0x10003, 0xA0084, 0x20003, 0x08003, 0x02024}};

inline constexpr Lookup kDataTypes{
    {34, 30},
    {{43, 35}, {50, 46}, {66, 66}, {91, 88}, {98, 98}},
    {0xD6954, 0x06954, 0x02B54, 0x56D54, 0xD4954, 0xD2954, 0x54D54, 0x00800,
     0xD0954, 0x2ECCC, 0xB68CC, 0x52D54, 0x96844, 0x50D54, 0x36CCC, 0x16C44,
     0x07154, 0x2CCCC, 0x00822, 0x02844, 0x26C2A, 0x0EC22, 0x97044, 0x0694C,
     0x8C8CC, 0x06854, 0x2EC4C, 0x02822, 0x06834, 0x06814, 0x068D4, 0x02954}};

inline constexpr Lookup kSubRegisters{
    {39, 35},
    {{55, 51}, {71, 67}, {103, 99}},
    {0x0000, 0x4000, 0x1000, 0x3000, 0x0080, 0x2000, 0x5000, 0x0008, 0x0100, 0x6000, 0x7000,
     0x0200, 0x0004, 0x0300, 0x0280, 0x0180, 0x0380, 0x001C, 0x0010, 0x000C, 0x0018, 0x0014,
     0x0002, 0x0140, 0x0040, 0x0084, 0x005C, 0x0042, 0x018C, 0x0020, 0x0060, 0x6300}};

inline constexpr Lookup kSource0{{51, 48},
                                 {{45, 44}, {65, 64}, {87, 80}},
                                 {0x464, 0x000, 0x466, 0x465, 0x002, 0x200, 0x240, 0x340, 0x224,
                                  0x300, 0x226, 0x344, 0x467, 0x100, 0x001, 0xF10}};

inline constexpr Lookup kSource1{{55, 52},
                                 {{97, 96}, {121, 112}},
                                 {0x119, 0x000, 0x919, 0x800, 0x519, 0x8D0, 0x080, 0x089, 0x889,
                                  0x0D0, 0x0D1, 0x0C0, 0xD19, 0x400, 0xC00, 0x8D1}};

inline constexpr Lookup kTernaryControl{
    {28, 24},
    {{28, 16}, {34, 31}, {42, 36}, {48, 48}, {50, 50}, {82, 80}, {90, 88}, {95, 92}},
    {0x4A540004, 0x4A540003, 0x48540003, 0x4A542003, 0x48542003, 0x48540013, 0x4A540013,
     0x48542013, 0x4A542013, 0x4A542004, 0x48540004, 0x4A550004, 0x4A540024, 0x48542004,
     0x4A542000, 0x4A550003, 0x48542033, 0x48542023, 0x4A542033, 0x4A542023, 0x48540023,
     0x48540033, 0x4A540023, 0x4A540033, 0x48550004, 0x4A552004, 0x4A542024, 0x4A442000,
     0x48540024, 0x4A550024, 0x4A542002, 0x48550003}};

inline constexpr Lookup kTernarySources{
    {34, 30},
    {{35, 35}, {47, 43}, {66, 64}, {87, 83}, {91, 91}, {98, 96}, {114, 112}},
    {0x12C300, 0x12C242, 0x16C343, 0x12C343, 0x160143, 0x16C34B, 0x14C343, 0x10C300,
     0x16C300, 0x16CB43, 0x16E343, 0x160100, 0x10C343, 0x12E300, 0x12E343, 0x12C34B,
     0x120143, 0x12C308, 0x120100, 0x16E300, 0x12CB00, 0x14C300, 0x12CB43, 0x16CB4B,
     0x14C34B, 0x16E34B, 0x162143, 0x160943, 0x16C308, 0x16CB00, 0x120943, 0x14CB43}};

inline constexpr Lookup kTernarySubRegisters{
    {39, 35},
    {{55, 51}, {71, 67}, {103, 99}, {119, 115}},
    {0x00000, 0x20000, 0x00180, 0xA0000, 0x80380, 0x60000, 0x40000, 0x02000,
     0x01000, 0xC0000, 0x80000, 0xE0000, 0x06000, 0x00080, 0x04000, 0x03000,
     0x05000, 0x07000, 0x00100, 0x00200, 0x00300, 0x00280, 0x00380, 0xC0380,
     0x20100, 0x20180, 0x40180, 0x80300, 0x80280, 0x60080, 0xA0380, 0x40080}};

inline constexpr Move kBasicMoves[] = {{{6, 0}, 0},    {{7, 7}, 30},   {{15, 8}, 8},
                                       {{23, 16}, 56}, {{47, 40}, 72}, {{63, 56}, 104}};
inline constexpr Move kTernaryMoves[] = {{{6, 0}, 0},    {{7, 7}, 30},   {{15, 8}, 8},
                                         {{23, 16}, 56}, {{47, 40}, 72}, {{63, 56}, 104},
                                         {{55, 48}, 120}};

inline constexpr const Lookup* kBasicLookups[] = {&kControl, &kDataTypes, &kSubRegisters, &kSource0,
                                                  &kSource1};
inline constexpr const Lookup* kTernaryLookups[] = {&kTernaryControl, &kTernarySources,
                                                    &kTernarySubRegisters};

inline constexpr CompactLayout kCompactLayout{.basic = {kBasicMoves, kBasicLookups},
                                              .ternary = {kTernaryMoves, kTernaryLookups},
                                              .immediate = {63, 52},
                                              .typedImmediate = true};

inline constexpr Lookup kHpgSource0{{51, 48},
                                    {{45, 44}, {65, 64}, {87, 80}},
                                    {0x100, 0x000, 0x102, 0x101, 0x002, 0x200, 0x240, 0x340, 0x300,
                                     0x103, 0x001, 0xF10, 0x460, 0x140, 0x448, 0x202}};

inline constexpr Lookup kHpgSource1{{55, 52},
                                    {{97, 96}, {121, 112}},
                                    {0x040, 0x000, 0x840, 0x800, 0x440, 0x8D0, 0x080, 0x0D0, 0x0C0,
                                     0xC40, 0x400, 0xC00, 0x118, 0x880, 0x809, 0x844}};

inline constexpr Lookup kHpgTernaryControl{
    {28, 24},
    {{28, 16}, {34, 31}, {42, 36}, {50, 48}, {82, 80}, {90, 88}, {95, 92}},
    {0x094540004, 0x094540003, 0x090540003, 0x094542003, 0x090542003, 0x090540013, 0x094540013,
     0x090542013, 0x094542013, 0x094542004, 0x090540004, 0x094550004, 0x094540024, 0x090542004,
     0x094542000, 0x094550003, 0x090542023, 0x090542033, 0x094542023, 0x094542033, 0x090540033,
     0x090540023, 0x027CC0003, 0x007CC4003, 0x127CC4003, 0x107CC4003, 0x127CC0003, 0x007CC0003,
     0x027CC4003, 0x107CC0003, 0x16F544003, 0x16F540003}};

inline constexpr Lookup kHpgTernarySources{
    {34, 30},
    {{35, 35}, {47, 43}, {66, 64}, {87, 83}, {91, 91}, {98, 96}, {114, 112}},
    {0x120300, 0x120201, 0x160301, 0x120301, 0x160101, 0x160309, 0x140301, 0x160300,
     0x100300, 0x160B01, 0x162301, 0x160100, 0x100301, 0x122300, 0x122301, 0x120309,
     0x120101, 0x120308, 0x120100, 0x162300, 0x120B00, 0x140300, 0x120B01, 0x160B09,
     0x122100, 0x120900, 0x122900, 0x121100, 0x121900, 0x120500, 0x121500, 0x122500}};

inline constexpr const Lookup* kHpgBasicLookups[] = {&kControl, &kDataTypes, &kSubRegisters,
                                                     &kHpgSource0, &kHpgSource1};
inline constexpr const Lookup* kHpgTernaryLookups[] = {&kHpgTernaryControl, &kHpgTernarySources,
                                                       &kTernarySubRegisters};

inline constexpr CompactLayout kHpgCompactLayout{.basic = {kBasicMoves, kHpgBasicLookups},
                                                 .ternary = {kTernaryMoves, kHpgTernaryLookups},
                                                 .systolic = {kTernaryMoves, kHpgTernaryLookups},
                                                 .immediate = {63, 52},
                                                 .typedImmediate = true};

}  // namespace zeppole::isa::gen12
