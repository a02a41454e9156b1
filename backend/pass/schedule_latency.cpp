// List scheduling from the top down, by the longest path to the end of the block. It starts from
// an order that is known to fit, and lets an instruction overtake others only if the registers
// hold its results at each place that it passes. So it never causes a spill.
#include <algorithm>
#include <array>

#include "backend/pass/dependences.h"
#include "backend/pass/passes.h"

namespace zeppole::pass {
namespace {

using namespace ir;

// How far an instruction may look ahead, which bounds the work for each choice.
constexpr size_t kWindow = 64;

// Cycles, as IGC's LatencyTable.h estimates them for Gen12LP.
unsigned latencyOf(const Inst& inst) {
  if (inst.op >= Op::LeftFactor && inst.op <= Op::MatrixMad) return 30;
  if (info(inst.op).has(kMessage)) return inst.access.space == Space::Local ? 40 : 200;
  if (inst.op == Op::Input || inst.op == Op::Header) return 0;
  if (inst.op == Op::Math) return 22;
  return inst.op == Op::Compare ? 16 : 10;
}

enum Resource : unsigned { kLanes, kScalarDwords, kFlags };
using Amounts = std::array<int, 3>;

struct Node {
  Amounts held{};  // at this place; of scalars, only those that have overtaken it
  unsigned height = 0;
  unsigned ready = 0;  // the cycle from which its operands are there
  unsigned waiting = 0;
  uint32_t firstUser = 0;
};

class Scheduler {
 public:
  Scheduler(Kernel& kernel, const Liveness& liveness, const Layout& layout)
      : kernel_(kernel),
        liveness_(liveness),
        registerDwords_(layout.registerDwords),
        laneCycles_(layout.width / layout.registerDwords),
        // One slot stays free, so that payloads can be gathered without swaps.
        limits_{static_cast<int>(layout.slots()) - 1,
                static_cast<int>(kSpareScalarRegisters * layout.registerDwords),
                static_cast<int>(layout.flags())},
        graph_(kernel),
        usesLeft_(kernel.values.size()) {}

  void schedule(BlockId block) {
    std::vector<Inst*>& insts = kernel_.blocks[block].insts;
    if (insts.size() < 3) return;
    insts_ = insts;
    prepare(block);
    insts.clear();
    window_.clear();
    now_ = 0;
    const uint32_t terminator = insts_.size() - 1;
    for (uint32_t next = 0; insts.size() < terminator;) {
      while (next < terminator && window_.size() < kWindow) window_.push_back(next++);
      insts.push_back(issue(choose()));
    }
    insts.push_back(insts_.back());
    for (ValueId id : liveness_.liveOut(block)) usesLeft_[id] = 0;
    release(*insts_.back());
  }

 private:
  void prepare(BlockId block) {
    graph_.build(block);
    nodes_.assign(insts_.size() + 1, {});
    const std::vector<LivePoint> points = liveness_.points(block, insts_);
    for (ValueId id : liveness_.liveOut(block)) usesLeft_[id] = 1;
    int flags = 0;
    std::vector<bool> inFlag(insts_.size());
    for (uint32_t index = insts_.size(); index-- > 0;) {
      const Inst& inst = *insts_[index];
      Node& node = nodes_[index];
      node.held = {static_cast<int>(points[index].demand), 0, flags};
      node.height += inst.resultCount != 0 ? latencyOf(inst) : 1;
      node.waiting = graph_.of(index).size();
      flags -= inFlag[index] ? 1 : 0;
      for (const Dependence& before : graph_.of(index)) {
        Node& earlier = nodes_[before.node];
        earlier.height = std::max(earlier.height, node.height);
        ++earlier.firstUser;
        if (inst.readsFlag() && insts_[before.node] == kernel_.defOf(inst.source[0]) &&
            !inFlag[before.node]) {
          inFlag[before.node] = true;
          ++flags;
        }
      }
      for (const Operand& source : inst.sources()) {
        if (kernel_.isVarying(source)) ++usesLeft_[source.id];
      }
    }

    for (size_t i = 1; i < nodes_.size(); ++i) nodes_[i].firstUser += nodes_[i - 1].firstUser;
    users_.resize(nodes_.back().firstUser);
    for (uint32_t index = 0; index < insts_.size(); ++index) {
      for (const Dependence& before : graph_.of(index)) {
        users_[--nodes_[before.node].firstUser] = {index, before.readsResult};
      }
    }
  }

