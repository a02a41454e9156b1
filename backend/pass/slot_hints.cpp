#include "backend/pass/slot_hints.h"

#include <algorithm>

namespace zeppole::pass {
namespace {

using namespace ir;

// Phis may feed each other in a circle.
constexpr int kLongestChain = 6;
// Writing a register this soon after a message has read it would wait for the message.
constexpr Position kSendShadow = 2 * 12;

}  // namespace

SlotHints::SlotHints(const Kernel& kernel, const Ranges& ranges, SlotFile& file)
    : ranges_(ranges),
      file_(file),
      feeds_(kernel.values.size(), kNoPhi),
      payloadOf_(kernel.values.size()),
      ternaryUsers_(kernel.values.size()),
      wanted_(kernel.values.size(), kNoSlot) {
  std::vector<unsigned> depth(kernel.values.size());
  for (const Block& block : kernel.blocks) {
    for (const Phi& phi : block.phis) {
      for (size_t i = 0; i < phi.sources.size(); ++i) {
        const Operand& source = phi.sources[i];
        if (!source.isValue()) continue;
        // The edge that is taken most often wins.
        const Loop& loop = kernel.loopOf(block.preds[i]);
        const unsigned weight = 1 + std::min(loop.depth, kernel.loops[block.loop].depth);
        if (weight <= depth[source.id]) continue;
        depth[source.id] = weight;
        feeds_[source.id] = phi.result.id;
      }
    }
    for (const Inst* inst : block.insts) {
      for (const Operand& source : inst->sources()) {
        if (inst->op != Op::Mad || !source.isValue()) continue;
        auto& users = ternaryUsers_[source.id];
        if (auto* free = std::ranges::find(users, nullptr); free != users.end()) *free = inst;
      }
      const SourceRange payload = payloadOf(*inst);
      for (unsigned i = payload.begin; i < payload.end && payload.size() > 1; ++i) {
        const Inst*& message = payloadOf_[inst->source[i].id];
        if (message == nullptr) message = inst;
      }
    }
  }
}

Slot SlotHints::preferred(ValueId id) const {
  for (int step = 0; step < kLongestChain && id != kNoPhi; ++step, id = feeds_[id]) {
    if (wanted_[id] != kNoSlot) return wanted_[id];
  }
  return kNoSlot;
}

// In one cycle, a bank gives two registers and each of its eight bundles one (IGC's G4_BB.cpp).
int SlotHints::conflicts(ValueId id, Slot slot) const {
  const unsigned own = file_.layout().registerOf(slot, 0);
  int count = 0;
  for (const Inst* user : ternaryUsers_[id]) {
    if (user == nullptr) break;
    int sameBank = 0;
    for (const Operand& source : user->sources()) {
      unsigned other = source.id / file_.layout().registerDwords;
      if (source.isValue() && source.id != id && file_.slotOf(source.id) != kNoSlot) {
        other = file_.layout().registerOf(file_.slotOf(source.id), 0);
      } else if (source.kind != Kind::Scalar) {
        continue;
      }
      sameBank += (own - other) % 16 == 0 ? 2 : static_cast<int>((own - other) % 2 == 0);
    }
    count += sameBank >= 2 ? 1 : 0;
  }
  return count;
}

void SlotHints::notePlaced(ValueId id, Slot slot) {
  const ValueId phi = feeds_[id];
  if (phi == kNoPhi || preferred(phi) != kNoSlot) return;
  wanted_[phi] = static_cast<int16_t>(slot);
}

void SlotHints::noteLoopPhi(ValueId id, Slot slot, const Operand& next) {
  wanted_[id] = static_cast<int16_t>(slot);
  if (next.isValue() && feeds_[next.id] == id) file_.promise(slot, ranges_.of[next.id].begin);
}

Slot SlotHints::findRun(unsigned count, Position now, Position until) const {
  // Runs grow down from the top and single values up from the bottom, so that runs stay whole.
  Slot shadowed = kNoSlot;
  unsigned length = 0;
  unsigned quiet = 0;
  for (Slot slot = file_.size() - 1; slot >= 0; --slot) {
    if (!file_.layout().isRun(slot, 2)) length = quiet = 0;
    length = file_.suits(slot, now, until) ? length + 1 : 0;
    quiet =
        length != 0 && (sentAt_[slot] == 0 || now - sentAt_[slot] > kSendShadow) ? quiet + 1 : 0;
    if (quiet == count) return slot;
    if (length == count && shadowed == kNoSlot) shadowed = slot;
  }
  return shadowed;
}

void SlotHints::planPayload(const Inst& message, Position now) {
  const SourceRange payload = payloadOf(message);
  const Position until = ranges_.of[message.source[payload.begin].id].end;
  const Slot first = findRun(payload.size(), now, until);
  for (unsigned i = payload.begin; i < payload.end; ++i) {
    const ValueId member = message.source[i].id;
    if (payloadOf_[member] != &message) continue;
    payloadOf_[member] = nullptr;
    if (first == kNoSlot || preferred(member) != kNoSlot) continue;
    const Slot slot = first + static_cast<Slot>(i - payload.begin);
    wanted_[member] = static_cast<int16_t>(slot);
    file_.promise(slot, ranges_.of[member].begin);
  }
}

Slot SlotHints::choose(ValueId id, Position now) {
  if (payloadOf_[id] != nullptr) planPayload(*payloadOf_[id], now);
  if (const Slot slot = preferred(id); slot != kNoSlot && file_.isFree(slot)) return slot;

  Slot best = kNoSlot;
  int least = 0;
  for (Slot slot = 0; slot < file_.size(); ++slot) {
    if (!file_.isFree(slot)) continue;
    // A promised slot that is free for long enough comes first: nothing else can use it.
    int cost = file_.isPromised(slot, now) ? 0 : 1;
    if (sentAt_[slot] != 0 && now - sentAt_[slot] <= kSendShadow) cost += 2;
    if (!file_.suits(slot, now, ranges_.of[id].end)) cost += 8;
    if (best != kNoSlot && cost >= least) continue;
    cost += 2 * std::min(conflicts(id, slot), 2);
    if (best == kNoSlot || cost < least) {
      best = slot;
      least = cost;
    }
  }
  return best;
}

}  // namespace zeppole::pass
