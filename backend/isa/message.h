// What a send asks of a shared function. One table builds descriptors and takes them apart.
#pragma once

#include <cstdint>
#include <optional>

#include "backend/isa/inst.h"
#include "zeppole/device.h"

namespace zeppole::isa {

// Values of Message::surface other than binding table indices.
inline constexpr uint8_t kBindlessSurface = 0xFC;  // the extended descriptor locates the state
inline constexpr uint8_t kStatelessIncoherent = 0xFD;
inline constexpr uint8_t kSharedLocalMemory = 0xFE;
inline constexpr uint8_t kStateless = 0xFF;

// Each kind is followed by the members of Message that it uses, besides `surface`.
enum class MessageKind : uint8_t {
  // Up to four consecutive dwords at each lane's address, one channel after another in registers.
  UntypedRead,  // a64, simd, channels
  UntypedWrite,
  // `count` elements at each lane's address. Bytes (1, 2 or 4 of them) share the lane's dword.
  // Without a64, dwords come singly and their addresses count dwords; qwords need a64.
  ScatteredRead,  // a64, simd, elementBytes (1, 4, 8), count, constantCache
  ScatteredWrite,
  // `count` owords (1, 2, 4, 8) at the address in the header. Without a64 the address counts
  // owords, unless dwordAligned. With a64, elementBytes may be 32 instead.
  BlockRead,  // a64, elementBytes (16), count, dwordAligned, constantCache
  BlockWrite,
  // `count` registers (1, 2, 4, 8), `offset` registers into the thread's scratch space.
  ScratchRead,  // count, offset; the header is r0
  ScratchWrite,
  Atomic,  // a64 (SIMD8 only), simd, elementBytes (2, 4; 8 with a64), atomic, returns
  Fence,   // surface (0 or kSharedLocalMemory), returns (commit), flush; the header is r0
  Barrier,
  EndOfThread,
  // Eight pixels at `count` coordinates (u, v, r, lod).
  TypedRead,  // count, channels, upperSlots
  TypedWrite,
  TypedAtomic,  // count, atomic, returns, upperSlots
  // A rectangle of `count` registers that the header describes.
  MediaBlockRead,
  MediaBlockWrite,
  // `count` parameters for each lane. A header may select other channels than the first few.
  Sample,  // simd, samplerOp, sampler, count, channels, elementBytes (4, or 2 for half results)
  // Makes earlier writes visible to the sampler. The header is r0.
  SamplerFlush,
};

// clang-format off
enum class AtomicOp : uint8_t {
  And = 1, Or, Xor, Exchange, Increment, Decrement, Add, Subtract, ReverseSubtract,
  SignedMax, SignedMin, UnsignedMax, UnsignedMin, CompareExchange, PreDecrement,
  FloatMax = 17, FloatMin, FloatCompareExchange,
};
// clang-format on

constexpr bool isFloat(AtomicOp op) { return op >= AtomicOp::FloatMax; }

// A compare-exchange takes the expected value first.
constexpr unsigned operandCount(AtomicOp op) {
  switch (op) {
    case AtomicOp::Increment:
    case AtomicOp::Decrement:
    case AtomicOp::PreDecrement: return 0;
    case AtomicOp::CompareExchange:
    case AtomicOp::FloatCompareExchange: return 2;
    default: return 1;
  }
}

// Each with its parameters, in payload order; those left off the end are zero.
enum class SamplerOp : uint8_t {
  Sample = 0,          // u, v, r, array index
  SampleLod = 2,       // lod, u, v, r, array index
  Load = 7,            // u, v, lod, r (integers)
  ResourceInfo = 10,   // lod
  SampleLodZero = 24,  // u, v, r, array index
  LoadLodZero = 26,    // u, v, r (integers)
};

// Bits of Message::flush.
enum FenceFlush : uint8_t {
  kFlushL1 = 1,
  kFlushInstructions = 2,
  kFlushTextures = 4,
  kFlushConstants = 8,
  kFlushData = 16,
};

struct Message {
  MessageKind kind = MessageKind::UntypedRead;
  uint8_t surface = 0;  // with a64, kStateless or kStatelessIncoherent
  bool a64 = false;
  uint8_t simd = 8;      // slots in the payload, 8 or 16; the send may execute fewer lanes
  uint8_t channels = 1;  // mask of those enabled
  uint8_t elementBytes = 4;
  uint8_t count = 1;
  AtomicOp atomic = AtomicOp::Add;
  bool returns = false;
  bool header = false;  // implied where the message must have one
  bool dwordAligned = false;
  bool constantCache = false;
  bool invalidateAfterRead = false;
  bool upperSlots = false;
  uint8_t flush = 0;
  uint16_t offset = 0;
  SamplerOp samplerOp = SamplerOp::Sample;
  uint8_t sampler = 0;

  bool operator==(const Message&) const = default;
};

// Lengths in registers. The payload is the first three parts in this order; the hardware joins a
// send's two sources, so the split between them may fall anywhere.
struct PayloadLengths {
  unsigned header = 0;
  unsigned address = 0;
  unsigned data = 0;
  unsigned response = 0;
};

PayloadLengths payloadLengths(const Device& device, const Message& message);

// A send with the header and addresses in src[0] and the data in src[1].
// Throws std::invalid_argument if the device has no such message.
Send buildSend(const Device& device, const Message& message);

// Nothing if the message is unknown or sets reserved bits. Descriptors held in a0 must have been
// filled in. The lengths are not compared with payloadLengths(): validate() does that.
std::optional<Message> decodeMessage(const Device& device, const Send& send);

}  // namespace zeppole::isa
