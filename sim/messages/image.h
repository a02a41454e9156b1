// The surface that a typed, media block or sampler message names: its shape, format and tiling.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "sim/messages/format.h"
#include "sim/messages/memory.h"
#include "sim/messages/send.h"
#include "sim/messages/tiling.h"
#include "zeppole/commands.h"

namespace zeppole::sim {

// In message order: the dimensions, then an array's layer. The rest are ignored.
using Coordinates = std::array<int64_t, 3>;

class Image {
 public:
  // Fails if the surface state breaks a rule, or uses what is not modelled.
  Image(const Request& request, Port port, Use use);

  const cmd::SurfaceState& state() const { return state_; }
  const SurfaceFormat& format() const { return *format_; }
  unsigned dimensions() const { return dimensions_; }
  // Along each coordinate; 1 for those that the surface lacks, and 0 for a null surface.
  const Coordinates& extent() const { return extent_; }

  // Null outside the surface.
  std::byte* texel(Coordinates at) const;
  // The colour of a texel that exists. NV12 has Cr in red, Y in green and Cb in blue.
  Texel load(const std::byte* memory, const Coordinates& at) const;
  // Bytes of one row, which must not cross a multiple of 16.
  std::byte* bytes(uint64_t column, uint64_t row, unsigned size, uint64_t slice = 0) const;

  // Whether typed reads give the texel's bits as they are.
  bool readsRaw() const;
  // Applies the state's channel selects to what was read.
  Texel swizzle(const Texel& color) const;

 private:
  void checkLayout(unsigned surface) const;
  bool slicesAreRows() const;
  uint64_t slicePitch() const;

  const Device& device_;
  Memory& memory_;
  Port port_;
  Use use_;
  cmd::SurfaceState state_;
  const SurfaceFormat* format_;
  std::optional<Tile> tile_;
  unsigned dimensions_ = 1;
  Coordinates extent_{1, 1, 1};
};

// The shared functions that work on images.
void accessTyped(const Request& request);
void accessMediaBlock(const Request& request);
void sample(const Request& request);

}  // namespace zeppole::sim
