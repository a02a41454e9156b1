// The builtins that take a few instructions, for any type and width at once.
#include <numbers>

#include "backend/front/builtins/call.h"

namespace zeppole::front {
namespace {

using namespace llvm;

struct Expander {
  std::string_view name;
  Value* (*expand)(const Call&);
};

Value* expandWith(ArrayRef<Expander> table, const Call& call) {
  const auto* row = std::ranges::find(table, call.signature.name, &Expander::name);
  return row != table.end() ? row->expand(call) : nullptr;
}

template <Intrinsic::ID id>
Value* intrinsic(const Call& c) {
  SmallVector<Value*, 3> operands;
  for (unsigned i = 0; i < c.count(); ++i) operands.push_back(c.wide(i));
  return c.b.CreateIntrinsic(id, {c.type()}, operands);
}

template <Intrinsic::ID ifSigned, Intrinsic::ID ifUnsigned>
Value* bySign(const Call& c) {
  return c.isSigned() ? intrinsic<ifSigned>(c) : intrinsic<ifUnsigned>(c);
}

Value* integerMin(const Call& c, Value* x, Value* y) {
  return c.b.CreateBinaryIntrinsic(c.isSigned() ? Intrinsic::smin : Intrinsic::umin, x, y);
}

Value* integerMax(const Call& c, Value* x, Value* y) {
  return c.b.CreateBinaryIntrinsic(c.isSigned() ? Intrinsic::smax : Intrinsic::umax, x, y);
}

Value* shiftRight(const Call& c, Value* x, unsigned count) {
  return c.isSigned() ? c.b.CreateAShr(x, count) : c.b.CreateLShr(x, count);
}

Value* widened(const Call& c, unsigned i) {
  return c.b.CreateIntCast(c.arg(i), c.type()->getExtendedType(), c.isSigned());
}

// The library has the 64-bit forms of the functions that need twice the bits.
bool isLong(const Call& c) { return c.type()->getScalarSizeInBits() == 64; }

Value* mulHigh(const Call& c) {
  Value* product = c.b.CreateMul(widened(c, 0), widened(c, 1));
  return c.b.CreateTrunc(c.b.CreateLShr(product, c.type()->getScalarSizeInBits()), c.type());
}

Value* madSat(const Call& c) {
  if (isLong(c)) return nullptr;
  Value* sum = c.b.CreateAdd(c.b.CreateMul(widened(c, 0), widened(c, 1)), widened(c, 2));
  return saturate(c.b, sum, c.isSigned(), c.type(), c.isSigned());
}

// The low `count` bits; the count may be the whole width.
Value* lowBits(const Call& c, Value* count) {
  const unsigned bits = c.type()->getScalarSizeInBits();
  Value* ones = Constant::getAllOnesValue(c.type());
  Value* mask = c.b.CreateNot(c.b.CreateShl(ones, count));
  return c.b.CreateSelect(c.b.CreateICmpULT(count, ConstantInt::get(c.type(), bits)), mask, ones);
}

Value* bitCount(const Call& c, unsigned i) {
  return splatLike(c.b, c.b.CreateZExtOrTrunc(c.arg(i), c.type()->getScalarType()), c.type());
}

// An offset of the whole width goes with an empty field.
Value* bitOffset(const Call& c, unsigned i) {
  return c.b.CreateAnd(bitCount(c, i), c.type()->getScalarSizeInBits() - 1);
}

Value* insertField(const Call& c) {
  Value* mask = c.b.CreateShl(lowBits(c, bitCount(c, 3)), bitOffset(c, 2));
  Value* changes = c.b.CreateXor(c.arg(0), c.b.CreateShl(c.arg(1), bitOffset(c, 2)));
  return c.b.CreateXor(c.arg(0), c.b.CreateAnd(changes, mask));
}

Value* extractField(const Call& c) {
  Value* mask = lowBits(c, bitCount(c, 2));
  Value* field = c.b.CreateAnd(c.b.CreateLShr(c.arg(0), bitOffset(c, 1)), mask);
  if (c.name.ends_with("unsigned")) return field;
  Value* sign = c.b.CreateXor(mask, c.b.CreateLShr(mask, 1));
  return c.b.CreateSub(c.b.CreateXor(field, sign), sign);
}

// dot and dot_acc_sat, of four bytes in a vector or packed in a dword.
Value* byteDot(const Call& c) {
  const StringRef signs = c.name.split("4x8packed_").second;
  const auto byte = [&](unsigned operand, unsigned i) {
    Value* bytes = c.b.CreateBitCast(c.arg(operand), FixedVectorType::get(c.b.getInt8Ty(), 4));
    return c.b.CreateIntCast(c.b.CreateExtractElement(bytes, i), c.type(),
                             signs.empty() ? c.isSigned(operand) : signs[operand] == 's');
  };
  Value* sum = c.b.CreateMul(byte(0, 0), byte(1, 0));
  for (unsigned i = 1; i < 4; ++i) sum = c.b.CreateAdd(sum, c.b.CreateMul(byte(0, i), byte(1, i)));
  if (c.count() == 2) return sum;
  return c.b.CreateBinaryIntrinsic(c.isSigned(2) ? Intrinsic::sadd_sat : Intrinsic::uadd_sat, sum,
                                   c.arg(2));
}

constexpr Expander kInteger[] = {
    {"bitfield_insert", insertField},
    {"bitfield_extract_signed", extractField},
    {"bitfield_extract_unsigned", extractField},
    {"abs",
     [](const Call& c) -> Value* {
       if (!c.isSigned()) return c.arg(0);
       return c.b.CreateBinaryIntrinsic(Intrinsic::abs, c.arg(0), c.b.getFalse());
     }},
    {"abs_diff",
     [](const Call& c) {
       return c.b.CreateSub(integerMax(c, c.arg(0), c.arg(1)), integerMin(c, c.arg(0), c.arg(1)));
     }},
    {"add_sat", bySign<Intrinsic::sadd_sat, Intrinsic::uadd_sat>},
    {"sub_sat", bySign<Intrinsic::ssub_sat, Intrinsic::usub_sat>},
    {"min", bySign<Intrinsic::smin, Intrinsic::umin>},
    {"max", bySign<Intrinsic::smax, Intrinsic::umax>},
    {"clamp",
     [](const Call& c) { return integerMin(c, integerMax(c, c.arg(0), c.wide(1)), c.wide(2)); }},
    {"hadd",
     [](const Call& c) {
       return c.b.CreateAdd(c.b.CreateAnd(c.arg(0), c.arg(1)),
                            shiftRight(c, c.b.CreateXor(c.arg(0), c.arg(1)), 1));
     }},
    {"rhadd",
     [](const Call& c) {
       return c.b.CreateSub(c.b.CreateOr(c.arg(0), c.arg(1)),
                            shiftRight(c, c.b.CreateXor(c.arg(0), c.arg(1)), 1));
     }},
    {"clz",
     [](const Call& c) {
       return c.b.CreateBinaryIntrinsic(Intrinsic::ctlz, c.arg(0), c.b.getFalse());
     }},
    {"ctz",
     [](const Call& c) {
       return c.b.CreateBinaryIntrinsic(Intrinsic::cttz, c.arg(0), c.b.getFalse());
     }},
    {"popcount", intrinsic<Intrinsic::ctpop>},
    {"bit_reverse", intrinsic<Intrinsic::bitreverse>},
    {"mul24", [](const Call& c) { return c.b.CreateMul(c.arg(0), c.arg(1)); }},
    {"mad24",
     [](const Call& c) { return c.b.CreateAdd(c.b.CreateMul(c.arg(0), c.arg(1)), c.arg(2)); }},
    {"mul_hi", [](const Call& c) { return isLong(c) ? nullptr : mulHigh(c); }},
    {"mad_hi",
     [](const Call& c) { return isLong(c) ? nullptr : c.b.CreateAdd(mulHigh(c), c.arg(2)); }},
    {"mad_sat", madSat},
    {"rotate",
     [](const Call& c) -> Value* {
       return c.b.CreateIntrinsic(Intrinsic::fshl, {c.type()}, {c.arg(0), c.arg(0), c.arg(1)});
     }},
    {"upsample",
     [](const Call& c) {
       Value* high = c.b.CreateZExt(c.arg(0), c.type());
       return c.b.CreateOr(c.b.CreateShl(high, c.argType(0)->getScalarSizeInBits()),
                           c.b.CreateZExt(c.arg(1), c.type()));
     }},
};

Value* mad(Builder& b, Value* x, Value* y, Value* z) {
  return b.CreateIntrinsic(Intrinsic::fmuladd, {x->getType()}, {x, y, z});
}

Value* scaled(const Call& c, double factor) {
  return c.b.CreateFMul(c.arg(0), ConstantFP::get(c.type(), factor));
}

Value* dot(const Call& c) {
  if (!c.argType(0)->isVectorTy()) return c.b.CreateFMul(c.arg(0), c.arg(1));
  Value* sum = nullptr;
  for (unsigned i = 0; i < widthOf(c.argType(0)); ++i) {
    Value* x = c.b.CreateExtractElement(c.arg(0), i);
    Value* y = c.b.CreateExtractElement(c.arg(1), i);
    sum = sum != nullptr ? mad(c.b, x, y, sum) : c.b.CreateFMul(x, y);
  }
  return sum;
}

// The square is common enough, and exact enough, to skip the general function.
Value* power(const Call& c) {
  auto* exponent = dyn_cast<Constant>(c.arg(1));
  if (exponent != nullptr && exponent->getType()->isVectorTy())
    exponent = exponent->getSplatValue();
  const auto* real = dyn_cast_or_null<ConstantFP>(exponent);
  const auto* whole = dyn_cast_or_null<ConstantInt>(exponent);
  const bool square = (real && real->isExactlyValue(2)) || (whole && whole->equalsInt(2));
  return square ? c.b.CreateFMul(c.arg(0), c.arg(0)) : nullptr;
}

constexpr Expander kFloat[] = {
    {"mad", intrinsic<Intrinsic::fmuladd>},
    {"fma", intrinsic<Intrinsic::fma>},
    {"fabs", intrinsic<Intrinsic::fabs>},
    {"copysign", intrinsic<Intrinsic::copysign>},
    {"floor", intrinsic<Intrinsic::floor>},
    {"ceil", intrinsic<Intrinsic::ceil>},
    {"trunc", intrinsic<Intrinsic::trunc>},
    {"rint", intrinsic<Intrinsic::roundeven>},
    {"fmin", intrinsic<Intrinsic::minnum>},
    {"fmax", intrinsic<Intrinsic::maxnum>},
    {"min", intrinsic<Intrinsic::minnum>},
    {"max", intrinsic<Intrinsic::maxnum>},
    {"clamp",
     [](const Call& c) {
       return c.b.CreateMinNum(c.b.CreateMaxNum(c.arg(0), c.wide(1)), c.wide(2));
     }},
    {"mix",
     [](const Call& c) {
       return mad(c.b, c.b.CreateFSub(c.arg(1), c.arg(0)), c.wide(2), c.arg(0));
     }},
    {"step",
     [](const Call& c) {
       return c.b.CreateSelect(c.b.CreateFCmpOLT(c.arg(1), c.wide(0)), ConstantFP::get(c.type(), 0),
                               ConstantFP::get(c.type(), 1));
     }},
    {"degrees", [](const Call& c) { return scaled(c, 180 / std::numbers::pi); }},
    {"radians", [](const Call& c) { return scaled(c, std::numbers::pi / 180); }},
    {"sqrt", intrinsic<Intrinsic::sqrt>},
    {"dot", dot},
    {"pow", power},
    {"pown", power},
};

// True is 1 in a scalar, and all ones in a vector.
Value* truth(const Call& c, Value* condition) {
  return c.b.CreateIntCast(condition, c.type(), c.type()->isVectorTy());
}

template <CmpInst::Predicate predicate>
Value* compare(const Call& c) {
  return truth(c, c.b.CreateFCmp(predicate, c.arg(0), c.arg(c.count() - 1)));
}

Value* signOf(Builder& b, Value* x) {
  return b.CreateIsNeg(b.CreateBitCast(x, integerLike(x->getType())));
}

template <FPClassTest test>
Value* classify(const Call& c) {
  return truth(c, c.b.createIsFPClass(c.arg(0), test));
}

template <Instruction::BinaryOps combine>
Value* reduceSigns(const Call& c) {
  Value* bits = c.arg(0);
  if (bits->getType()->isVectorTy()) {
    bits = c.b.CreateExtractElement(c.arg(0), uint64_t{0});
    for (unsigned i = 1; i < widthOf(c.argType(0)); ++i) {
      bits = c.b.CreateBinOp(combine, bits, c.b.CreateExtractElement(c.arg(0), i));
    }
  }
  return truth(c, c.b.CreateIsNeg(bits));
}

Value* bitselect(const Call& c) {
  const auto bits = [&](unsigned i) { return c.b.CreateBitCast(c.arg(i), integerLike(c.type())); };
  Value* differences = c.b.CreateAnd(c.b.CreateXor(bits(0), bits(1)), bits(2));
  return c.b.CreateBitCast(c.b.CreateXor(bits(0), differences), c.type());
}

Value* shuffle(const Call& c) {
  Value* mask = c.arg(c.count() - 1);
  const unsigned width = widthOf(c.argType(0));
  const unsigned choices = width * (c.count() - 1);
  Value* result = PoisonValue::get(c.type());
  for (unsigned i = 0; i < widthOf(c.type()); ++i) {
    Value* index = c.b.CreateZExtOrTrunc(c.b.CreateExtractElement(mask, i), c.b.getInt32Ty());
    Value* within = c.b.CreateAnd(index, width - 1);
    Value* element = c.b.CreateExtractElement(c.arg(0), within);
    if (choices > width) {
      element = c.b.CreateSelect(c.b.CreateIsNull(c.b.CreateAnd(index, width)), element,
                                 c.b.CreateExtractElement(c.arg(1), within));
    }
    result = c.b.CreateInsertElement(result, element, i);
  }
  return result;
}

constexpr Expander kRelational[] = {
    {"isequal", compare<CmpInst::FCMP_OEQ>},
    {"isnotequal", compare<CmpInst::FCMP_UNE>},
    {"isgreater", compare<CmpInst::FCMP_OGT>},
    {"isgreaterequal", compare<CmpInst::FCMP_OGE>},
    {"isless", compare<CmpInst::FCMP_OLT>},
    {"islessequal", compare<CmpInst::FCMP_OLE>},
    {"islessgreater", compare<CmpInst::FCMP_ONE>},
    {"isordered", compare<CmpInst::FCMP_ORD>},
    {"isunordered", compare<CmpInst::FCMP_UNO>},
    {"isnan", compare<CmpInst::FCMP_UNO>},
    {"isinf", classify<fcInf>},
    {"isfinite", classify<fcFinite>},
    {"isnormal", classify<fcNormal>},
    {"signbit", [](const Call& c) { return truth(c, signOf(c.b, c.arg(0))); }},
    {"any", reduceSigns<Instruction::Or>},
    {"all", reduceSigns<Instruction::And>},
    {"bitselect", bitselect},
    {"select",
     [](const Call& c) {
       Value* second =
           c.type()->isVectorTy() ? c.b.CreateIsNeg(c.arg(2)) : c.b.CreateIsNotNull(c.arg(2));
       return c.b.CreateSelect(second, c.arg(1), c.arg(0));
     }},
    {"shuffle", shuffle},
    {"shuffle2", shuffle},
};

}  // namespace

Value* expandInteger(const Call& call) {
  if (!call.type()->isIntOrIntVectorTy()) return nullptr;
  return call.name.starts_with("dot") ? byteDot(call) : expandWith(kInteger, call);
}

Value* expandFloat(const Call& call) {
  return call.type()->isFPOrFPVectorTy() ? expandWith(kFloat, call) : nullptr;
}

Value* expandRelational(const Call& call) { return expandWith(kRelational, call); }

}  // namespace zeppole::front
