#include "backend/pass/next_use.h"

#include <algorithm>

namespace zeppole::pass {

using namespace ir;

NextUses::NextUses(const Kernel& kernel, const Ranges& ranges)
    : kernel_(kernel), ranges_(ranges), reads_(kernel.values.size()) {
  for (BlockId id = 0; id < kernel.blocks.size(); ++id) {
    Position position = ranges.blockStart[id];
    for (const Inst* inst : kernel.blocks[id].insts) {
      for (const Operand& source : inst->sources()) {
        if (source.isValue()) reads_[source.id].push_back(position);
      }
      position += 2;
    }
    for (const Edge& edge : kernel.blocks[id].edges) {
      for (const Phi& phi : kernel.blocks[edge.target].phis) {
        const Operand& source = phi.sources[edge.index];
        if (source.isValue()) reads_[source.id].push_back(ranges.endOf(id));
      }
    }
  }
}

uint64_t NextUses::distance(ValueId id, BlockId block, Position from) const {
  const std::vector<Position>& reads = reads_[id];
  const auto firstFrom = [&](Position position) {
    const auto found = std::ranges::lower_bound(reads, position);
    return found == reads.end() ? ~0U : *found;
  };
  const Position ahead = firstFrom(from);
  uint64_t loopsLeft = 0;
  for (LoopId loopId = kernel_.blocks[block].loop; loopId != 0; loopsLeft += kBeyondLoop) {
    const Loop& loop = kernel_.loops[loopId];
    const Position start = ranges_.blockStart[loop.header];
    const Position end = ranges_.endOf(loop.latch);
    if (ahead <= end) break;
    if (const Position behind = firstFrom(start);
        behind <= end && !loop.contains(kernel_.values[id].block)) {
      return loopsLeft + (end - from) + (behind - start);
    }
    loopId = loop.parent;
  }
  return loopsLeft + (ahead - from);
}

}  // namespace zeppole::pass
