// Vector loads and stores, asynchronous copies and atomics.
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/Module.h>

#include "backend/front/builtins/call.h"

namespace zeppole::front {
namespace {

using namespace llvm;

struct Access {
  Value* address;
  Align alignment;
};

// Where vloadn and vstoren, whose last arguments are an offset and a pointer, find `type`.
Access vectorAccess(const Call& c, Type* type) {
  const bool aligned = c.name.contains("a_half");
  const unsigned width = aligned ? PowerOf2Ceil(widthOf(type)) : widthOf(type);
  const unsigned elementBytes = type->getScalarSizeInBits() / 8;
  Type* stride = ArrayType::get(type->getScalarType(), width);
  return {c.b.CreateInBoundsGEP(stride, c.arg(c.count() - 1), c.arg(c.count() - 2)),
          Align(aligned ? elementBytes * width : elementBytes)};
}

Type* storedType(const Call& c, Type* type) {
  return c.name.contains("_half") ? type->getWithNewType(c.b.getHalfTy()) : type;
}

Value* vectorLoad(const Call& c) {
  Type* type = storedType(c, c.type());
  const Access access = vectorAccess(c, type);
  return c.b.CreateFPExt(c.b.CreateAlignedLoad(type, access.address, access.alignment), c.type());
}

Value* vectorStore(const Call& c) {
  Value* value = c.arg(0);
  Type* type = storedType(c, value->getType());
  if (type != value->getType()) value = convertToFloat(c.b, value, true, type, roundingOf(c.name));
  const Access access = vectorAccess(c, type);
  c.b.CreateAlignedStore(value, access.address, access.alignment);
  return c.done();
}

// Pointers are opaque, so the element's size comes from the mangled name.
Type* copiedType(const Call& c) {
  const unsigned bits = StringSwitch<unsigned>(c.signature.scalars[0])
                            .Cases({"c", "a", "h"}, 8)
                            .Cases({"s", "t", "Dh"}, 16)
                            .Cases({"l", "m", "d"}, 64)
                            .Default(32);
  unsigned width = 1;
  StringRef vector = c.inst.getCalledFunction()->getName().split("Dv").second;
  if (vector.consumeInteger(10, width)) return c.b.getIntNTy(bits);
  return FixedVectorType::get(c.b.getIntNTy(bits), PowerOf2Ceil(width));
}

// The work-items share the copy and do it at once; waiting for it is then a barrier.
Value* groupCopy(const Call& c) {
  Builder& b = c.b;
  Type* type = copiedType(c);
  Value* stride = c.name.contains("strided") ? c.arg(3) : b.getInt64(1);
  // What fits local memory has a 32-bit count.
  Value* count = b.CreateTrunc(c.arg(2), b.getInt32Ty());
  emitLoop(b, localLinearId(b), count, localLinearSize(b), [&](Value* i) {
    const auto element = [&](Value* base) {
      Value* index = b.CreateZExt(i, b.getInt64Ty());
      if (base->getType()->getPointerAddressSpace() != kLocal) index = b.CreateMul(index, stride);
      return b.CreateInBoundsGEP(type, base, index);
    };
    b.CreateStore(b.CreateLoad(type, element(c.arg(1))), element(c.arg(0)));
  });
  return Constant::getNullValue(c.type());
}

constexpr AtomicOrdering kRelaxed = AtomicOrdering::Monotonic;

AtomicRMWInst::BinOp readModifyWrite(const Call& c, StringRef operation) {
  using Op = AtomicRMWInst;
  const bool isFloat = c.type()->isFloatingPointTy();
  return StringSwitch<Op::BinOp>(operation)
      .Cases({"add", "inc"}, isFloat ? Op::FAdd : Op::Add)
      .Cases({"sub", "dec"}, isFloat ? Op::FSub : Op::Sub)
      .Case("and", Op::And)
      .Case("or", Op::Or)
      .Case("xor", Op::Xor)
      .Case("min", isFloat        ? Op::FMin
                   : c.isSigned() ? Op::Min
                                  : Op::UMin)
      .Case("max", isFloat        ? Op::FMax
                   : c.isSigned() ? Op::Max
                                  : Op::UMax)
      .Cases({"xchg", "exchange"}, Op::Xchg)
      .Default(Op::BAD_BINOP);
}

Value* asInteger(Builder& b, Value* value) {
  return b.CreateBitCast(value, integerLike(value->getType()));
}

Value* compareExchange(const Call& c, Value* expected) {
  return c.b.CreateAtomicCmpXchg(c.arg(0), expected, asInteger(c.b, c.arg(2)), {}, kRelaxed,
                                 kRelaxed);
}

// The operation itself, without any ordering. `operands` is how many arguments precede the order.
Value* relaxedAtomic(const Call& c, StringRef operation, unsigned& operands) {
  Builder& b = c.b;
  if (operation == "cmpxchg") return b.CreateExtractValue(compareExchange(c, c.arg(1)), 0);
  if (operation.starts_with("compare_exchange")) {
    operands = 3;
    Value* outcome = compareExchange(c, b.CreateLoad(integerLike(c.argType(2)), c.arg(1)));
    b.CreateStore(b.CreateExtractValue(outcome, 0), c.arg(1));
    return b.CreateExtractValue(outcome, 1);
  }
  if (operation == "load") {
    operands = 1;
    LoadInst* load = b.CreateLoad(integerLike(c.type()), c.arg(0));
    load->setAtomic(kRelaxed);
    return b.CreateBitCast(load, c.type());
  }
  if (operation == "store" || operation == "flag_clear") {
    operands = operation == "store" ? 2 : 1;
    Value* value = operation == "store" ? asInteger(b, c.arg(1)) : b.getInt32(0);
    b.CreateStore(value, c.arg(0))->setAtomic(kRelaxed);
    return c.done();
  }
  if (operation == "flag_test_and_set") {
    operands = 1;
    return b.CreateIsNotNull(
        b.CreateAtomicRMW(AtomicRMWInst::Xchg, c.arg(0), b.getInt32(1), {}, kRelaxed));
  }
  const AtomicRMWInst::BinOp op = readModifyWrite(c, operation);
  if (op == AtomicRMWInst::BAD_BINOP) return nullptr;
  operands = 2;
  Value* value = c.count() > 1 ? c.arg(1) : ConstantInt::get(c.type(), 1);
  if (op == AtomicRMWInst::Xchg) value = asInteger(b, value);
  return b.CreateBitCast(b.CreateAtomicRMW(op, c.arg(0), value, {}, kRelaxed), c.type());
}

// The values of memory_order.
enum Order : unsigned { kOrderRelaxed = 0, kAcquire = 2, kRelease = 3, kSequential = 5 };

}  // namespace

Value* expandMemory(const Call& c) {
  const bool endsInPointer = c.count() >= 2 && c.argType(c.count() - 1)->isPointerTy();
  if (c.name.starts_with("vload") && endsInPointer) return vectorLoad(c);
  if (c.name.starts_with("vstore") && endsInPointer) return vectorStore(c);
  if (c.name.starts_with("async_work_group_")) return groupCopy(c);
  if (c.name == "wait_group_events") {
    emitBarrier(c.b, c.b.getInt32(kLocalFence | kGlobalFence));
    return c.done();
  }
  if (c.name == "get_fence") return c.b.getInt32(kLocalFence | kGlobalFence);
  return c.name == "prefetch" ? c.done() : nullptr;
}

Value* expandAtomic(const Call& c) {
  StringRef operation = c.name;
  if (!operation.consume_front("atomic_") && !operation.consume_front("atom_")) return nullptr;
  if (c.count() == 0 || !c.argType(0)->isPointerTy()) return nullptr;
  if (operation == "init") {
    c.b.CreateStore(c.arg(1), c.arg(0));
    return c.done();
  }
  const bool isExplicit = operation.consume_back("_explicit");
  operation.consume_front("fetch_");
  Instruction* previous = c.inst.getPrevNode();
  unsigned operands = 0;
  Value* result = relaxedAtomic(c, operation, operands);
  // Only the atomics of OpenCL C 2.0 order other accesses.
  if (result == nullptr || !c.inst.getCalledFunction()->getName().contains("_Atomic"))
    return result;

  const auto* given = isExplicit ? dyn_cast<ConstantInt>(c.arg(operands)) : nullptr;
  const uint64_t order = given != nullptr ? given->getZExtValue() : kSequential;
  if (order == kOrderRelaxed) return result;
  const unsigned space = c.argType(0)->getPointerAddressSpace();
  const bool hasScope = isExplicit && c.count() > operands + (operands == 3 ? 2 : 1);
  const unsigned global = kGlobalFence | (hasScope ? reachOf(c.arg(c.count() - 1)) : kBeyondGroup);
  Value* flags = c.b.getInt32(space == kLocal    ? kLocalFence
                              : space == kGlobal ? global
                                                 : kLocalFence | global);
  if (order != kRelease) emitFence(c.b, flags);
  if (order != kAcquire) {
    c.b.SetInsertPoint(previous != nullptr ? previous->getNextNode()
                                           : &c.inst.getParent()->front());
    emitFence(c.b, flags);
  }
  return result;
}

}  // namespace zeppole::front
