#include "backend/front/select/native_integers.h"

#include <llvm/ADT/EquivalenceClasses.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

namespace zeppole::front {
namespace {

using namespace llvm;

// Costs are in instructions on dwords.
constexpr int kNativeCost = 2;
constexpr int kCrossingCost = 4;
// A half that is known, or never used, makes the pairs cheaper than they seem.
constexpr int kMargin = 8;
constexpr size_t kValuesKept = 3;

// On pairs of dwords; 0 for what has no native form.
int pairCost(const Value* value) {
  const auto* inst = dyn_cast<BinaryOperator>(value);
  if (inst == nullptr || !inst->getType()->isIntegerTy(64)) return 0;
  if (inst->isBitwiseLogicOp()) return 2;
  if (inst->getOpcode() == Instruction::Add) return 4;
  if (!inst->isShift()) return 0;
  const auto* count = dyn_cast<ConstantInt>(inst->getOperand(1));
  if (count == nullptr) return 10;
  return count->uge(32) ? 1 : 4;
}

bool pays(ArrayRef<const Instruction*> chain) {
  const DenseSet<const Value*> members(chain.begin(), chain.end());
  SmallVector<const Value*> kept;  // the oldest first
  const auto keep = [&](const Value* value) {
    const size_t before = kept.size();
    erase(kept, value);
    kept.push_back(value);
    const bool missed = kept.size() > before;
    if (kept.size() > kValuesKept + 1) kept.erase(kept.begin());
    return missed;
  };
  int gain = 0;
  for (const Instruction* inst : chain) {
    gain += pairCost(inst) - kNativeCost;
    for (const Value* operand : inst->operand_values()) {
      if (isa<Constant>(operand) || !keep(operand)) continue;
      gain -= members.contains(operand) ? 2 * kCrossingCost : kCrossingCost;
    }
    keep(inst);
    // The high half of an index is seldom computed at all.
    if (any_of(inst->users(), IsaPred<GetElementPtrInst>)) return false;
    if (!all_of(inst->users(), [&](const User* user) { return members.contains(user); }))
      gain -= kCrossingCost;
  }
  return gain > kMargin;
}

}  // namespace

DenseSet<const Value*> chooseNativeIntegers(const Function& function) {
  DenseSet<const Value*> chosen;
  for (const BasicBlock& block : function) {
    EquivalenceClasses<const Value*> connected;
    for (const Instruction& inst : block) {
      if (pairCost(&inst) == 0) continue;
      connected.insert(&inst);
      for (const Value* operand : inst.operand_values()) {
        if (connected.contains(operand)) connected.unionSets(operand, &inst);
      }
    }
    MapVector<const Value*, SmallVector<const Instruction*>> chains;
    for (const Instruction& inst : block) {
      if (connected.contains(&inst)) chains[connected.getLeaderValue(&inst)].push_back(&inst);
    }
    for (const auto& [leader, chain] : chains) {
      if (pays(chain)) chosen.insert_range(chain);
    }
  }
  return chosen;
}

}  // namespace zeppole::front
