// Integers of more than 64 bits. OpenCL C has none, but LLVM forms them from products and from
// vectors, so these are the operations that it then uses.
#include <llvm/IR/Operator.h>

#include "backend/front/select/selector.h"

namespace zeppole::front {

using namespace llvm;
using ir::immediate;

// The value's dwords, with as many more above them as `count` asks for.
Selector::Parts Selector::extendHuge(const Value* value, unsigned count, bool isSigned) {
  Parts dwords(partsOf(value));
  const unsigned topBits = (value->getType()->getIntegerBitWidth() - 1) % 32 + 1;
  if (topBits == 1 && dwords.size() > 1)
    dwords.back() = ints_.resize({dwords.back()}, 1, false).low;
  dwords.back() = ints_.extend({dwords.back(), {}, topBits}, isSigned).low;
  dwords.resize(count, isSigned ? b_.asr(dwords.back(), immediate(31)) : ir::kFalse);
  return dwords;
}

// The highest dwords that differ decide.
ir::Operand Selector::compareHuge(const ICmpInst& compare) {
  const unsigned count = countParts(compare.getOperand(0)->getType());
  const Parts x = extendHuge(compare.getOperand(0), count, compare.isSigned());
  const Parts y = extendHuge(compare.getOperand(1), count, compare.isSigned());
  Operand holds = compare.isTrueWhenEqual() ? ir::kTrue : ir::kFalse;
  for (unsigned i = 0; i < count; ++i) {
    const bool isSigned = compare.isSigned() && i + 1 == count;
    holds = b_.select(ints_.compare(ir::Condition::Eq, false, {x[i]}, {y[i]}), holds,
                      ints_.compare(conditionOf(compare.getPredicate()), isSigned, {x[i]}, {y[i]}));
  }
  return holds;
}

Selector::Parts Selector::huge(const User& user) {
  if (user.getType()->isVectorTy()) unsupported(user);
  const unsigned opcode = Operator::getOpcode(&user);
  const Value* first = user.getOperand(0);
  if (Instruction::isCast(opcode)) {
    if (!user.getType()->isIntegerTy() || !first->getType()->isIntegerTy()) unsupported(user);
    Parts dwords = extendHuge(first, countParts(user.getType()), opcode == Instruction::SExt);
    if (user.getType()->isIntegerTy(1)) dwords[0] = ints_.resize({dwords[0]}, 1, false).low;
    return dwords;
  }

  if (const auto* compare = dyn_cast<ICmpInst>(&user)) return {compareHuge(*compare)};

  const unsigned count = countParts(first->getType());
  const Parts x = extendHuge(first, 2 * count + 1, opcode == Instruction::AShr);
  const Parts y = extendHuge(user.getOperand(1), count, false);
  const auto widened = [](Operand dword) { return Int{dword, ir::kFalse, 64}; };
  Parts result(count, ir::kFalse);
  Operand carry = immediate(opcode == Instruction::Sub ? 1 : 0);
  for (unsigned i = 0; i < count; ++i) {
    switch (opcode) {
      case Instruction::And: result[i] = b_.bitAnd(x[i], y[i]); break;
      case Instruction::Or: result[i] = b_.bitOr(x[i], y[i]); break;
      case Instruction::Xor: result[i] = b_.bitXor(x[i], y[i]); break;
      case Instruction::Add:
      case Instruction::Sub: {
        const Operand term = opcode == Instruction::Sub ? b_.bitNot(y[i]) : y[i];
        const Int sum = ints_.add(ints_.add(widened(x[i]), widened(term)), widened(carry));
        result[i] = sum.low;
        carry = sum.high;
        break;
      }
      case Instruction::Mul:
        carry = ir::kFalse;
        for (unsigned j = 0; i + j < count; ++j) {
          const Int product = ints_.multiply(widened(x[i]), widened(y[j]));
          const Int sum = ints_.add(ints_.add(product, widened(result[i + j])), widened(carry));
          result[i + j] = sum.low;
          carry = sum.high;
        }
        break;
      case Instruction::Shl:
      case Instruction::LShr:
      case Instruction::AShr: {
        if (!y[0].isImmediate()) unsupported(user);
        const int distance = static_cast<int>(std::min(y[0].id, 32 * count));
        const int from =
            static_cast<int>(32 * i) + (opcode == Instruction::Shl ? -distance : distance);
        const auto dword = [&](int index) { return Int{index < 0 ? ir::kFalse : x[index]}; };
        result[i] = ints_
                        .funnelShift(dword((from >> 5) + 1), dword(from >> 5),
                                     {immediate(from & 31)}, false)
                        .low;
        break;
      }
      default: unsupported(user);
    }
  }
  return result;
}

}  // namespace zeppole::front
