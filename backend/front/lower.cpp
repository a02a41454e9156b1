#include "backend/front/lower.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/DivisionByConstantInfo.h>
#include <llvm/Support/KnownBits.h>

#include "backend/front/builtins/call.h"

namespace zeppole::front {
namespace {

using namespace llvm;
using namespace llvm::PatternMatch;

bool isHalf(const Type* type) { return type->getScalarType()->isHalfTy(); }
bool isDouble(const Type* type) { return type->getScalarType()->isDoubleTy(); }

// Each method returns what replaces the instruction, or null if it may stay.
class Lowering {
 public:
  Lowering(Builder& builder, const LowerOptions& options) : b_(builder), options_(options) {}

  Value* lower(Instruction& inst) {
    if (Value* lowered = lowerDouble(b_, inst, options_.device.features.fp64)) return lowered;
    if (auto* intrinsic = dyn_cast<IntrinsicInst>(&inst)) return lowerIntrinsic(*intrinsic);
    switch (inst.getOpcode()) {
      case Instruction::FAdd:
      case Instruction::FSub: return fuse(inst);
      case Instruction::FDiv: return divideFloat(inst);
      case Instruction::FRem: return mathFunction("fmod", inst.operands());
      case Instruction::UDiv:
      case Instruction::SDiv:
      case Instruction::URem:
      case Instruction::SRem: return divideInteger(inst);
      case Instruction::SIToFP: return toFloat(inst, true);
      case Instruction::UIToFP: return toFloat(inst, false);
      case Instruction::FPToSI: return toInteger(inst, true, false);
      case Instruction::FPToUI: return toInteger(inst, false, false);
      case Instruction::Call: return fence(cast<CallInst>(inst));
      case Instruction::Fence:
        emitFence(b_, b_.getInt32(kLocalFence | kGlobalFence | kBeyondGroup));
        return &inst;
      default: return nullptr;
    }
  }

 private:
  Value* asFloat(Value* x) {
    return isHalf(x->getType()) ? b_.CreateFPExt(x, x->getType()->getWithNewType(b_.getFloatTy()))
                                : x;
  }

  // Calls a float function of the library for half or float operands.
  Value* inFloat(StringRef name, ArrayRef<Value*> operands) {
    SmallVector<Value*, 3> floats;
    for (Value* operand : operands) floats.push_back(asFloat(operand));
    return b_.CreateFPTrunc(callPerElement(b_, name, floats[0]->getType(), floats),
                            operands[0]->getType());
  }

  Value* mathFunction(StringRef name, iterator_range<Use*> uses) {
    const SmallVector<Value*, 3> operands(uses);
    std::string mangled = ("_Z" + Twine(name.size()) + name).str();
    for (const Value* operand : operands) {
      const Type* type = operand->getType();
      mangled += type->isIntOrIntVectorTy() ? 'i' : isDouble(type) ? 'd' : 'f';
    }
    return inFloat(mangled, operands);
  }

  // Joins a product and a sum, where the source allows that across statements.
  Value* fuse(Instruction& sum) {
    if (!sum.hasAllowContract()) return nullptr;
    for (const unsigned side : {0, 1}) {
      Value* x = nullptr;
      Value* y = nullptr;
      if (!match(sum.getOperand(side), m_OneUse(m_FMul(m_Value(x), m_Value(y))))) continue;
      if (!cast<FPMathOperator>(sum.getOperand(side))->hasAllowContract()) continue;
      Value* addend = sum.getOperand(1 - side);
      if (sum.getOpcode() == Instruction::FSub) {
        Value*& negated = side == 0 ? addend : x;
        negated = b_.CreateFNeg(negated);
      }
      return b_.CreateIntrinsic(Intrinsic::fmuladd, {sum.getType()}, {x, y, addend});
    }
    return nullptr;
  }

  Value* divideFloat(Instruction& inst) {
    Value* x = inst.getOperand(0);
    Value* y = inst.getOperand(1);
    if (isHalf(inst.getType())) return inFloat("__divide_half", {x, y});
    if (options_.exactDivideSqrt) return inFloat("__divide_exact", {x, y});
    const APFloat* constant = nullptr;
    if (match(y, m_APFloat(constant))) {
      // The two roundings stay within 1.5 ulp.
      const APFloat reciprocal = APFloat::getOne(constant->getSemantics()) / *constant;
      if (reciprocal.isNormal()) return b_.CreateFMul(x, ConstantFP::get(x->getType(), reciprocal));
    }
    if (options_.relaxedMath || inst.hasApproxFunc() || match(x, m_FPOne())) {
      return b_.CreateFMul(x, callPerElement(b_, "__zep_rcp", y->getType(), {y}));
    }
    return inFloat("__divide", {x, y});
  }

