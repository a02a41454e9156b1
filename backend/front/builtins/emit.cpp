#include "backend/front/builtins/emit.h"

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "backend/front/builtins/library.h"

namespace zeppole::front {
namespace {

using namespace llvm;

// Beyond so many instructions, a loop's compile time and cache footprint outweigh its overhead.
constexpr unsigned kMaxRepeatedInstructions = 320;

struct LoopBlocks {
  BasicBlock* before;
  BasicBlock* body;
  BasicBlock* after;
};

// Splits the block at the builder, and leaves `before` without a terminator.
LoopBlocks openLoop(Builder& builder) {
  BasicBlock* before = builder.GetInsertBlock();
  BasicBlock* after = before->splitBasicBlock(builder.GetInsertPoint());
  before->getTerminator()->eraseFromParent();
  builder.SetInsertPoint(before);
  return {before, BasicBlock::Create(builder.getContext(), "", before->getParent(), after), after};
}

void closeLoop(Builder& builder, const LoopBlocks& loop, PHINode* index, Value* end, Value* step,
               bool mayUnroll) {
  Value* next = builder.CreateNUWAdd(index, step);
  index->addIncoming(next, builder.GetInsertBlock());
  BranchInst* latch = builder.CreateCondBr(builder.CreateICmpULT(next, end), loop.body, loop.after);
  if (!mayUnroll) {
    LLVMContext& context = builder.getContext();
    MDNode* rolled = MDNode::get(context, MDString::get(context, "llvm.loop.unroll.disable"));
    MDNode* properties = MDNode::getDistinct(context, {nullptr, rolled});
    properties->replaceOperandWith(0, properties);
    latch->setMetadata(LLVMContext::MD_loop, properties);
  }
  builder.SetInsertPoint(loop.after, loop.after->begin());
}

PHINode* carried(Builder& builder, const LoopBlocks& loop, Value* initial) {
  PHINode* phi = PHINode::Create(initial->getType(), 2, "", loop.body->begin());
  phi->addIncoming(initial, loop.before);
  builder.SetInsertPoint(loop.body);
  return phi;
}

// Each round takes the first elements and rotates the vectors, so no index is ever a variable.
SmallVector<Value*, 2> perElementLoop(Builder& builder, ArrayRef<Value*> operands, unsigned width,
                                      ScalarBody scalar) {
  const LoopBlocks loop = openLoop(builder);
  builder.CreateBr(loop.body);
  PHINode* index = carried(builder, loop, builder.getInt32(0));
  SmallVector<int, 16> rotation;
  for (unsigned i = 0; i < width; ++i) rotation.push_back((i + 1) % width);

  SmallVector<Value*> elements(operands);
  for (Value*& element : elements) {
    if (!element->getType()->isVectorTy()) continue;
    PHINode* vector = carried(builder, loop, element);
    element = builder.CreateExtractElement(vector, uint64_t{0});
    vector->addIncoming(builder.CreateShuffleVector(vector, rotation), loop.body);
  }
  SmallVector<Value*, 2> results = scalar(elements);
  for (Value*& result : results) {
    PHINode* vector =
        carried(builder, loop, PoisonValue::get(FixedVectorType::get(result->getType(), width)));
    result = builder.CreateInsertElement(builder.CreateShuffleVector(vector, rotation), result,
                                         width - 1);
    vector->addIncoming(result, loop.body);
  }
  closeLoop(builder, loop, index, builder.getInt32(width), builder.getInt32(1), false);
  return results;
}

}  // namespace

unsigned widthOf(const Type* type) {
  const auto* vector = dyn_cast<FixedVectorType>(type);
  return vector != nullptr ? vector->getNumElements() : 1;
}

Type* integerLike(Type* type) {
  return type->getWithNewType(Type::getIntNTy(type->getContext(), type->getScalarSizeInBits()));
}

Value* splatLike(Builder& builder, Value* value, const Type* shape) {
  if (value->getType()->isVectorTy() || !shape->isVectorTy()) return value;
  return builder.CreateVectorSplat(widthOf(shape), value);
}

Value* saturate(Builder& b, Value* x, bool fromSigned, Type* to, bool toSigned) {
  const unsigned from = x->getType()->getScalarSizeInBits();
  const unsigned bits = to->getScalarSizeInBits();
  const auto limit = [&](Intrinsic::ID id, const APInt& value) {
    x = b.CreateBinaryIntrinsic(id, x, ConstantInt::get(x->getType(), value));
  };
  if (fromSigned && !toSigned) limit(Intrinsic::smax, APInt(from, 0));
  if (fromSigned && toSigned && bits < from) {
    limit(Intrinsic::smax, APInt::getSignedMinValue(bits).sext(from));
  }
  if (bits - toSigned < from - fromSigned) {
    limit(fromSigned ? Intrinsic::smin : Intrinsic::umin,
          APInt::getLowBitsSet(from, bits - toSigned));
  }
  return b.CreateIntCast(x, to, fromSigned);
}

AllocaInst* emitSlot(Builder& builder, Type* type) {
  BasicBlock& entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
  return IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

Value* localVariable(Builder& builder, StringRef name, Type* type) {
  Module& module = *builder.GetInsertBlock()->getModule();
  return module.getOrInsertGlobal(name, type, [&] {
    auto* variable =
        new GlobalVariable(module, type, false, GlobalValue::InternalLinkage, UndefValue::get(type),
                           name, nullptr, GlobalValue::NotThreadLocal, kLocal);
    variable->setAlignment(Align(8));
    return variable;
  });
}

void emitIf(Builder& builder, Value* condition, function_ref<void()> body) {
  Instruction* rest = &*builder.GetInsertPoint();
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(condition, rest->getIterator(), false));
  body();
  builder.SetInsertPoint(rest);
}

void emitLoop(Builder& builder, Value* start, Value* end, Value* step,
              function_ref<void(Value*)> body) {
  const LoopBlocks loop = openLoop(builder);
  builder.CreateCondBr(builder.CreateICmpULT(start, end), loop.body, loop.after);
  PHINode* index = carried(builder, loop, start);
  closeLoop(builder, loop, index, end, step, true);
  const Builder::InsertPointGuard guard(builder);
  builder.SetInsertPoint(index->getNextNode());
  body(index);
}

SmallVector<Value*, 2> perElement(Builder& builder, ArrayRef<Value*> operands, unsigned size,
                                  ScalarBody scalar) {
  const auto* vector = find_if(operands, [](Value* v) { return v->getType()->isVectorTy(); });
  if (vector == operands.end()) return scalar(operands);
  const unsigned width = widthOf((*vector)->getType());
  if (width * size > kMaxRepeatedInstructions && size > 2 * width) {
    return perElementLoop(builder, operands, width, scalar);
  }
  SmallVector<Value*, 2> results;
  for (unsigned i = 0; i < width; ++i) {
    SmallVector<Value*> elements(operands);
    for (Value*& element : elements) {
      if (element->getType()->isVectorTy()) element = builder.CreateExtractElement(element, i);
    }
    for (auto [n, result] : enumerate(scalar(elements))) {
      if (i == 0)
        results.push_back(PoisonValue::get(FixedVectorType::get(result->getType(), width)));
      results[n] = builder.CreateInsertElement(results[n], result, i);
    }
  }
  return results;
}

Value* callPerElement(Builder& builder, StringRef name, Type* result, ArrayRef<Value*> operands) {
  return perElement(builder, operands, librarySize(name), [&](ArrayRef<Value*> elements) {
    return SmallVector<Value*, 2>{callByName(builder, name, result->getScalarType(), elements)};
  })[0];
}

}  // namespace zeppole::front
