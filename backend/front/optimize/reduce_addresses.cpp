#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>

#include "backend/front/address_space.h"
#include "backend/front/optimize/memory.h"
#include "backend/front/optimize/polynomial.h"

namespace zeppole::front {
namespace {

using namespace llvm;

// How many earlier accesses to the same memory an address is compared with.
constexpr size_t kCandidates = 16;
// Each address that a loop keeps or carries occupies a register throughout.
constexpr unsigned kMaxKeptAddresses = 6;
constexpr unsigned kMaxCarriedAddresses = 8;
// A larger difference between loose forms may be one that wrapped.
constexpr unsigned kSmallDistanceBits = 24;

struct Known {
  Instruction* access;
  Polynomial exact;
  Polynomial loose;
};

Use& pointerOf(Instruction& access) { return access.getOperandUse(isa<StoreInst>(access) ? 1 : 0); }

class Reducer {
 public:
  Reducer(Function& kernel, DominatorTree& dominators, LoopInfo& loops, bool hugeBuffers)
      : addresses_(kernel.getDataLayout(), hugeBuffers), dominators_(dominators), loops_(loops) {}

  bool reduce(Instruction& access) {
    Use& pointer = pointerOf(access);
    if (!isa<GetElementPtrInst>(pointer) ||
        pointer->getType()->getPointerAddressSpace() == kPrivate)
      return false;
    const Address exact = addresses_.exact(pointer);
    const Known self{&access, exact.offset, addresses_.loose(pointer).offset};
    SmallVector<Known>& earlier = known_[exact.base];
    const Loop* loop = loops_.getLoopFor(access.getParent());
    const bool hoisted = loop != nullptr && loop->isLoopInvariant(pointer);
    Value* better = nullptr;
    if (!exact.offset.terms.empty() && (!hoisted || ++kept_[loop] > kMaxKeptAddresses)) {
      better = fromNeighbour(self, ArrayRef(earlier).take_back(kCandidates));
      if (better == nullptr && loop != nullptr && !hoisted)
        better = carried(self, exact.base, *loop);
    }
    if (better != nullptr) pointer = better;
    earlier.push_back(self);
    return better != nullptr;
  }

 private:
  static bool isSmallConstant(const Polynomial& p) {
    return p.terms.empty() && isInt<kSmallDistanceBits>(p.constant);
  }

  static Polynomial difference(Polynomial x, const Polynomial& y) {
    x.add(y, -1);
    return x;
  }

  Value* fromNeighbour(const Known& self, ArrayRef<Known> earlier) {
    const Known* best = nullptr;
    Polynomial distance;
    for (const Known& other : reverse(earlier)) {
      BasicBlock* block = other.access->getParent();
      // From inside a loop that has ended, a value is no longer the same in all lanes.
      const Loop* loop = loops_.getLoopFor(block);
      if (!dominators_.dominates(block, self.access->getParent()) ||
          (loop != nullptr && !loop->contains(self.access)))
        continue;
      if (const Polynomial near = difference(self.loose, other.loose); isSmallConstant(near)) {
        best = &other;
        distance = near;
        break;
      }
      const Polynomial apart = difference(self.exact, other.exact);
      if (best == nullptr && apart.terms.size() == 1 && self.exact.terms.size() > 1 &&
          isStride(apart.terms[0])) {
        best = &other;
        distance = apart;
      }
    }
    if (best == nullptr) return nullptr;
    Value* from = pointerOf(*best->access);
    IRBuilder<> b(self.access);
    if (!distance.terms.empty()) {
      // Beside its variable, the stride is outside any loop that it does not depend on.
      Value* variable = addresses_.valueOf(distance.terms[0].product.back());
      BasicBlock& entry = self.access->getFunction()->getEntryBlock();
      auto* definition = dyn_cast<Instruction>(variable);
      IRBuilder<> early(self.access);
      early.SetInsertPoint(definition != nullptr ? *definition->getInsertionPointAfterDef()
                                                 : entry.getFirstNonPHIOrDbgOrAlloca());
      return b.CreatePtrAdd(from, addresses_.emit(early, distance));
    }
    return distance.constant == 0 ? from : b.CreatePtrAdd(from, b.getInt64(distance.constant));
  }

  // A multiple of one variable that is the same in all lanes, such as a row's length.
  bool isStride(const Polynomial::Term& term) const {
    if (term.product[1] != 0) return false;
    const Value* variable = addresses_.valueOf(term.product.back());
    const auto* call = dyn_cast<CallInst>(variable);
    return isa<Argument>(variable) ||
           (call != nullptr && call->getCalledFunction()->getName().ends_with("_size"));
  }

