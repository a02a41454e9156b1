// Tiger Lake PRM, volume 2b (SURFACE_FORMAT) and volume 9 ("Conversion Rules for Typed Surface
// Dataport Messages", and the tables of formats that follow it).
#include "sim/messages/format.h"

#include <immintrin.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace zeppole::sim {
namespace {

using enum Numeric;
using enum TypedAccess;

constexpr SurfaceFormat uniform(uint16_t code, std::string_view channels, uint8_t bits,
                                Numeric numeric, TypedAccess typed = WriteAndRead) {
  SurfaceFormat format{code, channels, {}, numeric, typed};
  std::fill_n(format.bits.begin(), channels.size(), bits);
  return format;
}

// clang-format off
constexpr SurfaceFormat kFormats[] = {
  uniform(0x000, "rgba", 32, Float), uniform(0x001, "rgba", 32, Sint),
  uniform(0x002, "rgba", 32, Uint),
  uniform(0x080, "rgba", 16, Unorm), uniform(0x081, "rgba", 16, Snorm),
  uniform(0x082, "rgba", 16, Sint),  uniform(0x083, "rgba", 16, Uint),
  uniform(0x084, "rgba", 16, Float),
  uniform(0x0C7, "rgba", 8, Unorm),  uniform(0x0C9, "rgba", 8, Snorm),
  uniform(0x0CA, "rgba", 8, Sint),   uniform(0x0CB, "rgba", 8, Uint),

  uniform(0x085, "rg", 32, Float),   uniform(0x086, "rg", 32, Sint), uniform(0x087, "rg", 32, Uint),
  uniform(0x0CC, "rg", 16, Unorm),   uniform(0x0CD, "rg", 16, Snorm),
  uniform(0x0CE, "rg", 16, Sint),    uniform(0x0CF, "rg", 16, Uint), uniform(0x0D0, "rg", 16, Float),
  uniform(0x106, "rg", 8, Unorm),    uniform(0x107, "rg", 8, Snorm),
  uniform(0x108, "rg", 8, Sint),     uniform(0x109, "rg", 8, Uint),

  uniform(0x0D8, "r", 32, Float),    uniform(0x0D6, "r", 32, Sint), uniform(0x0D7, "r", 32, Uint),
  uniform(0x10A, "r", 16, Unorm),    uniform(0x10B, "r", 16, Snorm),
  uniform(0x10C, "r", 16, Sint),     uniform(0x10D, "r", 16, Uint), uniform(0x10E, "r", 16, Float),
  uniform(0x140, "r", 8, Unorm),     uniform(0x141, "r", 8, Snorm),
  uniform(0x142, "r", 8, Sint),      uniform(0x143, "r", 8, Uint),

  uniform(0x144, "a", 8, Unorm),        uniform(0x113, "a", 16, Unorm, None),
  uniform(0x117, "a", 16, Float, None), uniform(0x0E5, "a", 32, Float, None),
  uniform(0x145, "i", 8, Unorm, None),  uniform(0x111, "i", 16, Unorm, None),
  uniform(0x115, "i", 16, Float, None), uniform(0x0E3, "i", 32, Float, None),
  uniform(0x146, "l", 8, Unorm, None),  uniform(0x112, "l", 16, Unorm, None),
  uniform(0x116, "l", 16, Float, None), uniform(0x0E4, "l", 32, Float, None),

  uniform(0x0C0, "bgra", 8, Unorm, WriteAndRawRead),
  uniform(0x0C1, "bgra", 8, Srgb, None),
  uniform(0x0C8, "rgba", 8, Srgb, Write),
  uniform(0x088, "rx", 32, Float, None),
  uniform(0x1A5, "g", 8, Unorm, None),  // NV12's first plane
  {0x0C2, "rgba", {10, 10, 10, 2}, Unorm, WriteAndRawRead},
  {0x0D1, "bgra", {10, 10, 10, 2}, Unorm, WriteAndRawRead},
  {0x0D9, "rx",   {24, 8},         Unorm, None},
  {0x100, "bgr",  {5, 6, 5},       Unorm, WriteAndRawRead},
  {0x11A, "bgrx", {5, 5, 5, 1},    Unorm, WriteAndRawRead},
};
// clang-format on

constexpr unsigned kAlpha = 3;

// The channels of a Texel that a letter of `channels` fills; the lowest is the one stored.
unsigned maskOf(char channel) {
  switch (channel) {
    case 'r': return 1;
    case 'g': return 2;
    case 'b': return 4;
    case 'a': return 8;
    case 'l': return 7;
    case 'i': return 15;
    default: return 0;
  }
}

void fill(Texel& texel, unsigned mask, uint32_t value) {
  for (unsigned channel = 0; channel < texel.size(); ++channel) {
    if ((mask >> channel & 1) != 0) texel[channel] = value;
  }
}

uint32_t largest(unsigned bits) { return ~0U >> (32 - bits); }

uint32_t widen(Numeric numeric, unsigned bits, uint32_t stored) {
  const int32_t extended = static_cast<int32_t>(stored << (32 - bits)) >> (32 - bits);
  double value = stored / static_cast<double>(largest(bits));
  switch (numeric) {
    case Uint: return stored;
    case Sint: return extended;
    case Float: return bits == 32 ? stored : std::bit_cast<uint32_t>(_cvtsh_ss(stored));
    case Unorm: break;
    case Snorm: value = std::max(extended / static_cast<double>(largest(bits - 1)), -1.0); break;
    case Srgb: value = value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
  }
  return std::bit_cast<uint32_t>(static_cast<float>(value));
}

// The bits above `bits` are of no account.
uint32_t narrow(Numeric numeric, unsigned bits, uint32_t given) {
  const auto real = std::bit_cast<float>(given);
  const double value = std::isnan(real) ? 0 : std::clamp(real, numeric == Snorm ? -1.F : 0.F, 1.F);
  const auto mostSigned = static_cast<int32_t>(largest(bits) / 2);
  switch (numeric) {
    case Uint: return std::min(given, largest(bits));
    case Sint: return std::clamp(static_cast<int32_t>(given), -mostSigned - 1, mostSigned);
    case Float: return bits == 32 ? given : _cvtss_sh(real, _MM_FROUND_TO_NEAREST_INT);
    case Unorm: return std::lrint(value * largest(bits));
    case Snorm: return std::lrint(value * mostSigned);
    case Srgb: break;
  }
  const double curved =
      value < 0.0031308 ? 12.92 * value : 1.055 * std::pow(value, 1 / 2.4) - 0.055;
  return std::lrint(curved * largest(bits));
}

// Calls `visit` with the mask, numeric kind, first bit and width of each channel in use.
void forEachChannel(const SurfaceFormat& format, auto visit) {
  unsigned shift = 0;
  for (size_t i = 0; i < format.channels.size(); shift += format.bits[i++]) {
    const unsigned mask = maskOf(format.channels[i]);
    const bool linearAlpha = format.numeric == Srgb && mask == 1U << kAlpha;
    if (mask != 0) visit(mask, linearAlpha ? Unorm : format.numeric, shift, format.bits[i]);
  }
}

}  // namespace

