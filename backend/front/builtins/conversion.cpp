// convert_TYPE, with saturation and rounding.
#include <llvm/ADT/StringSwitch.h>

#include <cmath>

#include "backend/front/builtins/call.h"

namespace zeppole::front {
namespace {

using namespace llvm;

Value* floatToInteger(Builder& b, Value* x, Type* to, bool toSigned) {
  return b.CreateIntrinsic(toSigned ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat,
                           {to, x->getType()}, {x});
}

Value* roundToWhole(Builder& b, Value* x, Rounding rounding) {
  switch (rounding) {
    case Rounding::Nearest: return b.CreateUnaryIntrinsic(Intrinsic::roundeven, x);
    case Rounding::Up: return b.CreateUnaryIntrinsic(Intrinsic::ceil, x);
    case Rounding::Down: return b.CreateUnaryIntrinsic(Intrinsic::floor, x);
    default: return x;
  }
}

struct Miss {
  Value* above;
  Value* below;
};

// On which side of `x` its nearest float `rounded` lies.
Miss compareRounded(Builder& b, Value* rounded, Value* x, bool isSigned) {
  Type* type = x->getType();
  if (type->isFPOrFPVectorTy()) {
    Value* back = b.CreateFPExt(rounded, type);
    return {b.CreateFCmpOGT(back, x), b.CreateFCmpOLT(back, x)};
  }
  Value* back = floatToInteger(b, rounded, type, isSigned);
  // Saturation hides a result outside the integer's range.
  const double beyond = std::ldexp(1, type->getScalarSizeInBits() - isSigned);
  Value* over = b.CreateFCmpOGE(rounded, ConstantFP::get(rounded->getType(), beyond));
  Value* under = b.CreateFCmpOEQ(rounded, ConstantFP::getInfinity(rounded->getType(), true));
  return {b.CreateOr(over, isSigned ? b.CreateICmpSGT(back, x) : b.CreateICmpUGT(back, x)),
          b.CreateOr(under, isSigned ? b.CreateICmpSLT(back, x) : b.CreateICmpULT(back, x))};
}

}  // namespace

Rounding roundingOf(StringRef suffix) {
  return StringSwitch<Rounding>(suffix)
      .EndsWith("_rte", Rounding::Nearest)
      .EndsWith("_rtz", Rounding::Zero)
      .EndsWith("_rtp", Rounding::Up)
      .EndsWith("_rtn", Rounding::Down)
      .Default(Rounding::Default);
}

// Rounds to nearest, then steps to the neighbour if that was the wrong direction.
Value* convertToFloat(Builder& b, Value* x, bool isSigned, Type* to, Rounding rounding) {
  const bool fromFloat = x->getType()->isFPOrFPVectorTy();
  Value* nearest = fromFloat  ? b.CreateFPCast(x, to)
                   : isSigned ? b.CreateSIToFP(x, to)
                              : b.CreateUIToFP(x, to);
  const unsigned exactBits = fromFloat ? to->getScalarSizeInBits() : to->getFPMantissaWidth();
  if (rounding == Rounding::Default || rounding == Rounding::Nearest ||
      x->getType()->getScalarSizeInBits() <= exactBits) {
    return nearest;
  }
  const Miss miss = compareRounded(b, nearest, x, isSigned);
  Value* bits = b.CreateBitCast(nearest, integerLike(to));
  Value* negative = b.CreateIsNeg(bits);
  Value* one = ConstantInt::get(bits->getType(), 1);
  Value* larger = b.CreateAdd(bits, one);
  Value* smaller = b.CreateSub(bits, one);
  if (rounding == Rounding::Zero) {
    bits = b.CreateSelect(b.CreateSelect(negative, miss.below, miss.above), smaller, bits);
  } else if (rounding == Rounding::Up) {
    bits = b.CreateSelect(miss.below, b.CreateSelect(negative, smaller, larger), bits);
  } else {
    bits = b.CreateSelect(miss.above, b.CreateSelect(negative, larger, smaller), bits);
  }
  return b.CreateBitCast(bits, to);
}

// A bfloat16 is the high half of a float. It is rounded to nearest even, and a NaN stays one.
Value* convertBfloat16(Builder& b, Value* x, Type* to) {
  Type* dwords = to->getWithNewType(b.getInt32Ty());
  if (to->isFPOrFPVectorTy()) return b.CreateBitCast(b.CreateShl(b.CreateZExt(x, dwords), 16), to);
  Value* bits = b.CreateBitCast(x, dwords);
  Value* rounded = b.CreateAdd(b.CreateAdd(bits, ConstantInt::get(dwords, 0x7fff)),
                               b.CreateAnd(b.CreateLShr(bits, 16), 1));
  bits = b.CreateSelect(b.CreateFCmpUNO(x, x), b.CreateOr(bits, 0x400000), rounded);
  return b.CreateTrunc(b.CreateLShr(bits, 16), to);
}

Value* expandConversion(const Call& c) {
  StringRef target = c.name;
  if (target.starts_with("intel_convert_") && target.contains("bfloat16") && c.count() == 1)
    return convertBfloat16(c.b, c.arg(0), c.type());
  if (!target.consume_front("convert_") || c.count() != 1) return nullptr;
  const Rounding rounding = roundingOf(target);
  Value* x = c.arg(0);
  if (c.type()->isFPOrFPVectorTy()) return convertToFloat(c.b, x, c.isSigned(), c.type(), rounding);

  const bool toSigned = !target.starts_with("u");
  const bool saturating = target.contains("_sat");
  if (x->getType()->isIntOrIntVectorTy()) {
    return saturating ? saturate(c.b, x, c.isSigned(), c.type(), toSigned)
                      : c.b.CreateIntCast(x, c.type(), c.isSigned());
  }
  x = roundToWhole(c.b, x, rounding);
  if (c.type()->getScalarSizeInBits() >= 32) return floatToInteger(c.b, x, c.type(), toSigned);
  const bool viaSigned = toSigned || !saturating;
  x = floatToInteger(c.b, x, c.type()->getWithNewBitWidth(32), viaSigned);
  return saturating ? saturate(c.b, x, viaSigned, c.type(), toSigned)
                    : c.b.CreateTrunc(x, c.type());
}

}  // namespace zeppole::front
