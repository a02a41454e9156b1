// Greedy list scheduling from the bottom up: next comes the instruction that leaves the fewest
// values live. That can lose to the programmer's order, so the better of the two is kept.
#include <algorithm>

#include "backend/pass/dependences.h"
#include "backend/pass/passes.h"

namespace zeppole::pass {
namespace {

using namespace ir;

// Bounds the work for each choice in a large block.
constexpr size_t kCandidates = 48;

class Scheduler {
 public:
  Scheduler(const Kernel& kernel, const Liveness& liveness)
      : kernel_(kernel), liveness_(liveness), graph_(kernel), liveIn_(kernel.values.size(), ~0U) {}

  std::vector<Inst*> order(BlockId block) {
    block_ = block;
    const std::vector<Inst*>& insts = kernel_.blocks[block].insts;
    graph_.build(block);
    for (ValueId id : liveness_.liveOut(block)) liveIn_[id] = block;
    std::vector<uint32_t> waiting(insts.size());
    for (uint32_t node = 0; node < insts.size(); ++node) {
      for (const Dependence& before : graph_.of(node)) ++waiting[before.node];
    }
    std::vector<uint32_t> ready;  // ascending
    for (uint32_t node = 0; node < insts.size(); ++node) {
      if (waiting[node] == 0) ready.push_back(node);
    }

    std::vector<Inst*> order(insts.size());
    for (size_t place = insts.size(); place-- > 0;) {
      auto best = ready.end() - 1;
      if (place + 1 != insts.size()) best = choose(ready, insts);
      const uint32_t node = *best;
      ready.erase(best);
      order[place] = insts[node];
      for (const Operand& source : insts[node]->sources()) {
        if (source.isValue()) liveIn_[source.id] = block;
      }
      for (const Dependence& before : graph_.of(node)) {
        if (--waiting[before.node] == 0) {
          ready.insert(std::ranges::upper_bound(ready, before.node), before.node);
        }
      }
    }
    return order;
  }

 private:
  std::vector<uint32_t>::iterator choose(std::vector<uint32_t>& ready,
                                         const std::vector<Inst*>& insts) const {
    auto best = ready.end() - 1;
    int least = growth(*insts[*best]);
    for (size_t i = 2; i <= std::min(ready.size(), kCandidates); ++i) {
      const auto candidate = ready.end() - i;
      if (const int cost = growth(*insts[*candidate]); cost < least) {
        least = cost;
        best = candidate;
      }
    }
    return best;
  }

  // How many more values are live above the instruction than below it.
  int growth(const Inst& inst) const {
    int count = 0;
    for (unsigned i = 0; i < inst.resultCount && !inst.uniform; ++i) {
      count -= liveIn_[inst.resultId(i)] == block_ ? 1 : 0;
    }
    for (unsigned i = 0; i < inst.sourceCount; ++i) {
      const Operand& source = inst.source[i];
      const bool repeats = i != 0 && source.sameSource(inst.source[i - 1]);
      count += kernel_.isVarying(source) && liveIn_[source.id] != block_ && !repeats ? 1 : 0;
    }
    return count;
  }

  const Kernel& kernel_;
  const Liveness& liveness_;
  Dependences graph_;
  std::vector<BlockId> liveIn_;  // the block in which a value has become live
  BlockId block_ = 0;
};

}  // namespace

void scheduleForPressure(Kernel& kernel, const Liveness& liveness, unsigned enough) {
  Scheduler scheduler(kernel, liveness);
  for (BlockId id = 0; id < kernel.blocks.size(); ++id) {
    std::vector<Inst*>& insts = kernel.blocks[id].insts;
    const unsigned before = liveness.demand(id, insts);
    if (before <= enough) continue;
    std::vector<Inst*> order = scheduler.order(id);
    if (liveness.demand(id, order) < before) insts = std::move(order);
  }
}

}  // namespace zeppole::pass
