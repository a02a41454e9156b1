// Steers values to the registers in which a phi or a message will want them, to save copies.
#pragma once

#include <array>
#include <vector>

#include "backend/pass/slot_file.h"

namespace zeppole::pass {

class SlotHints {
 public:
  SlotHints(const ir::Kernel& kernel, const Ranges& ranges, SlotFile& file);

  // A free slot for the value. The file must have one.
  Slot choose(ir::ValueId id, Position now);
  // The slot that others expect the value in, which may be taken; or kNoSlot.
  Slot preferred(ir::ValueId id) const;
  // How many of the value's three-source users would meet a bank conflict with it in this slot.
  int conflicts(ir::ValueId id, Slot slot) const;
  // The first of `count` free slots that break no promise until `until`; or kNoSlot.
  Slot findRun(unsigned count, Position now, Position until) const;

  // The value is now in this slot: phis that it feeds should use it too.
  void notePlaced(ir::ValueId id, Slot slot);
  // A loop's phi is in this slot, which `next` should find free when it is computed.
  void noteLoopPhi(ir::ValueId id, Slot slot, const ir::Operand& next);
  // A message may go on reading the slot for a while.
  void noteSent(Slot slot, Position now) { sentAt_[slot] = now; }

 private:
  static constexpr ir::ValueId kNoPhi = ~0U;

  void planPayload(const ir::Inst& message, Position now);

  const Ranges& ranges_;
  SlotFile& file_;
  std::vector<ir::ValueId> feeds_;
  std::vector<const ir::Inst*> payloadOf_;
  std::vector<std::array<const ir::Inst*, 4>> ternaryUsers_;  // the first few
  std::vector<int16_t> wanted_;
  std::array<Position, kMaxSlots> sentAt_{};
};

}  // namespace zeppole::pass