  bool fits32(const Value* x, bool isSigned, const DataLayout& layout) {
    // One more sign bit, as INT_MIN / -1 overflows only in 32 bits.
    return isSigned ? ComputeMaxSignificantBits(x, layout) <= 31
                    : computeKnownBits(x, layout).countMaxActiveBits() <= 32;
  }

  Value* mulHigh(Value* x, const APInt& factor, bool isSigned) {
    Type* type = x->getType();
    Value* y = ConstantInt::get(type, factor);
    if (type->getScalarSizeInBits() == 64) {
      return callPerElement(b_, isSigned ? "_Z6mul_hill" : "_Z6mul_himm", type, {x, y});
    }
    Type* wide = type->getExtendedType();
    Value* product =
        b_.CreateMul(b_.CreateIntCast(x, wide, isSigned), b_.CreateIntCast(y, wide, isSigned));
    return b_.CreateTrunc(b_.CreateLShr(product, type->getScalarSizeInBits()), type);
  }

  // Granlund and Montgomery, "Division by invariant integers using multiplication".
  Value* unsignedQuotient(Value* x, const APInt& divisor, const DataLayout& layout) {
    if (divisor.isPowerOf2()) return b_.CreateLShr(x, divisor.logBase2());
    const unsigned zeros =
        std::min(computeKnownBits(x, layout).countMinLeadingZeros(), divisor.countl_zero());
    const auto magic = UnsignedDivisionByConstantInfo::get(divisor, zeros);
    Value* quotient = mulHigh(b_.CreateLShr(x, magic.PreShift), magic.Magic, false);
    if (magic.IsAdd) quotient = b_.CreateAdd(b_.CreateLShr(b_.CreateSub(x, quotient), 1), quotient);
    return b_.CreateLShr(quotient, magic.PostShift);
  }

  Value* signedQuotient(Value* x, const APInt& divisor) {
    const unsigned top = divisor.getBitWidth() - 1;
    if (divisor.isStrictlyPositive() && divisor.isPowerOf2()) {
      Value* bias = b_.CreateAnd(b_.CreateAShr(x, top), divisor - 1);
      return b_.CreateAShr(b_.CreateAdd(x, bias), divisor.logBase2());
    }
    const auto magic = SignedDivisionByConstantInfo::get(divisor);
    Value* quotient = mulHigh(x, magic.Magic, true);
    if (divisor.isStrictlyPositive() && magic.Magic.isNegative())
      quotient = b_.CreateAdd(quotient, x);
    if (divisor.isNegative() && magic.Magic.isStrictlyPositive())
      quotient = b_.CreateSub(quotient, x);
    quotient = b_.CreateAShr(quotient, magic.ShiftAmount);
    return b_.CreateAdd(quotient, b_.CreateLShr(quotient, top));
  }

  Value* divideInteger(Instruction& inst) {
    const auto opcode = static_cast<Instruction::BinaryOps>(inst.getOpcode());
    const bool isSigned = opcode == Instruction::SDiv || opcode == Instruction::SRem;
    const bool remainder = opcode == Instruction::URem || opcode == Instruction::SRem;
    const DataLayout& layout = inst.getDataLayout();
    Value* x = inst.getOperand(0);
    Value* y = inst.getOperand(1);
    Type* type = inst.getType();
    const unsigned bits = type->getScalarSizeInBits();
    const auto inWidth = [&](unsigned width) {
      Type* other = type->getWithNewBitWidth(width);
      Value* result = b_.CreateBinOp(opcode, b_.CreateIntCast(x, other, isSigned),
                                     b_.CreateIntCast(y, other, isSigned));
      return b_.CreateIntCast(result, type, isSigned);
    };
    if (bits > 32 && fits32(x, isSigned, layout) && fits32(y, isSigned, layout)) return inWidth(32);
    if (bits != 32 && bits != 64) return inWidth(bits < 32 ? 32 : 64);

    const APInt* divisor = nullptr;
    Value* quotient = nullptr;
    if (match(y, m_APInt(divisor)) && (isSigned ? divisor->abs() : *divisor).ugt(1)) {
      quotient = isSigned ? signedQuotient(x, *divisor) : unsignedQuotient(x, *divisor, layout);
    } else if (bits == 64) {
      quotient = callPerElement(b_, isSigned ? "__divide_long" : "__divide_ulong", type, {x, y});
    } else if (!options_.device.features.integerDivide) {
      quotient = callPerElement(b_, isSigned ? "__divide_int" : "__divide_uint", type, {x, y});
    } else {
      return nullptr;
    }
    return remainder ? b_.CreateSub(x, b_.CreateMul(quotient, y)) : quotient;
  }

