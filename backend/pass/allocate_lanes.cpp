// Assigns per-lane registers in one walk over the SSA form, with repair copies on the edges
// (Colombet et al., "Graph-Coloring and Treescan Register Allocation Using Repairing"). When none
// is free, the value with the furthest next use goes to scratch (Braun and Hack, "Register
// Spilling and Live-Range Splitting for SSA-Form Programs"). A value keeps its name wherever it
// moves, so spilling needs no repair of the SSA form.
#include <algorithm>
#include <optional>
#include <utility>

#include "backend/pass/next_use.h"
#include "backend/pass/parallel_copy.h"
#include "backend/pass/passes.h"
#include "backend/pass/slot_hints.h"
#include "backend/pass/spill_area.h"

namespace zeppole::pass {
namespace {

using namespace ir;

constexpr Slot kLongestRun = 8;

struct Placement {
  ValueId id;
  Slot slot;
};
// The values that are in registers at some place. Others that are live there are in scratch.
using Placements = std::vector<Placement>;

Operand at(Slot slot) { return {static_cast<uint32_t>(slot), Kind::Slot}; }

Slot find(const Placements& placements, ValueId id) {
  const auto found = std::ranges::lower_bound(placements, id, {}, &Placement::id);
  return found != placements.end() && found->id == id ? found->slot : kNoSlot;
}

class LaneAllocator {
 public:
  LaneAllocator(Kernel& kernel, Layout& layout, const Liveness& liveness,
                std::vector<unsigned> loopDemand)
      : kernel_(kernel),
        liveness_(liveness),
        ranges_(kernel),
        file_(layout, kernel.values.size()),
        hints_(kernel, ranges_, file_),
        spills_(kernel, ranges_),
        entry_(kernel.blocks.size()),
        exit_(kernel.blocks.size()),
        loopDemand_(std::move(loopDemand)) {
    if (std::cmp_greater(loopDemand_[0], file_.size())) nextUses_.emplace(kernel, ranges_);
    if (layout.staggered && file_.size() >= 2 * kLongestRun)
      layout.firstOddSlot = chooseFirstOddSlot();
  }

  unsigned run() {
    for (block_ = 0; block_ < kernel_.blocks.size(); ++block_) {
      now_ = ranges_.blockStart[block_];
      enterBlock();
      entry_[block_] = placements();
      const std::vector<Inst*> insts = std::exchange(code(), {});
      const std::vector<LivePoint> points = liveness_.points(block_, insts);
      for (size_t index = 0; index < insts.size(); ++index, now_ += 2) {
        allocate(*insts[index], points[index]);
      }
      exit_[block_] = placements();
    }
    for (BlockId id = 0; id < kernel_.blocks.size(); ++id) {
      Block& block = kernel_.blocks[id];
      for (const Placement& placed : entry_[id]) block.slotsAtStart[placed.slot] = true;
      for (const Placement& placed : exit_[id]) block.slotsAtEnd[placed.slot] = true;
    }
    for (BlockId id = 0; id < kernel_.blocks.size(); ++id) {
      for (Edge& edge : kernel_.blocks[id].edges) repair(id, edge);
    }
    for (Block& block : kernel_.blocks) block.phis.clear();
    return spills_.finish();
  }

 private:
  // What a loop carries starts from the bottom, so what it loads should come from the other bank.
  Slot chooseFirstOddSlot() const {
    size_t carried = file_.size() / 3;
    for (const Loop& loop : kernel_.loops) {
      carried = std::max(
          carried, liveness_.liveIn(loop.header).size() + kernel_.blocks[loop.header].phis.size());
    }
    return std::clamp(static_cast<Slot>(carried), kLongestRun, file_.size() - kLongestRun);
  }

  std::vector<Inst*>& code() { return kernel_.blocks[block_].insts; }
  void append(const Inst& inst) { code().push_back(kernel_.keep(inst)); }

  uint64_t distance(ValueId id) const {
    return nextUses_ ? nextUses_->distance(id, block_, now_) : 0;
  }

  Placements placements() const {
    Placements all;
    for (Slot slot = 0; slot < file_.size(); ++slot) {
      if (!file_.isFree(slot)) all.push_back({file_.holder(slot), slot});
    }
    std::ranges::sort(all, {}, &Placement::id);
    return all;
  }

