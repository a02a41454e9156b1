// The extended math unit. Its true results are not published, only bounds on their error (Tiger
// Lake PRM volume 9, "math"), so each result is moved from the exact one by up to its bound. The
// error depends on the input alone. A result that a float holds exactly is left as it is.
#include <algorithm>
#include <cmath>

#include "sim/eu/fault.h"
#include "sim/eu/kernel.h"
#include "sim/eu/lanes.h"

namespace zeppole::sim {
namespace {

using isa::MathFunction;

constexpr double kLogBound = 0x1p-21;
constexpr double kTrigonometricBound = 0.0008;

double ulpOf(double value) {
  constexpr uint64_t kExponent = 0x7FF0000000000000;
  const auto power = std::bit_cast<double>(std::bit_cast<uint64_t>(value) & kExponent);
  return std::max(power * 0x1p-23, 0x1p-149);
}

// Evenly spread over [-1, 1).
double noise(float input) {
  uint32_t hash = std::bit_cast<uint32_t>(input) * 0x9E3779B1;
  hash = (hash ^ hash >> 15) * 0x85EBCA6B;
  return static_cast<int32_t>(hash ^ hash >> 13) * 0x1p-31;
}

float within(double bound, double exact, float input) {
  const auto nearest = static_cast<float>(exact);
  if (nearest == exact || nearest == 0 || !std::isfinite(nearest)) return nearest;
  const auto moved = static_cast<float>(exact + noise(input) * bound);
  return std::abs(moved - exact) <= bound ? moved : nearest;
}

float withinUlps(double ulps, double exact, float input) {
  return std::copysign(within(ulps * ulpOf(exact), exact, input), static_cast<float>(exact));
}

float evaluate(MathFunction function, float input) {
  const double x = input;
  switch (function) {
    case MathFunction::Inv: return withinUlps(1, 1 / x, input);
    case MathFunction::Sqrt: return withinUlps(1, std::sqrt(x), input);
    case MathFunction::Rsqrt: return withinUlps(3, 1 / std::sqrt(x), input);
    case MathFunction::Exp: return withinUlps(3, std::exp2(x), input);
    case MathFunction::Log: {
      const double exact = std::log2(x);
      return within(kLogBound * std::max(std::abs(exact), 1.0), exact, input);
    }
    case MathFunction::Sin:
      return std::clamp(within(kTrigonometricBound, std::sin(x), input), -1.0F, 1.0F);
    case MathFunction::Cos:
      return std::clamp(within(kTrigonometricBound, std::cos(x), input), -1.0F, 1.0F);
    default: fail("unsupported", "this math function is not modelled");
  }
}

struct Division {
  uint32_t quotient, remainder;
};

// A zero divisor gives the type's most distant value on the dividend's side.
Division divide(uint32_t dividend, uint32_t divisor, bool isSigned) {
  if (!isSigned) {
    return divisor == 0 ? Division{~0U, ~0U} : Division{dividend / divisor, dividend % divisor};
  }
  const int64_t a = static_cast<int32_t>(dividend);
  const int64_t b = static_cast<int32_t>(divisor);
  const uint32_t extreme = a < 0 ? 0x80000000 : 0x7FFFFFFF;
  if (b == 0) return {extreme, extreme};
  return {static_cast<uint32_t>(a / b), static_cast<uint32_t>(a % b)};
}

void runDivision(Thread& thread, const Op& op, MathFunction function, uint32_t mask) {
  const U32 a = load(thread, op, 0);
  const U32 b = load(thread, op, 1);
  U32 quotients{};
  U32 remainders{};
  for (unsigned lane = 0; lane < op.size; ++lane) {
    const Division result = divide(a[lane], b[lane], isSigned(op.src[0].type));
    quotients[lane] = result.quotient;
    remainders[lane] = result.remainder;
  }
  store(thread, op, op.dst, function == MathFunction::IntRemainder ? remainders : quotients, mask);
  if (function == MathFunction::IntDivide) {
    Place second = op.dst;
    second.offset += kRegisterBytes;
    store(thread, op, second, remainders, mask);
  }
}

}  // namespace

void runMath(Thread& thread, const Op& op) {
  const uint32_t mask = enabledLanes(thread, op);
  if (mask == 0) return;
  const MathFunction function = op.origin->inst.math;
  if (function >= MathFunction::IntDivide) return runDivision(thread, op, function, mask);

  // The unit always rounds to nearest, and keeps half denormals.
  const uint32_t control = thread.control();
  thread.write<uint32_t>(kControlAt, (control & ~kRoundingField) | kHalfDenormals);
  setHostFloatMode(thread.control());
  F32 value = load<F32>(thread, op, 0);
  for (uint32_t rest = mask; rest != 0; rest &= rest - 1) {
    const unsigned lane = std::countr_zero(rest);
    value[lane] = evaluate(function, value[lane]);
  }
  finishFloat(thread, op, value, mask);
  thread.write(kControlAt, control);
  setHostFloatMode(control);
}

}  // namespace zeppole::sim
