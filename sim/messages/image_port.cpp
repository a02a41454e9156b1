// The data port's typed and media block messages (Tiger Lake PRM volume 9, "Data Port").
#include <algorithm>
#include <bit>
#include <cstring>

#include "sim/eu/fault.h"
#include "sim/messages/image.h"
#include "sim/messages/target.h"

namespace zeppole::sim {
namespace {

using isa::MessageKind;

// A level other than the first lies outside the surface.
std::byte* texelOfLane(const Request& request, const Image& image, unsigned lane) {
  std::array<uint32_t, 4> given{};
  for (unsigned i = 0; i < request.message.count; ++i)
    given[i] = request.address[i * request.message.simd + lane];
  return given[3] == 0 ? image.texel({given[0], given[1], given[2]}) : nullptr;
}

void noteWrite(const Request& request, const std::byte* at) {
  request.thread.member.hasUnfencedMemoryWrite |=
      request.thread.context->traps.lostWrites == LostWrites::All;
  request.thread.member.unflushedTexel = at;
}

void readTexel(const Request& request, const Image& image, const std::byte* at, unsigned lane) {
  const SurfaceFormat& format = image.format();
  Texel color = format.project({});
  if (image.readsRaw()) {
    color = {0, 0, 0, 1};
    if (at != nullptr) std::memcpy(color.data(), at, format.bytes());
  } else if (at != nullptr) {
    color = format.load(at);
  }
  color = image.swizzle(color);
  unsigned row = 0;
  forEachLane(request.message.channels, [&](unsigned channel) {
    request.response[row++ * request.message.simd + lane] = color[channel];
  });
}

// The channel selects work backwards: each names where its channel of the message goes.
void writeTexel(const Request& request, const Image& image, std::byte* at, unsigned lane) {
  Texel color{};
  unsigned enabled = 0;
  unsigned row = 0;
  forEachLane(request.message.channels, [&](unsigned channel) {
    const uint32_t value = request.data[row++ * request.message.simd + lane];
    const cmd::Channel to = image.state().swizzle[channel];
    const unsigned index = static_cast<unsigned>(to) % 4;
    if (to < cmd::Channel::Red || (enabled >> index & 1) != 0) return;
    color[index] = value;
    enabled |= 1U << index;
  });
  image.format().store(at, color, enabled);
}

uint32_t updateTexel(const Request& request, std::byte* at, unsigned lane) {
  const isa::AtomicOp op = request.message.atomic;
  const auto operand = [&](unsigned i) {
    return i < isa::operandCount(op) ? request.data[i * request.message.simd + lane] : 0;
  };
  return applyAtomic(op, at, sizeof(uint32_t), operand(0), operand(1));
}

bool supports(const SurfaceFormat& format, Use use) {
  switch (use) {
    case Use::Read: return format.typed >= TypedAccess::WriteAndRawRead;
    case Use::Write: return format.typed != TypedAccess::None;
    default: return format.isInteger() && format.channels == "r" && format.bytes() == 4;
  }
}

struct Rectangle {
  int64_t x;  // bytes
  int64_t y;
  unsigned width;  // bytes
  unsigned height;

