// Live ranges as single intervals over the code in its final order. They cover every path that the
// instruction pointer can take, as storage that is written without the execution mask needs.
#pragma once

#include <vector>

#include "backend/ir/kernel.h"

namespace zeppole::pass {

// An instruction reads at an even position and writes at the odd one after it. Phis read and write
// where their predecessors' terminators would write.
using Position = uint32_t;

struct Range {
  Position begin = ~0U;
  Position lastRead = 0;
  Position end = 0;  // later than lastRead where a latch writes a phi for the next iteration

  bool exists() const { return begin <= end; }
};

struct Ranges {
  explicit Ranges(const ir::Kernel& kernel);

  Position endOf(ir::BlockId block) const { return blockStart[block + 1] - 1; }

  std::vector<Position> blockStart;  // and last, the end of the kernel
  std::vector<Range> of;             // each value
};

}  // namespace zeppole::pass
