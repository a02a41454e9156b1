// Operations that work element by element.
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include <cmath>

#include "backend/front/select/selector.h"

namespace zeppole::front {

using namespace llvm;
using ir::Condition;
using ir::Op;

namespace {

Int signOf(const Int& real) { return Integers::constant(1ULL << (real.bits - 1), real.bits); }
Int magnitudeOf(const Int& real) {
  return Integers::constant((1ULL << (real.bits - 1)) - 1, real.bits);
}

}  // namespace

// The relation that an integer or an ordered float predicate names.
Condition Selector::conditionOf(CmpInst::Predicate predicate) {
  switch (predicate) {
    case CmpInst::ICMP_EQ:
    case CmpInst::FCMP_OEQ: return Condition::Eq;
    case CmpInst::ICMP_UGT:
    case CmpInst::ICMP_SGT:
    case CmpInst::FCMP_OGT: return Condition::Gt;
    case CmpInst::ICMP_UGE:
    case CmpInst::ICMP_SGE:
    case CmpInst::FCMP_OGE: return Condition::Ge;
    case CmpInst::ICMP_ULT:
    case CmpInst::ICMP_SLT:
    case CmpInst::FCMP_OLT: return Condition::Lt;
    case CmpInst::ICMP_ULE:
    case CmpInst::ICMP_SLE:
    case CmpInst::FCMP_OLE: return Condition::Le;
    default: return Condition::Ne;
  }
}

ir::Type Selector::floatType(const Value& value) const {
  const Type* type = value.getType()->getScalarType();
  if (type->isDoubleTy() && options_.device.features.fp64) return ir::Type::DF;
  if (!type->isHalfTy() && !type->isFloatTy()) unsupported(value);
  return type->isHalfTy() ? ir::Type::HF : ir::Type::F;
}

// An operation on operands of the result's type. The high half of a double is seen as a float,
// whose sign is in the same place.
Int Selector::real(ir::Inst inst, std::initializer_list<Int> operands) {
  const ir::Type type = inst.result.type;
  if (type != ir::Type::DF) {
    for (const Int& operand : operands) inst.addSource(operand.low.as(type));
    return {b_.emit(inst), {}, 8 * isa::sizeOf(type)};
  }
  inst.inner = std::exchange(inst.op, Op::Wide);
  inst.result.type = ir::Type::UD;
  for (const Int& operand : operands) {
    inst.addSource(operand.low);
    inst.addSource(operand.high.as(ir::Type::F));
  }
  const Parts halves = resultsOf(inst, inst.inner == Op::Compare ? 1 : 2);
  return {halves.front(), halves.back(), 64};
}

Int Selector::nativeInteger(unsigned opcode, Int x, Int y) {
  const ir::Type high = opcode == Instruction::AShr ? ir::Type::D : ir::Type::UD;
  ir::Inst inst(Op::Wide, ir::Type::UD, {x.low, x.high.as(high), y.low, y.high.as(high)});
  switch (opcode) {
    case Instruction::Add: inst.inner = Op::Add; break;
    case Instruction::And: inst.inner = Op::And; break;
    case Instruction::Or: inst.inner = Op::Or; break;
    case Instruction::Xor: inst.inner = Op::Xor; break;
    case Instruction::Shl: inst.inner = Op::Shl; break;
    case Instruction::LShr: inst.inner = Op::Shr; break;
    default: inst.inner = Op::Asr; break;
  }
  const Parts halves = resultsOf(inst, 2);
  return {halves[0], halves[1], 64};
}

Int Selector::convertReal(ir::Type to, ir::Type from, Int x) {
  if (to == ir::Type::DF) {
    const Parts halves = resultsOf({Op::Wide, ir::Type::UD, {x.low.as(from)}}, 2);
    return {halves[0], halves[1], 64};
  }
  if (from == ir::Type::DF)
    return {resultsOf({Op::Wide, to, {x.low, x.high.as(ir::Type::F)}}, 1)[0]};
  return {b_.convert(to, x.low.as(from)), {}, 8 * isa::sizeOf(to)};
}

// Not every GPU can select between doubles.
Int Selector::extreme(Op minOrMax, ir::Type type, Int x, Int y) {
  if (type != ir::Type::DF) return real({minOrMax, type, {}}, {x, y});
  const Operand wins =
      compareFloats(minOrMax == Op::Min ? CmpInst::FCMP_OLT : CmpInst::FCMP_OGT, type, x, y);
  return ints_.select(b_.bitOr(wins, compareFloats(CmpInst::FCMP_UNE, type, y, y)), x, y);
}

Int Selector::arithmetic(const User& user, unsigned index) {
  const unsigned opcode = Operator::getOpcode(&user);
  if (Instruction::isCast(opcode)) return convert(user, index);
  if (const auto* gep = dyn_cast<GEPOperator>(&user)) return advance(*gep, index);
  if (user.getNumOperands() == 0) unsupported(user);
  const Int x = elementOf(user.getOperand(0), index);
  if (opcode == Instruction::FNeg) return ints_.bitwise(Op::Xor, x, signOf(x));
  if (user.getNumOperands() != 2) unsupported(user);
  const Int y = elementOf(user.getOperand(1), index);

  if (nativeIntegers_.contains(&user)) return nativeInteger(opcode, x, y);

  const auto binary = [&](Op op, Int second) {
    ir::Inst inst(op, floatType(user), {});
    inst.contractible = cast<FPMathOperator>(user).hasAllowContract();
    return real(inst, {x, second});
  };
  switch (opcode) {
    case Instruction::Add: return ints_.add(x, y);
    case Instruction::Sub: return ints_.subtract(x, y);
    case Instruction::Mul: return ints_.multiply(x, y);
    case Instruction::UDiv: return ints_.divide(x, y, false, false);
    case Instruction::SDiv: return ints_.divide(x, y, true, false);
    case Instruction::URem: return ints_.divide(x, y, false, true);
    case Instruction::SRem: return ints_.divide(x, y, true, true);
    case Instruction::Shl: return ints_.shift(Op::Shl, x, y);
    case Instruction::LShr: return ints_.shift(Op::Shr, x, y);
    case Instruction::AShr: return ints_.shift(Op::Asr, x, y);
    case Instruction::And: return ints_.bitwise(Op::And, x, y);
    case Instruction::Or:
      // As a sum, it can be regrouped with the rest of an address.
      if (x.bits == 32 && cast<PossiblyDisjointInst>(user).isDisjoint()) return ints_.add(x, y);
      if (x.bits == 64 && cast<PossiblyDisjointInst>(user).isDisjoint()) {
        return {b_.add(x.low, y.low), b_.bitOr(x.high, y.high), x.bits};
      }
      return ints_.bitwise(Op::Or, x, y);
    case Instruction::Xor: return ints_.bitwise(Op::Xor, x, y);
    case Instruction::FAdd: return binary(Op::Add, y);
    case Instruction::FSub: return binary(Op::Add, ints_.bitwise(Op::Xor, y, signOf(y)));
    case Instruction::FMul: return binary(Op::Mul, y);
    case Instruction::ICmp: {
      const auto& compare = cast<ICmpInst>(user);
      return {ints_.compare(conditionOf(compare.getPredicate()), compare.isSigned(), x, y), {}, 1};
    }
    case Instruction::FCmp: {
      const auto& compare = cast<FCmpInst>(user);
      CmpInst::Predicate predicate = compare.getPredicate();
      if (compare.hasNoNaNs() && predicate != CmpInst::FCMP_UNO &&
          predicate != CmpInst::FCMP_TRUE) {
        predicate = CmpInst::getOrderedPredicate(predicate);
        if (predicate == CmpInst::FCMP_ONE) predicate = CmpInst::FCMP_UNE;
      }
      return {compareFloats(predicate, floatType(*user.getOperand(0)), x, y), {}, 1};
    }
    default: unsupported(user);
  }
}

// The hardware's "not equal" holds of a NaN, and its other relations do not.
ir::Operand Selector::compareFloats(CmpInst::Predicate predicate, ir::Type type, Int x, Int y) {
  if (type == ir::Type::HF) {
    // Comparing halves would give a truth value of 16 bits.
    return compareFloats(predicate, ir::Type::F, convertReal(ir::Type::F, type, x),
                         convertReal(ir::Type::F, type, y));
  }
  const auto compare = [&](Condition condition, Int a, Int b) {
    ir::Inst inst(Op::Compare, type, {});
    inst.condition = condition;
    return real(inst, {a, b}).low;
  };
  const auto holds = [&](Condition condition) { return compare(condition, x, y); };
  const auto isNumber = [&](Int a) {
    if (a.isWide() || !a.low.isImmediate()) return compare(Condition::Eq, a, a);
    return std::isnan(std::bit_cast<float>(a.low.id)) ? ir::kFalse : ir::kTrue;
  };
  switch (predicate) {
    case CmpInst::FCMP_FALSE: return ir::kFalse;
    case CmpInst::FCMP_ORD: return b_.bitAnd(isNumber(x), isNumber(y));
    case CmpInst::FCMP_ONE:
      if (!y.isWide() && y.low.is(0))
        return compare(Condition::Gt, ints_.bitwise(Op::And, x, magnitudeOf(x)), y);
      if (!y.isWide() && y.low.is(std::bit_cast<uint32_t>(INFINITY))) return holds(Condition::Lt);
      return b_.bitOr(holds(Condition::Lt), holds(Condition::Gt));
    case CmpInst::FCMP_UNE: return holds(Condition::Ne);
    default: break;
  }
  if (CmpInst::isOrdered(predicate)) return holds(conditionOf(predicate));
  return b_.bitNot(compareFloats(CmpInst::getInversePredicate(predicate), type, x, y));
}

Int Selector::convert(const User& user, unsigned index) {
  const Value& from = *user.getOperand(0);
  const Int x = elementOf(&from, index);
  const unsigned bits = bitsOf(user.getType());
  const unsigned opcode = Operator::getOpcode(&user);
  const bool isSigned =
      opcode == Instruction::SExt || opcode == Instruction::SIToFP || opcode == Instruction::FPToSI;
  const ir::Type integer = isSigned ? ir::Type::D : ir::Type::UD;
  switch (opcode) {
    case Instruction::FPExt:
    case Instruction::FPTrunc:
      if (x.bits + bits == 16 + 64) unsupported(user);
      return convertReal(floatType(user), floatType(from), x);
    case Instruction::SIToFP:
    case Instruction::UIToFP:
      if (x.isWide()) unsupported(user);
      return convertReal(floatType(user), integer, ints_.extend(x, isSigned));
    case Instruction::FPToSI:
    case Instruction::FPToUI:
      if (bits > 32) unsupported(user);
      return ints_.resize(convertReal(integer, floatType(from), x), bits, isSigned);
    default: return ints_.resize(x, bits, isSigned);
  }
}

// The hardware rounds only floats.
ir::Operand Selector::round(Op op, ir::Type type, Operand x) {
  if (type == ir::Type::F) return b_.emit(op, type, {x});
  const Operand whole = round(op, ir::Type::F, b_.convert(ir::Type::F, x.as(type)));
  return b_.convert(type, whole.as(ir::Type::F));
}

Int Selector::intrinsic(const CallInst& call, unsigned index) {
  const auto argument = [&](unsigned position) {
    return elementOf(call.getArgOperand(position), index);
  };
  if (call.arg_empty()) unsupported(call);
  const Int x = argument(0);
  const auto rounded = [&](Op op) {
    if (x.isWide()) unsupported(call);
    return Int{round(op, floatType(call), x.low), {}, x.bits};
  };
  switch (const Intrinsic::ID id = call.getIntrinsicID()) {
    case Intrinsic::expect:
    case Intrinsic::arithmetic_fence: return x;
    case Intrinsic::fma:
    case Intrinsic::fmuladd:
      return real({Op::Mad, floatType(call), {}}, {argument(2), x, argument(1)});
    case Intrinsic::minnum:
    case Intrinsic::minimumnum: return extreme(Op::Min, floatType(call), x, argument(1));
    case Intrinsic::maxnum:
    case Intrinsic::maximumnum: return extreme(Op::Max, floatType(call), x, argument(1));
    case Intrinsic::canonicalize: return extreme(Op::Max, floatType(call), x, x);
    case Intrinsic::floor: return rounded(Op::Floor);
    case Intrinsic::ceil: return rounded(Op::Ceiling);
    case Intrinsic::trunc: return rounded(Op::Truncate);
    case Intrinsic::rint:
    case Intrinsic::nearbyint:
    case Intrinsic::roundeven: return rounded(Op::RoundEven);
    case Intrinsic::fabs: return ints_.bitwise(Op::And, x, magnitudeOf(x));
    case Intrinsic::copysign:
      return ints_.bitwise(Op::Or, ints_.bitwise(Op::And, x, magnitudeOf(x)),
                           ints_.bitwise(Op::And, argument(1), signOf(x)));
    case Intrinsic::fptosi_sat:
    case Intrinsic::fptoui_sat:
      if (bitsOf(call.getType()) != 32) unsupported(call);
      return convertReal(id == Intrinsic::fptosi_sat ? ir::Type::D : ir::Type::UD,
                         floatType(*call.getArgOperand(0)), x);

    case Intrinsic::smin: return ints_.extreme(Op::Min, true, x, argument(1));
    case Intrinsic::smax: return ints_.extreme(Op::Max, true, x, argument(1));
    case Intrinsic::umin: return ints_.extreme(Op::Min, false, x, argument(1));
    case Intrinsic::umax: return ints_.extreme(Op::Max, false, x, argument(1));
    case Intrinsic::abs: return ints_.absolute(x);
    case Intrinsic::ctlz: return ints_.leadingZeros(x);
    case Intrinsic::cttz: return ints_.trailingZeros(x);
    case Intrinsic::ctpop: return ints_.bitCount(x);
    case Intrinsic::bswap: return ints_.reverseBytes(x);
    case Intrinsic::bitreverse: return ints_.reverseBits(x);
    case Intrinsic::fshl:
    case Intrinsic::fshr:
      return ints_.funnelShift(x, argument(1), argument(2), id == Intrinsic::fshl);
    case Intrinsic::sadd_sat: return ints_.addSaturating(x, argument(1), true, false);
    case Intrinsic::uadd_sat: return ints_.addSaturating(x, argument(1), false, false);
    case Intrinsic::ssub_sat: return ints_.addSaturating(x, argument(1), true, true);
    case Intrinsic::usub_sat: return ints_.addSaturating(x, argument(1), false, true);
    case Intrinsic::ptrmask: return ints_.bitwise(Op::And, x, argument(1));
    case Intrinsic::scmp:
    case Intrinsic::ucmp: {
      const auto holds = [&](Condition condition) {
        return ints_.compare(condition, id == Intrinsic::scmp, x, argument(1));
      };
      return ints_.resize({b_.subtract(holds(Condition::Lt), holds(Condition::Gt))},
                          bitsOf(call.getType()), true);
    }
    default: unsupported(call);
  }
}

}  // namespace zeppole::front
