// LLVM has hoisted what it could see. This is for the constants and address parts that selection
// and lowering have made since, as far as registers can be spared for them.
#include <algorithm>

#include "backend/pass/passes.h"
#include "backend/pass/value_table.h"

namespace zeppole::pass {
namespace {

using namespace ir;

constexpr int kScalarsForNest = 64;
// Left for the scheduler, which hides latency with them.
constexpr int kSpareSlots = 4;

class Hoister {
 public:
  // `room` is how many more values each loop can keep.
  Hoister(Kernel& kernel, bool uniform, std::vector<int> room)
      : kernel_(kernel),
        uniform_(uniform),
        room_(std::move(room)),
        table_(kernel.values.size()),
        replacement_(kernel.values.size()),
        uses_(kernel.countUses()) {}

  bool run() {
    for (BlockId id = 0; id < kernel_.blocks.size(); ++id) {
      if (kernel_.blocks[id].loop == 0) continue;
      std::erase_if(kernel_.blocks[id].insts, [&](Inst* inst) { return hoist(*inst, id); });
    }
    kernel_.replaceUses(replacement_);
    return changed_;
  }

 private:
  bool isInvariant(const Inst& inst, const Loop& loop) const {
    return std::ranges::none_of(inst.sources(), [&](const Operand& source) {
      return source.isValue() && loop.contains(kernel_.values[source.id].block);
    });
  }

  // The result stays live through the loop; a source that only this reads no longer does.
  int costOf(const Inst& inst) const {
    return 1 - static_cast<int>(std::ranges::count_if(inst.sources(), [&](const Operand& source) {
             return source.isValue() && kernel_.isScalar(source) == uniform_ &&
                    uses_[source.id] == 1;
           }));
  }

  bool hoist(Inst& inst, BlockId block) {
    const bool movable = info(inst.op).isPure() || inst.op == Op::Broadcast;
    if (!movable || inst.uniform != uniform_ || inst.op == Op::Compare) return false;
    for (Operand& source : inst.sources()) {
      if (source.isValue() && !replacement_[source.id].isNone())
        source.id = replacement_[source.id].id;
    }
    const int cost = costOf(inst);
    LoopId target = 0;
    for (LoopId id = kernel_.blocks[block].loop; id != 0 && isInvariant(inst, kernel_.loops[id]);
         id = kernel_.loops[id].parent) {
      if (shareWithTwin(inst, kernel_.loops[id].header - 1)) return true;
      if (cost > std::max(room_[id], 0)) break;
      target = id;
    }
    if (target == 0) return false;

    const Loop& loop = kernel_.loops[target];
    for (LoopId id = 1; id < room_.size(); ++id) {
      const Loop& other = kernel_.loops[id];
      if (loop.contains(other.header) || other.contains(loop.header)) room_[id] -= cost;
    }
    table_.cellFor(inst) = &inst;
    kernel_.values[inst.result.id].block = loop.header - 1;
    std::vector<Inst*>& insts = kernel_.blocks[loop.header - 1].insts;
    insts.insert(insts.end() - 1, &inst);
    return changed_ = true;
  }

  // The members of a payload must stay different values.
  bool shareWithTwin(const Inst& inst, BlockId before) {
    const Inst* twin = table_.cellFor(inst);
    if (twin == nullptr || !uniform_ || kernel_.values[twin->result.id].block != before)
      return false;
    replacement_[inst.result.id] = twin->result;
    uses_[twin->result.id] += uses_[inst.result.id];
    return true;
  }

  Kernel& kernel_;
  bool uniform_;
  std::vector<int> room_;
  ValueTable table_;
  std::vector<Operand> replacement_;
  std::vector<uint32_t> uses_;
  bool changed_ = false;
};

}  // namespace

void hoistUniformCode(Kernel& kernel) {
  if (kernel.loops.size() == 1) return;
  Hoister(kernel, true, std::vector(kernel.loops.size(), kScalarsForNest)).run();
}

bool hoistLaneCode(Kernel& kernel, const Liveness& liveness, const Layout& layout) {
  if (kernel.loops.size() == 1) return false;
  std::vector<int> room;
  for (const unsigned demand : liveness.loopDemands()) {
    room.push_back(static_cast<int>(layout.slots() - demand) - kSpareSlots);
  }
  return Hoister(kernel, false, std::move(room)).run();
}

}  // namespace zeppole::pass
