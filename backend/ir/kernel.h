// A kernel in the machine IR, in SSA form until registers are allocated.
//
// Blocks stand in the order of the final code, which fixes where lanes meet again: every edge
// leads forward but one for each loop, a loop's blocks are contiguous from header to latch, the
// block before a header is its only other predecessor, and the last block alone ends the thread.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "backend/ir/inst.h"

namespace zeppole::ir {

using BlockId = uint32_t;
using LoopId = uint32_t;

// Among which work-items a value is the same.
enum class Uniformity : uint8_t {
  Pair,    // both threads on a fused pair of EUs, so that a branch on it parts nothing
  Thread,  // enough for a scalar register
  Varying,
};

struct ValueInfo {
  Inst* def = nullptr;  // null for a phi
  BlockId block = 0;
  Uniformity uniformity = Uniformity::Pair;
  uint8_t bits = 32;  // those above are zero
};

struct Phi {
  Operand result;
  std::vector<Operand> sources;  // one for each predecessor
};

inline constexpr unsigned kMaxSlots = 256;
using SlotSet = std::bitset<kMaxSlots>;

struct Edge {
  BlockId target = 0;
  unsigned index = 0;  // of the source block among the target's predecessors
  // After allocation: what puts values where the target expects them.
  std::vector<Inst> laneCopies;
  std::vector<Inst> scalarCopies;
};

struct Block {
  std::vector<Phi> phis;
  std::vector<Inst*> insts;  // the last is a terminator
  std::vector<BlockId> preds;
  std::vector<Edge> edges;
  // After allocation: the per-lane registers that hold a value at each end.
  SlotSet slotsAtStart;
  SlotSet slotsAtEnd;
  BlockId dominator = 0;
  LoopId loop = 0;
  bool partial = false;  // lanes of a fused pair may be missing here
  bool nested = false;   // and a thread with none may still run NoMask instructions
  bool parts = false;    // its branch may send the lanes of a pair different ways
};

// Loop 0 stands for the whole kernel.
struct Loop {
  BlockId header = 0;
  BlockId latch = 0;
  LoopId parent = 0;
  unsigned depth = 0;
  bool divergent = false;  // the lanes of a pair may leave in different iterations

  constexpr bool contains(BlockId block) const { return block >= header && block <= latch; }
};

struct Kernel {
  Kernel() = default;
  // A copy would point at the instructions of the original.
  Kernel(Kernel&&) noexcept = default;

  std::string name;
  std::vector<Block> blocks;
  std::vector<Loop> loops;
  std::vector<ValueInfo> values;
  uint32_t payloadBytes = 0;   // of the cross-thread payload
  uint32_t privateBytes = 0;   // for each work-item
  uint32_t requiredWidth = 0;  // 0 leaves the choice open
  uint32_t groupSize = 0;      // 0 if unknown
  bool flushDenormals = false;

  // A copy of the instruction that lives as long as the kernel.
  Inst* keep(const Inst& inst) { return &pool_.emplace_back(inst); }
  // The same, with new values for its results. The caller places it in `block`.
  Inst* create(const Inst& inst, BlockId block);
  ValueId createValue(BlockId block);
  void addEdge(BlockId from, BlockId to);
  // Derives loops and dominators from the edges.
  void analyseControlFlow();

  bool dominates(BlockId first, BlockId second) const;
  const Loop& loopOf(BlockId block) const { return loops[blocks[block].loop]; }
  bool isHeader(BlockId block) const {
    return blocks[block].loop != 0 && loopOf(block).header == block;
  }

  Uniformity uniformityOf(const Operand& operand) const {
    if (operand.kind == Kind::LocalId) return Uniformity::Varying;
    return operand.isValue() ? values[operand.id].uniformity : Uniformity::Pair;
  }
  // A value that needs a per-lane register.
  bool isVarying(const Operand& operand) const {
    return operand.isValue() && uniformityOf(operand) == Uniformity::Varying;
  }
  // A value that lives in a scalar register.
  bool isScalar(const Operand& operand) const { return operand.isValue() && !isVarying(operand); }
  Inst* defOf(const Operand& operand) const {
    return operand.isValue() ? values[operand.id].def : nullptr;
  }
  // The operand's definition, if it is an `op` that does not saturate.
  Inst* defOf(const Operand& operand, Op op) const {
    Inst* def = defOf(operand);
    return def != nullptr && def->op == op && !def->saturate ? def : nullptr;
  }
  // How many low bits of the operand, as its view extends it, may be set.
  unsigned bitsOf(const Operand& operand) const;

  // Makes each use of a value read its entry instead, where it has one.
  void replaceUses(const std::vector<Operand>& replacements);
  // How often each value is read.
  std::vector<uint32_t> countUses() const;

  // Calls visit(operand, block) for each source. That of a phi is read in its predecessor.
  template <typename Visit>
  void forEachUse(Visit visit) {
    visitUses(*this, visit);
  }
  template <typename Visit>
  void forEachUse(Visit visit) const {
    visitUses(*this, visit);
  }

 private:
  template <typename Self, typename Visit>
  static void visitUses(Self& self, Visit& visit) {
    for (BlockId id = 0; id < self.blocks.size(); ++id) {
      auto& block = self.blocks[id];
      for (auto& phi : block.phis) {
        for (size_t i = 0; i < phi.sources.size(); ++i) {
          if (phi.sources[i].isValue()) visit(phi.sources[i], block.preds[i]);
        }
      }
      for (Inst* inst : block.insts) {
        for (Operand& source : inst->sources()) {
          if (source.isValue()) visit(source, id);
        }
      }
    }
  }

  struct DominatorRange {
    uint32_t first = 0;
    uint32_t size = 1;
  };

  std::deque<Inst> pool_;
  std::vector<DominatorRange> subtrees_;
};

std::string print(const Kernel& kernel);

// Throws std::logic_error if the block order or the SSA form is broken.
void validate(const Kernel& kernel);

}  // namespace zeppole::ir
