#include "sim/commands/blitter.h"

#include "zeppole/commands.h"

namespace zeppole::sim {
namespace {

using cmd::bits;

struct Side {
  uint32_t pitchMinusOne, tiling, x, y, xOffset, yOffset;
  uint64_t base;

  constexpr void describe(auto&& field, unsigned format, unsigned corner, unsigned address) {
    field(pitchMinusOne, bits(format, 17, 0));
    field(tiling, bits(format, 31, 29));  // with the bit for compression
    field(x, bits(corner, 15, 0));
    field(y, bits(corner, 31, 16));
    field(base, cmd::aligned(address, 47, 0));
    field(xOffset, bits(address + 2, 13, 0));
    field(yOffset, bits(address + 2, 29, 16));
  }

  uint64_t rowAddress(uint64_t row, uint64_t pixelBytes) const {
    return base + (y + yOffset + row) * (pitchMinusOne + 1) + (x + xOffset) * pixelBytes;
  }
};

// A fill has its colour where a copy has its source.
struct Blit {
  uint32_t depthCode, right, bottom;
  Side to, from;

  constexpr void describe(auto&& field) {
    field(depthCode, bits(0, 21, 19));
    to.describe(field, 1, 2, 4);
    field(right, bits(3, 15, 0));
    field(bottom, bits(3, 31, 16));
    from.describe(field, 8, 7, 9);
  }
};

constexpr uint32_t kPixelBytes[] = {1, 2, 4, 8, 12, 16};
constexpr size_t kColorDword = 7;

}  // namespace

void blit(Batch& batch, std::span<const uint32_t> dwords) {
  const bool fills = (dwords[0] & kBlitOpcodeMask) == kFastColorOpcode;
  const auto blit = cmd::unpack<Blit>(dwords.data());
  const bool linear = blit.to.tiling == 0 && (fills || blit.from.tiling == 0);
  if (!batch.check(linear && blit.depthCode < std::size(kPixelBytes), rule::kUnknownCommand,
                   "only linear surfaces without compression are simulated") ||
      !batch.machine.runsKernels || blit.right <= blit.to.x) {
    return;
  }
  const uint64_t pixelBytes = kPixelBytes[blit.depthCode];
  std::vector<std::byte> bytes((blit.right - blit.to.x) * pixelBytes);
  const auto color = std::as_bytes(dwords.subspan(kColorDword));
  for (size_t i = 0; fills && i < bytes.size(); ++i) bytes[i] = color[i % pixelBytes];
  for (uint32_t row = 0; blit.to.y + row < blit.bottom; ++row) {
    if (!fills && !batch.read(blit.from.rowAddress(row, pixelBytes), bytes)) return;
    if (!batch.write(blit.to.rowAddress(row, pixelBytes), bytes)) return;
  }
}

}  // namespace zeppole::sim
