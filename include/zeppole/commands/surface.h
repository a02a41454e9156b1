// Surface and sampler state.
#pragma once

#include "zeppole/commands/pipeline.h"

namespace zeppole::cmd {

// A scratch surface has an element, of `pitchMinusOne` + 1 bytes, for each thread slot.
enum class SurfaceType : uint8_t {
  Image1d,
  Image2d,
  Image3d,
  Cube,
  Buffer,
  Structured,
  Scratch,
  Null
};
enum class Tiling : uint8_t { Linear, X = 2, Y };  // from Xe-HPG, Y's code means Tile4
enum class Channel : uint8_t { Zero, One, Red = 4, Green, Blue, Alpha };
constexpr uint32_t kRawFormat = 0x1ff;
constexpr uint32_t kNv12Format = 0x1a5;

// Aligned to 64 bytes. A binding table entry is its offset in the surface heap.
struct SurfaceState {
  static constexpr uint32_t kDwords = 16;
  SurfaceType type;
  uint32_t format;
  Tiling tiling;
  bool array;
  bool samplerL2BypassDisable;       // up to Xe-HPG
  uint32_t horizontalAlignCode = 1;  // 2 << code texels; from Xe-HPG, 16 << code bytes
  uint32_t verticalAlignCode = 1;    // 2 << code rows
  uint32_t qPitch;                   // rows between slices, over four
  uint32_t mocs;
  uint32_t widthMinusOne, heightMinusOne, depthMinusOne, pitchMinusOne;
  uint32_t viewExtent, firstArrayElement, mipCount, minLod;
  uint32_t mipTailStart;  // from Gen9
  bool cpuCoherent;
  uint32_t xOffset, yOffset;  // over four
  uint32_t auxiliaryMode, tiledResourceMode;
  uint32_t chromaRow, chromaColumn;  // of NV12, in the place of auxiliaryMode
  L1Policy l1;                       // from Xe-HPG, where it takes a bit from tiledResourceMode
  std::array<Channel, 4> swizzle = {Channel::Red, Channel::Green, Channel::Blue, Channel::Alpha};
  uint64_t base;

  // A buffer spreads its number of elements, less one, over the three sizes.
  constexpr void setElements(uint64_t count) {
    widthMinusOne = (count - 1) & 0x7f;
    heightMinusOne = (count - 1) >> 7 & 0x3fff;
    depthMinusOne = (count - 1) >> 21 & 0x7ff;
  }
  constexpr uint64_t elements() const {
    return (uint64_t{depthMinusOne} << 21 | heightMinusOne << 7 | (widthMinusOne & 0x7f)) + 1;
  }

  constexpr void describe(auto&& field) {
    field(samplerL2BypassDisable, bit(0, 9));
    field(tiling, bits(0, 13, 12));
    field(horizontalAlignCode, bits(0, 15, 14));
    field(verticalAlignCode, bits(0, 17, 16));
    field(format, bits(0, 27, 18));
    field(array, bit(0, 28));
    field(type, bits(0, 31, 29));
    field(qPitch, bits(1, 14, 0));
    field(mocs, bits(1, 30, 24));
    field(widthMinusOne, bits(2, 13, 0));
    field(heightMinusOne, bits(2, 29, 16));
    field(pitchMinusOne, bits(3, 17, 0));
    field(depthMinusOne, bits(3, 31, 21));
    field(viewExtent, bits(4, 17, 7));
    field(firstArrayElement, bits(4, 28, 18));
    field(mipCount, bits(5, 3, 0));
    field(minLod, bits(5, 7, 4));
    field(mipTailStart, bits(5, 11, 8));
    field(cpuCoherent, bit(5, 14));
    field(l1, bits(5, 18, 16));
    field(tiledResourceMode, bits(5, 19, 18));
    field(yOffset, bits(5, 23, 21));
    field(xOffset, bits(5, 31, 25));
    if (format == kNv12Format) {
      field(chromaRow, bits(6, 13, 0));
      field(chromaColumn, bits(6, 29, 16));
    } else {
      field(auxiliaryMode, bits(6, 2, 0));
    }
    for (unsigned i = 0; i < 4; ++i) field(swizzle[i], bits(7, 27 - 3 * i, 25 - 3 * i));
    field(base, aligned(8, 47, 0));
  }
};

enum class Filter : uint8_t { Nearest, Linear };
enum class Wrap : uint8_t {
  Repeat,
  Mirror,
  Clamp,
  Cube,
  Border,
  MirrorOnce,
  HalfBorder,
  Mirror101
};

struct SamplerState {
  static constexpr uint32_t kDwords = 4;
  Filter minFilter, magFilter;
  uint32_t mipFilter, lodPreClampMode;
  bool disable;
  uint32_t minLod, maxLod;
  uint32_t borderColorOffset;  // in the dynamic heap; aligned to 64 bytes
  std::array<Wrap, 3> wrap;
  bool unnormalized;
  uint32_t addressRounding;  // six bits: R, V and U, each for minifying and magnifying

  constexpr void describe(auto&& field) {
    field(minFilter, bits(0, 16, 14));
    field(magFilter, bits(0, 19, 17));
    field(mipFilter, bits(0, 21, 20));
    field(lodPreClampMode, bits(0, 28, 27));
    field(disable, bit(0, 31));
    field(maxLod, bits(1, 19, 8));
    field(minLod, bits(1, 31, 20));
    field(borderColorOffset, aligned(2, 23, 6));
    for (unsigned i = 0; i < 3; ++i) field(wrap[i], bits(3, 8 - 3 * i, 6 - 3 * i));
    field(unnormalized, bit(3, 10));
    field(addressRounding, bits(3, 18, 13));
  }
};

}  // namespace zeppole::cmd
