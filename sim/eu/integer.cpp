// Integer operations whose results 32-bit lanes give exactly. The rest go to wide_integer.cpp.
#include <algorithm>

#include "sim/eu/lanes.h"

namespace zeppole::sim {
namespace {

using isa::Opcode;
using isa::Type;

[[gnu::always_inline]] inline void finish(Thread& thread, const Op& op, U32 value, uint32_t mask) {
  if (op.plainResult) return storeDwords(thread, op.dst.offset, value, mask);
  finishInteger(thread, op, value, mask);
}

template <class Vector, auto kFunction>
void run(Thread& thread, const Op& op) {
  const uint32_t mask = enabledLanes(thread, op);
  if (mask == 0) return;
  finish(thread, op, std::bit_cast<U32>(withSources<Vector>(thread, op, kFunction)), mask);
}

template <class Vector>
void runCompare(Thread& thread, const Op& op) {
  const uint32_t mask = enabledLanes(thread, op);
  if (mask == 0) return;
  const I32 result =
      compare(op.condition, load<Vector>(thread, op, 0), load<Vector>(thread, op, 1));
  storeComparison(thread, op, result, mask);
}

template <class Vector>
void runChoose(Thread& thread, const Op& op) {
  const uint32_t mask = enabledLanes(thread, op);
  if (mask == 0) return;
  const auto a = load<Vector>(thread, op, 0);
  const auto b = load<Vector>(thread, op, 1);
  finish(thread, op, std::bit_cast<U32>(compare(op.condition, a, b) ? a : b), mask);
}

void runSelect(Thread& thread, const Op& op) {
  const uint32_t mask = executingLanes(thread, op);
  if (mask == 0) return;
  const I32 first =
      fromBits(op.predicate == isa::Predicate::None ? ~0U : predicateLanes(thread, op));
  finish(thread, op, first ? load(thread, op, 0) : load(thread, op, 1), mask);
}

void runTruthTable(Thread& thread, const Op& op) {
  const uint32_t mask = enabledLanes(thread, op);
  if (mask == 0) return;
  finish(thread, op, lookUpBits(op, load(thread, op, 0), load(thread, op, 1), load(thread, op, 2)),
         mask);
}

template <class Vector>
void runConvert(Thread& thread, const Op& op) {
  const uint32_t mask = enabledLanes(thread, op);
  if (mask == 0) return;
  const auto value = load<Vector>(thread, op, 0);
  if constexpr (std::is_same_v<Vector, U32>) {
    finishFloat(thread, op, unsignedToFloats(value), mask);
  } else {
    finishFloat(thread, op, convert<F32>(value), mask);
  }
}

bool hasModifier(const Place& place) { return place.negate || place.abs; }

// Whether the sources' values all fit signed, or all fit unsigned, 32-bit lanes.
bool fitSigned(const Op& op) {
  return std::ranges::all_of(op.src, [](const Place& place) {
    if (place.layout == Layout::Null) return true;
    if (place.layout == Layout::IntegerAccumulator) return false;
    return isa::sizeOf(place.type) < 4 || (place.type == Type::D && !hasModifier(place));
  });
}
bool fitUnsigned(const Op& op) {
  return std::ranges::all_of(op.src, [](const Place& place) {
    if (place.layout == Layout::Immediate && static_cast<int32_t>(place.immediate) >= 0)
      return true;
    return place.layout != Layout::IntegerAccumulator && !isSigned(place.type) && !place.negate;
  });
}

Handler bySign(const Op& op, Handler ifSigned, Handler ifUnsigned) {
  if (fitSigned(op)) return ifSigned;
  return fitUnsigned(op) ? ifUnsigned : nullptr;
}

// Whether bits above the 32nd of a source or of the result can be seen.
bool needsWideResult(const Op& op) {
  const auto isWideWord = [&](const Place& place) {
    return place.layout == Layout::IntegerAccumulator &&
           isa::sizeOf(place.type) < isa::sizeOf(op.dst.type);
  };
  return op.saturate || op.writesAccumulator || op.condition == isa::Condition::Overflow ||
         op.dst.layout == Layout::IntegerAccumulator || std::ranges::any_of(op.src, isWideWord);
}

Handler shiftRight(const Op& op) {
  const Place& value = op.src[0];
  if (hasModifier(value) || value.layout == Layout::IntegerAccumulator) return nullptr;
  if (op.opcode == Opcode::Asr && isSigned(value.type)) {
    return run<I32, [](I32 a, I32 b) { return a >> (b & 31); }>;
  }
  if (isSigned(value.type) && value.type != Type::D) return nullptr;
  return run<U32, [](U32 a, U32 b) { return a >> (b & 31); }>;
}

Handler rotate(const Op& op) {
  if (isa::sizeOf(op.src[0].type) != 4) return nullptr;
  return op.opcode == Opcode::Rol
             ? run<U32, [](U32 a, U32 b) { return a << (b & 31) | a >> (-b & 31); }>
             : run<U32, [](U32 a, U32 b) { return a >> (b & 31) | a << (-b & 31); }>;
}

}  // namespace

void finishInteger(Thread& thread, const Op& op, U32 value, uint32_t mask) {
  store(thread, op, op.dst, value, mask);
  if (!op.setsFlag) return;
  const U32 result = truncateTo(op.dst.type, value);
  const I32 holds = isSigned(op.dst.type) ? compare(op.condition, std::bit_cast<I32>(result), I32{})
                                          : compare(op.condition, result, U32{});
  storeFlag(thread, op, toBits(holds), mask);
}

Handler integerHandler(const Op& op) {
  if (needsWideResult(op)) return nullptr;
  if (op.opcode == Opcode::Cmp || op.opcode == Opcode::Cmpn) {
    return bySign(op, runCompare<I32>, runCompare<U32>);
  }
  if (isFloat(op.dst.type) && !op.rawBits) {
    return op.opcode == Opcode::Mov ? bySign(op, runConvert<I32>, runConvert<U32>) : nullptr;
  }
  switch (op.opcode) {
    case Opcode::Mov:
    case Opcode::Movi: return run<U32, [](U32 a) { return a; }>;
    case Opcode::Not: return run<U32, [](U32 a) { return ~a; }>;
    case Opcode::And: return run<U32, [](U32 a, U32 b) { return a & b; }>;
    case Opcode::Or: return run<U32, [](U32 a, U32 b) { return a | b; }>;
    case Opcode::Xor: return run<U32, [](U32 a, U32 b) { return a ^ b; }>;
    case Opcode::Add: return run<U32, [](U32 a, U32 b) { return a + b; }>;
    case Opcode::Add3: return run<U32, [](U32 a, U32 b, U32 c) { return a + b + c; }>;
    case Opcode::Bfn: return runTruthTable;
    case Opcode::Mul: return run<U32, [](U32 a, U32 b) { return a * b; }>;
    case Opcode::Mad: return run<U32, [](U32 a, U32 b, U32 c) { return a + b * c; }>;
    case Opcode::Shl: return run<U32, [](U32 a, U32 b) { return a << (b & 31); }>;
    case Opcode::Shr:
    case Opcode::Asr: return shiftRight(op);
    case Opcode::Rol:
    case Opcode::Ror: return rotate(op);
    case Opcode::Sel:
      if (op.condition == isa::Condition::None) return runSelect;
      return bySign(op, runChoose<I32>, runChoose<U32>);
    default: return nullptr;
  }
}

}  // namespace zeppole::sim
