// Control flow, with goto and join alone. A goto parks its lanes at a later label, and a join
// there wakes them. When no lane is left running, either skips to the nearest label where some
// may wait. The thread so always runs the first block that has lanes, and they meet again as
// early as the block order allows.
#include <algorithm>
#include <set>

#include "backend/pass/emitter.h"
#include "backend/pass/passes.h"

namespace zeppole::pass {
namespace {

using namespace ir;

// Two for each block: its start, and the place after its first goto.
using Label = uint32_t;
constexpr Label startOf(BlockId block) { return 2 * block; }
constexpr Label tailOf(BlockId block) { return 2 * block + 1; }

// The edge that a goto takes, and the one that the other lanes follow.
struct Exits {
  const Edge* taken = nullptr;
  const Edge* other = nullptr;
  Guard guard;
};

bool hasCopies(const Edge& edge) { return !edge.laneCopies.empty() || !edge.scalarCopies.empty(); }

class ControlFlow {
 public:
  ControlFlow(const Kernel& kernel, Emitter& emitter)
      : kernel_(kernel),
        emitter_(emitter),
        insts_(emitter.code().insts),
        join_(startOf(kernel.blocks.size())),
        body_(kernel.blocks.size()) {}

  void run() {
    for (BlockId id = 0; id < kernel_.blocks.size(); ++id) {
      const Block& block = kernel_.blocks[id];
      emitter_.setMayRunEmpty(block.partial);
      place(startOf(id));
      // Lanes that have left the loop wait behind it while the others go round.
      if (kernel_.isHeader(id)) {
        waiting_.insert(afterLoop(kernel_.loopOf(id)));
        // Otherwise each iteration would wait for what only the first can find in flight.
        if (isInnermost(block.loop)) emitter_.drain();
      }
      body_[id] = insts_.size();
      if (emitter_.mindsParkedSlots())
        emitter_.setParkedSlots(block.partial ? parkedSlots() : SlotSet());
      for (const Inst* inst : block.insts) {
        if (!info(inst->op).has(kTerminator)) emitter_.emit(*inst);
      }
      if (block.partial || block.parts) emitter_.setParkedSlots(~SlotSet());
      if (!block.edges.empty()) leave(id);
    }
    emitter_.endThread();
    for (const Fixup& fixup : fixups_) insts_[fixup.inst].*fixup.field = join_[fixup.label];
  }

 private:
  struct Fixup {
    size_t inst;
    int32_t isa::Inst::* field;
    Label label;
  };

  bool isInnermost(LoopId id) const {
    return id + 1 == kernel_.loops.size() || kernel_.loops[id + 1].parent != id;
  }

  SlotSet parkedSlots() const {
    SlotSet slots;
    for (const Label label : waiting_) {
      const Block& block = kernel_.blocks[label / 2];
      slots |= label == startOf(label / 2) ? block.slotsAtStart : block.slotsAtEnd;
    }
    return slots;
  }

  Exits exitsOf(BlockId id) const {
    const Block& block = kernel_.blocks[id];
    if (block.edges.size() == 1) return {block.edges.data()};
    const auto rank = [&](const Edge& edge) { return edge.target <= id ? ~0U : edge.target; };
    const bool invert = rank(block.edges[1]) > rank(block.edges[0]);
    return {&block.edges[invert ? 1 : 0],
            &block.edges[invert ? 0 : 1],
            {block.insts.back()->flag, invert}};
  }

  // Scalars go on changing after a lane has left a loop, so it must read them as it leaves.
  bool copiesEarly(BlockId id, const Exits& exits) const {
    return exits.taken->target <= id && kernel_.loopOf(id).divergent &&
           std::ranges::any_of(exits.other->laneCopies, [](const Inst& copy) {
             return copy.source[0].kind == Kind::Scalar;
           });
  }

  Label afterLoop(const Loop& loop) const {
    const Exits exits = exitsOf(loop.latch);
    const bool needsTail = exits.other != nullptr &&
                           (exits.other->target != loop.latch + 1 || hasCopies(*exits.other));
    return needsTail ? tailOf(loop.latch) : startOf(loop.latch + 1);
  }

  void emit(const std::vector<Inst>& copies, Guard guard = {}) {
    for (const Inst& copy : copies) emitter_.emit(copy, guard);
  }

  void leave(BlockId id) {
    const Exits exits = exitsOf(id);
    // Lane copies may read the scalars that scalar copies write.
    const bool early = exits.other != nullptr && copiesEarly(id, exits);
    const Guard otherGuard{exits.guard.flag, !exits.guard.invert};
    emit(exits.taken->laneCopies, exits.guard);
    if (early) emit(exits.other->laneCopies, otherGuard);
    emit(exits.taken->scalarCopies, kernel_.blocks[id].parts ? Guard{} : exits.guard);
    jump(id, exits.taken->target, exits.guard);
    if (exits.other == nullptr) return;
    place(tailOf(id));
    if (!early) emit(exits.other->laneCopies);
    emit(exits.other->scalarCopies);
    jump(id, exits.other->target, {});
  }

  void jump(BlockId from, BlockId to, Guard guard) {
    if (to == from + 1 && guard.flag == kNoFlag) return;
    isa::Inst& inst = emitter_.jump(guard, to <= from);
    if (to <= from) {
      inst.uip = body_[to];
    } else {
      waiting_.insert(startOf(to));
      fixups_.push_back({insts_.size() - 1, &isa::Inst::uip, startOf(to)});
    }
    skipToWaitingLanes();
  }

  void place(Label label) {
    if (waiting_.erase(label) == 0) return;
    join_[label] = insts_.size();
    emitter_.join().jip = join_[label] + 1;
    if (!waiting_.empty()) skipToWaitingLanes();
  }

  void skipToWaitingLanes() {
    fixups_.push_back({insts_.size() - 1, &isa::Inst::jip, *waiting_.begin()});
  }

  const Kernel& kernel_;
  Emitter& emitter_;
  std::vector<isa::Inst>& insts_;
  std::set<Label> waiting_;
  std::vector<int32_t> join_;  // instruction indices, by label
  std::vector<int32_t> body_;  // by block, after its join
  std::vector<Fixup> fixups_;
};

}  // namespace

Code emit(const Kernel& kernel, const Device& device, const Layout& layout) {
  Emitter emitter(kernel, device, layout);
  emitter.startThread();
  ControlFlow(kernel, emitter).run();
  return std::move(emitter.code());
}

Code emitLocalIdEntry(const Kernel& kernel, const Device& device, const Layout& layout) {
  Emitter emitter(kernel, device, layout);
  emitter.loadLocalIds();
  return std::move(emitter.code());
}

}  // namespace zeppole::pass