uint32_t SurfaceFormat::one() const { return isInteger() ? 1 : std::bit_cast<uint32_t>(1.F); }

Texel SurfaceFormat::project(const Texel& color) const {
  Texel texel{0, 0, 0, one()};
  forEachChannel(*this, [&](unsigned mask, Numeric, unsigned, unsigned) {
    fill(texel, mask, color[std::countr_zero(mask)]);
  });
  return texel;
}

Texel SurfaceFormat::load(const std::byte* memory) const {
  __uint128_t packed = 0;
  std::memcpy(&packed, memory, bytes());
  Texel texel{0, 0, 0, one()};
  forEachChannel(*this, [&](unsigned mask, Numeric kind, unsigned shift, unsigned width) {
    fill(texel, mask, widen(kind, width, static_cast<uint32_t>(packed >> shift) & largest(width)));
  });
  return texel;
}

void SurfaceFormat::store(std::byte* memory, const Texel& color, unsigned enabled) const {
  __uint128_t packed = 0;
  std::memcpy(&packed, memory, bytes());
  forEachChannel(*this, [&](unsigned mask, Numeric kind, unsigned shift, unsigned width) {
    if ((mask & enabled) == 0) return;
    const __uint128_t field = __uint128_t{largest(width)} << shift;
    const __uint128_t value = narrow(kind, width, color[std::countr_zero(mask)]);
    packed = (packed & ~field) | (value << shift & field);
  });
  std::memcpy(memory, &packed, bytes());
}

const SurfaceFormat* findFormat(uint32_t code) {
  const auto* found = std::ranges::find(kFormats, code, &SurfaceFormat::code);
  return found == std::end(kFormats) ? nullptr : found;
}

}  // namespace zeppole::sim