  // How much `offset` grows in each round of the loop, if that is always the same.
  std::optional<Polynomial> strideOf(const Polynomial& offset, const Loop& loop) {
    const auto varies = [&](uint32_t variable) {
      return variable != 0 && !loop.isLoopInvariant(addresses_.valueOf(variable));
    };
    Polynomial stride;
    for (auto [product, factor] : offset.terms) {
      auto* counter = std::ranges::find_if(product, varies);
      if (counter == product.end()) continue;
      auto* phi = dyn_cast<PHINode>(addresses_.valueOf(*counter));
      if (phi == nullptr || phi->getParent() != loop.getHeader()) return std::nullopt;
      Polynomial step =
          addresses_.expandLike(*counter, phi->getIncomingValueForBlock(loop.getLoopLatch()));
      step.add({.terms = {{{0, 0, *counter}, 1}}}, -1);
      *counter = 0;
      std::ranges::sort(product);
      const Polynomial rest = product.back() == 0 ? Polynomial{.constant = factor}
                                                  : Polynomial{.terms = {{product, factor}}};
      const std::optional<Polynomial> growth = step.times(rest);
      if (!growth) return std::nullopt;
      stride.add(*growth, 1);
    }
    const bool steady =
        none_of(stride.terms, [&](const auto& term) { return any_of(term.product, varies); });
    return steady ? std::optional(stride) : std::nullopt;
  }

  // Computes before the loop what `value` is in its first round. Null if that takes more than
  // arithmetic.
  static Value* firstRound(Value* value, const Loop& loop, IRBuilderBase& b, unsigned& budget) {
    if (loop.isLoopInvariant(value)) return value;
    auto* inst = cast<Instruction>(value);
    if (auto* phi = dyn_cast<PHINode>(inst);
        phi != nullptr && phi->getParent() == loop.getHeader()) {
      return phi->getIncomingValueForBlock(loop.getLoopPreheader());
    }
    if (budget == 0 || !isa<BinaryOperator, CastInst, GetElementPtrInst>(inst) ||
        inst->isIntDivRem())
      return nullptr;
    --budget;
    SmallVector<Value*, 4> operands;
    for (Value* operand : inst->operands()) {
      if (operands.emplace_back(firstRound(operand, loop, b, budget)) == nullptr) return nullptr;
    }
    Instruction* copy = b.Insert(inst->clone());
    for (auto [i, operand] : enumerate(operands)) copy->setOperand(i, operand);
    return copy;
  }

  Value* carried(const Known& self, Value* base, const Loop& loop) {
    BasicBlock* latch = loop.getLoopLatch();
    BasicBlock* before = loop.getLoopPreheader();
    // Only an address that every round uses is valid in the first, and from one to the next.
    if (latch == nullptr || before == nullptr || !loop.isLoopInvariant(base) ||
        !dominators_.dominates(self.access->getParent(), latch) ||
        carried_[&loop] == kMaxCarriedAddresses) {
      return nullptr;
    }
    std::optional<Polynomial> stride = strideOf(self.loose, loop);
    if (!stride || !isSmallConstant(*stride)) stride = strideOf(self.exact, loop);
    IRBuilder<> b(before->getTerminator());
    unsigned budget = 24;
    Value* start = stride ? firstRound(pointerOf(*self.access), loop, b, budget) : nullptr;
    if (start == nullptr) return nullptr;
    Value* step = addresses_.emit(b, *stride);
    PHINode* pointer = PHINode::Create(start->getType(), 2, "", loop.getHeader()->begin());
    b.SetInsertPoint(latch->getTerminator());
    Value* next = b.CreatePtrAdd(pointer, step);
    for (BasicBlock* from : predecessors(loop.getHeader()))
      pointer->addIncoming(from == before ? start : next, from);
    ++carried_[&loop];
    return pointer;
  }

  AddressAnalysis addresses_;
  DominatorTree& dominators_;
  LoopInfo& loops_;
  DenseMap<const Value*, SmallVector<Known>> known_;
  DenseMap<const Loop*, unsigned> kept_;
  DenseMap<const Loop*, unsigned> carried_;
};

}  // namespace

bool reduceAddresses(Function& kernel, DominatorTree& dominators, LoopInfo& loops,
                     bool hugeBuffers) {
  Reducer reducer(kernel, dominators, loops, hugeBuffers);
  bool changed = false;
  for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&kernel)) {
    for (Instruction& inst : *block) {
      if (isa<LoadInst, StoreInst>(inst)) changed |= reducer.reduce(inst);
    }
  }
  return changed;
}

}  // namespace zeppole::front
