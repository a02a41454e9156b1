#include "backend/front/select/block_order.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/CycleAnalysis.h>
#include <llvm/Analysis/LazyValueInfo.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/FixIrreducible.h>
#include <llvm/Transforms/Utils/LowerSwitch.h>

#include "backend/front/target_info.h"

namespace zeppole::front {
namespace {

using namespace llvm;

template <typename Pass>
void run(Pass pass, Function& function) {
  FunctionAnalysisManager analyses;
  analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return AssumptionAnalysis(); });
  analyses.registerPass([] { return CycleAnalysis(); });
  analyses.registerPass([] { return DominatorTreeAnalysis(); });
  analyses.registerPass([] { return LazyValueAnalysis(); });
  analyses.registerPass([] { return LoopAnalysis(); });
  analyses.registerPass([] { return TargetLibraryAnalysis(); });
  analyses.registerPass(targetAnalysis);
  pass.run(function, analyses);
}

// A kernel that never returns gets an exit all the same.
BasicBlock* unifyExits(Function& function) {
  SmallVector<BasicBlock*> exits;
  for (BasicBlock& block : function) {
    if (succ_empty(&block)) exits.push_back(&block);
  }
  if (exits.size() == 1) return exits[0];
  BasicBlock* exit = BasicBlock::Create(function.getContext(), "", &function);
  ReturnInst::Create(function.getContext(), exit);
  for (BasicBlock* block : exits)
    ReplaceInstWithInst(block->getTerminator(), BranchInst::Create(exit));
  return exit;
}

// With one latch, all lanes in a loop are in the same iteration. Returns whether anything changed.
bool giveLoopsOneEntryAndLatch(const LoopInfo& loops) {
  SmallVector<std::pair<BasicBlock*, SmallVector<BasicBlock*, 2>>> splits;
  for (const Loop* loop : loops.getLoopsInPreorder()) {
    SmallVector<BasicBlock*, 2> entries;
    SmallVector<BasicBlock*, 2> latches;
    for (BasicBlock* pred : predecessors(loop->getHeader())) {
      (loop->contains(pred) ? latches : entries).push_back(pred);
    }
    if (entries.size() > 1 || entries[0]->getSingleSuccessor() == nullptr) {
      splits.emplace_back(loop->getHeader(), entries);
    }
    if (latches.size() > 1 || loops.getLoopFor(latches[0]) != loop) {
      splits.emplace_back(loop->getHeader(), latches);
    }
  }
  for (const auto& [header, preds] : splits) SplitBlockPredecessors(header, preds, "");
  return !splits.empty();
}

// A topological order that finishes each loop once it has begun.
class Ordering {
 public:
  Ordering(Function& function, const LoopInfo& loops, BasicBlock* exit)
      : loops_(loops), exit_(exit) {
    for (BasicBlock& block : function) {
      for (BasicBlock* next : successors(&block)) {
        if (!isBackEdge(&block, next)) ++waitingFor_[next];
      }
    }
    place(&function.getEntryBlock());
    finish(nullptr);
    order.push_back(exit);
  }

  std::vector<BasicBlock*> order;

 private:
  bool isBackEdge(const BasicBlock* from, const BasicBlock* to) const {
    return loops_.isLoopHeader(to) && loops_.getLoopFor(to)->contains(from);
  }

  void finish(const Loop* loop) {
    while (!ready_[loop].empty()) place(ready_[loop].pop_back_val());
  }

  void place(BasicBlock* block) {
    if (block == exit_) return;
    order.push_back(block);
    for (BasicBlock* next : reverse(successors(block))) {
      if (isBackEdge(block, next) || --waitingFor_[next] != 0) continue;
      const Loop* loop = loops_.getLoopFor(next);
      ready_[loop].push_back(next);
      if (loops_.isLoopHeader(next)) finish(loop);
    }
  }

  const LoopInfo& loops_;
  BasicBlock* exit_;
  DenseMap<const BasicBlock*, unsigned> waitingFor_;
  DenseMap<const Loop*, SmallVector<BasicBlock*>> ready_;
};

}  // namespace

std::vector<BasicBlock*> orderBlocks(Function& function) {
  if (function.size() == 1) return {&function.front()};
  if (any_of(function,
             [](const BasicBlock& block) { return isa<SwitchInst>(block.getTerminator()); })) {
    run(LowerSwitchPass(), function);
  }
  EliminateUnreachableBlocks(function);
  LoopInfo loops{DominatorTree(function)};
  ReversePostOrderTraversal<const Function*> traversal(&function);
  if (containsIrreducibleCFG<const BasicBlock*>(traversal, loops)) {
    // The pass loses a phi's source where it redirects only one of a block's edges.
    SplitAllCriticalEdges(function);
    run(FixIrreduciblePass(), function);
    loops = LoopInfo(DominatorTree(function));
  }
  if (giveLoopsOneEntryAndLatch(loops)) loops = LoopInfo(DominatorTree(function));
  return Ordering(function, loops, unifyExits(function)).order;
}

}  // namespace zeppole::front
