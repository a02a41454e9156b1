#include "backend/front/select/origins.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "backend/front/target_info.h"

namespace zeppole::front {
namespace {

using namespace llvm;

bool isGlobalPointer(const Value* value) {
  if (!value->getType()->isPointerTy()) return false;
  const unsigned space = value->getType()->getPointerAddressSpace();
  return space != kPrivate && space != kLocal;
}

// Whether the instruction yields one of its pointer operands, perhaps moved.
bool derives(const Instruction& inst) {
  return isGlobalPointer(&inst) &&
         isa<GetElementPtrInst, PHINode, SelectInst, FreezeInst, AddrSpaceCastInst>(inst);
}

const Use* accessedPointer(const Instruction& inst) {
  if (isa<StoreInst>(inst)) return &inst.getOperandUse(StoreInst::getPointerOperandIndex());
  return isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(inst) ? &inst.getOperandUse(0) : nullptr;
}

// The access must run inside the loop, where the lanes of the other windows are off.
void wrapInLoop(Instruction& access, Value* pointer) {
  BasicBlock* loop = access.getParent()->splitBasicBlock(&access);
  BasicBlock* after = loop->splitBasicBlock(access.getNextNode());
  IRBuilder<> b(&access);
  Value* window =
      b.CreateTrunc(b.CreateLShr(b.CreatePtrToInt(pointer, b.getInt64Ty()), 32), b.getInt32Ty());
  const FunctionCallee readFirst =
      access.getModule()->getOrInsertFunction("__zep_read_first", b.getInt32Ty(), b.getInt32Ty());
  Value* isTurn = b.CreateICmpEQ(window, b.CreateCall(readFirst, window));
  Instruction* served = SplitBlockAndInsertIfThen(isTurn, access.getIterator(), false);
  BasicBlock* latch = access.getParent();
  access.moveBefore(served->getIterator());
  if (!access.use_empty()) {
    PHINode* result = PHINode::Create(access.getType(), 2, "", latch->begin());
    access.replaceAllUsesWith(result);
    result->addIncoming(&access, served->getParent());
    result->addIncoming(PoisonValue::get(access.getType()), loop);
  }
  ReplaceInstWithInst(latch->getTerminator(), BranchInst::Create(after, loop, isTurn));
}

}  // namespace

Origins::Origins(const Function& kernel) {
  // Optimistic, so that a pointer that steps through a loop keeps its origin.
  for (bool changed = true; changed;) {
    changed = false;
    for (const Instruction& inst : instructions(kernel)) changed |= derives(inst) && update(inst);
  }
  for (const Instruction& inst : instructions(kernel)) {
    for (const Use& use : inst.operands()) {
      if (isGlobalPointer(use)) noteUse(use);
    }
  }
}

const Value* Origins::of(const Value* pointer) const {
  if (!isGlobalPointer(pointer)) return nullptr;
  if (isa<Instruction>(pointer)) return origins_.lookup(pointer);
  const Value* root = getUnderlyingObject(pointer);
  return isa<Argument, GlobalVariable>(root) ? root : nullptr;
}

bool Origins::update(const Instruction& inst) {
  std::optional<const Value*> common;
  for (const Value* operand : inst.operands()) {
    if (!operand->getType()->isPointerTy()) continue;
    const auto* def = dyn_cast<Instruction>(operand);
    const bool undecided = def != nullptr && derives(*def) && !origins_.contains(def);
    // Nothing is reached through a null pointer that is merged in.
    const bool isNothing =
        isa<PHINode, SelectInst>(inst) && isa<UndefValue, ConstantPointerNull>(operand);
    if (undecided || isNothing) continue;
    common = !common || *common == of(operand) ? of(operand) : nullptr;
  }
  if (!common && !isa<PHINode, SelectInst>(inst)) return false;
  const auto isConstant = [](const Value* operand) {
    return !operand->getType()->isPointerTy() || isa<Constant>(operand);
  };
  if (!common && !all_of(inst.operand_values(), isConstant)) return false;
  const auto [entry, isNew] = origins_.try_emplace(&inst, common.value_or(nullptr));
  if (isNew || entry->second == nullptr || entry->second == common) return isNew;
  entry->second = nullptr;
  return true;
}

void Origins::noteUse(const Use& use) {
  const Value* origin = of(use);
  if (origin == nullptr) return;
  const auto& user = *cast<Instruction>(use.getUser());
  Usage& usage = usage_[origin];
  if (accessedPointer(user) == &use) {
    usage.written |= !isa<LoadInst>(user);
    // Only flat messages have 64-bit atomics.
    if (isa<AtomicRMWInst, AtomicCmpXchgInst>(user) &&
        user.getOperand(1)->getType()->getScalarSizeInBits() != 32) {
      usage.needsAddress = usage.escapes = true;
    }
  } else if (!derives(user) || of(&user) != origin) {
    usage.needsAddress = true;
    if (!isa<ICmpInst>(user)) usage.escapes = usage.written = true;
  }
}

void loopOverAddressWindows(Function& kernel, bool hugeBuffers) {
  const Origins origins(kernel);
  SmallVector<Instruction*> accesses;
  for (Instruction& inst : instructions(kernel)) {
    const Use* pointer = accessedPointer(inst);
    if (pointer == nullptr || !isGlobalPointer(*pointer)) continue;
    const Value* origin = origins.of(*pointer);
    if (origin == nullptr || (hugeBuffers && isa<Argument>(origin))) accesses.push_back(&inst);
  }
  for (Instruction* access : accesses) wrapInLoop(*access, *accessedPointer(*access));
}

}  // namespace zeppole::front
