// Every integer operation on up to four bytes, at the hardware's inner precision: sources are
// extended beyond 32 bits before their modifiers apply, and results keep those bits for saturation
// and the accumulator.
#include <algorithm>

#include "sim/eu/fault.h"
#include "sim/eu/lanes.h"

namespace zeppole::sim {
namespace {

using isa::Opcode;

// Unsigned, since a product of two dwords may wrap.
I64 multiplyAdd(I64 a, I64 b, I64 c) {
  return std::bit_cast<I64>(std::bit_cast<U64>(a) * std::bit_cast<U64>(b) + std::bit_cast<U64>(c));
}

int64_t dotProduct(const Op& op, uint32_t a, uint32_t b) {
  const auto element = [&](unsigned source, uint32_t packed, unsigned shift) {
    const int byte = packed >> shift & 0xFF;
    return isSigned(op.src[source].type) ? (byte ^ 0x80) - 0x80 : byte;
  };
  int64_t sum = 0;
  for (unsigned shift = 0; shift < 32; shift += 8)
    sum += element(1, a, shift) * element(2, b, shift);
  return sum;
}

int64_t extractField(uint32_t width, uint32_t offset, int64_t value, bool isSigned) {
  if (width == 0) return 0;
  const unsigned unused = 64 - std::min(width, 32 - offset);
  const uint64_t top = static_cast<uint64_t>(value) >> offset << unused;
  return isSigned ? static_cast<int64_t>(top) >> unused : static_cast<int64_t>(top >> unused);
}

// The operations that look at the bits of a source's type.
int64_t bitOperation(const Op& op, int64_t a, int64_t b, int64_t c) {
  const unsigned width = 8 * isa::sizeOf(op.src[0].type);
  const uint32_t bits = a & (~0U >> (32 - width));
  const uint64_t twice = uint64_t{bits} << width | bits;
  switch (op.opcode) {
    case Opcode::Ror: return static_cast<uint32_t>(twice >> (b & (width - 1)));
    case Opcode::Rol: return static_cast<uint32_t>(twice >> (-b & (width - 1)));
    case Opcode::Bfrev: return __builtin_bitreverse32(bits);
    case Opcode::Lzd: return std::countl_zero(static_cast<uint32_t>(a));
    case Opcode::Cbit: return std::popcount(bits);
    case Opcode::Fbl: return bits == 0 ? ~0U : std::countr_zero(bits);
    case Opcode::Fbh: {
      const uint32_t magnitude = a < 0 ? ~a : a;
      return magnitude == 0 ? ~0U : std::countl_zero(magnitude);
    }
    case Opcode::Bfe: return extractField(a & 31, b & 31, c, isSigned(op.src[2].type));
    case Opcode::Bfi1: return ((1U << (a & 31)) - 1) << (b & 31);
    case Opcode::Bfi2:
      return (static_cast<uint32_t>(b) << std::countr_zero(bits) % 32 & bits) |
             (c & ~int64_t{bits});
    case Opcode::Dp4a: return a + dotProduct(op, b, c);
    default: fail("unsupported", "this operation has no integer form");
  }
}

I64 shiftRight(const Op& op, I64 a, I64 b) {
  const Place& value = op.src[0];
  const bool hasExtraBits = value.layout == Layout::IntegerAccumulator;
  if (op.opcode == Opcode::Shr && !hasExtraBits) a &= ~0U >> (32 - 8 * isa::sizeOf(value.type));
  return a >> (b & 31);
}

I64 compute(const Thread& thread, const Op& op) {
  const I64 a = loadWide(thread, op, 0);
  if (op.opcode == Opcode::Mov || op.opcode == Opcode::Movi) return a;
  const I64 b = loadWide(thread, op, 1);
  switch (op.opcode) {
    case Opcode::Not: return ~a;
    case Opcode::And: return a & b;
    case Opcode::Or: return a | b;
    case Opcode::Xor: return a ^ b;
    case Opcode::Shl: return a << (b & 31);
    case Opcode::Shr:
    case Opcode::Asr: return shiftRight(op, a, b);
    case Opcode::Add:
    case Opcode::Addc: return a + b;
    case Opcode::Add3: return a + b + loadWide(thread, op, 2);
    case Opcode::Bfn: return lookUpBits(op, a, b, loadWide(thread, op, 2));
    case Opcode::Subb: return a - b;
    case Opcode::Avg: return (a + b + 1) >> 1;
    case Opcode::Mul: return multiplyAdd(a, b, I64{});
    case Opcode::Mad: return multiplyAdd(b, loadWide(thread, op, 2), a);
    case Opcode::Mac: return multiplyAdd(a, b, loadAccumulator(thread, op.accumulator));
    case Opcode::Mach: return multiplyAdd(a, b & ~0xFFFF, loadAccumulator(thread, op.accumulator));
    case Opcode::Cmp:
    case Opcode::Cmpn: return compare(op.condition, a, b);
    case Opcode::Csel: return compare(op.condition, loadWide(thread, op, 2), I64{}) ? a : b;
    case Opcode::Sel:
      if (op.condition != isa::Condition::None) return compare(op.condition, a, b) ? a : b;
      return convert<I64>(fromBits(predicateLanes(thread, op))) ? a : b;
    default: {
      const I64 c = loadWide(thread, op, 2);
      I64 result{};
      for (unsigned lane = 0; lane < op.size; ++lane) {
        result[lane] = bitOperation(op, a[lane], b[lane], c[lane]);
      }
      return result;
    }
  }
}

}  // namespace

I64 loadWide(const Thread& thread, const Op& op, unsigned index) {
  const Place& place = op.src[index];
  I64 value;
  // Only the first source sees the accumulator's extra bits.
  if (place.layout == Layout::IntegerAccumulator && index == 0) {
    value = loadAccumulator(thread, place);
  } else if (isa::sizeOf(place.type) == 8) {
    value = std::bit_cast<I64>(loadQwords(thread, op, place));
  } else {
    const U32 bits = place.inlineLayout == Layout::Dwords ? thread.read<U32>(place.offset)
                                                          : loadUnmodified(thread, op, place);
    value = isSigned(place.type) ? convert<I64>(std::bit_cast<I32>(bits)) : convert<I64>(bits);
  }
  const auto negated = [&] { return std::bit_cast<I64>(-std::bit_cast<U64>(value)); };
  if (place.abs && isSigned(place.type)) value = value < 0 ? negated() : value;
  if (place.negate) value = isa::info(op.opcode).has(isa::kLogic) ? ~value : negated();
  return value;
}

void runWideInteger(Thread& thread, const Op& op) {
  const uint32_t mask = accessedLanes(thread, op);
  if (mask == 0) return;
  I64 result = compute(thread, op);

  if (op.opcode == Opcode::Cmp || op.opcode == Opcode::Cmpn) {
    return storeComparison(thread, op, convert<I32>(result), mask);
  }
  if (isFloat(op.dst.type)) return finishFloat(thread, op, convert<F32>(result), mask);

  const auto [low, high] = rangeOf(op.dst.type);
  const I64 unclamped = result;
  if (op.saturate) {
    result =
        __builtin_elementwise_min(__builtin_elementwise_max(result, I64{} + low), I64{} + high);
  }
  if (op.writesAccumulator) {
    const bool carries = op.opcode == Opcode::Addc || op.opcode == Opcode::Subb;
    storeAccumulator(thread, op.accumulator, carries ? unclamped >> 32 & 1 : result, mask);
    if (op.opcode == Opcode::Mach) result >>= 32;
  }
  if (op.plainResult) return storeDwords(thread, op.dst.offset, convert<U32>(result), mask);
  if (op.setsFlag || op.dst.layout != Layout::IntegerAccumulator) {
    finishInteger(thread, op, convert<U32>(result), mask);
  }
  if (op.dst.layout == Layout::IntegerAccumulator) storeAccumulator(thread, op.dst, result, mask);
  if (op.condition == isa::Condition::Overflow) {
    storeFlag(thread, op, toBits(convert<I32>((unclamped < low) | (unclamped > high))), mask);
  }
}

}  // namespace zeppole::sim
