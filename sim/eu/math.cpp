// The extended math unit. Its true results are not published, only bounds on their error (Tiger
// Lake PRM volume 9, "math"), so each result is moved from the exact one by up to its bound. The
// error depends on the input alone. A result that a float holds exactly is left as it is.
#include <cmath>

#include "sim/eu/fault.h"
#include "sim/eu/kernel.h"
#include "sim/eu/lanes.h"

namespace zeppole::sim {
namespace {

using isa::MathFunction;

constexpr double kLogBound = 0x1p-21;
constexpr double kTrigonometricBound = 0.0008;

F64 magnitude(F64 value) { return __builtin_elementwise_abs(value); }

F64 ulpOf(F64 value) {
  const auto power = std::bit_cast<F64>(std::bit_cast<I64>(value) & 0x7FF0000000000000);
  return power > 0x1p-126 ? power * 0x1p-23 : F64{} + 0x1p-149;
}

// Evenly spread over [-1, 1).
F64 noise(F32 input) {
  U32 hash = std::bit_cast<U32>(input) * 0x9E3779B1;
  hash = (hash ^ hash >> 15) * 0x85EBCA6B;
  return convert<F64>(std::bit_cast<I32>(hash ^ hash >> 13)) * 0x1p-31;
}

F32 within(F64 bound, F64 exact, F32 input) {
  const F32 nearest = convert<F32>(exact);
  const F32 moved = convert<F32>(exact + noise(input) * bound);
  const I64 mayMove =
      (convert<F64>(nearest) != exact) & (magnitude(convert<F64>(moved) - exact) <= bound);
  const I32 isOrdinary = (nearest != 0) & (__builtin_elementwise_abs(nearest) < INFINITY);
  return (convert<I32>(mayMove) & isOrdinary) ? moved : nearest;
}

F32 withinUlps(double ulps, F64 exact, F32 input) {
  return __builtin_elementwise_copysign(within(ulps * ulpOf(exact), exact, input),
                                        convert<F32>(exact));
}

// The unit has no bounds of its own for these two, which it composes from the others.
F32 divideOrRaise(MathFunction function, F32 first, F32 second, uint32_t mask) {
  const F64 x = convert<F64>(first);
  const F64 y = convert<F64>(second);
  const F32 both = std::bit_cast<F32>(std::bit_cast<U32>(first) * 31 + std::bit_cast<U32>(second));
  if (function == MathFunction::FloatDivide) {
    const F64 exact = x / y;
    // A reciprocal that is flushed to zero takes the quotient with it.
    return convert<F32>(1 / y) == 0 ? first * convert<F32>(1 / y) : withinUlps(2, exact, both);
  }
  F64 exact{};
  F64 ulps{};
  forEachLane(mask, [&](unsigned lane) {
    exact[lane] = std::pow(std::abs(x[lane]), y[lane]);
    ulps[lane] = 3 + std::abs(std::log2(exact[lane]));
  });
  return __builtin_elementwise_abs(within(ulps * ulpOf(exact), exact, both));
}

F32 evaluate(const Thread& thread, const Op& op, MathFunction function, uint32_t mask) {
  const F32 input = load<F32>(thread, op, 0);
  const F64 x = convert<F64>(input);
  const auto each = [&](double (*exact)(double)) {
    F64 result{};
    forEachLane(mask, [&](unsigned lane) { result[lane] = exact(x[lane]); });
    return result;
  };
  switch (function) {
    case MathFunction::Inv: return withinUlps(1, 1 / x, input);
    case MathFunction::Sqrt: return withinUlps(1, __builtin_elementwise_sqrt(x), input);
    case MathFunction::Rsqrt: return withinUlps(3, 1 / __builtin_elementwise_sqrt(x), input);
    case MathFunction::Exp: return withinUlps(3, each(::exp2), input);
    case MathFunction::Log: {
      const F64 exact = each(::log2);
      return within(kLogBound * (magnitude(exact) > 1 ? magnitude(exact) : F64{} + 1), exact,
                    input);
    }
    case MathFunction::Sin:
    case MathFunction::Cos: {
      const F64 exact = function == MathFunction::Sin ? each(::sin) : each(::cos);
      const F32 moved = within(F64{} + kTrigonometricBound, exact, input);
      return __builtin_elementwise_abs(moved) > 1 ? convert<F32>(exact) : moved;
    }
    case MathFunction::FloatDivide:
    case MathFunction::Pow: return divideOrRaise(function, input, load<F32>(thread, op, 1), mask);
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
    second.offset += thread.context->registerBytes();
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
  finishFloat(thread, op, evaluate(thread, op, function, mask), mask);
  thread.write(kControlAt, control);
  setHostFloatMode(control);
}

}  // namespace zeppole::sim
