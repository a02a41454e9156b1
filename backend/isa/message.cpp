// Descriptor layouts follow the Tiger Lake PRM, volume 2a (MSD_*) and volume 2d (MDC_*).
#include "backend/isa/message.h"

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace zeppole::isa {
namespace {

constexpr uint32_t kHeaderBit = 1U << 19;
constexpr unsigned kResponseShift = 20;
constexpr unsigned kLengthShift = 25;
constexpr uint32_t kLengthBits = 0x1FFU << kResponseShift;

// A member of Message that a descriptor field holds.
// clang-format off
enum class Slot : uint8_t {
  None, Surface, Simd, DisabledChannels, ElementBytes, Count, Atomic, Returns, DwordAligned,
  Invalidate, UpperSlots, Flush, Offset, SamplerOp, Sampler,
};
// clang-format on

unsigned get(const Message& m, Slot slot) {
  switch (slot) {
    case Slot::None: return 0;
    case Slot::Surface: return m.surface;
    case Slot::Simd: return m.simd;
    case Slot::DisabledChannels: return m.channels ^ 0xFU;
    case Slot::ElementBytes: return m.elementBytes;
    case Slot::Count: return m.count;
    case Slot::Atomic: return static_cast<unsigned>(m.atomic);
    case Slot::Returns: return m.returns;
    case Slot::DwordAligned: return m.dwordAligned;
    case Slot::Invalidate: return m.invalidateAfterRead;
    case Slot::UpperSlots: return m.upperSlots;
    case Slot::Flush: return m.flush;
    case Slot::Offset: return m.offset;
    case Slot::SamplerOp: return static_cast<unsigned>(m.samplerOp);
    case Slot::Sampler: return m.sampler;
  }
  return 0;
}

void set(Message& m, Slot slot, unsigned value) {
  switch (slot) {
    case Slot::None: break;
    case Slot::Surface: m.surface = value; break;
    case Slot::Simd: m.simd = value; break;
    case Slot::DisabledChannels: m.channels = value ^ 0xFU; break;
    case Slot::ElementBytes: m.elementBytes = value; break;
    case Slot::Count: m.count = value; break;
    case Slot::Atomic: m.atomic = static_cast<AtomicOp>(value); break;
    case Slot::Returns: m.returns = value != 0; break;
    case Slot::DwordAligned: m.dwordAligned = value != 0; break;
    case Slot::Invalidate: m.invalidateAfterRead = value != 0; break;
    case Slot::UpperSlots: m.upperSlots = value != 0; break;
    case Slot::Flush: m.flush = value; break;
    case Slot::Offset: m.offset = value; break;
    case Slot::SamplerOp: m.samplerOp = static_cast<SamplerOp>(value); break;
    case Slot::Sampler: m.sampler = value; break;
  }
}

// Codes firstCode to lastCode stand for `values` in turn; with no values, for themselves.
// A field of no bits has the one code 0, and so fixes its slot.
struct Field {
  Slot slot = Slot::None;
  uint8_t shift = 0;
  uint8_t bits = 0;
  uint16_t firstCode = 0;
  uint16_t lastCode = (1U << bits) - 1;
  std::array<uint8_t, 5> values{};

  constexpr uint32_t mask() const { return ((1U << bits) - 1) << shift; }
  constexpr bool isDirect() const { return values == decltype(values){}; }

  constexpr std::optional<unsigned> value(uint32_t descriptor) const {
    const unsigned code = (descriptor & mask()) >> shift;
    if (code < firstCode || code > lastCode) return std::nullopt;
    if (isDirect()) return code;
    const unsigned found = values[code - firstCode];
    return found == kReserved ? std::nullopt : std::optional(found);
  }
  constexpr std::optional<uint32_t> encode(unsigned wanted) const {
    const unsigned code =
        isDirect() ? wanted : firstCode + (std::ranges::find(values, wanted) - values.begin());
    if (code < firstCode || code > lastCode) return std::nullopt;
    return code << shift;
  }

  static constexpr uint8_t kReserved = 0xFF;
};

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
constexpr Field kA64Element{Slot::ElementBytes, 8, 2, 0, 2, {1, 4, 8}};
constexpr Field kOwords{Slot::Count, 8, 3, 0, 4, {1, Field::kReserved, 2, 4, 8}};
constexpr Field kHwords{Slot::Count, 8, 3, 1, 4, {1, 2, 4, 8}};
constexpr Field kScratchRegisters{Slot::Count, 12, 2, 0, 3, {1, 2, 4, 8}};
constexpr Field kScratchOffset{Slot::Offset, 0, 12};
constexpr Field kBlockAlignment{Slot::DwordAligned, 14, 1};
constexpr Field kA64BlockAlignment{Slot::DwordAligned, 11, 1};
constexpr Field kOwordAligned = fixed(Slot::DwordAligned, 0);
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
  a64(ScatteredRead,  type(0x10), kA64Element, kElements, kSimdBit12, kInvalidate),
  a64(ScatteredWrite, type(0x1A), kA64Element, kElements, kSimdBit12),

  {BlockRead,  kPort0,    type(0x00), Required, {kSurface, bytes(16), kOwords, kBlockAlignment}},
  {BlockRead,  kConstant, type(0x00), Required, {kSurface, bytes(16), kOwords, kBlockAlignment}},
  {BlockWrite, kPort0,    type(0x08), Required, {kSurface, bytes(16), kOwords, kOwordAligned}},
  a64(BlockRead,  type(0x14), bytes(16), kOwords, kA64BlockAlignment, kInvalidate),
  a64(BlockWrite, type(0x15), bytes(16), kOwords, kA64BlockAlignment),
  a64(BlockRead,  type(0x14) | kHwordBlock, bytes(32), kHwords, kOwordAligned, kInvalidate),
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

bool hasHeader(const Message& m) {
  const auto* row = std::ranges::find(kRows, m.kind, &Row::kind);
  return m.header || row->header == Required;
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

// Some messages give their counts by their lengths alone.
void inferCounts(const Device& device, const Send& send, Message& m) {
  const unsigned payload = send.source0Length() + send.source1Length;
  const PayloadLengths unit = payloadLengths(device, m);
  const unsigned afterHeader = payload - std::min(payload, unit.header);
  switch (m.kind) {
    case MediaBlockRead: m.count = send.destinationLength(); break;
    case MediaBlockWrite: m.count = afterHeader; break;
    case TypedRead:
    case TypedWrite:
    case TypedAtomic:
      m.count = std::clamp(afterHeader - std::min(afterHeader, unit.data), 1U, 4U);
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
  const unsigned scattered = m.elementBytes == 1 ? dwords : m.count * element;
  const unsigned block = registers(m.count * m.elementBytes);
  const unsigned operands = operandCount(m.atomic) * element;
  const unsigned header = hasHeader(m) ? 1 : 0;
  switch (m.kind) {
    case UntypedRead: return {header, addresses, 0, channels * dwords};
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
    case Fence: return {header, 0, 0, m.returns ? 1U : 0U};
    case SamplerFlush: return {header, 0, 0, 1};
    case Barrier:
    case EndOfThread: return {0, 1, 0, 0};
    case TypedRead: return {header, m.count * dwords, 0, channels * dwords};
    case TypedWrite: return {header, m.count * dwords, channels * dwords, 0};
    case TypedAtomic: return {header, m.count * dwords, operands, m.returns ? element : 0};
    case Sample:
      return {header, m.count * dwords, 0, channels * registers(m.simd * m.elementBytes)};
    default: break;
  }
  return {};
}

bool fitsAddressOffset(const Device&, const Message&, int64_t offset) { return offset == 0; }

Send buildSend(const Device& device, const Message& message) {
  for (const Row& row : kRows) {
    const auto fields = encodeFields(row, message);
    if (!fields) continue;
    const PayloadLengths lengths = payloadLengths(device, message);
    return {.descriptor = *fields | lengths.header * kHeaderBit |
                          lengths.response << kResponseShift |
                          (lengths.header + lengths.address) << kLengthShift,
            .sfid = row.sfid,
            .source1Length = static_cast<uint8_t>(lengths.data),
            .endOfThread = message.kind == EndOfThread};
  }
  throw std::invalid_argument("the device has no such message");
}

std::optional<Message> decodeMessage(const Device& device, const Send& send,
                                     unsigned /*execSize*/) {
  for (const Row& row : kRows) {
    if (row.sfid != send.sfid) continue;
    if (auto message = decodeFields(row, send)) {
      inferCounts(device, send, *message);
      return message;
    }
  }
  return std::nullopt;
}

}  // namespace zeppole::isa
