// Integer operations with an operand of eight bytes, and conversions from integers to doubles.
#include <algorithm>

#include "sim/eu/lanes.h"

namespace zeppole::sim {
namespace {

using isa::Opcode;
using isa::Type;

void finish(Thread& thread, const Op& op, U64 value, uint32_t mask) {
  if (isa::sizeOf(op.dst.type) != 8) return finishInteger(thread, op, convert<U32>(value), mask);
  storeQwords(thread, op, op.dst, value, mask);
  if (op.writesAccumulator) storeQwords(thread, op, op.accumulator, value, mask);
  if (!op.setsFlag) return;
  const I64 holds = isSigned(op.dst.type) ? compare(op.condition, std::bit_cast<I64>(value), I64{})
                                          : compare(op.condition, value, U64{});
  storeFlag(thread, op, toBits(convert<I32>(holds)), mask);
}

U64 source(const Thread& thread, const Op& op, unsigned index) {
  return std::bit_cast<U64>(loadWide(thread, op, index));
}

// For results that wrap round.
template <auto kFunction>
void run(Thread& thread, const Op& op) {
  const uint32_t mask = enabledLanes(thread, op);
  if (mask == 0) return;
  if constexpr (std::is_invocable_v<decltype(kFunction), U64>) {
    finish(thread, op, kFunction(source(thread, op, 0)), mask);
  } else {
    finish(thread, op, kFunction(source(thread, op, 0), source(thread, op, 1)), mask);
  }
}

void runShiftRight(Thread& thread, const Op& op) {
  const uint32_t mask = enabledLanes(thread, op);
  if (mask == 0) return;
  const U64 value = source(thread, op, 0);
  const U64 count = source(thread, op, 1) & 63;
  const Type type = op.src[0].type;
  finish(thread, op,
         op.opcode == Opcode::Asr && isSigned(type)
             ? std::bit_cast<U64>(std::bit_cast<I64>(value) >> std::bit_cast<I64>(count))
             : (value & ~uint64_t{0} >> (64 - 8 * isa::sizeOf(type))) >> count,
         mask);
}

void runSelect(Thread& thread, const Op& op) {
  const uint32_t mask = executingLanes(thread, op);
  if (mask == 0) return;
  const uint32_t first = op.predicate == isa::Predicate::None ? ~0U : predicateLanes(thread, op);
  finish(thread, op, convert<I64>(fromBits(first)) ? source(thread, op, 0) : source(thread, op, 1),
         mask);
}

ExactLanes loadExact(const Thread& thread, const Op& op, unsigned index) {
  const Place& place = op.src[index];
  const I64 bits = loadWide(thread, op, index);
  // With a modifier or without a sign, a qword's value can need a 65th bit.
  const bool isMagnitude = place.type == Type::UQ || (place.type == Type::Q && place.abs);
  const bool negates = place.negate && (isMagnitude || place.type == Type::Q);
  ExactLanes value;
  for (unsigned lane = 0; lane < op.size; ++lane) {
    const uint64_t before = negates ? -static_cast<uint64_t>(bits[lane]) : bits[lane];
    const __int128 plain = isMagnitude ? __int128{before} : __int128{static_cast<int64_t>(before)};
    value[lane] = negates ? -plain : plain;
  }
  return value;
}

// Rounds once, in the host's current direction: the bits that are shifted out leave a trace.
template <class Real>
Real toReal(__int128 value) {
  if (value == static_cast<int64_t>(value)) return static_cast<Real>(static_cast<int64_t>(value));
  return static_cast<Real>(static_cast<int64_t>(value >> 2) | ((value & 3) != 0 ? 1 : 0)) * 4;
}

template <class Real, auto kFinish>
void runConvert(Thread& thread, const Op& op) {
  const uint32_t mask = enabledLanes(thread, op);
  if (mask == 0) return;
  const ExactLanes value = loadExact(thread, op, 0);
  Lanes<Real> result{};
  forEachLane(mask, [&](unsigned lane) { result[lane] = toReal<Real>(value[lane]); });
  kFinish(thread, op, result, mask);
}

// Comparisons, and results that saturate.
void runExact(Thread& thread, const Op& op) {
  const uint32_t mask = accessedLanes(thread, op);
  if (mask == 0) return;
  ExactLanes a = loadExact(thread, op, 0);
  if (op.opcode == Opcode::Mov) return finishExact(thread, op, a, mask);
  const ExactLanes b = loadExact(thread, op, 1);
  if (op.opcode == Opcode::Add) {
    forEachLane(mask, [&](unsigned lane) { a[lane] += b[lane]; });
    return finishExact(thread, op, a, mask);
  }
  I32 order{};
  forEachLane(mask,
              [&](unsigned lane) { order[lane] = a[lane] < b[lane] ? -1 : a[lane] != b[lane]; });
  const I32 holds = op.condition == isa::Condition::None ? fromBits(predicateLanes(thread, op))
                                                         : compare(op.condition, order, I32{});
  if (op.opcode != Opcode::Sel) return storeComparison(thread, op, holds, mask);
  forEachLane(mask & ~toBits(holds), [&](unsigned lane) { a[lane] = b[lane]; });
  finishExact(thread, op, a, mask);
}

}  // namespace

void finishExact(Thread& thread, const Op& op, const ExactLanes& value, uint32_t mask) {
  const __int128 count = __int128{1} << 8 * isa::sizeOf(op.dst.type);
  const __int128 low = isSigned(op.dst.type) ? -count / 2 : 0;
  const bool clamps = op.saturate || isFloat(op.src[0].type);
  U64 bits{};
  forEachLane(mask, [&](unsigned lane) {
    bits[lane] = clamps ? std::clamp(value[lane], low, low + count - 1) : value[lane];
  });
  finish(thread, op, bits, mask);
}

Handler qwordHandler(const Op& op) {
  if (isFloat(op.dst.type) && !op.rawBits && op.opcode == Opcode::Mov) {
    return op.dst.type == Type::DF ? runConvert<double, finishDouble>
                                   : runConvert<float, finishFloat>;
  }
  switch (op.opcode) {
    case Opcode::Mov: return op.saturate ? runExact : run<[](U64 a) { return a; }>;
    case Opcode::Add: return op.saturate ? runExact : run<[](U64 a, U64 b) { return a + b; }>;
    case Opcode::Sel:
      return op.saturate || op.condition != isa::Condition::None ? runExact : runSelect;
    case Opcode::Cmp:
    case Opcode::Cmpn: return runExact;
    default: break;
  }
  if (op.saturate) return nullptr;
  switch (op.opcode) {
    case Opcode::Movi: return run<[](U64 a) { return a; }>;
    case Opcode::Not: return run<[](U64 a) { return ~a; }>;
    case Opcode::And: return run<[](U64 a, U64 b) { return a & b; }>;
    case Opcode::Or: return run<[](U64 a, U64 b) { return a | b; }>;
    case Opcode::Xor: return run<[](U64 a, U64 b) { return a ^ b; }>;
    case Opcode::Mul: return run<[](U64 a, U64 b) { return a * b; }>;
    case Opcode::Shl: return run<[](U64 a, U64 b) { return a << (b & 63); }>;
    case Opcode::Shr:
    case Opcode::Asr: return runShiftRight;
    case Opcode::Rol: return run<[](U64 a, U64 b) { return a << (b & 63) | a >> (-b & 63); }>;
    case Opcode::Ror: return run<[](U64 a, U64 b) { return a >> (b & 63) | a << (-b & 63); }>;
    default: return nullptr;
  }
}

}  // namespace zeppole::sim
