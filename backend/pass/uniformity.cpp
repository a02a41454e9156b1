// Divergence analysis, after Rosemann, Moll and Hack, "An Abstract Interpretation for SPMD
// Divergence on Reducible Control Flow Graphs".
//
// Fused EUs share one instruction pointer, so a thread also runs the blocks and iterations that
// only its partner needs, and there its scalar writes may take effect (Wa_1407528679). A branch
// therefore counts as divergent unless the whole pair agrees on it. What a thread computes with no
// lanes then never reaches a phi or leaves a loop, and only its loads need a guard.
#include <algorithm>
#include <utility>

#include "backend/pass/passes.h"

namespace zeppole::pass {
namespace {

using namespace ir;

// Threads of different groups are paired only if a group has an odd number and no barrier.
bool pairsShareGroup(const Kernel& kernel) {
  if (kernel.groupSize != 0 && kernel.groupSize % 64 == 0) return true;
  return std::ranges::any_of(kernel.blocks, [](const Block& block) {
    return std::ranges::any_of(block.insts,
                               [](const Inst* inst) { return inst->op == Op::Barrier; });
  });
}

class Analysis {
 public:
  Analysis(Kernel& kernel, const Features& has, bool minimal)
      : kernel_(kernel),
        has_(has),
        minimal_(minimal),
        threadLevel_(has.fusedEus ? Uniformity::Thread : Uniformity::Pair),
        groupLevel_(pairsShareGroup(kernel) ? Uniformity::Pair : threadLevel_),
        lanesMeet_(kernel.blocks.size()),
        path_(kernel.blocks.size()) {
    for (Block& block : kernel.blocks) block.parts = false;
  }

  void run() {
    while (changed_) {
      changed_ = false;
      for (BlockId id = 0; id < kernel_.blocks.size(); ++id) visit(id);
    }
    broadcastEscapingValues();
    if (has_.fusedEus) findNestedBlocks();
  }

 private:
  // Whether lanes reach `user` with the value that they had in different iterations.
  bool escapes(const Operand& operand, BlockId user) const {
    const Loop* loop = &kernel_.loopOf(kernel_.values[operand.id].block);
    for (; !loop->contains(user); loop = &kernel_.loops[loop->parent]) {
      if (loop->divergent) return true;
    }
    return false;
  }

  Uniformity seenFrom(std::span<const Operand> operands, BlockId user) const {
    Uniformity level = Uniformity::Pair;
    for (const Operand& operand : operands) {
      if (operand.isValue() && escapes(operand, user)) return Uniformity::Varying;
      level = std::max(level, kernel_.uniformityOf(operand));
    }
    return level;
  }

  Uniformity levelOf(const Inst& inst, BlockId block) const {
    const Uniformity level = seenFrom(inst.sources(), block);
    switch (inst.op) {
      case Op::Input:
      case Op::AddressLow:
      case Op::AddressHigh: return Uniformity::Pair;
      case Op::Header: return groupLevel_;
      case Op::ScratchBase:
      case Op::Ballot: return threadLevel_;
      case Op::Shuffle: return std::max(seenFrom(inst.sources().last(1), block), threadLevel_);
      case Op::Wide:
        // Align16 has no scalar form for doubles.
        if (inst.inner == Op::Mad && !has_.align1Ternary) return Uniformity::Varying;
        break;
      case Op::Load:
        if (inst.access.isVolatile || minimal_) return Uniformity::Varying;
        return inst.access.space == Space::Local ? std::max(level, groupLevel_) : level;
      case Op::Atomic:
      case Op::Sample:
      case Op::Fetch:
      case Op::BlockRead:
      case Op::MatrixMad:
      case Op::Broadcast:
      case Op::LocalId:
      case Op::LaneId: return Uniformity::Varying;
      default: break;
    }
    const bool isConstant = inst.op == Op::Mov && inst.source[0].isImmediate();
    return minimal_ && !isConstant ? Uniformity::Varying : level;
  }

  void raise(ValueId id, Uniformity level) {
    Uniformity& known = kernel_.values[id].uniformity;
    if (level <= known) return;
    known = level;
    changed_ = true;
  }

  void visit(BlockId id) {
    Block& block = kernel_.blocks[id];
    for (const Phi& phi : block.phis) {
      const bool varies = minimal_ || lanesMeet_[id];
      raise(phi.result.id, varies ? Uniformity::Varying : seenFrom(phi.sources, id));
    }
    for (Inst* inst : block.insts) {
      const Uniformity level = levelOf(*inst, id);
      for (unsigned i = 0; i < inst->resultCount; ++i) raise(inst->resultId(i), level);
      inst->uniform = kernel_.isScalar(inst->result);
    }
    const Inst& last = *block.insts.back();
    if (last.op == Op::Branch && !block.parts && seenFrom(last.sources(), id) != Uniformity::Pair) {
      block.parts = changed_ = true;
      followPaths(id);
    }
  }

