// Loads and stores of a rectangle in a two-dimensional array, after IGC's
// documentation/visa/instructions/LSC_UNTYPED.md and visa/VisaToG4/TranslateSendLdStLsc.cpp.
#include <algorithm>
#include <bit>

#include "sim/eu/fault.h"
#include "sim/messages/send.h"

namespace zeppole::sim {
namespace {

struct Shape {
  explicit Shape(const uint32_t* payload)
      : base(uint64_t{payload[1]} << 32 | payload[0]),
        rowBytes(int64_t{payload[2]} + 1),
        rows(int64_t{payload[3]} + 1),
        pitch(int64_t{payload[4]} + 1),
        x(static_cast<int32_t>(payload[5])),
        y(static_cast<int32_t>(payload[6])),
        width((payload[7] & 0xFF) + 1),
        height((payload[7] >> 8 & 0xFF) + 1),
        blocks((payload[7] >> 16 & 0xF) + 1) {}

  uint64_t base;
  int64_t rowBytes, rows, pitch;
  int64_t x, y;  // Of the first block, in elements.
  unsigned width, height, blocks;
};

}  // namespace

// Outside the array a load gives zero, and a store is dropped.
void accessBlock2d(const Request& request) {
  const isa::Message& message = request.message;
  Context& context = *request.thread.context;
  const bool writes = message.kind == isa::MessageKind::Block2dStore;
  if (!writes && request.send.destinationLength() == 0) return;
  const Shape shape(request.address);
  const unsigned bytes = message.elementBytes;
  // Each dword of an interleaved block holds this many rows of one column.
  const unsigned depth = message.interleaved ? 4 / bytes : 1;
  const unsigned line = std::bit_ceil(message.transposed ? shape.height : shape.width);
  const unsigned lines =
      message.transposed ? shape.width : (shape.height + depth - 1) / depth * depth;
  const unsigned registers =
      (line * lines * bytes + context.registerBytes() - 1) / context.registerBytes();
  // The descriptor's field stops one short of the longest response.
  const bool isLongest = registers * shape.blocks == 32 && message.count == 31 && !writes;
  if (shape.base % 64 != 0 || shape.pitch % 16 != 0 || shape.rowBytes < 64 ||
      shape.rowBytes > shape.pitch || shape.x * bytes % 4 != 0) {
    fail("block-2d",
         "the base must be a multiple of 64, the pitch of 16, the first column of 4 bytes, and a "
         "row 64 bytes or more");
  }
  if (registers * shape.blocks != message.count && !isLongest) {
    fail("block-2d", "the message's length is not that of the blocks");
  }

  auto* response = reinterpret_cast<std::byte*>(request.response);
  if (!writes)
    std::fill_n(response, registers * shape.blocks * context.registerBytes(), std::byte{0});
  for (unsigned row = 0; row < shape.height; ++row) {
    const int64_t y = shape.y + row;
    if (y < 0 || y >= shape.rows) continue;
    request.traffic.lines += (shape.width * shape.blocks * bytes + 63) / 64;
    for (unsigned across = 0; across < shape.width * shape.blocks; ++across) {
      const int64_t x = (shape.x + across) * bytes;
      if (x < 0 || x + bytes > shape.rowBytes) continue;
      const unsigned column = across % shape.width;
      const unsigned element = message.transposed
                                   ? column * line + row
                                   : (row / depth * line + column) * depth + row % depth;
      const unsigned slot =
          across / shape.width * registers * context.registerBytes() + element * bytes;
      std::byte* at = context.memory.at(shape.base + y * shape.pitch + x, bytes, Port::Data,
                                        writes ? Use::Write : Use::Read);
      if (writes) {
        std::memcpy(at, reinterpret_cast<const std::byte*>(request.data) + slot, bytes);
      } else {
        std::memcpy(response + slot, at, bytes);
      }
    }
  }
}

}  // namespace zeppole::sim
