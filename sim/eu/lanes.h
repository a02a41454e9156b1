// Sixteen lanes as host vectors, and their way from and to registers. Lanes past an op's size hold
// whatever lay beside the operand; stores leave them out.
#pragma once

#include <immintrin.h>

#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "sim/eu/op.h"

namespace zeppole::sim {

template <class Element>
using Lanes [[gnu::vector_size(kOpLanes * sizeof(Element))]] = Element;
using U16 = Lanes<uint16_t>;
using I32 = Lanes<int32_t>;
using U32 = Lanes<uint32_t>;
using F32 = Lanes<float>;
using I64 = Lanes<int64_t>;
using U64 = Lanes<uint64_t>;
using F64 = Lanes<double>;

template <class To, class From>
[[gnu::always_inline]] inline To convert(From from) {
  return __builtin_convertvector(from, To);
}

// Applies an AVX intrinsic to both halves of its arguments.
template <class Result, class Function, class... Vectors>
[[gnu::always_inline]] inline Result inHalves(Function function, Vectors... vectors) {
  const auto low = function(__builtin_shufflevector(vectors, vectors, 0, 1, 2, 3, 4, 5, 6, 7)...);
  const auto high =
      function(__builtin_shufflevector(vectors, vectors, 8, 9, 10, 11, 12, 13, 14, 15)...);
  return std::bit_cast<Result>(std::array{low, high});
}

// From lanes of all ones or zeros to one bit each, and back.
[[gnu::always_inline]] inline uint32_t toBits(I32 lanes) {
  const auto bits = inHalves<std::array<int, 2>>([](auto half) { return _mm256_movemask_ps(half); },
                                                 std::bit_cast<F32>(lanes));
  return bits[0] | bits[1] << 8;
}
[[gnu::always_inline]] inline I32 fromBits(uint32_t bits) {
  constexpr U32 kBit = {1,   2,   4,    8,    16,   32,   64,    128,
                        256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
  return (kBit & bits) == kBit;
}

// With a NaN, only Ne and Unordered hold.
template <class Vector>
[[gnu::always_inline]] inline auto compare(isa::Condition condition, Vector a, Vector b) {
  switch (condition) {
    case isa::Condition::Eq: return a == b;
    case isa::Condition::Ne: return a != b;
    case isa::Condition::Gt: return a > b;
    case isa::Condition::Ge: return a >= b;
    case isa::Condition::Lt: return a < b;
    case isa::Condition::Le: return a <= b;
    default: return ~((a < b) | (a >= b));
  }
}

// `bfn`.
template <class Vector>
[[gnu::always_inline]] inline Vector lookUpBits(const Op& op, Vector a, Vector b, Vector c) {
  const auto select = [](Vector by, Vector clear, Vector set) {
    return (clear & ~by) | (set & by);
  };
  const auto entry = [&](unsigned index) { return Vector{} - (op.truthTable >> index & 1); };
  const auto byFirst = [&](unsigned index) { return select(a, entry(index), entry(index + 1)); };
  return select(c, select(b, byFirst(0), byFirst(2)), select(b, byFirst(4), byFirst(6)));
}

// Keeps the bits that fit an integer type, and extends them as its sign says.
U32 truncateTo(isa::Type type, U32 value);

// Integers come extended to 32 bits and halves as floats, unless the op moves raw bits.
U32 loadUnmodified(const Thread& thread, const Op& op, const Place& place);
U32 loadModified(const Thread& thread, const Op& op, const Place& place);

template <class Vector = U32>
[[gnu::always_inline]] inline Vector load(const Thread& thread, const Op& op, unsigned index) {
  const Place& place = op.src[index];
  U32 bits;
  if (place.inlineLayout == Layout::Dwords) {
    bits = thread.read<U32>(place.offset);
  } else if (place.inlineLayout == Layout::ScalarDword) {
    bits = U32{} + thread.read<uint32_t>(place.offset);
  } else if (place.inlineLayout == Layout::Immediate) {
    bits = U32{} + place.immediate;
  } else {
    bits = loadModified(thread, op, place);
  }
  return std::bit_cast<Vector>(bits);
}

// Calls a function with as many of the op's sources as it takes.
template <class Vector, class Function>
[[gnu::always_inline]] inline auto withSources(const Thread& thread, const Op& op, Function call) {
  const auto source = [&](unsigned index) __attribute__((always_inline)) {
    return load<Vector>(thread, op, index);
  };
  if constexpr (std::is_invocable_v<Function, Vector>) {
    return call(source(0));
  } else if constexpr (std::is_invocable_v<Function, Vector, Vector>) {
    return call(source(0), source(1));
  } else {
    return call(source(0), source(1), source(2));
  }
}

[[gnu::always_inline]] inline void storeDwords(Thread& thread, unsigned offset, U32 value,
                                               uint32_t mask) {
  if (mask == 0xFFFF) {
    thread.write(offset, value);
  } else if (mask == 0xFF) {
    thread.write(offset, __builtin_shufflevector(value, value, 0, 1, 2, 3, 4, 5, 6, 7));
  } else if (mask == 1) {
    thread.write<uint32_t>(offset, value[0]);
  } else {
    thread.write(offset, fromBits(mask) ? value : thread.read<U32>(offset));
  }
}

// Writes the low bits of the lanes in `mask`. A qword takes them sign-extended.
void store(Thread& thread, const Op& op, const Place& place, U32 value, uint32_t mask);
void storeAccumulator(Thread& thread, const Place& place, I64 value, uint32_t mask);
I64 loadAccumulator(const Thread& thread, const Place& place);

// For operands of eight bytes.
U64 loadQwords(const Thread& thread, const Op& op, const Place& place);
void storeQwords(Thread& thread, const Op& op, const Place& place, U64 value, uint32_t mask);

// An integer source of any size, extended to 64 bits and then modified.
I64 loadWide(const Thread& thread, const Op& op, unsigned index);

inline void storeFlag(Thread& thread, const Op& op, uint32_t bits, uint32_t mask) {
  const auto flags = thread.read<uint64_t>(op.flagsAt);
  thread.write(op.flagsAt,
               flags ^ ((flags ^ uint64_t{bits} << op.flagBit) & uint64_t{mask} << op.flagBit));
}

// A comparison's result goes to the flag and to every bit of the destination's lanes.
inline void storeComparison(Thread& thread, const Op& op, I32 result, uint32_t mask) {
  if (op.dst.layout != Layout::Null) store(thread, op, op.dst, std::bit_cast<U32>(result), mask);
  storeFlag(thread, op, toBits(result), mask);
}

// Holds any value of any integer type, negated or not.
using ExactLanes = std::array<__int128, kOpLanes>;

// Saturate, convert to the destination's type, set the flag and store.
void finishInteger(Thread& thread, const Op& op, U32 value, uint32_t mask);
void finishFloat(Thread& thread, const Op& op, F32 value, uint32_t mask);
void finishDouble(Thread& thread, const Op& op, F64 value, uint32_t mask);
// Clamps to the destination's range if the op saturates or converts, or else keeps the low bits.
void finishExact(Thread& thread, const Op& op, const ExactLanes& value, uint32_t mask);

F32 halvesToFloats(const Thread& thread, U32 halves);
F32 unsignedToFloats(U32 value);

// For types of up to four bytes.
struct IntegerRange {
  int64_t low, high;
};
constexpr IntegerRange rangeOf(isa::Type type) {
  const int64_t count = int64_t{1} << 8 * isa::sizeOf(type);
  return isa::isSigned(type) ? IntegerRange{-count / 2, count / 2 - 1} : IntegerRange{0, count - 1};
}

}  // namespace zeppole::sim