  // Labels the blocks after a divergent branch by the path that leads there, until all paths
  // have met. Where two labels arrive, lanes of different history meet.
  void followPaths(BlockId branch) {
    labels_ = open_ = 0;
    LoopId around = kernel_.blocks[branch].loop;
    const auto leave = [&](BlockId from, bool fresh, uint32_t label) {
      for (const Edge& edge : kernel_.blocks[from].edges) {
        if (edge.target > from) {
          arrive(edge.target, fresh ? ++labels_ : label);
        } else if (edge.target <= branch) {
          goesRound_ = true;
        }
      }
    };
    goesRound_ = false;
    leave(branch, true, 0);
    for (BlockId id = branch + 1; id < kernel_.blocks.size(); ++id) {
      for (; !kernel_.loops[around].contains(id); around = kernel_.loops[around].parent) {
        markDivergent(kernel_.loops[around]);
      }
      const uint32_t label = std::exchange(path_[id], 0);
      if (label == 0) continue;
      if (--open_ == 0 && !goesRound_) return;
      kernel_.blocks[id].partial = true;
      leave(id, false, label);
    }
  }

  void arrive(BlockId target, uint32_t label) {
    uint32_t& known = path_[target];
    if (known == 0) {
      ++open_;
      known = label;
    } else if (known != label) {
      lanesMeet_[target] = true;
      known = ++labels_;
    }
  }

  // The lanes that go round again may later leave by any exit.
  void markDivergent(Loop& loop) {
    loop.divergent = true;
    goesRound_ = false;
    for (BlockId id = loop.header; id <= loop.latch; ++id) {
      kernel_.blocks[id].partial = true;
      for (const Edge& edge : kernel_.blocks[id].edges) {
        if (edge.target > loop.latch) arrive(edge.target, ++labels_);
      }
    }
  }

  // An empty thread's NoMask code is suppressed until a forward branch runs while lanes are waiting
  // (findNestedDivergentBBs in IGC's FlowGraph.cpp). In a loop, that may be a later block's.
  void findNestedBlocks() {
    bool nested = false;
    for (BlockId id = 0; id < kernel_.blocks.size(); ++id) {
      Block& block = kernel_.blocks[id];
      if (!block.partial) {
        nested = false;
        continue;
      }
      if (kernel_.isHeader(id)) {
        for (BlockId later = id; !nested && later <= kernel_.loopOf(id).latch; ++later) {
          nested = skipsAhead(later);
        }
      }
      block.nested = nested;
      nested |= skipsAhead(id);
    }
  }

  bool skipsAhead(BlockId id) const {
    return std::ranges::any_of(kernel_.blocks[id].edges,
                               [&](const Edge& edge) { return edge.target > id + 1; });
  }

  // Gives each lane its own copy of a scalar that it reads after leaving a divergent loop.
  void broadcastEscapingValues() {
    std::vector<Inst*> copyOf(kernel_.values.size());
    bool any = false;
    kernel_.forEachUse([&](Operand& operand, BlockId user) {
      if (!kernel_.isScalar(operand) || !escapes(operand, user)) return;
      Inst*& copy = copyOf[operand.id];
      if (copy == nullptr) {
        Inst broadcast(Op::Broadcast, Type::UD, {operand.plain()});
        broadcast.resultCount = 1;
        const ValueInfo original = kernel_.values[operand.id];
        copy = kernel_.create(broadcast, original.block);
        kernel_.values.back() = {copy, original.block, Uniformity::Varying, original.bits};
      }
      operand.id = copy->result.id;
      any = true;
    });
    if (!any) return;
    for (Inst* copy : copyOf) {
      if (copy == nullptr) continue;
      std::vector<Inst*>& insts = kernel_.blocks[kernel_.values[copy->result.id].block].insts;
      insts.insert(insts.end() - 1, copy);
    }
  }

  Kernel& kernel_;
  const Features& has_;
  bool minimal_;
  Uniformity threadLevel_;
  Uniformity groupLevel_;
  bool changed_ = true;
  std::vector<bool> lanesMeet_;

  // The state of followPaths.
  std::vector<uint32_t> path_;
  uint32_t labels_ = 0;
  unsigned open_ = 0;  // blocks that have a label and are not yet visited
  bool goesRound_ = false;
};

}  // namespace

void findUniformValues(Kernel& kernel, const Device& device, bool minimal) {
  Analysis(kernel, device.features, minimal).run();
}

}  // namespace zeppole::pass
