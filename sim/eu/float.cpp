// Single and half precision. The host's unit is set to round and flush as cr0 says. Halves are
// computed as floats, which have enough bits that rounding twice does no harm, but in `mad`.
#include "sim/eu/real.h"

namespace zeppole::sim {
namespace {

using isa::Condition;
using isa::Opcode;
using isa::Type;

constexpr uint32_t kSignBit = 0x80000000;
constexpr uint32_t kExponent = 0x7F800000;

U32 bitsOf(F32 value) { return std::bit_cast<U32>(value); }

U32 flushHalves(const Thread& thread, U32 halves) {
  if ((thread.control() & kHalfDenormals) != 0) return halves;
  return (halves & 0x7C00) == 0 ? halves & 0x8000 : halves;
}

U32 floatsToHalves(const Thread& thread, F32 value) {
  const U16 halves = inHalves<U16>(
      [](auto half) { return _mm256_cvtps_ph(half, _MM_FROUND_CUR_DIRECTION); }, value);
  return flushHalves(thread, convert<U32>(halves));
}

// Always to nearest, and denormals are kept.
U32 floatsToBfloats(F32 value) {
  const U32 bits = bitsOf(value);
  return (isNan(value) ? bits | RealFormat<F32>::kQuiet : bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

template <int kDirection>
F32 roundTo(F32 value) {
  return inHalves<F32>(
      [](auto half) { return _mm256_round_ps(half, kDirection | _MM_FROUND_NO_EXC); }, value);
}

// Saturates to the type's range, with zero for a NaN.
U32 floatsToIntegers(const Thread& thread, Type type, F32 value) {
  if ((thread.control() & kIntegerRounding) != 0) value = roundTo<_MM_FROUND_CUR_DIRECTION>(value);
  const auto truncate = [](F32 all) {
    return inHalves<U32>([](auto half) { return _mm256_cvttps_epi32(half); }, all);
  };
  const auto [low, high] = rangeOf(type);
  constexpr float kSignValue = 0x1p31F;
  U32 result = value >= kSignValue ? truncate(value - kSignValue) | kSignBit : truncate(value);
  result = value <= static_cast<float>(low) ? U32{} + static_cast<uint32_t>(low) : result;
  result = value >= static_cast<float>(high + 1) ? U32{} + static_cast<uint32_t>(high) : result;
  return isNan(value) ? U32{} : result;
}

[[gnu::always_inline]] inline void finish(Thread& thread, const Op& op, F32 value, uint32_t mask) {
  if (op.plainResult) return storeDwords(thread, op.dst.offset, bitsOf(value), mask);
  finishFloat(thread, op, value, mask);
}

template <auto kFunction>
void run(Thread& thread, const Op& op) {
  const uint32_t mask = enabledLanes(thread, op);
  if (mask != 0) finish(thread, op, withSources<F32>(thread, op, kFunction), mask);
}

F32 fusedMultiplyAdd(F32 addend, F32 a, F32 b) { return __builtin_elementwise_fma(a, b, addend); }

// The product of two halves is exact as a float. An inexact sum is made odd, so that it can never
// look like a tie to the rounding that follows. Directed roundings compose without that.
F32 halfMultiplyAdd(const Thread& thread, F32 addend, F32 a, F32 b) {
  const F32 product = a * b;
  const F32 sum = product + addend;
  if ((thread.control() & kRoundingField) != 0) return sum;
  const F32 addendPart = sum - product;
  const F32 error = (product - (sum - addendPart)) + (addend - addendPart);
  const U32 towardZero = bitsOf(sum) - ((bitsOf(sum) ^ bitsOf(error)) >> 31);
  return ((error < 0) | (error > 0)) ? std::bit_cast<F32>(towardZero | 1) : sum;
}

// `mac`, and `mad` on halves.
void runMultiplyAdd(Thread& thread, const Op& op) {
  const uint32_t mask = enabledLanes(thread, op);
  if (mask == 0) return;
  const bool isMac = op.opcode == Opcode::Mac;
  const F32 addend =
      std::bit_cast<F32>(loadModified(thread, op, isMac ? op.accumulator : op.src[0]));
  const F32 a = load<F32>(thread, op, isMac ? 0 : 2);
  const F32 b = load<F32>(thread, op, 1);
  const bool onHalves = op.dst.type == Type::HF && op.src[1].type == Type::HF &&
                        op.src[isMac ? 0 : 2].type == Type::HF;
  finish(thread, op,
         onHalves ? halfMultiplyAdd(thread, addend, a, b) : fusedMultiplyAdd(addend, a, b), mask);
}

void runCompare(Thread& thread, const Op& op) {
  const uint32_t mask = enabledLanes(thread, op);
  if (mask == 0) return;
  storeComparison(thread, op, compareReals(op, load<F32>(thread, op, 0), load<F32>(thread, op, 1)),
                  mask);
}

void runSelect(Thread& thread, const Op& op) {
  const uint32_t mask = accessedLanes(thread, op);
  if (mask == 0) return;
  const auto source = [&](unsigned index) { return load<F32>(thread, op, index); };
  finish(thread, op, selectReals(thread, op, source), mask);
}

// Lanes whose value the destination's type cannot hold.
I32 overflows(const Op& op, F32 value, F32 stored) {
  if (isFloat(op.dst.type)) return (bitsOf(stored) & ~kSignBit) == kExponent;
  const auto [low, high] = rangeOf(op.dst.type);
  const F32 whole = roundTo<_MM_FROUND_TO_ZERO>(value);
  return (whole < static_cast<float>(low)) | (whole >= static_cast<float>(high + 1));
}

}  // namespace

F32 halvesToFloats(const Thread& thread, U32 halves) {
  return inHalves<F32>([](auto half) { return _mm256_cvtph_ps(std::bit_cast<__m128i>(half)); },
                       convert<U16>(flushHalves(thread, halves)));
}

// Both parts are exact, so the sum rounds once, in the current direction.
F32 unsignedToFloats(U32 value) {
  return convert<F32>(std::bit_cast<I32>(value >> 16)) * 65536.0F +
         convert<F32>(std::bit_cast<I32>(value & 0xFFFF));
}

void finishFloat(Thread& thread, const Op& op, F32 value, uint32_t mask) {
  F32 stored = value;
  if (isFloat(op.dst.type)) {
    if (op.saturate) stored = saturated(value);
    U32 bits = bitsOf(stored);
    if (op.dst.type == Type::HF) {
      bits = floatsToHalves(thread, stored);
      if (op.setsFlag) stored = halvesToFloats(thread, bits);
    } else if (op.dst.type == Type::BF) {
      bits = floatsToBfloats(stored);
    }
    store(thread, op, op.dst, bits, mask);
    if (op.writesAccumulator) store(thread, op, op.accumulator, bits, mask);
    if (op.setsFlag) storeFlag(thread, op, toBits(compare(op.condition, stored, F32{})), mask);
  } else {
    finishInteger(thread, op, floatsToIntegers(thread, op.dst.type, value), mask);
  }
  if (op.condition == Condition::Overflow) {
    storeFlag(thread, op, toBits(overflows(op, value, stored)), mask);
  }
}

Handler floatHandler(const Op& op) {
  switch (op.opcode) {
    case Opcode::Mov:
    case Opcode::Movi: return run<[](F32 a) { return a; }>;
    case Opcode::Add: return run<[](F32 a, F32 b) { return a + b; }>;
    case Opcode::Mul: return run<[](F32 a, F32 b) { return a * b; }>;
    case Opcode::Mad: return op.dst.type == Type::HF ? runMultiplyAdd : run<fusedMultiplyAdd>;
    case Opcode::Mac: return runMultiplyAdd;
    case Opcode::Lrp:
      return run<[](F32 share, F32 a, F32 b) { return a * share + b * (1 - share); }>;
    case Opcode::Frc: return run<[](F32 a) { return a - roundTo<_MM_FROUND_TO_NEG_INF>(a); }>;
    case Opcode::Rndu: return run<roundTo<_MM_FROUND_TO_POS_INF>>;
    case Opcode::Rndd: return run<roundTo<_MM_FROUND_TO_NEG_INF>>;
    case Opcode::Rnde: return run<roundTo<_MM_FROUND_TO_NEAREST_INT>>;
    case Opcode::Rndz: return run<roundTo<_MM_FROUND_TO_ZERO>>;
    case Opcode::Cmp:
    case Opcode::Cmpn: return runCompare;
    case Opcode::Sel:
    case Opcode::Csel: return runSelect;
    default: return nullptr;
  }
}

}  // namespace zeppole::sim
