// Surface formats: how texels in memory become the four dwords of a message, and back.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace zeppole::sim {

// Red, green, blue and alpha: the bits of floats, unless the format is one of integers.
using Texel = std::array<uint32_t, 4>;

enum class Numeric : uint8_t { Unorm, Snorm, Uint, Sint, Float, Srgb };

// What the data port's typed messages can do with a format. The sampler reads them all.
enum class TypedAccess : uint8_t { None, Write, WriteAndRawRead, WriteAndRead };

struct SurfaceFormat {
  uint16_t code;
  // From the lowest bits up: r, g, b, a, luminance, intensity, or x for unused.
  std::string_view channels;
  std::array<uint8_t, 4> bits;
  Numeric numeric;
  TypedAccess typed;

  unsigned bytes() const { return (bits[0] + bits[1] + bits[2] + bits[3]) / 8; }
  bool isInteger() const { return numeric == Numeric::Uint || numeric == Numeric::Sint; }
  uint32_t one() const;

  // Keeps of `color` what the format can hold; other channels are 0, or 1 for alpha.
  Texel project(const Texel& color) const;
  Texel load(const std::byte* memory) const;
  // Changes only the channels in the mask `enabled`.
  void store(std::byte* memory, const Texel& color, unsigned enabled) const;
};

// Null for a format that is not modelled.
const SurfaceFormat* findFormat(uint32_t code);

}  // namespace zeppole::sim