  // What the instruction adds at the places that it overtakes.
  Amounts growth(const Inst& inst) const {
    Amounts amounts{0, 0, inst.condition != Condition::None ? 1 : 0};
    if (!inst.uniform) {
      amounts[kLanes] = inst.resultCount;
    } else if (inst.op == Op::Load) {
      amounts[kScalarDwords] = std::max(inst.resultCount * resultStride(inst), registerDwords_);
    } else if (inst.op != Op::Input && inst.op != Op::Header) {
      amounts[kScalarDwords] = inst.resultCount;
    }
    for (const Operand& source : inst.sources()) {
      if (kernel_.isVarying(source) && usesLeft_[source.id] == 1 && !clobbersEarly(inst)) {
        --amounts[kLanes];
      }
    }
    return amounts;
  }

  bool fits(const Amounts& growth, const Amounts& peak) const {
    for (unsigned i = 0; i < growth.size(); ++i) {
      if (growth[i] > 0 && peak[i] + growth[i] > limits_[i]) return false;
    }
    return true;
  }

  // A place in the window. The first is always possible.
  size_t choose() const {
    size_t best = 0;
    const Node* leader = &nodes_[window_[0]];
    Amounts peak = leader->held;
    for (size_t place = 1; place < window_.size(); ++place) {
      const Node& node = nodes_[window_[place]];
      if (node.waiting == 0) {
        const unsigned start = std::max(node.ready, now_);
        const unsigned leaderStart = std::max(leader->ready, now_);
        const bool better =
            start < leaderStart || (start == leaderStart && node.height > leader->height);
        if (better && fits(growth(*insts_[window_[place]]), peak)) {
          best = place;
          leader = &node;
        }
      }
      for (unsigned i = 0; i < peak.size(); ++i) peak[i] = std::max(peak[i], node.held[i]);
    }
    return best;
  }

  Inst* issue(size_t place) {
    const uint32_t index = window_[place];
    Inst* inst = insts_[index];
    const Amounts added = growth(*inst);
    for (size_t passed = 0; passed < place; ++passed) {
      for (unsigned i = 0; i < added.size(); ++i) nodes_[window_[passed]].held[i] += added[i];
    }
    window_.erase(window_.begin() + place);
    release(*inst);

    const unsigned start = std::max(now_, nodes_[index].ready);
    const unsigned latency = latencyOf(*inst);
    now_ = start + std::min(inst->uniform ? 1 : laneCycles_, latency);
    for (uint32_t i = nodes_[index].firstUser; i < nodes_[index + 1].firstUser; ++i) {
      Node& user = nodes_[users_[i].node];
      --user.waiting;
      if (users_[i].readsResult) user.ready = std::max(user.ready, start + latency);
    }
    return inst;
  }

  void release(const Inst& inst) {
    for (const Operand& source : inst.sources()) {
      if (kernel_.isVarying(source) && usesLeft_[source.id] != 0) --usesLeft_[source.id];
    }
  }

  Kernel& kernel_;
  const Liveness& liveness_;
  unsigned registerDwords_;
  unsigned laneCycles_;
  Amounts limits_;
  Dependences graph_;
  std::vector<uint32_t> usesLeft_;
  std::vector<Inst*> insts_;
  std::vector<Node> nodes_;
  std::vector<Dependence> users_;
  std::vector<uint32_t> window_;  // the first instructions that are left, in their old order
  unsigned now_ = 0;
};

}  // namespace

void scheduleForLatency(Kernel& kernel, const Liveness& liveness, const Layout& layout) {
  Layout withSpare = layout;
  withSpare.scalarRegisters += kSpareScalarRegisters;
  Scheduler scheduler(kernel, liveness, withSpare);
  for (BlockId id = 0; id < kernel.blocks.size(); ++id) scheduler.schedule(id);
}

}  // namespace zeppole::pass
