// What a send asks of a shared function. One table builds descriptors and takes them apart.
#pragma once

#include <cstdint>
#include <optional>

#include "backend/isa/inst.h"
#include "zeppole/device.h"

namespace zeppole::isa {

// Values of Message::surface other than binding table indices.
// With `lsc`, 32-bit addresses that need no surface; they count from the same base as kStateless.
inline constexpr uint8_t kFlatOffset = 0xFA;
// From Xe-HPG. As kBindlessSurface, but from the surface state base: scratch is reached this way.
inline constexpr uint8_t kSurfaceByOffset = 0xFB;
inline constexpr uint8_t kBindlessSurface = 0xFC;  // the extended descriptor locates the state
inline constexpr uint8_t kStatelessIncoherent = 0xFD;
inline constexpr uint8_t kSharedLocalMemory = 0xFE;
inline constexpr uint8_t kStateless = 0xFF;

// Each kind is followed by the members of Message that it uses, besides `surface`. Those marked
// [lsc] also exist for the load/store cache, where they have no header, `simd` is 8 or 16 (16 or 32
// on Xe2) with any addresses, and `cache` and `addressOffset` apply. Xe2 has no other data ports.
enum class MessageKind : uint8_t {
  // Up to four consecutive dwords at each lane's address, one channel after another in registers.
  UntypedRead,  // [lsc] a64, simd, channels
  UntypedWrite,
  // `count` elements at each lane's address. Bytes (1, 2 or 4 of them) share the lane's dword;
  // with a64, Gen8 and Gen9 also take 8, which fill a qword.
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
  Atomic,  // [lsc] a64 (SIMD8 only), simd, elementBytes (2, 4; 8 with a64), atomic, returns
  Fence,   // surface (0 or kSharedLocalMemory), returns (commit), flush; the header is r0
           // [lsc] surface, images, scope, action; it always returns, and the payload is r0
  Barrier,
  EndOfThread,
  // Eight pixels at `count` coordinates (u, v, r, lod). [lsc] `simd` pixels.
  TypedRead,  // count, channels, upperSlots
  TypedWrite,
  TypedAtomic,  // count, atomic, returns, upperSlots
  // A rectangle of `count` registers that the header describes. [lsc] on Xe2.
  MediaBlockRead,
  MediaBlockWrite,
  // `count` parameters for each lane. A header may select other channels than the first few.
  Sample,  // simd, samplerOp, sampler, count, channels, elementBytes (4, or 2 for half results)
  // Makes earlier writes visible to the sampler. The header is r0.
  SamplerFlush,
  // [lsc only] `count` (1, 2, 3, 4, 8) consecutive elements at each lane's byte address, one after
  // another in registers. Elements of 1 and 2 bytes come singly, in the lane's dword.
  // Transposed, the send is SIMD1, and up to 64 elements of 4 or 8 bytes lie packed in registers.
  Load,  // a64, simd, elementBytes, count, transposed, prefetch
  Store,
  // [lsc only, Xe2] `count` registers of a rectangle in memory that one payload register describes.
  Block2dLoad,  // elementBytes, count, transposed, interleaved
  Block2dStore,
};

// clang-format off
enum class AtomicOp : uint8_t {
  And = 1, Or, Xor, Exchange, Increment, Decrement, Add, Subtract, ReverseSubtract,
  SignedMax, SignedMin, UnsignedMax, UnsignedMin, CompareExchange, PreDecrement,
  Load,  // with lsc, which lacks ReverseSubtract and PreDecrement
  FloatMax, FloatMin, FloatCompareExchange, FloatAdd, FloatSubtract,
};
// clang-format on

constexpr bool isFloat(AtomicOp op) { return op >= AtomicOp::FloatMax; }

// A compare-exchange takes the expected value first.
constexpr unsigned operandCount(AtomicOp op) {
  switch (op) {
    case AtomicOp::Increment:
    case AtomicOp::Decrement:
    case AtomicOp::Load:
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
  Load = 7,            // u, v, lod, r (integers); on Gen8 u, lod, v, r
  ResourceInfo = 10,   // lod
  SampleLodZero = 24,  // from Gen9: u, v, r, array index
  LoadLodZero = 26,    // from Gen9: u, v, r (integers)
};

// Bits of Message::flush.
enum FenceFlush : uint8_t {
  kFlushL1 = 1,
  kFlushInstructions = 2,
  kFlushTextures = 4,
  kFlushConstants = 8,
  kFlushData = 16,
};

// Which caches an lsc message uses. A store through L1 is write-through, except with WriteBack.
enum class CacheControl : uint8_t {
  Default = 0,  // as the surface state, or the state base address, says
  Uncached = 2,
  L3Only = 4,
  L3OnlyConstant = 5,  // Xe2 loads
  L1Only = 6,
  Cached = 8,
  CachedConstant = 9,  // Xe2 loads
  StreamedL1Only = 10,
  Streamed = 12,
  WriteBack = 14,  // of a load: invalidate after reading
};

enum class FenceScope : uint8_t { Group, Local, Tile, Gpu, AllGpus, SystemRelease, SystemAcquire };
// What an lsc fence does to L1. With None the hardware narrows any scope to Local; Ordered does
// not.
enum class FenceAction : uint8_t { None, Evict, Invalidate, Discard, Clean, FlushL3, Ordered };

struct Message {
  MessageKind kind = MessageKind::UntypedRead;
  uint8_t surface = 0;  // with a64, kStateless or kStatelessIncoherent
  bool a64 = false;
  uint8_t simd = 8;      // slots in the payload, 8, 16 or 32; the send may execute fewer lanes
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
  bool lsc = false;  // to Slm with kSharedLocalMemory, to Tgm for images, and otherwise to Ugm
  bool transposed = false;
  bool interleaved = false;  // VNNI: each dword holds consecutive rows of one column
  bool prefetch = false;     // a load with no response
  bool images = false;       // a fence for typed messages
  CacheControl cache = CacheControl::Default;
  FenceScope scope = FenceScope::Group;
  FenceAction action = FenceAction::None;
  int32_t addressOffset = 0;  // Xe2: bytes added to every address; see fitsAddressOffset

  bool operator==(const Message&) const = default;
};

// Lengths in registers. The payload is the first three parts in this order; the hardware joins a
// send's two sources, so the split between them may fall anywhere. Not so with lsc, where
// src[0] holds the addresses and src[1] the data, and registers with no enabled slot may be left
// off.
struct PayloadLengths {
  unsigned header = 0;
  unsigned address = 0;
  unsigned data = 0;
  unsigned response = 0;
};

PayloadLengths payloadLengths(const Device& device, const Message& message);

// Whether a send can add `offset` to the addresses of this message.
bool fitsAddressOffset(const Device& device, const Message& message, int64_t offset);

// A send with the header and addresses in src[0] and the data in src[1]; on Gen8 all is in src[0].
// For kBindlessSurface and kSurfaceByOffset, a0.N must hold the state's offset (shifted left by 6
// up to Gen12LP, with source1Length in bits 10:6): set extendedDescriptor to that N.
// Throws std::invalid_argument if the device has no such message.
Send buildSend(const Device& device, const Message& message);

// Nothing if the message is unknown or sets reserved bits. Descriptors held in a0 must have been
// filled in (Send::resolved). The lengths are not compared with payloadLengths(): validate() does
// that. An lsc message takes `simd` from the execution size.
std::optional<Message> decodeMessage(const Device& device, const Send& send, unsigned execSize);

}  // namespace zeppole::isa
