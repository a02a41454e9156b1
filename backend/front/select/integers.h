// Integers of 1 to 64 bits, in dword operations.
#pragma once

#include "backend/ir/builder.h"

namespace zeppole::front {

// The bits above `bits` are undefined, but for one bit, which is a truth value: all ones or zero.
struct Int {
  ir::Operand low;
  ir::Operand high;  // only if wide
  unsigned bits = 32;

  bool isWide() const { return bits > 32; }
};

class Integers {
 public:
  explicit Integers(ir::Builder& builder) : b_(builder) {}

  static Int constant(uint64_t number, unsigned bits) {
    return {ir::immediate(number), ir::immediate(number >> 32), bits};
  }

  // The same number, with the undefined bits defined.
  Int extend(Int x, bool isSigned);
  Int resize(Int x, unsigned bits, bool isSigned);

  Int add(Int x, Int y);
  Int subtract(Int x, Int y);
  Int multiply(Int x, Int y);
  Int divide(Int x, Int y, bool isSigned, bool remainder);
  Int bitwise(ir::Op op, Int x, Int y);
  Int shift(ir::Op op, Int x, Int count);
  ir::Operand compare(ir::Condition condition, bool isSigned, Int x, Int y);
  Int select(ir::Operand condition, Int x, Int y);

  Int extreme(ir::Op minOrMax, bool isSigned, Int x, Int y);
  Int absolute(Int x);
  Int addSaturating(Int x, Int y, bool isSigned, bool subtracting);
  Int funnelShift(Int upper, Int lower, Int count, bool left);
  Int leadingZeros(Int x);
  Int trailingZeros(Int x);
  Int bitCount(Int x);
  Int reverseBits(Int x);
  Int reverseBytes(Int x);

 private:
  ir::Operand remainder(ir::Operand x, uint32_t divisor);
  ir::Operand extend(ir::Operand dword, unsigned bits, bool isSigned);
  // Makes a one-bit result a truth value again.
  Int finish(Int x);
  bool isSignExtension(Int x) const;
  Int shiftWide(ir::Op op, Int x, ir::Operand count);
  ir::Operand unary(ir::Op op, ir::Operand dword) { return b_.emit(op, ir::Type::UD, {dword}); }
  ir::Operand smaller(ir::Operand x, ir::Operand y) {
    return b_.emit(ir::Op::Min, ir::Type::UD, {x, y});
  }

  ir::Builder& b_;
};

}  // namespace zeppole::front
