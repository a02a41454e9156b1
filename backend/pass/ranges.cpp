#include "backend/pass/ranges.h"

#include <algorithm>

namespace zeppole::pass {

using namespace ir;

Ranges::Ranges(const Kernel& kernel) : blockStart(1, 2), of(kernel.values.size()) {
  for (const Block& block : kernel.blocks) {
    blockStart.push_back(blockStart.back() + 2 * block.insts.size());
  }
  const auto write = [&](ValueId id, Position position) {
    of[id].begin = std::min(of[id].begin, position);
    of[id].end = std::max(of[id].end, position);
  };
  const auto read = [&](const Operand& operand, BlockId block, Position position) {
    if (!operand.isValue()) return;
    // Each iteration reads it again.
    const BlockId home = kernel.values[operand.id].block;
    for (const Loop* loop = &kernel.loopOf(block); !loop->contains(home);
         loop = &kernel.loops[loop->parent]) {
      position = endOf(loop->latch);
    }
    Range& range = of[operand.id];
    range.lastRead = std::max(range.lastRead, position);
    range.end = std::max(range.end, position);
  };

  for (BlockId id = 0; id < kernel.blocks.size(); ++id) {
    const Block& block = kernel.blocks[id];
    for (const Phi& phi : block.phis) {
      for (size_t i = 0; i < phi.sources.size(); ++i) {
        read(phi.sources[i], block.preds[i], endOf(block.preds[i]));
        if (phi.result.isValue()) write(phi.result.id, endOf(block.preds[i]));
      }
    }
    Position position = blockStart[id];
    for (const Inst* inst : block.insts) {
      for (const Operand& source : inst->sources()) read(source, id, position);
      for (unsigned i = 0; i < inst->resultCount && inst->result.isValue(); ++i) {
        write(inst->resultId(i), position + 1);
      }
      position += 2;
    }
  }
}

}  // namespace zeppole::pass
