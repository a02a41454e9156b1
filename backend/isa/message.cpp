// Descriptor layouts follow the Tiger Lake PRM, volume 2a (MSD_*) and volume 2d (MDC_*).
#include "backend/isa/message.h"

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "backend/isa/lsc_message.h"
#include "backend/isa/message_field.h"

namespace zeppole::isa {
namespace {

constexpr uint32_t kHeaderBit = 1U << 19;
constexpr unsigned kResponseShift = 20;
constexpr unsigned kLengthShift = 25;
constexpr uint32_t kLengthBits = 0x1FFU << kResponseShift;

constexpr Field fixed(Slot slot, uint8_t value) { return {slot, 0, 0, 0, 0, {value}}; }
constexpr Field bytes(uint8_t value) { return fixed(Slot::ElementBytes, value); }

constexpr Field kSurface{Slot::Surface, 0, 8};
constexpr Field kA64Surface{Slot::Surface, 0, 8, 0xFD, 0xFF};
constexpr Field kChannels{Slot::DisabledChannels, 8, 4, 0, 14};
constexpr Field kSimd8Only = fixed(Slot::Simd, 8);
constexpr Field kSimdBit8{Slot::Simd, 8, 1, 0, 1, {8, 16}};
constexpr Field kSimdBit12{Slot::Simd, 12, 1, 0, 1, {8, 16}};
constexpr Field kAtomicSimd{Slot::Simd, 12, 1, 0, 1, {16, 8}};
constexpr Field kUntypedSimd{Slot::Simd, 12, 2, 1, 2, {16, 8}};
constexpr Field kSingle = fixed(Slot::Count, 1);
constexpr Field kElements{Slot::Count, 10, 2, 0, 2, {1, 2, 4}};
constexpr Field kA64Elements{Slot::Count, 10, 2, 0, 3, {1, 2, 4, 8}};
constexpr Field kA64Element{Slot::ElementBytes, 8, 2, 0, 2, {1, 4, 8}};
constexpr Field kOwords{Slot::Count, 8, 3, 0, 4, {1, Field::kReserved, 2, 4, 8}};
constexpr Field kHwords{Slot::Count, 8, 3, 1, 4, {1, 2, 4, 8}};
constexpr Field kScratchRegisters{Slot::Count, 12, 2, 0, 3, {1, 2, 4, 8}};
constexpr Field kScratchOffset{Slot::Offset, 0, 12};
constexpr Field kBlockAlignment{Slot::DwordAligned, 14, 1};
constexpr Field kA64BlockAlignment{Slot::DwordAligned, 11, 1};
constexpr Field kOwordAligned = fixed(Slot::DwordAligned, 0);
constexpr Field kDwordAligned = fixed(Slot::DwordAligned, 1);  // as oneDNN reads hwords
constexpr Field kInvalidate{Slot::Invalidate, 13, 1};
constexpr Field kIntegerOp{Slot::Atomic, 8, 4, 1, 15};
constexpr Field kFloatOp{Slot::Atomic, 8, 3, 1, 3, {17, 18, 19}};
constexpr Field kA64AtomicWidth{Slot::ElementBytes, 12, 1, 0, 1, {4, 8}};
constexpr Field kReturns{Slot::Returns, 13, 1};
constexpr Field kSlotGroup{Slot::UpperSlots, 12, 2, 1, 2, {0, 1}};

enum class Header : uint8_t { Optional, Required, Forbidden };

struct Row {
  MessageKind kind;
  Sfid sfid;
  uint32_t bits;  // those of the descriptor that are the same in every such message
  Header header;
  std::array<Field, 6> fields;
  bool a64 = false;
};

constexpr uint32_t type(uint32_t code) { return code << 14; }

constexpr Row a64(MessageKind kind, uint32_t bits, Field a, Field b, Field c = {}, Field d = {}) {
  const bool block = kind == MessageKind::BlockRead || kind == MessageKind::BlockWrite;
  const Header header = block ? Header::Required : Header::Forbidden;
  return {kind, Sfid::DataPort1, bits, header, {kA64Surface, a, b, c, d}, true};
}

using enum MessageKind;
using enum Header;
constexpr Sfid kPort0 = Sfid::DataPort0;
constexpr Sfid kPort1 = Sfid::DataPort1;
constexpr Sfid kConstant = Sfid::ConstantCache;
constexpr uint32_t kLegacySimd = 1U << 9;
// Reserved in the PRM. It once made each lane enable a dword, and Intel's compiler still sets it.
constexpr uint32_t kDwordLanes = 1U << 16;
constexpr uint32_t kHwordBlock = 3U << 11;
constexpr uint32_t kSamplerFlush = 0x7FU << 12;
constexpr uint32_t kKeepUrbHandle = 1U << 4;

// clang-format off
constexpr Row kRows[] = {
  {UntypedRead,    kPort1, type(0x01), Optional, {kSurface, kChannels, kUntypedSimd}},
  {UntypedWrite,   kPort1, type(0x09), Optional, {kSurface, kChannels, kUntypedSimd}},
  a64(UntypedRead,  type(0x11), kChannels, kUntypedSimd),
  a64(UntypedWrite, type(0x19), kChannels, kUntypedSimd),

  {ScatteredRead,  kPort0, type(0x04), Optional, {kSurface, bytes(1), kElements, kSimdBit8}},
  {ScatteredWrite, kPort0, type(0x0C), Optional, {kSurface, bytes(1), kElements, kSimdBit8}},
  {ScatteredRead,  kPort0, type(0x03) | kLegacySimd, Optional,
   {kSurface, bytes(4), kSingle, kSimdBit8, kInvalidate}},
  {ScatteredWrite, kPort0, type(0x0B) | kLegacySimd, Optional,
   {kSurface, bytes(4), kSingle, kSimdBit8}},
  {ScatteredRead,  kConstant, type(0x03) | kLegacySimd, Optional,
   {kSurface, bytes(4), kSingle, kSimdBit8, kInvalidate}},
  a64(ScatteredRead,  type(0x10), kA64Element, kA64Elements, kSimdBit12, kInvalidate),
  a64(ScatteredWrite, type(0x1A), kA64Element, kA64Elements, kSimdBit12),

  {BlockRead,  kPort0,    type(0x00), Required, {kSurface, bytes(16), kOwords, kBlockAlignment}},
  {BlockRead,  kConstant, type(0x00), Required, {kSurface, bytes(16), kOwords, kBlockAlignment}},
  {BlockWrite, kPort0,    type(0x08), Required, {kSurface, bytes(16), kOwords, kOwordAligned}},
  a64(BlockRead,  type(0x14), bytes(16), kOwords, kA64BlockAlignment, kInvalidate),
  a64(BlockWrite, type(0x15), bytes(16), kOwords, kA64BlockAlignment),
  a64(BlockRead,  type(0x14) | kHwordBlock, bytes(32), kHwords, kDwordAligned, kInvalidate),
  a64(BlockWrite, type(0x15) | kHwordBlock, bytes(32), kHwords, kOwordAligned),

  {ScratchRead,  kPort0, type(0x10), Required,
   {kScratchOffset, kScratchRegisters, {Slot::Invalidate, 15, 1}}},
  {ScratchWrite, kPort0, type(0x18) | kDwordLanes, Required, {kScratchOffset, kScratchRegisters}},
  {ScratchWrite, kPort0, type(0x18), Required, {kScratchOffset, kScratchRegisters}},

  {Atomic, kPort1, type(0x02), Optional, {kSurface, bytes(4), kIntegerOp, kAtomicSimd, kReturns}},
  {Atomic, kPort1, type(0x03), Optional, {kSurface, bytes(2), kIntegerOp, kAtomicSimd, kReturns}},
  {Atomic, kPort1, type(0x1B), Optional, {kSurface, bytes(4), kFloatOp, kAtomicSimd, kReturns}},
  {Atomic, kPort1, type(0x1C), Optional, {kSurface, bytes(2), kFloatOp, kAtomicSimd, kReturns}},
  a64(Atomic, type(0x12), kA64AtomicWidth, kIntegerOp, kSimd8Only, kReturns),
  a64(Atomic, type(0x13), bytes(2), kIntegerOp, kSimd8Only, kReturns),
  a64(Atomic, type(0x1D), bytes(4), kFloatOp, kSimd8Only, kReturns),
  a64(Atomic, type(0x1E), bytes(2), kFloatOp, kSimd8Only, kReturns),

  {Fence,       kPort0, type(0x07), Required, {kSurface, {Slot::Flush, 8, 5}, kReturns}},
  {Barrier,     Sfid::Gateway, 4, Forbidden, {}},
  {EndOfThread, Sfid::ThreadSpawner, kKeepUrbHandle, Forbidden, {}},
  {EndOfThread, Sfid::ThreadSpawner, 0, Forbidden, {}},
  {EndOfThread, Sfid::Gateway, kKeepUrbHandle, Forbidden, {}},
  {EndOfThread, Sfid::Gateway, 0, Forbidden, {}},

  {TypedRead,   kPort1, type(0x05), Optional, {kSurface, kSimd8Only, kChannels, kSlotGroup}},
  {TypedWrite,  kPort1, type(0x0D), Optional, {kSurface, kSimd8Only, kChannels, kSlotGroup}},
  {TypedAtomic, kPort1, type(0x06), Optional,
   {kSurface, kSimd8Only, bytes(4), kIntegerOp, {Slot::UpperSlots, 12, 1}, kReturns}},
  {MediaBlockRead,  kPort1, type(0x04), Required, {kSurface}},
  {MediaBlockWrite, kPort1, type(0x0A), Required, {kSurface}},
  {SamplerFlush, Sfid::Sampler, kSamplerFlush, Required, {}},
  {Sample, Sfid::Sampler, 0, Optional,
   {kSurface, {Slot::Sampler, 8, 4}, {Slot::SamplerOp, 12, 5}, {Slot::Simd, 17, 2, 1, 2, {8, 16}},
    {Slot::ElementBytes, 30, 1, 0, 1, {4, 2}}}},
};
// clang-format on

bool isTyped(MessageKind kind) { return kind >= TypedRead && kind <= TypedAtomic; }

bool hasHeader(const Device& device, const Message& m) {
  if (m.lsc) return m.kind == Fence || m.kind == MediaBlockRead || m.kind == MediaBlockWrite;
  const auto* row = std::ranges::find(kRows, m.kind, &Row::kind);
  return m.header || (row != std::end(kRows) && row->header == Required) ||
         (isTyped(m.kind) && device.isa == IsaFamily::Gen8);
}

// The table is Gen12LP's; this says what other generations lack of it.
bool exists(const Device& device, Sfid sfid, const Message& m) {
  const Features& features = device.features;
  const bool gen8 = device.isa == IsaFamily::Gen8;
  const bool local = m.surface == kSharedLocalMemory;
  if (m.addressOffset != 0 || (m.surface == kBindlessSurface && !features.bindlessSurfaces))
    return false;
  switch (m.kind) {
    case EndOfThread: return (sfid == Sfid::Gateway) == features.gatewayEndsThread;
    case Barrier:
    case SamplerFlush: return true;
    case Sample: return !gen8 || (m.elementBytes == 4 && m.samplerOp < SamplerOp::SampleLodZero);
    case ScratchRead:
    case ScratchWrite: return features.hdc;
    case BlockRead:
    case BlockWrite: return features.hdc && (!local || features.slmBlocks);
    case Fence: return features.hdc && (!local || features.slmFence);
    case Atomic:
      return features.hdc && (features.floatAtomics || !isFloat(m.atomic)) &&
             (m.elementBytes != 2 || device.isa >= IsaFamily::Gen12Lp);
    default:
      if (m.count == 8 && m.a64 && device.isa > IsaFamily::Gen11) return false;
      return features.hdc && (!gen8 || !m.a64 || m.simd <= 8);
  }
}

// The sampler's SIMD codes count registers of dwords, which the table takes to hold eight.
unsigned widthScale(const Device& device, const Message& m) {
  return m.kind == Sample ? device.registerBytes / 32 : 1;
}

std::optional<uint32_t> encodeFields(const Row& row, const Message& m) {
  if (row.kind != m.kind || row.a64 != m.a64 || (row.sfid == kConstant) != m.constantCache ||
      (row.header == Forbidden && m.header)) {
    return std::nullopt;
  }
  uint32_t descriptor = row.bits;
  for (const Field& field : row.fields) {
    const auto code = field.encode(get(m, field.slot));
    if (!code) return std::nullopt;
    descriptor |= *code;
  }
  return descriptor;
}

std::optional<Send> encodeLegacy(const Device& device, Message m) {
  m.simd /= widthScale(device, m);
  for (const Row& row : kRows) {
    const auto fields = encodeFields(row, m);
    if (!fields || !exists(device, row.sfid, m)) continue;
    Send send{.descriptor = *fields | hasHeader(device, m) * kHeaderBit,
              .sfid = row.sfid,
              .endOfThread = m.kind == EndOfThread};
    const bool byOffset = m.surface == kBindlessSurface || m.surface == kSurfaceByOffset;
    send.extendedInRegister = byOffset && m.kind != ScratchRead && m.kind != ScratchWrite;
    send.surfaceInRegister = send.extendedInRegister && device.features.lsc;
    return send;
  }
  return std::nullopt;
}

std::optional<Message> decodeFields(const Row& row, const Send& send) {
  uint32_t variable = kLengthBits | (row.header == Optional ? kHeaderBit : 0);
  for (const Field& field : row.fields) variable |= field.mask();
  const uint32_t expected = row.bits | (row.header == Required ? kHeaderBit : 0);
  if ((send.descriptor & ~variable) != expected) return std::nullopt;

  Message m{.kind = row.kind, .a64 = row.a64, .header = send.hasHeader()};
  m.constantCache = row.sfid == kConstant;
  for (const Field& field : row.fields) {
    const auto value = field.value(send.descriptor);
    if (!value) return std::nullopt;
    set(m, field.slot, *value);
  }
  return m;
}

std::optional<Message> decodeLegacy(const Device& device, const Send& send) {
  for (const Row& row : kRows) {
    if (row.sfid != send.sfid) continue;
    auto message = decodeFields(row, send);
    if (!message || !exists(device, row.sfid, *message)) continue;
    if (message->header != hasHeader(device, *message)) continue;
    message->simd *= widthScale(device, *message);
    return message;
  }
  return std::nullopt;
}

// Some messages give their counts by their lengths alone.
void inferCounts(const Device& device, const Send& send, Message& m) {
  const unsigned payload = send.source0Length() + send.source1Length;
  const PayloadLengths unit = payloadLengths(device, m);
  const unsigned afterHeader = payload - std::min(payload, unit.header);
  switch (m.kind) {
    case Block2dLoad:
    case MediaBlockRead: m.count = send.destinationLength(); break;
    case MediaBlockWrite: m.count = afterHeader; break;
    case Block2dStore: m.count = send.source1Length; break;
    case TypedRead:
    case TypedWrite:
    case TypedAtomic:
      m.count = std::clamp((afterHeader - std::min(afterHeader, unit.data)) / unit.address, 1U, 4U);
      break;
    case Sample:
      m.count = std::max(afterHeader / unit.address, 1U);
      m.channels = (1U << std::clamp(send.destinationLength() / unit.response, 1U, 4U)) - 1;
      break;
    default: break;
  }
}

}  // namespace

PayloadLengths payloadLengths(const Device& device, const Message& m) {
  const auto registers = [&](unsigned size) {
    return (size + device.registerBytes - 1) / device.registerBytes;
  };
  const unsigned dwords = registers(m.simd * 4);
  const unsigned addresses = m.a64 ? 2 * dwords : dwords;
  const unsigned channels = std::popcount(m.channels);
  const unsigned element = m.elementBytes == 8 ? 2 * dwords : dwords;
  const unsigned scattered = m.elementBytes == 1 ? (m.count + 3) / 4 * dwords : m.count * element;
  const unsigned block = registers(m.count * m.elementBytes);
  const unsigned operands = operandCount(m.atomic) * element;
  const unsigned header = hasHeader(device, m) ? 1 : 0;
  const unsigned vector = m.transposed ? block : m.count * element;
  const unsigned kept = m.prefetch ? 0 : 1;
  switch (m.kind) {
    case Load: return {0, m.transposed ? 1 : addresses, 0, kept * vector};
    case Store: return {0, m.transposed ? 1 : addresses, vector, 0};
    case Block2dLoad: return {0, 1, 0, m.count};
    case Block2dStore: return {0, 1, m.count, 0};
    case UntypedRead: return {header, addresses, 0, kept * channels * dwords};
    case UntypedWrite: return {header, addresses, channels * dwords, 0};
    case ScatteredRead: return {header, addresses, 0, scattered};
    case ScatteredWrite: return {header, addresses, scattered, 0};
    case BlockRead: return {header, 0, 0, block};
    case BlockWrite: return {header, 0, block, 0};
    case ScratchRead:
    case MediaBlockRead: return {header, 0, 0, m.count};
    case ScratchWrite:
    case MediaBlockWrite: return {header, 0, m.count, 0};
    case Atomic: return {header, addresses, operands, m.returns ? element : 0};
    case Fence: return {header, 0, 0, m.returns || m.lsc ? 1U : 0U};
    case SamplerFlush: return {header, 0, 0, 1};
    case Barrier:
    case EndOfThread: return {0, 1, 0, 0};
    case TypedRead: return {header, m.count * dwords, 0, channels * dwords};
    case TypedWrite: return {header, m.count * dwords, channels * dwords, 0};
    case TypedAtomic: return {header, m.count * dwords, operands, m.returns ? element : 0};
    case Sample:
      return {header, m.count * dwords, 0, channels * registers(m.simd * m.elementBytes)};
  }
  return {};
}

bool fitsAddressOffset(const Device& device, const Message& message, int64_t offset) {
  Message moved = message;
  moved.addressOffset = static_cast<int32_t>(offset);
  return offset == 0 || (moved.addressOffset == offset && moved.lsc && encodeLsc(device, moved));
}

Send buildSend(const Device& device, const Message& message) {
  std::optional<Send> send =
      message.lsc ? encodeLsc(device, message) : encodeLegacy(device, message);
  const auto [header, address, data, response] = payloadLengths(device, message);
  const unsigned second = device.features.splitSend ? data : 0;
  const unsigned first = header + address + data - second;
  const unsigned longestSecond = device.features.softwareScoreboard ? 31 : 15;
  if (!send || first > 15 || second > longestSecond || response > 31) {
    throw std::invalid_argument("the device has no such message");
  }
  send->descriptor |= response << kResponseShift | first << kLengthShift;
  send->source1Length = second;
  return *send;
}

std::optional<Message> decodeMessage(const Device& device, const Send& send, unsigned execSize) {
  auto message =
      send.sfid >= Sfid::Tgm ? decodeLsc(device, send, execSize) : decodeLegacy(device, send);
  if (message) inferCounts(device, send, *message);
  return message;
}

}  // namespace zeppole::isa