  Value* toFloat(Instruction& inst, bool isSigned) {
    Value* x = inst.getOperand(0);
    Type* single = inst.getType()->getWithNewType(b_.getFloatTy());
    const auto convert = [&](Value* narrow) {
      return isSigned ? b_.CreateSIToFP(narrow, single) : b_.CreateUIToFP(narrow, single);
    };
    // What float cannot hold exactly is infinite in half, so rounding twice does no harm.
    if (isHalf(inst.getType())) return b_.CreateFPTrunc(convert(x), inst.getType());
    if (x->getType()->getScalarSizeInBits() <= 32) return nullptr;
    if (fits32(x, isSigned, inst.getDataLayout())) {
      return convert(b_.CreateTrunc(x, x->getType()->getWithNewBitWidth(32)));
    }
    return callPerElement(b_, isSigned ? "__long_to_float" : "__ulong_to_float", single,
                          {b_.CreateIntCast(x, x->getType()->getWithNewBitWidth(64), isSigned)});
  }

  Value* toInteger(Instruction& inst, bool isSigned, bool saturating) {
    Type* type = inst.getType();
    const unsigned bits = type->getScalarSizeInBits();
    Value* x = inst.getOperand(0);
    if (!isHalf(x->getType()) && (bits == 32 || (bits < 32 && !saturating))) return nullptr;
    x = asFloat(x);
    Type* full = type->getWithNewBitWidth(bits > 32 ? 64 : 32);
    Value* whole =
        bits > 32 ? callPerElement(b_, isSigned ? "__float_to_long" : "__float_to_ulong", full, {x})
                  : b_.CreateIntrinsic(isSigned ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat,
                                       {full, x->getType()}, {x});
    return saturating ? saturate(b_, whole, isSigned, type, isSigned) : b_.CreateTrunc(whole, type);
  }

  // The flags of a fence become a constant. What is written to images is in global memory.
  Value* fence(CallInst& call) {
    const Function* callee = call.getCalledFunction();
    if (callee == nullptr || callee->getName() != "__zep_fence") return nullptr;
    const auto* given = dyn_cast<ConstantInt>(call.getArgOperand(0));
    const uint64_t asked = given != nullptr ? given->getZExtValue() : ~0U;
    unsigned flags = asked & (kLocalFence | kGlobalFence | kImageFence);
    if ((flags & kImageFence) != 0) flags |= kGlobalFence;
    if ((flags & kGlobalFence) != 0) flags |= asked & kBeyondGroup;
    if (flags != 0 && flags == asked) return nullptr;
    if (flags != 0) emitFence(b_, b_.getInt32(flags));
    return &call;
  }

  Value* classify(Value* x, FPClassTest test) {
    Type* type = integerLike(x->getType());
    const fltSemantics& format = x->getType()->getScalarType()->getFltSemantics();
    const APInt infinity = APFloat::getInf(format).bitcastToAPInt();
    const APInt normal = APFloat::getSmallestNormalized(format).bitcastToAPInt();
    const APInt quiet = APFloat::getQNaN(format).bitcastToAPInt();
    const APInt zero(infinity.getBitWidth(), 0);
    const APInt sign = APInt::getSignMask(infinity.getBitWidth());
    // Classes in order of magnitude, each with its first bit pattern.
    const std::pair<FPClassTest, APInt> classes[] = {
        {fcZero, zero},         {fcSubnormal, zero + 1}, {fcNormal, normal}, {fcInf, infinity},
        {fcSNan, infinity + 1}, {fcQNan, quiet},         {fcNone, sign}};
    Value* bits = b_.CreateBitCast(x, type);
    Value* result = nullptr;
    const auto addRanges = [&](Value* value, FPClassTest wanted, const APInt& base) {
      for (size_t first = 0, end = 0; first + 1 < std::size(classes); first = end + 1) {
        for (end = first; (classes[end].first & wanted) != fcNone;) ++end;
        if (end == first) continue;
        Value* distance = b_.CreateSub(value, ConstantInt::get(type, base + classes[first].second));
        Value* inside = b_.CreateICmpULT(
            distance, ConstantInt::get(type, classes[end].second - classes[first].second));
        result = result != nullptr ? b_.CreateOr(result, inside) : inside;
      }
    };
    if (test == fneg(test)) {
      addRanges(b_.CreateAnd(bits, ~sign), test, zero);
    } else {
      addRanges(bits, test & (fcPositive | fcNan), zero);
      addRanges(bits, test & (fcNegative | fcNan), sign);
    }
    return result != nullptr ? result : ConstantInt::getFalse(type->getWithNewBitWidth(1));
  }