  // Where the block expects each value. The edges into it are repaired to match.
  void enterBlock() {
    for (Slot slot = 0; slot < file_.size(); ++slot) file_.clear(slot);
    const Block& block = kernel_.blocks[block_];
    std::vector<size_t> known;  // the predecessors that have been allocated
    for (size_t i = 0; i < block.preds.size(); ++i) {
      if (block.preds[i] < block_) known.push_back(i);
    }
    if (known.empty()) return;
    std::ranges::sort(known, {}, [&](size_t i) { return block.preds[i]; });
    const auto slotAfter = [&](size_t pred, ValueId id) {
      return find(exit_[block.preds[pred]], id);
    };

    const std::vector<ValueId> residents = chooseResidents([&](ValueId id) {
      return std::ranges::none_of(known, [&](size_t i) { return slotAfter(i, id) == kNoSlot; });
    });
    const auto isResident = [&](ValueId id) { return std::ranges::binary_search(residents, id); };
    const auto tryPut = [&](ValueId id, Slot slot) {
      if (slot != kNoSlot && file_.slotOf(id) == kNoSlot && file_.isFree(slot) && isResident(id)) {
        file_.put(id, slot);
      }
    };
    for (ValueId id : liveness_.liveIn(block_)) tryPut(id, slotAfter(known[0], id));
    for (const Phi& phi : block.phis) tryPut(phi.result.id, hints_.preferred(phi.result.id));
    for (const Phi& phi : block.phis) {
      for (size_t i : known) {
        if (phi.sources[i].isValue()) tryPut(phi.result.id, slotAfter(i, phi.sources[i].id));
      }
    }
    for (ValueId id : residents) {
      if (file_.slotOf(id) == kNoSlot) file_.put(id, hints_.choose(id, now_));
    }

    for (const Phi& phi : block.phis) {
      const Slot slot = file_.slotOf(phi.result.id);
      if (slot == kNoSlot) continue;
      spills_.noteDefinition(phi.result.id, at(slot), 0);
      hints_.notePlaced(phi.result.id, slot);
      if (kernel_.isHeader(block_))
        hints_.noteLoopPhi(phi.result.id, slot, phi.sources[1 - known[0]]);
    }
  }

  // The values that start the block in registers, in ascending order.
  template <typename Arrives>
  std::vector<ValueId> chooseResidents(Arrives arrivesInRegister) const {
    const bool isHeader = kernel_.isHeader(block_);
    std::vector<std::pair<uint64_t, ValueId>> candidates;
    for (const Phi& phi : kernel_.blocks[block_].phis) {
      candidates.emplace_back(distance(phi.result.id), phi.result.id);
    }
    // Before a loop, what it reads is fetched, and what it does not makes room.
    int excess =
        isHeader ? static_cast<int>(loopDemand_[kernel_.blocks[block_].loop]) - file_.size() : 0;
    for (ValueId id : liveness_.liveIn(block_)) {
      const uint64_t away = distance(id);
      if (arrivesInRegister(id) || (isHeader && away < NextUses::kBeyondLoop)) {
        candidates.emplace_back(away, id);
      } else {
        --excess;
      }
    }
    if (nextUses_) std::ranges::sort(candidates);
    for (; std::cmp_greater(candidates.size(), file_.size()) ||
           (excess > 0 && !candidates.empty() && candidates.back().first >= NextUses::kBeyondLoop);
         --excess) {
      candidates.pop_back();
    }
    std::vector<ValueId> residents;
    residents.reserve(candidates.size());
    for (const auto& candidate : candidates) residents.push_back(candidate.second);
    std::ranges::sort(residents);
    return residents;
  }

  void repair(BlockId from, Edge& edge) {
    const auto locate = [](const Placements& placements, ValueId id) {
      const Slot slot = find(placements, id);
      return slot == kNoSlot ? SpillArea::placeOf(id) : at(slot);
    };
    const Placements& before = exit_[from];
    const Placements& after = entry_[edge.target];
    const bool leavesLoop = kernel_.loopOf(edge.target).depth < kernel_.loopOf(from).depth;
    std::vector<Move> moves;
    for (ValueId id : liveness_.liveIn(edge.target)) {
      const Move move{locate(after, id), locate(before, id)};
      if (move.to.sameSource(move.from)) continue;
      if (move.to.kind == Kind::Slot || spills_.needsStore(id, leavesLoop ? edge.target : from)) {
        moves.push_back(move);
      }
    }
    for (const Phi& phi : kernel_.blocks[edge.target].phis) {
      const Operand& source = phi.sources[edge.index];
      moves.push_back(
          {locate(after, phi.result.id), source.isValue() ? locate(before, source.id) : source});
    }
    const SlotSet busy = kernel_.blocks[from].slotsAtEnd | kernel_.blocks[edge.target].slotsAtStart;
    Slot free = 0;
    while (free < file_.size() && busy[free]) ++free;
    edge.laneCopies =
        sequence(std::move(moves), spills_.spare(), free < file_.size() ? at(free) : Operand{});
  }