  // Of the rows in registers.
  unsigned pitch() const { return std::max(std::bit_ceil(width), 4U); }
};

Rectangle rectangleOf(const Request& request) {
  const auto at = [](const uint32_t* dwords, unsigned width, unsigned height) {
    return Rectangle{static_cast<int32_t>(dwords[0]), static_cast<int32_t>(dwords[1]), width + 1,
                     height + 1};
  };
  const uint32_t* header = request.header != nullptr ? request.header : request.address;
  return request.message.lsc ? at(header + 5, header[7] & 0xFF, header[7] >> 8 & 0xFF)
                             : at(header, header[2] & 0x3F, header[2] >> 16 & 0x3F);
}

void checkBlock(const Request& request, const Image& image, const Rectangle& block, bool writes) {
  constexpr uint32_t kSizeBits = 0x3F003F;
  constexpr unsigned kMostBytes = 256;
  const auto require = [](bool holds, std::string_view what) {
    if (!holds) fail("media-block", "{}", what);
  };
  const cmd::SurfaceState& state = image.state();
  const unsigned bytes = block.pitch() * block.height;
  const unsigned unit = writes ? 4 : std::min(image.format().bytes(), 4U);
  require(state.type == cmd::SurfaceType::Image2d && !state.array, "the surface is not plain 2D");
  require(state.base % 32 == 0 && (state.pitchMinusOne + 1) % 64 == 0,
          "the base is no multiple of 32, or the pitch of 64");
  const bool lsc = request.message.lsc;
  const unsigned registerBytes = request.thread.context->registerBytes();
  require(lsc || (request.header[2] & ~kSizeBits) == 0,
          "the header has more than a width and a height");
  require(block.width <= (writes || lsc ? 64 : 32) && bytes <= kMostBytes,
          "the block is too large");
  require(!writes || state.tiling == cmd::Tiling::Y || block.height <= 16,
          "only a Y-tiled surface takes writes of more than 16 rows");
  require(block.x % unit == 0 && block.width % unit == 0,
          "the block is not whole pixels or, to be written, whole dwords");
  require(request.message.count == (bytes + registerBytes - 1) / registerBytes,
          "the message's length is not that of the block");
}

}  // namespace

void accessTyped(const Request& request) {
  const MessageKind kind = request.message.kind;
  Use use = Use::Atomic;
  if (kind != MessageKind::TypedAtomic)
    use = kind == MessageKind::TypedRead ? Use::Read : Use::Write;
  uint32_t lanes = request.lanes & ~0U >> (32 - request.message.simd);
  if (request.header != nullptr) {
    if (!request.thread.context->traps.typedHeader)
      fail("typed-header", "a typed message takes no header");
    lanes &= request.header[7] >> (request.message.upperSlots ? 8 : 0);
  }
  const Image image(request, Port::Data, use);
  if (image.state().type != cmd::SurfaceType::Null && !supports(image.format(), use)) {
    fail("image-format", "this typed message does not support format {:#x}", image.format().code);
  }
  forEachLane(lanes, [&](unsigned lane) {
    std::byte* at = texelOfLane(request, image, lane);
    if (use == Use::Read) return readTexel(request, image, at, lane);
    if (request.message.returns) request.response[lane] = 0;
    if (at == nullptr) return;
    noteWrite(request, at);
    if (use == Use::Write) return writeTexel(request, image, at, lane);
    const uint32_t old = updateTexel(request, at, lane);
    if (request.message.returns) request.response[lane] = old;
  });
}

// The lane mask is ignored. Outside the surface, a read repeats the nearest pixel and a write is
// dropped. The older data port takes the surface's width to be in dwords, whatever its format.
void accessMediaBlock(const Request& request) {
  const bool writes = request.message.kind == MessageKind::MediaBlockWrite;
  const Image image(request, Port::Data, writes ? Use::Write : Use::Read);
  const Rectangle block = rectangleOf(request);
  checkBlock(request, image, block, writes);
  const int64_t unit = writes ? 4 : std::min(image.format().bytes(), 4U);
  const int64_t lastColumn =
      image.extent()[0] * (request.message.lsc ? image.format().bytes() : 4) - unit;
  for (unsigned row = 0; row < block.height; ++row) {
    const int64_t y = std::clamp<int64_t>(block.y + row, 0, image.extent()[1] - 1);
    for (unsigned column = 0; column < block.width; column += unit) {
      const int64_t x = std::clamp<int64_t>(block.x + column, 0, lastColumn);
      const unsigned slot = row * block.pitch() + column;
      if (!writes) {
        std::memcpy(reinterpret_cast<std::byte*>(request.response) + slot, image.bytes(x, y, unit),
                    unit);
      } else if (x == block.x + column && y == block.y + row) {
        std::byte* at = image.bytes(x, y, unit);
        std::memcpy(at, &request.data[slot / 4], unit);
        noteWrite(request, at);
      }
    }
  }
}

}  // namespace zeppole::sim
