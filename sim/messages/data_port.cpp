// Untyped, scattered and block reads and writes (Tiger Lake PRM volume 9, "Data Port"), and the
// loads and stores of the load/store cache (IGC's documentation/visa/instructions/LSC_UNTYPED.md).
#include <cstring>

#include "sim/messages/target.h"

namespace zeppole::sim {
namespace {

using isa::MessageKind;

// Moves one element between memory and the payload or response. `slot` counts dwords.
template <bool kWrite, unsigned kBytes>
[[gnu::always_inline]] inline void move(const Request& request, std::byte* memory, unsigned slot) {
  if constexpr (kWrite) {
    if (memory != nullptr) std::memcpy(memory, &request.data[slot], kBytes);
  } else {
    // Only the load/store cache clears the bytes of a dword that a narrow read does not fill.
    uint64_t value = kBytes < 4 && !request.message.lsc ? 0xA5A5A5A5 : 0;
    if (memory != nullptr) {
      std::memcpy(&value, memory, kBytes);
    } else {
      std::memset(&value, 0, kBytes);
    }
    std::memcpy(&request.response[slot], &value, kBytes < 4 ? 4 : kBytes);
  }
}

// The element `displacement` bytes after each lane's address, as row `row` of the registers.
template <bool kWrite, unsigned kBytes>
void moveRow(const Request& request, Target& target, uint32_t lanes, unsigned displacement,
             unsigned row) {
  constexpr unsigned kDwords = kBytes == 8 ? 2 : 1;
  const unsigned first = row * request.message.simd;
  forEachLane(lanes, [&](unsigned lane) {
    move<kWrite, kBytes>(request, target.at(lane, displacement, kBytes), (first + lane) * kDwords);
  });
}

template <bool kWrite>
void untyped(const Request& request) {
  Target target(request, kWrite ? Use::Write : Use::Read);
  const unsigned channels = request.message.channels;
  const uint32_t lanes = target.addressLanes(1, 4 * std::bit_width(channels), 4);
  unsigned row = 0;
  forEachLane(channels, [&](unsigned channel) {
    moveRow<kWrite, 4>(request, target, lanes, 4 * channel, row++);
  });
}

template <bool kWrite>
auto rowMover(unsigned bytes) {
  switch (bytes) {
    case 1: return moveRow<kWrite, 1>;
    case 2: return moveRow<kWrite, 2>;
    case 4: return moveRow<kWrite, 4>;
    default: return moveRow<kWrite, 8>;
  }
}

template <bool kWrite>
void scattered(const Request& request) {
  const isa::Message& message = request.message;
  const unsigned bytes = message.elementBytes;
  Target target(request, kWrite ? Use::Write : Use::Read);
  const uint32_t lanes = target.addressLanes(bytes, bytes * message.count, bytes);
  if (bytes == 1) return rowMover<kWrite>(message.count)(request, target, lanes, 0, 0);
  for (unsigned row = 0; row < message.count; ++row) {
    rowMover<kWrite>(bytes)(request, target, lanes, row * bytes, row);
  }
}

// Lane n enables dword n of every sixteen.
template <bool kWrite>
void moveBlock(const Request& request, Target& target, unsigned bytes, uint32_t lanes) {
  for (unsigned dword = 0; dword < bytes / 4; ++dword) {
    if ((lanes >> dword % 16 & 1) != 0) move<kWrite, 4>(request, target.at(0, 4 * dword, 4), dword);
  }
}

template <bool kWrite>
void block(const Request& request) {
  constexpr unsigned kOword = 16;
  const isa::Message& message = request.message;
  const unsigned bytes = message.elementBytes * message.count;
  const uint32_t* header = request.header;
  const uint64_t offset = message.a64 ? uint64_t{header[1]} << 32 | header[0]
                                      : uint64_t{header[2]} * (message.dwordAligned ? 1 : kOword);
  Target target(request, kWrite ? Use::Write : Use::Read);
  target.addressBlock(offset, bytes, message.dwordAligned ? 4 : kOword);
  moveBlock<kWrite>(request, target, bytes, ~0U);
}

template <bool kWrite>
void loadOrStore(const Request& request) {
  const isa::Message& message = request.message;
  const unsigned bytes = message.elementBytes;
  const unsigned total = bytes * message.count;
  // A single element may lie anywhere.
  const unsigned alignment = message.transposed ? bytes : message.count > 1 ? 4 : 1;
  if (message.prefetch) return;
  Target target(request, kWrite ? Use::Write : Use::Read);
  const uint32_t lanes = target.addressLanes(1, total, alignment);
  if (message.transposed) {
    if (lanes != 0) moveBlock<kWrite>(request, target, total, ~0U);
    return;
  }
  for (unsigned row = 0; row < message.count; ++row) {
    rowMover<kWrite>(bytes)(request, target, lanes, row * bytes, row);
  }
}

template <bool kWrite>
void scratch(const Request& request) {
  const unsigned registerBytes = request.thread.context->registerBytes();
  const unsigned bytes = request.message.count * registerBytes;
  Target target(request, kWrite ? Use::Write : Use::Read);
  target.addressBlock(request.message.offset * registerBytes, bytes, registerBytes);
  moveBlock<kWrite>(request, target, bytes, request.lanes);
  request.thread.context->counters.scratchBytes += bytes;
}

}  // namespace

void readOrWrite(const Request& request) {
  switch (request.message.kind) {
    case MessageKind::UntypedRead: return untyped<false>(request);
    case MessageKind::UntypedWrite: return untyped<true>(request);
    case MessageKind::ScatteredRead: return scattered<false>(request);
    case MessageKind::ScatteredWrite: return scattered<true>(request);
    case MessageKind::BlockRead: return block<false>(request);
    case MessageKind::BlockWrite: return block<true>(request);
    case MessageKind::Load: return loadOrStore<false>(request);
    case MessageKind::Store: return loadOrStore<true>(request);
    case MessageKind::ScratchRead: return scratch<false>(request);
    default: return scratch<true>(request);
  }
}

}  // namespace zeppole::sim
