// Three-source instructions store no width, and src2 no vertical stride either: the hardware
// implies them (Tiger Lake PRM, volume 9, "Regioning Rules for Align1 Ternary Operations").
#pragma once

#include <algorithm>
#include <cstdint>

#include "backend/isa/inst.h"

namespace zeppole::isa {

constexpr Region impliedRegion(unsigned source, unsigned vertical, unsigned horizontal) {
  if (source == 2) return Region::strided(horizontal);
  const unsigned width = std::max(horizontal == 0 ? vertical : vertical / horizontal, 1U);
  return {static_cast<uint8_t>(vertical), static_cast<uint8_t>(width),
          static_cast<uint8_t>(horizontal)};
}

// The strides to store so that `region` is read; a width of 0 if there are none. The vertical
// stride is 0, 4, 8 or `smallStride`: 1 from Gen12, and 2 before.
constexpr Region storedRegion(unsigned source, Region region, unsigned lanes,
                              unsigned smallStride) {
  const bool storable = source != 2 && region.vertical != 3 - smallStride && region.vertical <= 8;
  if (storable && region == impliedRegion(source, region.vertical, region.horizontal)) {
    return region;
  }
  const auto stride = region.uniformStride(source == 2 && region.width == 1 ? 2 : lanes);
  if (!stride) return {0, 0, 0};
  if (source == 2) return {0, 1, static_cast<uint8_t>(*stride)};
  // Rows of four elements at most, so that none crosses a register.
  if (*stride == 1 && smallStride == 2) return impliedRegion(source, 2, 1);
  return *stride <= 1 ? Region::strided(*stride) : impliedRegion(source, 4, *stride);
}

}  // namespace zeppole::isa
