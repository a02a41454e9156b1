// Where per-lane values are live. They follow the edges that lanes take, because a masked write
// leaves waiting lanes alone. Reordering a block does not change what is live around it.
#pragma once

#include <span>
#include <vector>

#include "backend/ir/kernel.h"

namespace zeppole::pass {

// What happens to per-lane values at one instruction.
struct LivePoint {
  uint16_t lastUses = 0;       // a bit for each source; of equal ones, the first
  uint16_t unusedResults = 0;  // a bit for each result
  unsigned demand = 0;         // registers that it needs, with all that is live across it
};

class Liveness {
 public:
  explicit Liveness(const ir::Kernel& kernel);

  // Without the block's own phis.
  std::span<const ir::ValueId> liveIn(ir::BlockId block) const { return in_[block]; }
  // With the sources of the phis that follow.
  std::span<const ir::ValueId> liveOut(ir::BlockId block) const { return out_[block]; }

  // One point for each of `insts`, which are the block's in some order.
  std::vector<LivePoint> points(ir::BlockId block, std::span<ir::Inst* const> insts) const;
  unsigned demand(ir::BlockId block, std::span<ir::Inst* const> insts) const;
  // The most within each loop, and so first in the whole kernel.
  std::vector<unsigned> loopDemands() const;

 private:
  const ir::Kernel& kernel_;
  std::vector<std::vector<ir::ValueId>> in_;
  std::vector<std::vector<ir::ValueId>> out_;
  // A value is live during a walk if its stamp is that walk's number.
  mutable std::vector<uint32_t> stamps_;
  mutable uint32_t walk_ = 0;
};

}  // namespace zeppole::pass
