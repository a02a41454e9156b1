// Walks up from each use to the definition (Brandner et al., "Computing Liveness Sets for
// SSA-Form Programs"), which costs no more than the sets are large.
#include "backend/pass/liveness.h"

#include <algorithm>
#include <utility>

namespace zeppole::pass {

using namespace ir;

Liveness::Liveness(const Kernel& kernel)
    : kernel_(kernel),
      in_(kernel.blocks.size()),
      out_(kernel.blocks.size()),
      stamps_(kernel.values.size()) {
  struct Use {
    ValueId value;
    BlockId block;
    bool atEnd;
  };
  std::vector<Use> uses;
  for (BlockId id = 0; id < kernel.blocks.size(); ++id) {
    const Block& block = kernel.blocks[id];
    for (const Phi& phi : block.phis) {
      for (size_t i = 0; i < phi.sources.size(); ++i) {
        if (kernel.isVarying(phi.sources[i]))
          uses.push_back({phi.sources[i].id, block.preds[i], true});
      }
    }
    for (const Inst* inst : block.insts) {
      for (const Operand& source : inst->sources()) {
        if (kernel.isVarying(source) && kernel.values[source.id].block != id) {
          uses.push_back({source.id, id, false});
        }
      }
    }
  }
  std::ranges::sort(uses, {}, &Use::value);

  // Values come in order, so one that is already in a set is its last member.
  const auto add = [](std::vector<ValueId>& set, ValueId value) {
    if (!set.empty() && set.back() == value) return false;
    set.push_back(value);
    return true;
  };
  std::vector<BlockId> work;
  for (const Use& use : uses) {
    if (use.atEnd) add(out_[use.block], use.value);
    work.push_back(use.block);
    while (!work.empty()) {
      const BlockId id = work.back();
      work.pop_back();
      if (id == kernel.values[use.value].block || !add(in_[id], use.value)) continue;
      for (BlockId pred : kernel.blocks[id].preds) {
        add(out_[pred], use.value);
        work.push_back(pred);
      }
    }
  }
}

std::vector<LivePoint> Liveness::points(BlockId block, std::span<Inst* const> insts) const {
  ++walk_;
  for (ValueId id : out_[block]) stamps_[id] = walk_;
  unsigned live = out_[block].size();
  std::vector<LivePoint> points(insts.size());
  for (size_t index = insts.size(); index-- > 0;) {
    const Inst& inst = *insts[index];
    LivePoint& point = points[index];
    const unsigned results = kernel_.isVarying(inst.result) ? inst.resultCount : 0;
    for (unsigned i = 0; i < results; ++i) {
      if (stamps_[inst.resultId(i)] == walk_) {
        --live;
      } else {
        point.unusedResults |= 1U << i;
      }
    }
    const unsigned across = live;
    for (unsigned i = 0; i < inst.sourceCount; ++i) {
      const Operand& source = inst.source[i];
      if (!kernel_.isVarying(source) || std::exchange(stamps_[source.id], walk_) == walk_) continue;
      point.lastUses |= 1U << i;
      ++live;
    }
    point.demand = clobbersEarly(inst) ? live + results : std::max(live, across + results);
  }
  return points;
}

unsigned Liveness::demand(BlockId block, std::span<Inst* const> insts) const {
  return std::ranges::max(points(block, insts), {}, &LivePoint::demand).demand;
}

std::vector<unsigned> Liveness::loopDemands() const {
  std::vector<unsigned> most(kernel_.loops.size());
  for (BlockId id = 0; id < kernel_.blocks.size(); ++id) {
    const Block& block = kernel_.blocks[id];
    most[block.loop] = std::max(most[block.loop], demand(id, block.insts));
  }
  for (LoopId id = most.size() - 1; id != 0; --id) {
    unsigned& outer = most[kernel_.loops[id].parent];
    outer = std::max(outer, most[id]);
  }
  return most;
}

}  // namespace zeppole::pass
