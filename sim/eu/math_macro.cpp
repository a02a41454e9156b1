// math.invm, math.rsqtm and madm, the steps of a correctly rounded quotient or square root.
//
// An operand that names an mme register has a wider exponent than its type, so that no step
// overflows or underflows. Here the mme register holds a power of two to scale the operand by.
// The first approximation is the nearest value of the type; how close silicon's is, is not
// published.
#include <cfenv>
#include <cmath>

#include "sim/eu/kernel.h"
#include "sim/eu/real.h"

namespace zeppole::sim {
namespace {

using isa::kNoMacro;
using isa::MathFunction;

// Has the range of every step, and eleven bits more than a double.
using Extended = long double;

template <class Real>
struct Scaled {
  Real value;
  int exponent = 0;

  Extended extended() const { return std::ldexp(Extended{value}, exponent); }
};

// Far enough inside the type's range that a product or sum loses nothing to its limits.
template <class Real>
bool isModerate(Real value) {
  constexpr Real kLimit = sizeof(Real) == 4 ? 0x1p70 : 0x1p900;
  return std::abs(value) > 1 / kLimit && std::abs(value) < kLimit;
}

// An inexact result is made odd, so that rounding it again is as good as rounding once.
Extended multiplyAddToOdd(Extended a, Extended b, Extended c, int direction) {
  const volatile Extended factor = a;
  const auto rounding = [&](int mode) {
    std::fesetround(mode);
    const volatile Extended result = std::fma(factor, b, c);
    return result;
  };
  const Extended low = rounding(FE_DOWNWARD);
  const Extended high = rounding(FE_UPWARD);
  std::fesetround(direction);
  if (low == high) return direction == FE_DOWNWARD ? low : high;
  uint8_t lowest = 0;
  std::memcpy(&lowest, &low, 1);
  return lowest % 2 == 1 ? low : high;
}

template <class Real>
Scaled<Real> narrow(Extended value, bool keepsRange) {
  int exponent = 0;
  if (keepsRange && std::isfinite(value) && !isModerate(static_cast<Real>(value))) {
    value = std::frexp(value, &exponent);
  }
  const volatile Real rounded = static_cast<Real>(value);
  return {rounded, exponent};
}

template <class Real>
Scaled<Real> multiplyAdd(const Thread& thread, const std::array<Scaled<Real>, 3>& sources,
                         bool keepsRange) {
  const auto& [c, a, b] = sources;
  if (a.exponent == 0 && b.exponent == 0 && c.exponent == 0) {
    const Real result = std::fma(a.value, b.value, c.value);
    const bool isExactZero =
        result == 0 && (a.value == 0 || b.value == 0 || isModerate(a.value * b.value));
    if (!keepsRange || isModerate(result) || isExactZero) return {result};
  }
  constexpr int kDirections[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  const int direction = kDirections[(thread.control() & kRoundingField) >> 4];
  const Scaled<Real> result = narrow<Real>(
      multiplyAddToOdd(a.extended(), b.extended(), c.extended(), direction), keepsRange);
  std::fesetround(FE_TONEAREST);
  setHostFloatMode(thread.control() | kFloatDenormals);
  return result;
}

bool isOrdinary(double value) { return std::isfinite(value) && value != 0; }

template <class Real>
void run(Thread& thread, const Op& op, uint32_t mask) {
  const isa::Inst& inst = op.origin->inst;
  std::array<F64, 3> values{};
  for (unsigned i = 0; i < inst.sourceCount(); ++i) values[i] = loadDoubles(thread, op, i);
  const auto exponent = [&](const isa::Operand& operand, unsigned lane) -> int16_t& {
    return thread.macroExponents[operand.macro][op.firstLane + lane];
  };
  const bool keepsRange = inst.dst.macro != kNoMacro;
  F64 results{};
  uint32_t finals = 0;
  forEachLane(mask, [&](unsigned lane) {
    std::array<Scaled<Real>, 3> sources{};
    for (unsigned i = 0; i < inst.sourceCount(); ++i) {
      const isa::Operand& source = inst.src[i];
      sources[i] = {static_cast<Real>(values[i][lane]),
                    source.macro == kNoMacro ? 0 : exponent(source, lane)};
    }
    const Real a = sources[0].value;
    const Real b = sources[1].value;
    Scaled<Real> result{};
    if (inst.math == MathFunction::InvMacro) {
      const bool isFinal = !isOrdinary(a) || !isOrdinary(b);
      int scale = 0;
      const Real fraction = isModerate(b) ? b : std::frexp(b, &scale);
      result = isFinal ? Scaled<Real>{a / b} : Scaled<Real>{1 / fraction, -scale};
      finals |= (isFinal ? 1U : 0U) << lane;
    } else if (inst.math == MathFunction::RsqrtMacro) {
      const bool isFinal = !isOrdinary(a) || a < 0;
      result = {isFinal ? std::sqrt(a) : static_cast<Real>(1 / std::sqrt(Extended{a}))};
      finals |= (isFinal ? 1U : 0U) << lane;
    } else {
      result = multiplyAdd(thread, sources, keepsRange);
    }
    results[lane] = result.value;
    if (keepsRange) exponent(inst.dst, lane) = static_cast<int16_t>(result.exponent);
  });
  finishDouble(thread, op, results, mask);
  if (inst.opcode == isa::Opcode::Math) storeFlag(thread, op, finals, mask);
}

}  // namespace

void runMathMacro(Thread& thread, const Op& op) {
  const uint32_t mask = enabledLanes(thread, op);
  if (mask == 0) return;
  const KeptDenormals kept(thread);
  op.dst.type == isa::Type::DF ? run<double>(thread, op, mask) : run<float>(thread, op, mask);
}

}  // namespace zeppole::sim
