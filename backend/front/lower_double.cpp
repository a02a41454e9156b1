// What the hardware cannot do with doubles, which may be everything: the library computes on the
// bits.
#include <llvm/IR/IntrinsicInst.h>

#include "backend/front/builtins/library.h"
#include "backend/front/lower.h"

namespace zeppole::front {
namespace {

using namespace llvm;

bool isDouble(const Type* type) { return type->getScalarType()->isDoubleTy(); }

Value* bitsOf(Builder& b, Value* x) { return b.CreateBitCast(x, integerLike(x->getType())); }

// Doubles go in and come out as their bits.
Value* emulate(Builder& b, const Twine& name, Type* result, ArrayRef<Value*> operands) {
  SmallVector<Value*, 3> bits(operands);
  for (Value*& operand : bits) {
    if (isDouble(operand->getType())) operand = bitsOf(b, operand);
  }
  Value* value = callPerElement(b, ("__double_" + name).str(),
                                isDouble(result) ? integerLike(result) : result, bits);
  return b.CreateBitCast(value, result);
}

bool isNative(const Instruction& inst) {
  const unsigned to = inst.getType()->getScalarSizeInBits();
  const unsigned from = inst.getOperand(0)->getType()->getScalarSizeInBits();
  if (const auto* intrinsic = dyn_cast<IntrinsicInst>(&inst)) {
    const Intrinsic::ID id = intrinsic->getIntrinsicID();
    if (id == Intrinsic::fptosi_sat || id == Intrinsic::fptoui_sat) return to == 32;
    return is_contained({Intrinsic::fma, Intrinsic::fmuladd, Intrinsic::minnum, Intrinsic::maxnum,
                         Intrinsic::minimumnum, Intrinsic::maximumnum, Intrinsic::fabs},
                        id);
  }
  if (isa<SIToFPInst, UIToFPInst, FPToSIInst, FPToUIInst>(inst)) return std::min(from, to) <= 32;
  if (isa<FPExtInst, FPTruncInst>(inst)) return std::min(from, to) == 32;
  return inst.getOpcode() != Instruction::FDiv;
}

// The operations that are much shorter with the help of native doubles.
Value* lowerWithNative(Builder& b, Instruction& inst) {
  Type* type = inst.getType();
  Value* x = inst.getOperand(0);
  if (const auto* intrinsic = dyn_cast<IntrinsicInst>(&inst)) {
    return intrinsic->getIntrinsicID() == Intrinsic::sqrt ? emulate(b, "native_sqrt", type, {x})
                                                          : nullptr;
  }
  switch (inst.getOpcode()) {
    case Instruction::FDiv: return emulate(b, "native_divide", type, {x, inst.getOperand(1)});
    case Instruction::FPExt:
      return b.CreateFPExt(b.CreateFPExt(x, type->getWithNewType(b.getFloatTy())), type);
    case Instruction::SIToFP:
    case Instruction::UIToFP: {
      const bool isSigned = isa<SIToFPInst>(inst);
      Type* dword = type->getWithNewType(b.getInt32Ty());
      Value* high =
          b.CreateTrunc(b.CreateLShr(b.CreateIntCast(x, integerLike(type), isSigned), 32), dword);
      return b.CreateFMA(isSigned ? b.CreateSIToFP(high, type) : b.CreateUIToFP(high, type),
                         ConstantFP::get(type, 0x1p32),
                         b.CreateUIToFP(b.CreateTrunc(x, dword), type));
    }
    default: return nullptr;
  }
}

// The library gives the one bit of the predicate's encoding that holds.
Value* compare(Builder& b, FCmpInst& inst) {
  Value* relation = emulate(b, "compare", inst.getType()->getWithNewBitWidth(32),
                            {inst.getOperand(0), inst.getOperand(1)});
  return b.CreateIsNotNull(b.CreateAnd(relation, inst.getPredicate()));
}

Value* toInteger(Builder& b, Instruction& inst, bool isSigned) {
  Value* whole = emulate(b, isSigned ? "to_long" : "to_ulong",
                         inst.getType()->getWithNewBitWidth(64), {inst.getOperand(0)});
  return saturate(b, whole, isSigned, inst.getType(), isSigned);
}

Value* fromInteger(Builder& b, Instruction& inst, bool isSigned) {
  Value* whole = b.CreateIntCast(inst.getOperand(0), integerLike(inst.getType()), isSigned);
  return emulate(b, isSigned ? "from_long" : "from_ulong", inst.getType(), {whole});
}

Value* lowerIntrinsic(Builder& b, IntrinsicInst& inst) {
  const auto call = [&](StringRef name) {
    return emulate(b, name, inst.getType(), SmallVector<Value*, 3>(inst.args()));
  };
  const auto magnitude = [&] { return b.CreateAnd(bitsOf(b, inst.getOperand(0)), INT64_MAX); };
  switch (inst.getIntrinsicID()) {
    case Intrinsic::fabs: return b.CreateBitCast(magnitude(), inst.getType());
    case Intrinsic::copysign: {
      Value* sign = b.CreateAnd(bitsOf(b, inst.getOperand(1)), uint64_t{1} << 63);
      return b.CreateBitCast(b.CreateOr(magnitude(), sign), inst.getType());
    }
    case Intrinsic::canonicalize: return inst.getOperand(0);
    case Intrinsic::fma:
    case Intrinsic::fmuladd: return call("fma");
    case Intrinsic::sqrt: return call("sqrt");
    case Intrinsic::floor: return call("floor");
    case Intrinsic::ceil: return call("ceil");
    case Intrinsic::trunc: return call("trunc");
    case Intrinsic::rint:
    case Intrinsic::nearbyint:
    case Intrinsic::roundeven: return call("rint");
    case Intrinsic::minnum:
    case Intrinsic::minimumnum: return call("min");
    case Intrinsic::maxnum:
    case Intrinsic::maximumnum: return call("max");
    case Intrinsic::fptosi_sat: return toInteger(b, inst, true);
    case Intrinsic::fptoui_sat: return toInteger(b, inst, false);
    default: return nullptr;
  }
}

}  // namespace

Value* lowerDouble(Builder& b, Instruction& inst, bool native) {
  Type* type = inst.getType();
  if (inst.getNumOperands() == 0 || (!isDouble(type) && !isDouble(inst.getOperand(0)->getType()))) {
    return nullptr;
  }
  if (native && isNative(inst)) return nullptr;
  if (Value* value = native ? lowerWithNative(b, inst) : nullptr) return value;
  if (auto* intrinsic = dyn_cast<IntrinsicInst>(&inst)) return lowerIntrinsic(b, *intrinsic);
  Value* x = inst.getOperand(0);
  Type* single = type->getWithNewType(b.getFloatTy());
  const auto negated = [&](Value* value) {
    return b.CreateBitCast(b.CreateXor(bitsOf(b, value), uint64_t{1} << 63), type);
  };
  switch (inst.getOpcode()) {
    case Instruction::FNeg: return negated(x);
    case Instruction::FAdd: return emulate(b, "add", type, {x, inst.getOperand(1)});
    case Instruction::FSub: return emulate(b, "add", type, {x, negated(inst.getOperand(1))});
    case Instruction::FMul: return emulate(b, "multiply", type, {x, inst.getOperand(1)});
    case Instruction::FDiv: return emulate(b, "divide", type, {x, inst.getOperand(1)});
    case Instruction::FCmp: return compare(b, cast<FCmpInst>(inst));
    case Instruction::FPExt: return emulate(b, "from_float", type, {b.CreateFPExt(x, single)});
    case Instruction::FPTrunc:
      return emulate(b, type == single ? "to_float" : "to_half", type, {x});
    case Instruction::FPToSI: return toInteger(b, inst, true);
    case Instruction::FPToUI: return toInteger(b, inst, false);
    case Instruction::SIToFP: return fromInteger(b, inst, true);
    case Instruction::UIToFP: return fromInteger(b, inst, false);
    default: return nullptr;
  }
}

}  // namespace zeppole::front