  void allocate(Inst& inst, const LivePoint& point) {
    current_ = &inst;
    for (const Operand& source : inst.sources()) {
      if (!source.isValue() || file_.slotOf(source.id) != kNoSlot) continue;
      makeRoom(1);
      const Slot slot = hints_.choose(source.id, now_);
      file_.put(source.id, slot);
      append(makeCopy(at(slot), SpillArea::placeOf(source.id)));
    }
    dying_.clear();
    for (unsigned i = 0; i < inst.sourceCount; ++i) {
      if ((point.lastUses >> i & 1) != 0) dying_.push_back(inst.source[i].id);
    }

    const unsigned results = inst.result.isValue() ? inst.resultCount : 0;
    const bool reusesSources = !clobbersEarly(inst);
    makeRoom(static_cast<int>(results) - (reusesSources ? static_cast<int>(dying_.size()) : 0));
    const SourceRange payload = payloadOf(inst);
    const Slot payloadSlot =
        payload.size() > 1 ? gatherPayload(inst, payload, results == 0) : kNoSlot;
    const bool inPlace = inst.op == Op::MatrixMad && payloadSlot != kNoSlot;
    Slot first = inPlace       ? payloadSlot
                 : results > 1 ? clearRun(inst, payloadSlot, payload.size())
                               : kNoSlot;

    for (unsigned i = 0; i < inst.sourceCount; ++i) {
      Operand& source = inst.source[i];
      if (!source.isValue()) continue;
      const bool gathered = payloadSlot != kNoSlot && payload.contains(i);
      const Slot slot = gathered ? payloadSlot + (i - payload.begin) : file_.slotOf(source.id);
      if (info(inst.op).has(kMessage)) hints_.noteSent(slot, now_);
      source = source.withSource(at(slot));
    }
    if (reusesSources) releaseSources(payloadSlot, payload.size());
    if (results == 1 && !inPlace) first = hints_.choose(inst.result.id, now_ + 1);
    if (!reusesSources) releaseSources(payloadSlot, payload.size());

    code().push_back(&inst);
    for (unsigned i = 0; i < results; ++i) {
      if ((point.unusedResults >> i & 1) != 0) continue;
      const Slot slot = first + static_cast<Slot>(i);
      file_.put(inst.resultId(i), slot);
      hints_.notePlaced(inst.resultId(i), slot);
      spills_.noteDefinition(inst.resultId(i), at(slot), code().size());
    }
    if (results != 0) inst.result = inst.result.withSource(at(first));
  }

  void releaseSources(Slot payloadSlot, unsigned payloadSize) {
    for (ValueId id : dying_) file_.clear(file_.slotOf(id));
    for (Slot slot = payloadSlot; payloadSlot != kNoSlot && payloadSize-- > 0; ++slot) {
      if (file_.holder(slot) == SlotFile::kBorrowed) file_.clear(slot);
    }
  }

  bool isSource(ValueId id) const {
    return std::ranges::any_of(current_->sources(),
                               [&](const Operand& source) { return source.sameSource(value(id)); });
  }
  bool isDying(ValueId id) const { return std::ranges::find(dying_, id) != dying_.end(); }

  // Spills until `count` slots are free.
  void makeRoom(int count) {
    while (file_.freeCount() < count) {
      Slot victim = kNoSlot;
      uint64_t furthest = 0;
      for (Slot slot = 0; slot < file_.size(); ++slot) {
        if (file_.isFree(slot) || isSource(file_.holder(slot))) continue;
        if (const uint64_t away = distance(file_.holder(slot)); away >= furthest) {
          furthest = away;
          victim = slot;
        }
      }
      const ValueId id = file_.clear(victim);
      if (spills_.needsStore(id, block_)) append(makeCopy(SpillArea::placeOf(id), at(victim)));
    }
  }

  void exchange(Slot from, Slot to) {
    append(file_.isFree(to) ? makeCopy(at(to), at(from)) : makeSwap(at(to), at(from)));
    const ValueId moved = file_.clear(from);
    const ValueId displaced = file_.clear(to);
    file_.put(moved, to);
    if (displaced != SlotFile::kEmpty) file_.put(displaced, from);
  }

