// The order of bytes in a tiled surface (Tiger Lake PRM volume 5; for Tile4 and Tile64, the
// swizzles of Intel's gmmlib).
#pragma once

#include <immintrin.h>

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

#include "zeppole/commands.h"
#include "zeppole/device.h"

namespace zeppole::sim {

class Tile {
 public:
  // For each bit of an offset in the tile, from the highest, the coordinate that it comes from.
  constexpr explicit Tile(std::string_view bits) {
    for (const char coordinate : bits) {
      x_ = x_ << 1 | (coordinate == 'x' ? 1 : 0);
      y_ = y_ << 1 | (coordinate == 'y' ? 1 : 0);
      z_ = z_ << 1 | (coordinate == 'z' ? 1 : 0);
    }
  }

  uint64_t bytes() const { return (x_ | y_ | z_) + 1; }
  uint64_t width() const { return 1U << std::popcount(x_); }
  uint64_t slices() const { return 1U << std::popcount(z_); }

  // `x` counts bytes. Only the part of `z` that lies within a tile counts.
  uint64_t offset(uint64_t x, uint64_t y, uint64_t z, uint64_t pitch) const {
    const uint64_t tile = (y >> std::popcount(y_)) * (pitch / width()) + x / width();
    return tile * bytes() + (_pdep_u64(x, x_) | _pdep_u64(y, y_) | _pdep_u64(z, z_));
  }

 private:
  uint32_t x_ = 0, y_ = 0, z_ = 0;
};

// Nothing for a linear surface, and for the tiling of stencils.
inline std::optional<Tile> tileOf(const Device& device, const cmd::SurfaceState& state,
                                  unsigned texelBytes) {
  constexpr Tile kX("yyyxxxxxxxxx");
  constexpr Tile kY("xxxyyyyyxxxx");
  constexpr Tile k4("yyxyxxyyxxxx");
  // By the size of a texel, from one byte to sixteen.
  static constexpr Tile kFlat64[] = {Tile("yyyxyyxyxxyyxxxx"), Tile("yyxxyyxyxxyyxxxx"),
                                     Tile("yyxxyyxyxxyyxxxx"), Tile("yxxxyyxyxxyyxxxx"),
                                     Tile("yxxxyyxyxxyyxxxx")};
  static constexpr Tile kVolume64[] = {Tile("zzzxyyzyzxyyxxxx"), Tile("zzzyyxzyzxyyxxxx"),
                                       Tile("zzyxyxzyzxyyxxxx"), Tile("zzyxxxzyzxyyxxxx"),
                                       Tile("zzyxxxzyzxyyxxxx")};
  const bool hasY = device.isa < IsaFamily::XeHpg;
  if (state.tiling == cmd::Tiling::X) return kX;
  if (state.tiling == cmd::Tiling::Y) return hasY ? kY : k4;
  if (state.tiling == cmd::Tiling::Linear || hasY) return std::nullopt;
  return (state.type == cmd::SurfaceType::Image3d ? kVolume64
                                                  : kFlat64)[std::countr_zero(texelBytes)];
}

}  // namespace zeppole::sim
