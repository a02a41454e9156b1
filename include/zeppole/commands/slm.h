// The codes by which an interface descriptor gives sizes of shared local memory.
#pragma once

#include "zeppole/device.h"

namespace zeppole::cmd {

struct SlmSize {
  uint32_t kilobytes, code;
};

// For one work-group, smallest first.
inline std::span<const SlmSize> slmSizes(IsaFamily isa) {
  static constexpr SlmSize kGen8[] = {{0, 0}, {4, 1}, {8, 2}, {16, 4}, {32, 8}, {64, 16}};
  static constexpr SlmSize kGen9[] = {{0, 0}, {1, 1},  {2, 2},  {4, 3},
                                      {8, 4}, {16, 5}, {32, 6}, {64, 7}};
  static constexpr SlmSize kXe2[] = {{0, 0},  {1, 1},  {2, 2},  {4, 3},  {8, 4},   {16, 5},
                                     {24, 8}, {32, 6}, {48, 9}, {64, 7}, {96, 10}, {128, 11}};
  if (isa == IsaFamily::Gen8) return kGen8;
  if (isa < IsaFamily::Xe2) return kGen9;
  return kXe2;
}

// For all the groups on a subslice, whose L1 cache gets the rest. Xe-HPG's code 0 is the largest.
inline std::span<const SlmSize> preferredSlmSizes(IsaFamily isa) {
  static constexpr SlmSize kXeHpg[] = {{0, 8}, {16, 9}, {32, 10}, {64, 11}, {96, 12}, {128, 13}};
  static constexpr SlmSize kXe2[] = {{0, 0},  {16, 1},  {32, 2}, {64, 3},
                                     {96, 4}, {128, 5}, {160, 6}};
  if (isa < IsaFamily::Xe2) return kXeHpg;
  return kXe2;
}

// The smallest size that holds `bytes`, or else the largest.
constexpr SlmSize fitting(std::span<const SlmSize> sizes, uint64_t bytes) {
  for (const SlmSize& size : sizes) {
    if (uint64_t{size.kilobytes} << 10 >= bytes) return size;
  }
  return sizes.back();
}

}  // namespace zeppole::cmd
