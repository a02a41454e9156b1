#include "sim/eu/lanes.h"

#include <algorithm>

#include "sim/eu/fault.h"
#include "sim/eu/kernel.h"

namespace zeppole::sim {
namespace {

using isa::Predicate;
using isa::Type;

constexpr uint32_t kSignBit = 0x80000000;
constexpr U32 kLaneIndex = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

bool hasAddressPerRow(const Place& place) { return place.region.vertical == isa::Region::kPerRow; }

uint16_t addressOf(const Thread& thread, const Op& op, const Place& place, unsigned lane) {
  const unsigned row = hasAddressPerRow(place) ? (op.firstLane + lane) / place.region.width : 0;
  return thread.read<uint16_t>(place.offset + 2 * row);
}

unsigned checkedOffset(const Thread& thread, const Op& op, const Place& place, unsigned lane) {
  const unsigned offset = indirectOffset(thread, op, place, lane);
  const bool isOutside = offset >= thread.context->grfBytes();
  if (isOutside || offset % isa::sizeOf(place.type) != 0) {
    fail("indirect-address", "lane {} names byte {} of the registers, which is {}", lane, offset,
         isOutside ? "outside them" : "misaligned");
  }
  return offset;
}

template <class Element>
Lanes<Element> loadIndirect(const Thread& thread, const Op& op, const Place& place) {
  const uint32_t mask = accessedLanes(thread, op);
  Lanes<Element> value{};
  for (unsigned lane = 0; lane < op.size; ++lane) {
    if ((mask >> lane & 1) != 0) {
      value[lane] = thread.read<Element>(checkedOffset(thread, op, place, lane));
    } else if (thread.context->traps.deadLaneAddresses &&
               addressOf(thread, op, place, lane) == kUnwrittenAddress) {
      fail("indirect-dead-lane", "the address of disabled lane {} was never written", lane);
    }
  }
  return value;
}

template <class Element>
Lanes<Element> loadRegion(const Thread& thread, const Op& op, const Place& place) {
  const isa::Region region = place.region;
  const U32 elements = (kLaneIndex >> std::countr_zero(region.width)) * region.vertical +
                       (kLaneIndex & (region.width - 1)) * region.horizontal;
  const U32 offsets = elements * isa::sizeOf(place.type) + place.offset;
  Lanes<Element> value{};
  for (unsigned lane = 0; lane < op.size; ++lane) value[lane] = thread.read<Element>(offsets[lane]);
  return value;
}

unsigned destinationOffset(const Thread& thread, const Op& op, const Place& place, unsigned lane) {
  return place.layout == Layout::Indirect
             ? checkedOffset(thread, op, place, lane)
             : place.offset + lane * place.region.vertical * isa::sizeOf(place.type);
}

// Changes the bits in `chosen` of the sixteen qwords at an offset.
void blendQwords(Thread& thread, unsigned offset, U64 value, U64 chosen) {
  thread.write(offset, (value & chosen) | (thread.read<U64>(offset) & ~chosen));
}

// Eight bits: a sign, three of exponent biased by 3, and four of fraction. No denormals.
uint32_t restrictedFloat(uint32_t bits) {
  const uint32_t magnitude = (bits & 0x7F) == 0 ? 0 : ((bits & 0x7F) << 19) + (124 << 23);
  return (bits & 0x80) << 24 | magnitude;
}

// The elements are laid out as words or floats, and a lane takes the one at its destination's
// bytes.
U32 loadPackedImmediate(const Op& op, const Place& place) {
  const unsigned stride = op.dst.region.vertical * isa::sizeOf(op.dst.type);
  const U32 element = kLaneIndex * std::max(stride / isa::sizeOf(place.type), 1U);
  if (place.type == Type::VF) {
    U32 value;
    for (unsigned lane = 0; lane < kOpLanes; ++lane) {
      value[lane] = restrictedFloat(place.immediate >> element[lane] % 4 * 8);
    }
    return value;
  }
  const U32 top = (U32{} + place.immediate) << (28 - element % 8 * 4);
  return place.type == Type::V ? std::bit_cast<U32>(std::bit_cast<I32>(top) >> 28) : top >> 28;
}

// A dword for each lane, whose low bits are its element.
U32 loadElements(const Thread& thread, const Op& op, const Place& place) {
  switch (place.layout) {
    case Layout::Dwords:
    case Layout::DwordStrided: return thread.read<U32>(place.offset);
    case Layout::ScalarDword:
    case Layout::Scalar: return U32{} + thread.read<uint32_t>(place.offset);
    case Layout::Words: return convert<U32>(thread.read<U16>(place.offset));
    case Layout::QwordStrided: return convert<U32>(thread.read<I64>(place.offset));
    case Layout::Indirect: return loadIndirect<uint32_t>(thread, op, place);
    case Layout::PackedImmediate: return loadPackedImmediate(op, place);
    case Layout::IntegerAccumulator: return convert<U32>(loadAccumulator(thread, place));
    case Layout::Region: return loadRegion<uint32_t>(thread, op, place);
    default: return U32{};
  }
}

void storeElement(Thread& thread, unsigned offset, unsigned bytes, uint32_t value) {
  switch (bytes) {
    case 1: return thread.write<uint8_t>(offset, value);
    case 2: return thread.write<uint16_t>(offset, value);
    default: return thread.write<uint32_t>(offset, value);
  }
}

}  // namespace

uint32_t groupedPredicate(const Thread& thread, const Op& op) {
  const auto flags = thread.read<uint64_t>(op.flagsAt);
  if (op.predicate == Predicate::AnyV || op.predicate == Predicate::AllV) {
    const uint32_t first = flags >> op.flagBit % 32;
    const uint32_t second = flags >> 32 >> op.flagBit % 32;
    return op.predicate == Predicate::AnyV ? first | second : first & second;
  }
  if (op.predicate == Predicate::Any || op.predicate == Predicate::All) {
    const uint32_t own = ~0U >> (32 - op.origin->inst.execSize);
    const uint32_t set = flags >> (op.flagBit - op.firstLane) & own;
    return (op.predicate == Predicate::Any ? set != 0 : set == own) ? ~0U : 0;
  }
  const auto code = static_cast<unsigned>(op.predicate);
  const unsigned width = 1U << (code / 2 - 1);
  const uint64_t ones = (uint64_t{1} << width) - 1;
  uint64_t passed = 0;
  for (unsigned bit = op.flagBit / width * width; bit < op.flagBit + op.size && bit < 64;
       bit += width) {
    const uint64_t group = flags >> bit & ones;
    if (code % 2 == 0 ? group != 0 : group == ones) passed |= ones << bit;
  }
  return passed >> op.flagBit;
}

unsigned indirectOffset(const Thread& thread, const Op& op, const Place& place, unsigned lane) {
  const unsigned whole = op.firstLane + lane;
  const unsigned element = hasAddressPerRow(place)
                               ? whole % place.region.width * place.region.horizontal
                               : place.region.element(whole);
  return static_cast<uint16_t>(addressOf(thread, op, place, lane) + place.addressOffset) +
         element * isa::sizeOf(place.type);
}

U32 truncateTo(Type type, U32 value) {
  const unsigned unused = 32 - 8 * isa::sizeOf(type);
  const U32 top = value << unused;
  return isa::isSigned(type) ? std::bit_cast<U32>(std::bit_cast<I32>(top) >> unused)
                             : top >> unused;
}

U32 loadUnmodified(const Thread& thread, const Op& op, const Place& place) {
  if (place.layout == Layout::Immediate) return U32{} + place.immediate;
  const U32 elements = loadElements(thread, op, place);
  if (place.type == Type::HF && !op.rawBits) {
    return std::bit_cast<U32>(halvesToFloats(thread, elements));
  }
  if (place.type == Type::BF && !op.rawBits) return elements << 16;
  return isa::sizeOf(place.type) == 4 ? elements : truncateTo(place.type, elements);
}

U32 loadModified(const Thread& thread, const Op& op, const Place& place) {
  U32 value = loadUnmodified(thread, op, place);
  if (!place.negate && !place.abs) return value;
  if (isa::isFloat(place.type)) {
    return (value & (place.abs ? ~kSignBit : ~0U)) ^ (place.negate ? kSignBit : 0);
  }
  if (isa::info(op.opcode).has(isa::kLogic)) return ~value;
  if (place.abs && isa::isSigned(place.type))
    value = std::bit_cast<I32>(value) < 0 ? -value : value;
  return place.negate ? -value : value;
}

I64 loadAccumulator(const Thread& thread, const Place& place) {
  I64 value;
  if (place.region.element(1) == 1) {
    std::memcpy(&value, &thread.accumulator[place.offset], sizeof value);
    return value;
  }
  for (unsigned lane = 0; lane < kOpLanes; ++lane) {
    const unsigned index = place.offset + place.region.element(lane);
    value[lane] = thread.accumulator[index % thread.accumulator.size()];
  }
  return value;
}

void storeAccumulator(Thread& thread, const Place& place, I64 value, uint32_t mask) {
  const unsigned stride = place.region.vertical;
  if (stride == 1 && mask == 0xFF) {
    std::memcpy(&thread.accumulator[place.offset], &value, sizeof value / 2);
    return;
  }
  for (; mask != 0; mask &= mask - 1) {
    const unsigned lane = std::countr_zero(mask);
    thread.accumulator[(place.offset + lane * stride) % thread.accumulator.size()] = value[lane];
  }
}

void store(Thread& thread, const Op& op, const Place& place, U32 value, uint32_t mask) {
  const unsigned bytes = isa::sizeOf(place.type);
  if (bytes == 8) {
    return storeQwords(thread, op, place, convert<U64>(std::bit_cast<I32>(value)), mask);
  }
  switch (place.layout) {
    case Layout::Null: return;
    case Layout::Dwords: return storeDwords(thread, place.offset, value, mask);
    case Layout::Words: {
      const U16 chosen = convert<U16>(fromBits(mask));
      const U16 old = thread.read<U16>(place.offset);
      return thread.write(place.offset, (convert<U16>(value) & chosen) | (old & ~chosen));
    }
    case Layout::DwordStrided: {
      const U32 chosen = std::bit_cast<U32>(fromBits(mask)) >> (32 - 8 * bytes);
      const U32 old = thread.read<U32>(place.offset);
      return thread.write(place.offset, (value & chosen) | (old & ~chosen));
    }
    case Layout::IntegerAccumulator: {
      const bool isSigned = isa::isSigned(place.type);
      const I64 wide = isSigned ? convert<I64>(std::bit_cast<I32>(value)) : convert<I64>(value);
      return storeAccumulator(thread, place, wide, mask);
    }
    case Layout::QwordStrided:
      return blendQwords(thread, place.offset, convert<U64>(value),
                         convert<U64>(fromBits(mask)) >> (64 - 8 * bytes));
    default:
      forEachLane(mask, [&](unsigned lane) {
        storeElement(thread, destinationOffset(thread, op, place, lane), bytes, value[lane]);
      });
  }
}

U64 loadQwords(const Thread& thread, const Op& op, const Place& place) {
  switch (place.layout) {
    case Layout::QwordStrided: return thread.read<U64>(place.offset);
    case Layout::Scalar: return U64{} + thread.read<uint64_t>(place.offset);
    case Layout::Immediate: return U64{} + (uint64_t{place.immediateHigh} << 32 | place.immediate);
    case Layout::Indirect: return loadIndirect<uint64_t>(thread, op, place);
    case Layout::Region: return loadRegion<uint64_t>(thread, op, place);
    default: return U64{};
  }
}

void storeQwords(Thread& thread, const Op& op, const Place& place, U64 value, uint32_t mask) {
  if (place.layout == Layout::QwordStrided) {
    if (mask == 0xFFFF) return thread.write(place.offset, value);
    return blendQwords(thread, place.offset, value, convert<U64>(fromBits(mask)));
  }
  if (place.layout == Layout::Null) return;
  forEachLane(mask, [&](unsigned lane) {
    thread.write<uint64_t>(destinationOffset(thread, op, place, lane), value[lane]);
  });
}

}  // namespace zeppole::sim
