// The layouts are those of IGA's MessageDecoderLSC.cpp and Mesa's brw_eu.h.
#include "backend/isa/lsc_message.h"

#include <algorithm>

#include "backend/isa/bits.h"
#include "backend/isa/capabilities.h"

namespace zeppole::isa {
namespace {

using enum MessageKind;

// The word holds the descriptor, and above it the extended one.
constexpr Bits kOperation{5, 0}, kAddressSize{8, 7}, kInterleaved{7, 7}, kDataSize{11, 9};
constexpr Bits kVectorSize{14, 12}, kTransposed{15, 15}, kChannels{15, 12};
constexpr Bits kCache{19, 17, 1}, kWideCache{19, 16}, kLengths{28, 20}, kAddressType{30, 29};
constexpr Bits kScope{11, 9}, kAction{14, 12}, kRouting{18, 18};
constexpr Bits kTableIndex{63, 56}, kTableOffset{55, 44}, kFlatAddressOffset{63, 44};

enum AddressType : uint8_t { kFlat, kBindless, kByOffset, kTable };
constexpr unsigned kFirstReservedIndex = 0xF0;

// clang-format off
constexpr Codes kUntypedKinds = {{Load, 0}, {UntypedRead, 2}, {Block2dLoad, 3}, {Store, 4},
                                 {UntypedWrite, 6}, {Block2dStore, 7}, {Fence, 0x1F}};
constexpr Codes kTypedKinds = {{TypedRead, 2}, {MediaBlockRead, 3}, {TypedWrite, 6},
                               {MediaBlockWrite, 7}, {Fence, 0x1F}};
constexpr Codes kAtomics = [] {
  using enum AtomicOp;
  return Codes{{Increment, 0x08}, {Decrement, 0x09}, {AtomicOp::Load, 0x0A}, {Exchange, 0x0B},
               {Add, 0x0C}, {Subtract, 0x0D}, {SignedMin, 0x0E}, {SignedMax, 0x0F},
               {UnsignedMin, 0x10}, {UnsignedMax, 0x11}, {CompareExchange, 0x12}, {FloatAdd, 0x13},
               {FloatSubtract, 0x14}, {FloatMin, 0x15}, {FloatMax, 0x16},
               {FloatCompareExchange, 0x17}, {And, 0x18}, {Or, 0x19}, {Xor, 0x1A}};
}();
constexpr Codes kAddressSizes = {{false, 2}, {true, 3}};
constexpr Codes kLaneElements = {{1, 4}, {2, 5}, {4, 2}, {8, 3}};  // narrow ones fill a dword
constexpr Codes kPackedElements = {{1, 0}, {2, 1}, {4, 2}, {8, 3}};
constexpr Codes kVectorSizes = {{1, 0}, {2, 1}, {3, 2}, {4, 3}, {8, 4}, {16, 5}, {32, 6}, {64, 7}};
// clang-format on

bool isTyped(const Message& m) {
  return (m.kind >= TypedRead && m.kind <= MediaBlockWrite) || (m.kind == Fence && m.images);
}
bool isRectangle(const Message& m) { return m.kind == Block2dLoad || m.kind == Block2dStore; }
bool isAtomic(const Message& m) { return m.kind == Atomic || m.kind == TypedAtomic; }

Sfid sharedFunction(const Message& m) {
  if (isTyped(m)) return Sfid::Tgm;
  return m.surface == kSharedLocalMemory ? Sfid::Slm : Sfid::Ugm;
}

AddressType addressType(const Message& m) {
  if (m.a64 || isRectangle(m) || m.surface == kSharedLocalMemory || m.surface == kFlatOffset) {
    return kFlat;
  }
  if (m.surface == kBindlessSurface) return kBindless;
  return m.surface == kSurfaceByOffset ? kByOffset : kTable;
}

// What the fields could say but the hardware does not do.
bool exists(const Device& device, const Message& m) {
  const Features& features = device.features;
  const bool local = m.surface == kSharedLocalMemory;
  if (!features.lsc || m.header || (m.a64 && m.surface != kStateless)) return false;
  if (m.kind == Fence)
    return m.scope <= FenceScope::SystemAcquire && m.action <= FenceAction::Ordered;
  const auto cache = static_cast<unsigned>(m.cache);
  const bool constant =
      m.cache == CacheControl::L3OnlyConstant || m.cache == CacheControl::CachedConstant;
  const bool reads = m.kind == Load || m.kind == UntypedRead || m.kind == Block2dLoad ||
                     m.kind == TypedRead || m.kind == MediaBlockRead;
  if ((cache % 2 != 0 && !(constant && reads)) || m.simd > device.registerBytes / 2) return false;
  if (isTyped(m) && (!features.typedLsc || addressType(m) == kFlat)) return false;
  if (isRectangle(m)) return features.blocks2d && !local;
  if (isAtomic(m)) {
    const bool adds = m.atomic == AtomicOp::FloatAdd || m.atomic == AtomicOp::FloatSubtract;
    return m.elementBytes >= 2 && m.cache <= CacheControl::L3Only && !(adds && local);
  }
  if (m.kind != Load && m.kind != Store) return m.channels != 0;
  return m.elementBytes < 4 ? m.count == 1 && !m.transposed : m.transposed || m.count <= 8;
}

template <Direction kDirection>
class LscTransfer : BitTransfer<kDirection> {
  using Base = BitTransfer<kDirection>;
  using Base::coded, Base::exchange, Base::field, Base::implied, Base::kDecodes, Base::require;