  Value* withOverflow(WithOverflowInst& inst) {
    Value* x = inst.getLHS();
    Value* y = inst.getRHS();
    Value* result = b_.CreateBinOp(inst.getBinaryOp(), x, y);
    Type* type = x->getType();
    const unsigned bits = type->getScalarSizeInBits();
    Value* overflow = nullptr;
    if (inst.getBinaryOp() == Instruction::Mul) {
      Type* full = type->getWithNewBitWidth(64);
      const auto widen = [&](Value* value) {
        return b_.CreateIntCast(value, full, inst.isSigned());
      };
      Value* low = b_.CreateMul(widen(x), widen(y));
      overflow = b_.CreateICmpNE(low, widen(result));
      if (bits > 32) {
        Value* high = callPerElement(b_, inst.isSigned() ? "_Z6mul_hill" : "_Z6mul_himm", full,
                                     {widen(x), widen(y)});
        Value* expected = inst.isSigned() ? b_.CreateAShr(low, 63) : Constant::getNullValue(full);
        overflow = b_.CreateOr(overflow, b_.CreateICmpNE(high, expected));
      }
    } else if (const bool add = inst.getBinaryOp() == Instruction::Add; inst.isSigned()) {
      overflow = b_.CreateXor(b_.CreateIsNeg(y),
                              add ? b_.CreateICmpSLT(result, x) : b_.CreateICmpSGT(result, x));
    } else {
      overflow = add ? b_.CreateICmpULT(result, x) : b_.CreateICmpULT(x, y);
    }
    return b_.CreateInsertValue(b_.CreateInsertValue(PoisonValue::get(inst.getType()), result, 0),
                                overflow, 1);
  }

  Value* reduce(Value* vector, function_ref<Value*(Value*, Value*)> combine) {
    Value* result = b_.CreateExtractElement(vector, uint64_t{0});
    for (unsigned i = 1; i < widthOf(vector->getType()); ++i) {
      result = combine(result, b_.CreateExtractElement(vector, i));
    }
    return result;
  }

  Value* lowerIntrinsic(IntrinsicInst& inst) {
    const auto reduceBy = [&](Instruction::BinaryOps op) {
      return reduce(inst.getOperand(0),
                    [&](Value* x, Value* y) { return b_.CreateBinOp(op, x, y); });
    };
    switch (inst.getIntrinsicID()) {
      case Intrinsic::sqrt:
        return inFloat(
            options_.exactDivideSqrt || isHalf(inst.getType()) ? "__sqrt_exact" : "__zep_sqrt",
            {inst.getOperand(0)});
      case Intrinsic::sin:
      case Intrinsic::cos:
      case Intrinsic::tan:
      case Intrinsic::exp:
      case Intrinsic::exp2:
      case Intrinsic::exp10:
      case Intrinsic::log:
      case Intrinsic::log2:
      case Intrinsic::log10:
      case Intrinsic::pow:
      case Intrinsic::round:
      case Intrinsic::ldexp:
        return mathFunction(Intrinsic::getBaseName(inst.getIntrinsicID()).split('.').second,
                            inst.args());
      case Intrinsic::fptosi_sat: return toInteger(inst, true, true);
      case Intrinsic::fptoui_sat: return toInteger(inst, false, true);
      case Intrinsic::is_fpclass:
        return classify(
            inst.getOperand(0),
            static_cast<FPClassTest>(cast<ConstantInt>(inst.getOperand(1))->getZExtValue()));
      case Intrinsic::vector_reduce_add: return reduceBy(Instruction::Add);
      case Intrinsic::vector_reduce_mul: return reduceBy(Instruction::Mul);
      case Intrinsic::vector_reduce_and: return reduceBy(Instruction::And);
      case Intrinsic::vector_reduce_or: return reduceBy(Instruction::Or);
      case Intrinsic::vector_reduce_xor: return reduceBy(Instruction::Xor);
      case Intrinsic::is_constant: return b_.getInt1(isa<Constant>(inst.getOperand(0)));
      default: {
        auto* checked = dyn_cast<WithOverflowInst>(&inst);
        return checked != nullptr ? withOverflow(*checked) : nullptr;
      }
    }
  }

  Builder& b_;
  const LowerOptions& options_;
};

}  // namespace

bool lowerInstructions(Function& function, const LowerOptions& options) {
  // What a lowering emits may need lowering itself, so it joins the list.
  std::vector<Instruction*> work;
  for (Instruction& inst : instructions(function)) work.emplace_back(&inst);
  IRBuilder<ConstantFolder, IRBuilderCallbackInserter> builder(
      function.getContext(), ConstantFolder(),
      IRBuilderCallbackInserter([&](Instruction* inst) { work.emplace_back(inst); }));
  bool changed = false;
  for (size_t i = 0; i < work.size(); ++i) {
    Instruction* inst = work[i];
    builder.SetInsertPoint(inst);
    Value* replacement = Lowering(builder, options).lower(*inst);
    if (replacement == nullptr) continue;
    if (replacement != inst) inst->replaceAllUsesWith(replacement);
    inst->eraseFromParent();
    changed = true;
  }
  return changed;
}

}  // namespace zeppole::front
