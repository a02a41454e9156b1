// The PCI ids of each row of the device table, with the names that Intel sells them under.
#pragma once

#include "zeppole/device.h"

namespace zeppole::products {

constexpr std::string_view kUnbranded = "Intel(R) Graphics";
constexpr std::string_view kHd = "Intel(R) HD Graphics";
constexpr std::string_view kUhd = "Intel(R) UHD Graphics";
constexpr std::string_view kIrisXe = "Intel(R) Iris(R) Xe Graphics";
constexpr std::string_view kIrisPlus = "Intel(R) Iris(R) Plus Graphics";

// clang-format off
constexpr Product kBdw[] = {
    {0x1616, "Intel(R) HD Graphics 5500"}, {0x1602, kHd}, {0x1606, kHd}, {0x160A, kHd},
    {0x160B, kHd}, {0x160D, kHd}, {0x160E, kHd}, {0x1612, "Intel(R) HD Graphics 5600"},
    {0x161A, "Intel(R) HD Graphics P5700"}, {0x161B, kHd}, {0x161D, kHd},
    {0x161E, "Intel(R) HD Graphics 5300"}, {0x1622, "Intel(R) Iris(R) Pro Graphics 6200"},
    {0x1626, "Intel(R) HD Graphics 6000"}, {0x162A, "Intel(R) Iris(TM) Pro Graphics P6300"},
    {0x162B, "Intel(R) Iris(R) Graphics 6100"}, {0x162D, kHd}, {0x162E, kHd},
};
constexpr Product kSkl[] = {
    {0x1912, "Intel(R) HD Graphics 530"}, {0x1902, "Intel(R) HD Graphics 510"},
    {0x1906, "Intel(R) HD Graphics 510"}, {0x190A, kHd}, {0x190B, "Intel(R) HD Graphics 510"},
    {0x190E, kHd}, {0x1913, kHd}, {0x1915, kHd}, {0x1916, "Intel(R) HD Graphics 520"},
    {0x1917, kHd}, {0x191A, kHd}, {0x191B, "Intel(R) HD Graphics 530"},
    {0x191D, "Intel(R) HD Graphics P530"}, {0x191E, "Intel(R) HD Graphics 515"},
    {0x1921, "Intel(R) HD Graphics 520"}, {0x1923, "Intel(R) HD Graphics 535"},
    {0x1926, "Intel(R) Iris(R) Graphics 540"}, {0x1927, "Intel(R) Iris(R) Graphics 550"},
    {0x192A, kHd}, {0x192B, "Intel(R) Iris(R) Graphics 555"},
    {0x192D, "Intel(R) Iris(R) Graphics P555"}, {0x1932, "Intel(R) Iris(R) Pro Graphics 580"},
    {0x193A, "Intel(R) Iris(R) Pro Graphics P580"}, {0x193B, "Intel(R) Iris(R) Pro Graphics 580"},
    {0x193D, "Intel(R) Iris(R) Pro Graphics P580"},
};
constexpr Product kGlk[] = {
    {0x3184, "Intel(R) UHD Graphics 605"}, {0x3185, "Intel(R) UHD Graphics 600"},
};
constexpr Product kIcl[] = {
    {0x8A52, kIrisPlus}, {0x8A50, kHd}, {0x8A51, kIrisPlus}, {0x8A53, kIrisPlus},
    {0x8A54, kIrisPlus}, {0x8A56, kUhd}, {0x8A57, kHd}, {0x8A58, kUhd}, {0x8A59, kHd},
    {0x8A5A, kIrisPlus}, {0x8A5B, kHd}, {0x8A5C, kIrisPlus}, {0x8A5D, kHd}, {0x8A71, kHd},
};
constexpr Product kTgl[] = {
    {0x9A49, kIrisXe}, {0x9A40, kIrisXe}, {0x9A59, kUnbranded}, {0x9A60, kUhd}, {0x9A68, kUhd},
    {0x9A70, kUhd}, {0x9A78, kUhd}, {0x9AC0, kUhd}, {0x9AC9, kUhd}, {0x9AD9, kUhd}, {0x9AF8, kUhd},
};
constexpr Product kDg2[] = {
    {0x56A0, "Intel(R) Arc(TM) A770 Graphics"}, {0x4F80, kUnbranded}, {0x4F81, kUnbranded},
    {0x4F82, kUnbranded}, {0x4F83, kUnbranded}, {0x4F84, kUnbranded},
    {0x5690, "Intel(R) Arc(TM) A770M Graphics"}, {0x5691, "Intel(R) Arc(TM) A730M Graphics"},
    {0x5692, "Intel(R) Arc(TM) A550M Graphics"}, {0x56A1, "Intel(R) Arc(TM) A750 Graphics"},
    {0x56A2, "Intel(R) Arc(TM) A580 Graphics"}, {0x56AF, "Intel(R) Arc(TM) A760A Graphics"},
    {0x56BE, "Intel(R) Arc(TM) A750E Graphics"}, {0x56BF, "Intel(R) Arc(TM) A580E Graphics"},
    {0x56C0, "Intel(R) Data Center GPU Flex 170"}, {0x56C2, "Intel(R) Data Center GPU Flex 170V"},
};
constexpr Product kMtl[] = {
    {0x7D55, "Intel(R) Arc(TM) Graphics"}, {0x7DD5, kUnbranded},
};
constexpr Product kLnl[] = {
    {0x64A0, "Intel(R) Arc(TM) Graphics"}, {0x6420, kUnbranded}, {0x64B0, kUnbranded},
};
constexpr Product kBmg[] = {
    {0xE20B, "Intel(R) Arc(TM) B580 Graphics"}, {0xE202, kUnbranded},
    {0xE209, "Intel(R) Arc(TM) B580 Graphics"}, {0xE20C, "Intel(R) Arc(TM) B570 Graphics"},
    {0xE20D, kUnbranded}, {0xE210, kUnbranded}, {0xE211, "Intel(R) Arc(TM) Pro B60 Graphics"},
    {0xE212, "Intel(R) Arc(TM) Pro B50 Graphics"}, {0xE215, kUnbranded}, {0xE216, kUnbranded},
};
constexpr Product kKbl[] = {
    {0x5917, "Intel(R) UHD Graphics 620"}, {0x5902, "Intel(R) HD Graphics 610"},
    {0x5906, "Intel(R) HD Graphics 610"}, {0x5908, kHd}, {0x590A, kHd},
    {0x590B, "Intel(R) HD Graphics 610"}, {0x590E, kHd}, {0x5912, "Intel(R) HD Graphics 630"},
    {0x5913, kHd}, {0x5915, kHd}, {0x5916, "Intel(R) HD Graphics 620"},
    {0x591A, "Intel(R) HD Graphics P630"}, {0x591B, "Intel(R) HD Graphics 630"},
    {0x591C, "Intel(R) UHD Graphics 615"}, {0x591D, "Intel(R) HD Graphics P630"},
    {0x591E, "Intel(R) HD Graphics 615"}, {0x5921, "Intel(R) HD Graphics 620"},
    {0x5923, "Intel(R) HD Graphics 635"}, {0x5926, "Intel(R) Iris(R) Plus Graphics 640"},
    {0x5927, "Intel(R) Iris(R) Plus Graphics 650"}, {0x593B, kHd},
    {0x87C0, "Intel(R) UHD Graphics 617"},
};
constexpr Product kCfl[] = {
    {0x3E92, "Intel(R) UHD Graphics 630"}, {0x3E90, "Intel(R) UHD Graphics 610"},
    {0x3E91, "Intel(R) UHD Graphics 630"}, {0x3E93, "Intel(R) UHD Graphics 610"},
    {0x3E94, "Intel(R) UHD Graphics P630"}, {0x3E96, "Intel(R) UHD Graphics P630"},
    {0x3E98, "Intel(R) UHD Graphics 630"}, {0x3E99, "Intel(R) UHD Graphics 610"},
    {0x3E9A, "Intel(R) UHD Graphics P630"}, {0x3E9B, "Intel(R) UHD Graphics 630"},
    {0x3E9C, "Intel(R) UHD Graphics 610"}, {0x3EA0, "Intel(R) UHD Graphics 620"},
    {0x3EA1, "Intel(R) UHD Graphics 610"}, {0x3EA2, kUhd}, {0x3EA3, kUhd}, {0x3EA4, kUhd},
    {0x3EA5, "Intel(R) Iris(R) Plus Graphics 655"}, {0x3EA6, "Intel(R) Iris(R) Plus Graphics 645"},
    {0x3EA7, kHd}, {0x3EA8, "Intel(R) Iris(R) Plus Graphics 655"},
    {0x3EA9, "Intel(R) UHD Graphics 620"}, {0x87CA, kUhd}, {0x9B21, kUhd}, {0x9B41, kUhd},
    {0x9BA0, kUhd}, {0x9BA2, kUhd}, {0x9BA4, kUhd}, {0x9BA5, "Intel(R) UHD Graphics 610"},
    {0x9BA8, "Intel(R) UHD Graphics 610"}, {0x9BAA, kUhd}, {0x9BAB, kUhd}, {0x9BAC, kUhd},
    {0x9BC0, kUhd}, {0x9BC2, kUhd}, {0x9BC4, kUhd}, {0x9BC5, "Intel(R) UHD Graphics 630"},
    {0x9BC6, "Intel(R) UHD Graphics P630"}, {0x9BC8, "Intel(R) UHD Graphics 630"}, {0x9BCA, kUhd},
    {0x9BCB, kUhd}, {0x9BCC, kUhd}, {0x9BE6, "Intel(R) UHD Graphics P630"},
    {0x9BF6, "Intel(R) UHD Graphics P630"},
};
constexpr Product kApl[] = {
    {0x5A84, "Intel(R) HD Graphics 505"}, {0x0A84, kHd}, {0x1A84, kHd}, {0x1A85, kHd},
    {0x5A85, "Intel(R) HD Graphics 500"},
};
constexpr Product kEhl[] = {
    {0x4E71, kUhd}, {0x4500, kUnbranded}, {0x4541, kUhd}, {0x4551, kUhd}, {0x4555, kUhd},
    {0x4557, kUhd}, {0x4570, kUhd}, {0x4571, kUhd}, {0x4E51, kUhd}, {0x4E55, kUhd}, {0x4E57, kUhd},
    {0x4E61, kUhd},
};
constexpr Product kRkl[] = {
    {0x4C8A, "Intel(R) UHD Graphics 750"}, {0x4C8B, "Intel(R) UHD Graphics 730"},
    {0x4C8C, kUnbranded}, {0x4C90, "Intel(R) UHD Graphics P750"}, {0x4C9A, kUnbranded},
};
constexpr Product kDg1[] = {
    {0x4905, "Intel(R) Iris(R) Xe MAX Graphics"}, {0x4906, kUnbranded},
    {0x4907, "Intel(R) Server GPU SG-18M"}, {0x4908, kIrisXe},
    {0x4909, "Intel(R) Iris(R) Xe MAX 100 Graphics"},
};
constexpr Product kAdlS[] = {
    {0x4680, "Intel(R) UHD Graphics 770"}, {0x4682, "Intel(R) UHD Graphics 730"}, {0x4688, kUhd},
    {0x468A, kUhd}, {0x468B, kUhd}, {0x4690, "Intel(R) UHD Graphics 770"},
    {0x4692, "Intel(R) UHD Graphics 730"}, {0x4693, "Intel(R) UHD Graphics 710"},
    {0xA780, "Intel(R) UHD Graphics 770"}, {0xA781, kUnbranded},
    {0xA782, "Intel(R) UHD Graphics 730"}, {0xA783, kUnbranded}, {0xA788, kUhd},
    {0xA789, kUnbranded}, {0xA78A, kUhd}, {0xA78B, kUhd},
};
constexpr Product kAdlP[] = {
    {0x46A6, kIrisXe}, {0x4626, kUhd}, {0x4628, kUhd}, {0x462A, kUhd}, {0x46A0, kUnbranded},
    {0x46A1, kUnbranded}, {0x46A2, kUnbranded}, {0x46A3, kUhd}, {0x46A8, kIrisXe},
    {0x46AA, kIrisXe}, {0x46B0, kUnbranded}, {0x46B1, kUnbranded}, {0x46B2, kUnbranded},
    {0x46B3, kUhd}, {0x46C0, kUnbranded}, {0x46C1, kUnbranded}, {0x46C2, kUnbranded},
    {0x46C3, kUhd}, {0xA720, kUhd}, {0xA721, kUhd}, {0xA7A0, kIrisXe}, {0xA7A1, kIrisXe},
    {0xA7A8, kUhd}, {0xA7A9, kUhd}, {0xA7AA, kUnbranded}, {0xA7AB, kUnbranded},
    {0xA7AC, kUnbranded}, {0xA7AD, kUnbranded},
};
constexpr Product kAdlN[] = {
    {0x46D0, kUhd}, {0x46D1, kUhd}, {0x46D2, kUhd}, {0x46D3, kUnbranded}, {0x46D4, kUnbranded},
};
constexpr Product kDg2G11[] = {
    {0x56A5, "Intel(R) Arc(TM) A380 Graphics"}, {0x4F87, kUnbranded}, {0x4F88, kUnbranded},
    {0x5693, "Intel(R) Arc(TM) A370M Graphics"}, {0x5694, "Intel(R) Arc(TM) A350M Graphics"},
    {0x5695, kUnbranded}, {0x56A6, "Intel(R) Arc(TM) A310 LP Graphics"},
    {0x56B0, "Intel(R) Arc(TM) Pro A30M Graphics"},
    {0x56B1, "Intel(R) Arc(TM) Pro A40/A50 Graphics"}, {0x56BA, "Intel(R) Arc(TM) A380E Graphics"},
    {0x56BB, "Intel(R) Arc(TM) A310E Graphics"}, {0x56BC, "Intel(R) Arc(TM) A370E Graphics"},
    {0x56BD, "Intel(R) Arc(TM) A350E Graphics"}, {0x56C1, "Intel(R) Data Center GPU Flex 140"},
};
constexpr Product kDg2G12[] = {
    {0x56B3, "Intel(R) Arc(TM) Pro A60 Graphics"}, {0x4F85, kUnbranded}, {0x4F86, kUnbranded},
    {0x5696, "Intel(R) Arc(TM) A570M Graphics"}, {0x5697, "Intel(R) Arc(TM) A530M Graphics"},
    {0x56A3, kUnbranded}, {0x56A4, kUnbranded}, {0x56B2, "Intel(R) Arc(TM) Pro A60M Graphics"},
};
constexpr Product kMtlU[] = {
    {0x7D45, kUnbranded}, {0x7D40, kUnbranded}, {0x7D41, kUnbranded}, {0x7D60, kUnbranded},
    {0x7D67, kUnbranded}, {0xB640, kUnbranded},
};
constexpr Product kArlH[] = {
    {0x7D51, "Intel(R) Arc(TM) Graphics"}, {0x7DD1, kUnbranded},
};
constexpr Product kBmgG31[] = {
    {0xE223, "Intel(R) Arc(TM) Pro B70 Graphics"}, {0xE220, kUnbranded}, {0xE221, kUnbranded},
    {0xE222, "Intel(R) Arc(TM) Pro B65 Graphics"},
};
// clang-format on

}  // namespace zeppole::products