 public:
  using Base::word;

  LscTransfer(const Device& device, Word word) : Base(word), device_(device) {}

  // `send` gives or takes what lies outside the descriptors.
  bool run(Message& m, Send& send) {
    operation(m, send.sfid);
    if (m.kind == Fence) {
      field(kScope, m.scope);
      field(kAction, m.action);
      if (send.sfid == Sfid::Slm) m.surface = kSharedLocalMemory;
      m.images = send.sfid == Sfid::Tgm;
    } else {
      field(device_.features.hdc ? kCache : kWideCache, m.cache);
      shape(m);
      surface(m, send);
    }
    return this->ok() && exists(device_, m);
  }

 private:
  void operation(Message& m, Sfid sfid) {
    const bool typed = sfid == Sfid::Tgm;
    if (kDecodes ? kAtomics.value(kOperation.get(word())) != Codes::kNone : isAtomic(m)) {
      coded(kOperation, m.atomic, kAtomics);
      m.kind = typed ? TypedAtomic : Atomic;
    } else {
      coded(kOperation, m.kind, typed ? kTypedKinds : kUntypedKinds);
    }
  }

  void shape(Message& m) {
    if (m.kind == MediaBlockRead || m.kind == MediaBlockWrite) return;
    if (isRectangle(m)) {
      m.a64 = true;
      m.surface = kStateless;
      coded(kDataSize, m.elementBytes, kPackedElements);
      field(kTransposed, m.transposed);
      return field(kInterleaved, m.interleaved);
    }
    coded(kAddressSize, m.a64, kAddressSizes);
    coded(kDataSize, m.elementBytes, kLaneElements);
    if (m.kind == Load || m.kind == Store) {
      coded(kVectorSize, m.count, kVectorSizes);
      field(kTransposed, m.transposed);
    } else if (!isAtomic(m)) {
      field(kChannels, m.channels);
      require(m.elementBytes == 4);
    }
  }

  void surface(Message& m, Send& send) {
    const AddressType type = exchange(kAddressType, addressType(m));
    const bool local = send.sfid == Sfid::Slm;
    const bool takesOffset = hasAddressOffsets(device_.features) && !isTyped(m) && !isRectangle(m);
    require(type == kFlat || !(local || m.a64));
    if (type == kFlat) {
      implied(m.surface, local ? kSharedLocalMemory : m.a64 ? kStateless : kFlatOffset);
      if (takesOffset)
        this->signedField(kFlatAddressOffset, kFlatAddressOffset.width(), m.addressOffset);
    } else if (type == kTable) {
      field(kTableIndex, m.surface);
      require(m.surface < kFirstReservedIndex || m.surface == kStateless);
      if (takesOffset) this->signedField(kTableOffset, kTableOffset.width(), m.addressOffset);
    } else {
      m.surface = type == kBindless ? kBindlessSurface : kSurfaceByOffset;
      if constexpr (kDecodes) m.addressOffset = send.addressOffset;
      send.extendedInRegister = send.surfaceInRegister = true;
      send.addressOffset = m.addressOffset;
      require(m.addressOffset >= -(1 << 16) && m.addressOffset < 1 << 16);
    }
    require(takesOffset ? m.addressOffset % 4 == 0 : m.addressOffset == 0);
  }

  const Device& device_;
};

}  // namespace

std::optional<Send> encodeLsc(const Device& device, const Message& message) {
  Message m = message;
  Send send{.sfid = sharedFunction(m)};
  LscTransfer<Direction::Encode> transfer(device, 0);
  if (!transfer.run(m, send)) return std::nullopt;
  send.descriptor = static_cast<uint32_t>(transfer.word());
  send.extendedDescriptor = static_cast<uint32_t>(transfer.word() >> 32);
  return send;
}

std::optional<Message> decodeLsc(const Device& device, const Send& send, unsigned execSize) {
  const Word extended = send.extendedInRegister ? 0 : send.extendedDescriptor;
  Message m{.simd = static_cast<uint8_t>(std::max(execSize, device.registerBytes / 4)),
            .lsc = true};
  Send rest = send;
  if (!LscTransfer<Direction::Decode>(device, extended << 32 | send.descriptor).run(m, rest)) {
    return std::nullopt;
  }
  // Reserved bits are those that the message does not give back. Mesa gives a fence two more.
  Word free = kLengths.mask();
  if (m.kind == Fence) free |= kAddressSize.mask() | kRouting.mask();
  const std::optional<Send> again = encodeLsc(device, m);
  if (!again || ((again->descriptor ^ send.descriptor) & ~free) != 0) return std::nullopt;
  m.returns = m.kind == Fence || (isAtomic(m) && send.destinationLength() != 0);
  m.prefetch = (m.kind == Load || m.kind == UntypedRead) && send.destinationLength() == 0;
  return m;
}

}  // namespace zeppole::isa