  template <typename Accepts>
  Slot findOutside(Slot first, unsigned count, Accepts accepts) const {
    for (Slot slot = 0; slot < file_.size(); ++slot) {
      if (static_cast<unsigned>(slot - first) >= count && accepts(slot)) return slot;
    }
    return kNoSlot;
  }
  Slot freeOutside(Slot first, unsigned count) const {
    return findOutside(first, count, [&](Slot slot) { return file_.isFree(slot); });
  }

  // The start of the `count` consecutive slots whose costs add up to the least.
  template <typename Cost>
  Slot cheapestRun(unsigned count, Cost cost) const {
    Slot best = 0;
    unsigned least = ~0U;
    for (Slot first = file_.size() - static_cast<Slot>(count); first >= 0 && least != 0; --first) {
      if (!file_.layout().isRun(first, count)) continue;
      unsigned total = 0;
      for (unsigned i = 0; i < count; ++i) total += cost(first + static_cast<Slot>(i), i);
      if (total < least) {
        least = total;
        best = first;
      }
    }
    return best;
  }

  // Brings a message's data into consecutive slots. With `mayBorrow`, a value that lives on is
  // copied rather than moved, so that a loop finds it where it was.
  Slot gatherPayload(const Inst& inst, SourceRange payload, bool mayBorrow) {
    const auto member = [&](unsigned i) { return inst.source[payload.begin + i].id; };
    const Slot first = cheapestRun(payload.size(), [&](Slot slot, unsigned i) {
      if (file_.holder(slot) == member(i)) return 0;
      return file_.isFree(slot) ? 1 : 3;
    });
    for (unsigned i = 0; i < payload.size(); ++i) {
      const Slot slot = first + static_cast<Slot>(i);
      if (file_.holder(slot) == member(i)) continue;
      if (!file_.isFree(slot)) {
        if (const Slot spare = freeOutside(first, payload.size()); spare != kNoSlot)
          exchange(slot, spare);
      }
      const Slot home = file_.slotOf(member(i));
      const bool staysHome = mayBorrow && file_.isFree(slot) && !isDying(member(i)) &&
                             static_cast<unsigned>(home - first) >= payload.size();
      if (staysHome) {
        append(makeCopy(at(slot), at(home)));
        file_.put(SlotFile::kBorrowed, slot);
      } else {
        exchange(home, slot);
      }
    }
    return first;
  }

  // Consecutive slots for a message's results. They may still hold sources that die here.
  Slot clearRun(const Inst& inst, Slot payloadSlot, unsigned payloadSize) {
    const unsigned count = inst.resultCount;
    if (payloadSize == 1) payloadSlot = file_.slotOf(inst.source[payloadOf(inst).begin].id);
    const auto isUsable = [&](Slot slot) {
      return file_.isFree(slot) || (!clobbersEarly(inst) && isDying(file_.holder(slot)));
    };
    const Slot hinted = hints_.preferred(inst.result.id);
    const Slot quiet = hints_.findRun(count, now_, ranges_.of[inst.result.id].end);
    const Slot first = cheapestRun(count, [&](Slot slot, unsigned i) {
      if (static_cast<unsigned>(slot - payloadSlot) < payloadSize) return 1000;
      if (!isUsable(slot)) return 8;
      const Slot start = slot - static_cast<Slot>(i);
      if (start == hinted) return 0;
      return (start == quiet ? 1 : 2) + std::min(hints_.conflicts(inst.resultId(i), slot), 2);
    });
    for (Slot slot = first; slot < first + static_cast<Slot>(count); ++slot) {
      if (isUsable(slot)) continue;
      const Slot spare = freeOutside(first, count);
      exchange(slot, spare != kNoSlot ? spare : findOutside(first, count, isUsable));
    }
    return first;
  }

  Kernel& kernel_;
  const Liveness& liveness_;
  const Ranges ranges_;
  SlotFile file_;
  SlotHints hints_;
  SpillArea spills_;
  std::optional<NextUses> nextUses_;  // only if something must be spilled
  std::vector<Placements> entry_;
  std::vector<Placements> exit_;
  std::vector<unsigned> loopDemand_;

  BlockId block_ = 0;
  Position now_ = 0;
  const Inst* current_ = nullptr;
  std::vector<ValueId> dying_;
};

}  // namespace

void allocateLanes(Kernel& kernel, const Device& device, Layout& layout) {
  const Liveness liveness(kernel);
  std::vector<unsigned> demand = liveness.loopDemands();
  layout.hasSpillAddresses = device.features.scratchSurface && demand[0] > layout.slots();
  layout.spillSlots = LaneAllocator(kernel, layout, liveness, std::move(demand)).run();
}

}  // namespace zeppole::pass
