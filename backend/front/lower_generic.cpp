// A generic pointer is a global address as it stands, or a private or local one under a tag in bits
// 63:61. Global addresses are sign-extended from bit 47, so neither tag can be mistaken for one.
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "backend/front/builtins/call.h"
#include "backend/front/lower.h"

namespace zeppole::front {
namespace {

using namespace llvm;

constexpr unsigned kTagShift = 61;

uint64_t tagOf(unsigned space) { return space == kPrivate ? 1 : space == kLocal ? 2 : 0; }

Value* addressOf(Builder& b, Value* pointer) {
  return b.CreatePtrToInt(pointer, pointer->getType()->getWithNewType(b.getInt64Ty()));
}

// Instruction selection keeps valid private and local addresses away from null.
Value* castPointer(Builder& b, Value* pointer, Type* to) {
  const uint64_t tag = tagOf(pointer->getType()->getPointerAddressSpace());
  Value* address = addressOf(b, pointer);
  if (tag != 0) {
    address =
        b.CreateSelect(b.CreateIsNull(pointer), address, b.CreateOr(address, tag << kTagShift));
  } else if (tagOf(to->getPointerAddressSpace()) != 0) {
    address = b.CreateAnd(address, UINT32_MAX);
  }
  return b.CreateIntToPtr(address, to);
}

Value* pointsInto(Builder& b, Value* pointer, unsigned space) {
  if (space == kGlobal) {
    return b.CreateNot(
        b.CreateOr(pointsInto(b, pointer, kPrivate), pointsInto(b, pointer, kLocal)));
  }
  return b.CreateICmpEQ(b.CreateLShr(addressOf(b, pointer), kTagShift), b.getInt64(tagOf(space)));
}

Use* accessedPointer(Instruction& inst) {
  if (isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(inst)) return &inst.getOperandUse(0);
  return isa<StoreInst>(inst) ? &inst.getOperandUse(1) : nullptr;
}

// Makes the access go to `space`.
void redirect(Instruction& access, unsigned space) {
  IRBuilder<> b(&access);
  Use& pointer = *accessedPointer(access);
  pointer = castPointer(b, pointer, b.getPtrTy(space));
}

// Gives `space` a copy of the access, behind a test of the tag.
void branchOff(Instruction& access, unsigned space) {
  IRBuilder<> b(&access);
  Instruction* inside = nullptr;
  Instruction* outside = nullptr;
  BasicBlock::iterator place = access.getIterator();
  SplitBlockAndInsertIfThenElse(pointsInto(b, *accessedPointer(access), space), place, &inside,
                                &outside);
  BasicBlock* join = access.getParent();
  Instruction* copy = access.clone();
  copy->insertBefore(inside->getIterator());
  access.moveBefore(outside->getIterator());
  redirect(*copy, space);
  if (access.use_empty()) return;
  PHINode* result = PHINode::Create(access.getType(), 2, "", join->begin());
  access.replaceAllUsesWith(result);
  result->addIncoming(copy, copy->getParent());
  result->addIncoming(&access, access.getParent());
}

void findCasts(Value* value, SmallSetVector<Constant*, 4>& casts) {
  auto* expression = dyn_cast<ConstantExpr>(value);
  if (expression == nullptr) return;
  if (expression->getOpcode() == Instruction::AddrSpaceCast) casts.insert(expression);
  for (Value* operand : expression->operands()) findCasts(operand, casts);
}

void lowerGenericPointers(Function& kernel) {
  SmallSetVector<Constant*, 4> constants;
  for (Instruction& inst : instructions(kernel)) {
    for (Value* operand : inst.operands()) findCasts(operand, constants);
  }
  convertUsersOfConstantsToInstructions(constants.getArrayRef(), &kernel, false, true);

  // A pointer can only be private or local if this kernel made it so.
  SmallSetVector<unsigned, 2> taggedSpaces;
  SmallVector<Instruction*> accesses;
  for (Instruction& inst : make_early_inc_range(instructions(kernel))) {
    Value* replacement = nullptr;
    if (auto* cast = dyn_cast<AddrSpaceCastInst>(&inst)) {
      if (tagOf(cast->getSrcAddressSpace()) != 0) taggedSpaces.insert(cast->getSrcAddressSpace());
      IRBuilder<> b(cast);
      replacement = castPointer(b, cast->getPointerOperand(), cast->getType());
    } else if (const Use* pointer = accessedPointer(inst)) {
      if ((*pointer)->getType()->getPointerAddressSpace() == kGeneric) accesses.push_back(&inst);
    } else if (auto* call = dyn_cast<CallInst>(&inst);
               call != nullptr && call->getCalledFunction()->getName() == "__zep_points_into") {
      IRBuilder<> b(call);
      replacement = pointsInto(b, call->getArgOperand(0),
                               llvm::cast<ConstantInt>(call->getArgOperand(1))->getZExtValue());
    }
    if (replacement == nullptr) continue;
    inst.replaceAllUsesWith(replacement);
    inst.eraseFromParent();
  }
  for (Instruction* access : accesses) {
    for (const unsigned space : taggedSpaces) branchOff(*access, space);
    redirect(*access, kGlobal);
  }
}

// Repeats `attempt` until it says that it has succeeded.
void retry(Builder& b, function_ref<Value*()> attempt) {
  BasicBlock* loop = b.GetInsertBlock()->splitBasicBlock(b.GetInsertPoint());
  b.SetInsertPoint(loop, loop->begin());
  Value* succeeded = attempt();
  BasicBlock* latch = b.GetInsertBlock();
  BasicBlock* after = latch->splitBasicBlock(b.GetInsertPoint());
  ReplaceInstWithInst(latch->getTerminator(), BranchInst::Create(after, loop, succeeded));
}

constexpr AtomicOrdering kRelaxed = AtomicOrdering::Monotonic;

void lowerFloatAtomic(AtomicRMWInst& inst) {
  IRBuilder<> b(&inst);
  Value* old = nullptr;
  retry(b, [&] {
    Value* pointer = inst.getPointerOperand();
    // A torn or stale value only fails the exchange.
    Value* bits = b.CreateAlignedLoad(integerLike(inst.getType()), pointer, inst.getAlign(), true);
    old = b.CreateBitCast(bits, inst.getType());
    Value* wanted = buildAtomicRMWValue(inst.getOperation(), b, old, inst.getValOperand());
    Value* outcome = b.CreateAtomicCmpXchg(pointer, bits, b.CreateBitCast(wanted, bits->getType()),
                                           inst.getAlign(), kRelaxed, kRelaxed);
    return b.CreateExtractValue(outcome, 1);
  });
  inst.replaceAllUsesWith(old);
  inst.eraseFromParent();
}

void makePlain(Instruction& inst) {
  if (auto* update = dyn_cast<AtomicRMWInst>(&inst)) {
    lowerAtomicRMWInst(update);
  } else if (auto* exchange = dyn_cast<AtomicCmpXchgInst>(&inst)) {
    lowerAtomicCmpXchgInst(exchange);
  } else if (auto* load = dyn_cast<LoadInst>(&inst)) {
    load->setAtomic(AtomicOrdering::NotAtomic);
  } else {
    cast<StoreInst>(inst).setAtomic(AtomicOrdering::NotAtomic);
  }
}

SmallVector<Instruction*> atomicsIn(Function& kernel, unsigned space) {
  SmallVector<Instruction*> atomics;
  for (Instruction& inst : instructions(kernel)) {
    const Use* pointer = inst.isAtomic() ? accessedPointer(inst) : nullptr;
    if (pointer && (*pointer)->getType()->getPointerAddressSpace() == space)
      atomics.push_back(&inst);
  }
  return atomics;
}

// The lane that wins the lock works and unlocks inside the loop. If it left first, it would wait
// there for the lanes that are waiting for it.
void runUnderLock(Instruction& inst, Value* lock) {
  IRBuilder<> b(&inst);
  Value* won = nullptr;
  retry(b, [&] {
    Instruction* rest = inst.getNextNode();
    won = b.CreateIsNull(b.CreateAtomicRMW(AtomicRMWInst::Xchg, lock, b.getInt32(1), {}, kRelaxed));
    BasicBlock* head = b.GetInsertBlock();
    Instruction* end = SplitBlockAndInsertIfThen(won, rest->getIterator(), false);
    inst.moveBefore(end->getIterator());
    b.SetInsertPoint(end);
    emitFence(b, b.getInt32(kLocalFence));
    b.CreateAtomicRMW(AtomicRMWInst::Xchg, lock, b.getInt32(0), {}, kRelaxed);
    b.SetInsertPoint(rest);
    if (!inst.use_empty()) {
      PHINode* result = b.CreatePHI(inst.getType(), 2);
      inst.replaceAllUsesWith(result);
      result->addIncoming(&inst, end->getParent());
      result->addIncoming(UndefValue::get(inst.getType()), head);
    }
    return won;
  });
  makePlain(inst);
}

}  // namespace

void lowerPointersAndAtomics(Function& kernel) {
  lowerGenericPointers(kernel);
  for (Instruction* inst : atomicsIn(kernel, kPrivate)) makePlain(*inst);
  for (const unsigned space : {kGlobal, kLocal}) {
    for (Instruction* inst : atomicsIn(kernel, space)) {
      auto* update = dyn_cast<AtomicRMWInst>(inst);
      if (update != nullptr && update->isFloatingPointOperation()) lowerFloatAtomic(*update);
    }
  }
}

void lockLongLocalAtomics(Function& kernel) {
  Value* lock = nullptr;
  for (Instruction* inst : atomicsIn(kernel, kLocal)) {
    const Value* data = isa<LoadInst>(inst) ? inst : inst->getOperand(isa<StoreInst>(inst) ? 0 : 1);
    if (data->getType()->getPrimitiveSizeInBits() != 64) continue;
    if (lock == nullptr) {
      BasicBlock& entry = kernel.getEntryBlock();
      IRBuilder<> b(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
      lock = localVariable(b, "library.lock", b.getInt32Ty());
      b.CreateStore(b.getInt32(0), lock);
      emitBarrier(b, b.getInt32(kLocalFence));
    }
    runUnderLock(*inst, lock);
  }
}

}  // namespace zeppole::front
