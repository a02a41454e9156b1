// What single and double precision have in common. `Real` is F32 or F64.
#pragma once

#include <limits>

#include "sim/eu/lanes.h"

namespace zeppole::sim {

template <class Real>
struct RealFormat {
  using Scalar = std::remove_cvref_t<decltype(Real{}[0])>;
  using Bits = decltype(Real{} < Real{});
  using Word = std::remove_cvref_t<decltype(Bits{}[0])>;
  static constexpr Word kSign = std::numeric_limits<Word>::min();
  static constexpr Word kExponent = std::bit_cast<Word>(std::numeric_limits<Scalar>::infinity());
  static constexpr Word kQuiet = Word{1} << (std::numeric_limits<Scalar>::digits - 2);

  static Bits bits(Real value) { return std::bit_cast<Bits>(value); }
};

template <class Real>
auto isNan(Real value) {
  using Format = RealFormat<Real>;
  return (Format::bits(value) & ~Format::kSign) > Format::kExponent;
}

// Unless cr0.0 has the bit that keeps them.
template <class Real>
Real flushDenormals(const Thread& thread, Real value) {
  using Format = RealFormat<Real>;
  const uint32_t keep = std::is_same_v<Real, F64> ? kDoubleDenormals : kFloatDenormals;
  if ((thread.control() & keep) != 0) return value;
  const auto bits = Format::bits(value);
  return (bits & Format::kExponent) == 0 ? std::bit_cast<Real>(bits & Format::kSign) : value;
}

template <class Real>
Real saturated(Real value) {
  return value > 0 ? (value < 1 ? value : Real{} + 1) : Real{};
}

// Unlike `cmp`, holds wherever the second source is a NaN.
template <class Real>
auto compareForChoice(isa::Condition condition, Real a, Real b) {
  return compare(condition, a, b) | isNan(b);
}

// `cmp` and `cmpn`.
template <class Real>
I32 compareReals(const Op& op, Real a, Real b) {
  return convert<I32>(op.opcode == isa::Opcode::Cmp ? compare(op.condition, a, b)
                                                    : compareForChoice(op.condition, a, b));
}

// `sel` with a condition.
template <class Real>
Real choose(const Thread& thread, isa::Condition condition, Real a, Real b) {
  using Format = RealFormat<Real>;
  if (condition != isa::Condition::Lt && condition != isa::Condition::Ge) {
    return flushDenormals(thread, compare(condition, a, b) ? a : b);
  }
  // Minus zero is the smaller zero.
  const auto first = a == b ? compare(condition, Format::bits(a), Format::bits(b))
                            : compareForChoice(condition, a, b);
  Real result = first ? a : b;
  if ((thread.control() & kSignallingMinMax) != 0) {
    for (const Real source : {b, a}) {
      const auto signals = isNan(source) & ((Format::bits(source) & Format::kQuiet) == 0);
      result = signals ? std::bit_cast<Real>(Format::bits(source) | Format::kQuiet) : result;
    }
  }
  return flushDenormals(thread, result);
}

// `sel` and `csel`, given a function from a source's index to its lanes.
template <class Load>
auto selectReals(const Thread& thread, const Op& op, Load source) {
  using Real = decltype(source(0));
  using Bits = RealFormat<Real>::Bits;
  const Real a = source(0);
  const Real b = source(1);
  if (op.condition == isa::Condition::None) {
    return convert<Bits>(fromBits(predicateLanes(thread, op))) ? a : b;
  }
  if (op.opcode == isa::Opcode::Sel) return choose(thread, op.condition, a, b);
  return compare(op.condition, source(2), Real{}) ? a : b;
}

// While it lives, the host keeps denormals, and so whoever holds it flushes by hand.
class KeptDenormals {
 public:
  explicit KeptDenormals(const Thread& thread) : control_(thread.control()) {
    if ((control_ & kFloatDenormals) == 0) setHostFloatMode(control_ | kFloatDenormals);
  }
  ~KeptDenormals() {
    if ((control_ & kFloatDenormals) == 0) setHostFloatMode(control_);
  }
  KeptDenormals(const KeptDenormals&) = delete;

 private:
  uint32_t control_;
};

// A source of any floating-point type, modified and flushed.
F64 loadDoubles(const Thread& thread, const Op& op, unsigned index);

}  // namespace zeppole::sim
