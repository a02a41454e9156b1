#include "backend/front/select/integers.h"

#include <bit>
#include <stdexcept>
#include <utility>

namespace zeppole::front {

using namespace ir;

namespace {

constexpr Type typeOf(bool isSigned) { return isSigned ? Type::D : Type::UD; }
constexpr unsigned containerOf(const Int& x) { return x.bits > 32 ? 64 : 32; }

}  // namespace

Operand Integers::extend(Operand dword, unsigned bits, bool isSigned) {
  if (!isSigned) return b_.bitAnd(dword, immediate(lowMask(bits)));
  if (bits == 8 || bits == 16) return b_.convert(Type::D, dword.as(bits == 8 ? Type::B : Type::W));
  const Operand spare = immediate(32 - bits);
  return b_.asr(b_.shl(dword, spare), spare);
}

Int Integers::extend(Int x, bool isSigned) {
  if (x.isWide()) {
    x.high = extend(x.high, x.bits - 32, isSigned);
  } else if (x.bits != 1 || !isSigned) {
    x.low = extend(x.low, x.bits, isSigned);
  }
  return x;
}

Int Integers::finish(Int x) {
  if (x.bits == 1) x.low = b_.compare(Condition::Ne, Type::UD, extend(x.low, 1, false), kFalse);
  return x;
}

Int Integers::resize(Int x, unsigned bits, bool isSigned) {
  if (bits == x.bits) return x;
  if (bits > x.bits) x = extend(x, isSigned);
  if (bits > 32 && !x.isWide()) x.high = isSigned ? b_.asr(x.low, immediate(31)) : kFalse;
  x.bits = bits;
  return finish(x);
}

// A carry or a borrow is a truth value, and so counts as minus one.
Int Integers::add(Int x, Int y) {
  const Operand low = b_.add(x.low, y.low);
  if (!x.isWide()) return finish({low, {}, x.bits});
  const Kernel& kernel = b_.kernel();
  const bool mayCarry =
      !x.low.is(0) && !y.low.is(0) && std::max(kernel.bitsOf(x.low), kernel.bitsOf(y.low)) == 32;
  const Operand carry = mayCarry ? b_.compare(Condition::Lt, Type::UD, low, y.low) : kFalse;
  return {low, b_.subtract(b_.add(x.high, y.high), carry), x.bits};
}

Int Integers::subtract(Int x, Int y) {
  const Operand low = b_.subtract(x.low, y.low);
  if (!x.isWide()) return finish({low, {}, x.bits});
  const Operand borrow = b_.compare(Condition::Lt, Type::UD, x.low, y.low);
  return {low, b_.add(b_.subtract(x.high, y.high), borrow), x.bits};
}

bool Integers::isSignExtension(Int x) const {
  if (x.high.is(0)) return b_.kernel().bitsOf(x.low) < 32;
  if (x.high.is(~0U)) return x.low.isImmediate() && x.low.id >= kSignBit;
  const Inst* def = b_.kernel().defOf(x.high, Op::Asr);
  return def != nullptr && def->source[0].sameSource(x.low) && def->source[1].is(31);
}

Int Integers::multiply(Int x, Int y) {
  if (!x.isWide()) return finish({b_.multiply(x.low, y.low), {}, x.bits});
  if (x.low.isImmediate()) std::swap(x, y);
  if (y.high.is(0) && y.low.isImmediate() && std::has_single_bit(y.low.id)) {
    return shift(Op::Shl, x, constant(std::countr_zero(y.low.id), 32));
  }
  const Operand low = b_.multiply(x.low, y.low);
  if (isSignExtension(x) && isSignExtension(y)) {
    return {low, b_.emit(Op::MulHigh, Type::D, {x.low, y.low}), x.bits};
  }
  const Operand cross = b_.add(b_.multiply(x.high, y.low), b_.multiply(x.low, y.high));
  return {low, b_.add(b_.emit(Op::MulHigh, Type::UD, {x.low, y.low}), cross), x.bits};
}

Int Integers::divide(Int x, Int y, bool isSigned, bool remainder) {
  if (x.isWide()) throw std::logic_error("a 64-bit division was not lowered");
  const auto function =
      remainder ? isa::MathFunction::IntRemainder : isa::MathFunction::IntQuotient;
  return finish(
      {b_.math(function, typeOf(isSigned), {extend(x, isSigned).low, extend(y, isSigned).low}),
       {},
       x.bits});
}

Int Integers::bitwise(Op op, Int x, Int y) {
  return {b_.emit(op, Type::UD, {x.low, y.low}),
          x.isWide() ? b_.emit(op, Type::UD, {x.high, y.high}) : Operand{}, x.bits};
}

Int Integers::shift(Op op, Int x, Int count) {
  if (x.bits == 1) return x;
  const bool isSigned = op == Op::Asr;
  if (op != Op::Shl) x = extend(x, isSigned);
  // The hardware reads only the low five bits of a count.
  const Operand amount = count.bits < 6 ? extend(count, false).low : count.low;
  if (x.isWide()) return shiftWide(op, x, amount);
  return {b_.emit(op, typeOf(isSigned), {x.low, amount}), {}, x.bits};
}

// Bits leave `from` and enter `into`. From a count of 32 on, `from` takes the place of `into`.
Int Integers::shiftWide(Op op, Int x, Operand count) {
  const bool left = op == Op::Shl;
  const Operand from = left ? x.low : x.high;
  const Operand into = left ? x.high : x.low;
  const auto onward = [&](Operand dword, Operand by) {
    return left ? b_.shl(dword, by) : b_.shr(dword, by);
  };
  const auto back = [&](Operand dword, Operand by) {
    return left ? b_.shr(dword, by) : b_.shl(dword, by);
  };

  const Operand shifted = b_.emit(op, typeOf(op == Op::Asr), {from, count});
  const Operand fill = op == Op::Asr ? b_.asr(from, immediate(31)) : kFalse;
  const Operand far = b_.compare(Condition::Ne, Type::UD, b_.bitAnd(count, immediate(32)), kFalse);
  // In two steps, because a count of 32 would be taken for 0.
  const Operand crossing = back(back(from, immediate(1)), b_.bitNot(count));
  const Operand newFrom = b_.select(far, fill, shifted);
  const Operand newInto = b_.select(far, shifted, b_.bitOr(onward(into, count), crossing));
  return left ? Int{newFrom, newInto, x.bits} : Int{newInto, newFrom, x.bits};
}

Operand Integers::compare(Condition condition, bool isSigned, Int x, Int y) {
  x = extend(x, isSigned);
  y = extend(y, isSigned);
  const bool equality = condition == Condition::Eq || condition == Condition::Ne;
  if (!x.isWide() || (isSignExtension(x) && isSignExtension(y))) {
    return b_.compare(condition, typeOf(isSigned), x.low, y.low);
  }
  if (x.high.sameSource(y.high)) return b_.compare(condition, Type::UD, x.low, y.low);
  if (equality && y.low.is(0) && y.high.is(0)) {
    return b_.compare(condition, Type::UD, b_.bitOr(x.low, x.high), kFalse);
  }
  // A sign test needs only the high dword.
  if ((y.low.is(0) && (condition == Condition::Lt || condition == Condition::Ge)) ||
      (y.low.is(~0U) && (condition == Condition::Gt || condition == Condition::Le))) {
    return b_.compare(condition, typeOf(isSigned), x.high, y.high);
  }
  const Operand low = b_.compare(condition, Type::UD, x.low, y.low);
  const Operand high = b_.compare(condition, typeOf(isSigned), x.high, y.high);
  if (equality) return condition == Condition::Eq ? b_.bitAnd(low, high) : b_.bitOr(low, high);
  return b_.select(b_.compare(Condition::Eq, Type::UD, x.high, y.high), low, high);
}

Int Integers::select(Operand condition, Int x, Int y) {
  return {b_.select(condition, x.low, y.low),
          x.isWide() ? b_.select(condition, x.high, y.high) : Operand{}, x.bits};
}

Int Integers::extreme(Op minOrMax, bool isSigned, Int x, Int y) {
  if (x.isWide() || x.bits == 1) {
    return select(compare(minOrMax == Op::Min ? Condition::Lt : Condition::Gt, isSigned, x, y), x,
                  y);
  }
  return {b_.emit(minOrMax, typeOf(isSigned), {extend(x, isSigned).low, extend(y, isSigned).low}),
          {},
          x.bits};
}

Int Integers::absolute(Int x) {
  const Int zero = constant(0, x.bits);
  if (x.isWide()) return select(compare(Condition::Lt, true, x, zero), subtract(zero, x), x);
  return finish({b_.convert(Type::D, extend(x, true).low.as(Type::D).absolute()), {}, x.bits});
}

Int Integers::addSaturating(Int x, Int y, bool isSigned, bool subtracting) {
  if (!isSigned && subtracting) return subtract(extreme(Op::Max, false, x, y), y);
  if (x.bits == 32 && !subtracting) {
    Inst sum(Op::Add, typeOf(isSigned), {x.low.as(typeOf(isSigned)), y.low.as(typeOf(isSigned))});
    sum.saturate = true;
    return {b_.emit(sum)};
  }
  const Int result = subtracting ? subtract(x, y) : add(x, y);
  if (!isSigned)
    return select(compare(Condition::Lt, false, result, x), constant(~0ULL, x.bits), result);
  // Without overflow, the result lies on the side of x that the sign of y says.
  const Operand negative = compare(Condition::Lt, true, y, constant(0, x.bits));
  const Operand moved = compare(subtracting ? Condition::Gt : Condition::Lt, true, result, x);
  const Int least = finish(constant(1ULL << (x.bits - 1), x.bits));
  const Int most = constant((1ULL << (x.bits - 1)) - 1, x.bits);
  const Int limit = subtracting ? select(negative, most, least) : select(negative, least, most);
  return select(b_.bitXor(negative, moved), limit, result);
}

// The estimate of the quotient is at most one too small.
Operand Integers::remainder(Operand x, uint32_t divisor) {
  const Operand quotient = b_.emit(Op::MulHigh, Type::UD, {x, immediate(~0U / divisor)});
  const Operand rest = b_.subtract(x, b_.multiply(quotient, immediate(divisor)));
  return smaller(rest, b_.subtract(rest, immediate(divisor)));
}

Int Integers::funnelShift(Int upper, Int lower, Int count, bool left) {
  const unsigned bits = upper.bits;
  if (bits == 32 && upper.low.sameSource(lower.low)) {
    return {b_.emit(Op::Rotate, Type::UD,
                    {upper.low, left ? count.low : b_.subtract(kFalse, count.low)})};
  }
  Operand amount = b_.bitAnd(count.low, immediate(bits - 1));
  if (!std::has_single_bit(bits)) {
    count = extend(count, false);
    amount = remainder(count.low, bits);
    if (count.isWide()) {
      const Operand weight = immediate((1ULL << 32) % bits);
      amount = remainder(b_.add(amount, b_.multiply(remainder(count.high, bits), weight)), bits);
    }
  }
  const Op onward = left ? Op::Shl : Op::Shr;
  const Op back = left ? Op::Shr : Op::Shl;
  if (!left) std::swap(upper, lower);
  if (amount.is(0)) return upper;
  // A variable count takes two steps, because shifting by the whole width is not possible.
  const unsigned first = amount.isImmediate() ? 0 : 1;
  const Int rest{b_.subtract(immediate(bits - first), amount)};
  return bitwise(Op::Or, shift(onward, upper, {amount}),
                 shift(back, shift(back, lower, constant(first, 32)), rest));
}

Int Integers::leadingZeros(Int x) {
  x = extend(x, false);
  Operand count = unary(Op::LeadingZeros, x.low);
  if (x.isWide()) {
    count = b_.select(b_.compare(Condition::Eq, Type::UD, x.high, kFalse),
                      b_.add(count, immediate(32)), unary(Op::LeadingZeros, x.high));
  }
  return finish({b_.subtract(count, immediate(containerOf(x) - x.bits)), kFalse, x.bits});
}

Int Integers::trailingZeros(Int x) {
  Operand index = unary(Op::LowestBit, x.low);
  if (x.isWide()) index = smaller(index, b_.bitOr(unary(Op::LowestBit, x.high), immediate(32)));
  return finish({smaller(index, immediate(x.bits)), kFalse, x.bits});
}

Int Integers::bitCount(Int x) {
  x = extend(x, false);
  const Operand high = x.isWide() ? unary(Op::BitCount, x.high) : kFalse;
  return finish({b_.add(unary(Op::BitCount, x.low), high), kFalse, x.bits});
}

Int Integers::reverseBits(Int x) {
  Int whole{unary(Op::BitReverse, x.isWide() ? x.high : x.low), unary(Op::BitReverse, x.low),
            containerOf(x)};
  whole = shift(Op::Shr, whole, constant(whole.bits - x.bits, 32));
  return resize(whole, x.bits, false);
}

Int Integers::reverseBytes(Int x) {
  const auto reverse = [&](Operand dword) {
    const auto part = [&](unsigned rotation, uint32_t mask) {
      return b_.bitAnd(b_.emit(Op::Rotate, Type::UD, {dword, immediate(rotation)}),
                       immediate(mask));
    };
    return b_.bitOr(part(8, 0x00FF00FF), part(24, 0xFF00FF00));
  };
  Int whole{reverse(x.isWide() ? x.high : x.low), reverse(x.low), containerOf(x)};
  whole = shift(Op::Shr, whole, constant(whole.bits - x.bits, 32));
  return resize(whole, x.bits, false);
}

}  // namespace zeppole::front
