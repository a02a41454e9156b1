// Which value each per-lane register holds, and which registers are promised to later values.
#pragma once

#include <array>
#include <vector>

#include "backend/pass/layout.h"
#include "backend/pass/ranges.h"

namespace zeppole::pass {

using Slot = int;
inline constexpr Slot kNoSlot = -1;

class SlotFile {
 public:
  static constexpr ir::ValueId kEmpty = ~0U;
  // A second copy of a value, for the current instruction only.
  static constexpr ir::ValueId kBorrowed = ~1U;

  SlotFile(const Layout& layout, size_t values)
      : layout_(layout), size_(layout.slots()), slotOf_(values, kNoSlot) {
    holders_.fill(kEmpty);
  }

  const Layout& layout() const { return layout_; }
  Slot size() const { return size_; }
  int freeCount() const { return size_ - used_; }
  Slot slotOf(ir::ValueId id) const { return slotOf_[id]; }
  ir::ValueId holder(Slot slot) const { return holders_[slot]; }
  bool isFree(Slot slot) const { return holders_[slot] == kEmpty; }

  void put(ir::ValueId id, Slot slot) {
    holders_[slot] = id;
    if (id != kBorrowed) slotOf_[id] = slot;
    ++used_;
  }
  // Returns the former holder.
  ir::ValueId clear(Slot slot) {
    const ir::ValueId id = holders_[slot];
    if (id == kEmpty) return id;
    if (id != kBorrowed) slotOf_[id] = kNoSlot;
    holders_[slot] = kEmpty;
    --used_;
    return id;
  }

  // Asks that the slot be free again by `position`. A promise only steers choices.
  void promise(Slot slot, Position position) { promised_[slot] = position; }
  // Whether a value may stay in the slot from `now` to `until` without breaking a promise.
  bool suits(Slot slot, Position now, Position until) const {
    return isFree(slot) && (promised_[slot] <= now || promised_[slot] > until);
  }
  bool isPromised(Slot slot, Position now) const { return promised_[slot] > now; }

 private:
  const Layout& layout_;
  Slot size_;
  int used_ = 0;
  std::array<ir::ValueId, kMaxSlots> holders_;
  std::array<Position, kMaxSlots> promised_{};
  std::vector<int16_t> slotOf_;
};

}  // namespace zeppole::pass
