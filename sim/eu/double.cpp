// Double precision, and the conversions from floating point that have an operand of eight bytes.
#include <algorithm>
#include <cmath>

#include "sim/eu/real.h"

namespace zeppole::sim {
namespace {

using isa::Opcode;
using isa::Type;

F64 modified(const Thread& thread, const Place& place, U64 bits) {
  constexpr uint64_t kSignBit = uint64_t{1} << 63;
  if (place.abs) bits &= ~kSignBit;
  if (place.negate) bits ^= kSignBit;
  return flushDenormals(thread, std::bit_cast<F64>(bits));
}

// The addend of `mac` comes as a third source.
template <auto kFunction>
void run(Thread& thread, const Op& op) {
  const uint32_t mask = enabledLanes(thread, op);
  if (mask == 0) return;
  const KeptDenormals kept(thread);
  const auto source = [&](unsigned index) { return loadDoubles(thread, op, index); };
  if constexpr (std::is_invocable_v<decltype(kFunction), F64>) {
    finishDouble(thread, op, kFunction(source(0)), mask);
  } else if constexpr (std::is_invocable_v<decltype(kFunction), F64, F64>) {
    finishDouble(thread, op, kFunction(source(0), source(1)), mask);
  } else {
    const F64 third = op.opcode == Opcode::Mac
                          ? modified(thread, op.accumulator, loadQwords(thread, op, op.accumulator))
                          : source(2);
    finishDouble(thread, op, kFunction(source(0), source(1), third), mask);
  }
}

void runCompare(Thread& thread, const Op& op) {
  const uint32_t mask = enabledLanes(thread, op);
  if (mask == 0) return;
  const KeptDenormals kept(thread);
  storeComparison(thread, op,
                  compareReals(op, loadDoubles(thread, op, 0), loadDoubles(thread, op, 1)), mask);
}

void runSelect(Thread& thread, const Op& op) {
  const uint32_t mask = accessedLanes(thread, op);
  if (mask == 0) return;
  const KeptDenormals kept(thread);
  const auto source = [&](unsigned index) { return loadDoubles(thread, op, index); };
  finishDouble(thread, op, selectReals(thread, op, source), mask);
}

}  // namespace

F64 loadDoubles(const Thread& thread, const Op& op, unsigned index) {
  const Place& place = op.src[index];
  if (place.type == Type::DF) return modified(thread, place, loadQwords(thread, op, place));
  return convert<F64>(flushDenormals(thread, load<F32>(thread, op, index)));
}

void finishDouble(Thread& thread, const Op& op, F64 value, uint32_t mask) {
  if (op.dst.type == Type::DF) {
    value = flushDenormals(thread, op.saturate ? saturated(value) : value);
    storeQwords(thread, op, op.dst, std::bit_cast<U64>(value), mask);
    if (op.writesAccumulator)
      storeQwords(thread, op, op.accumulator, std::bit_cast<U64>(value), mask);
    if (op.setsFlag)
      storeFlag(thread, op, toBits(convert<I32>(compare(op.condition, value, F64{}))), mask);
  } else if (isFloat(op.dst.type)) {
    finishFloat(thread, op, flushDenormals(thread, convert<F32>(value)), mask);
  } else {
    if ((thread.control() & kIntegerRounding) != 0) value = __builtin_elementwise_nearbyint(value);
    ExactLanes whole;
    forEachLane(mask, [&](unsigned lane) {
      const double real = value[lane];
      if (std::abs(real) < 0x1p63) {
        whole[lane] = static_cast<int64_t>(real);
      } else {
        whole[lane] =
            std::isnan(real) ? 0 : static_cast<__int128>(std::clamp(real, -0x1p65, 0x1p65));
      }
    });
    finishExact(thread, op, whole, mask);
  }
}

Handler doubleHandler(const Op& op) {
  switch (op.opcode) {
    case Opcode::Mov:
    case Opcode::Movi: return run<[](F64 a) { return a; }>;
    case Opcode::Add: return run<[](F64 a, F64 b) { return a + b; }>;
    case Opcode::Mul: return run<[](F64 a, F64 b) { return a * b; }>;
    case Opcode::Mad:
      return run<[](F64 c, F64 a, F64 b) { return __builtin_elementwise_fma(a, b, c); }>;
    case Opcode::Mac:
      return run<[](F64 a, F64 b, F64 c) { return __builtin_elementwise_fma(a, b, c); }>;
    case Opcode::Cmp:
    case Opcode::Cmpn: return runCompare;
    case Opcode::Sel:
    case Opcode::Csel: return runSelect;
    default: return nullptr;
  }
}

}  // namespace zeppole::sim
