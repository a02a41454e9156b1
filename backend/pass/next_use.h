// How soon a value is read again, which decides what to spill.
#pragma once

#include <vector>

#include "backend/pass/ranges.h"

namespace zeppole::pass {

class NextUses {
 public:
  // Any use after the current loop is at least this far away.
  static constexpr uint64_t kBeyondLoop = uint64_t{1} << 32;

  NextUses(const ir::Kernel& kernel, const Ranges& ranges);

  uint64_t distance(ir::ValueId id, ir::BlockId block, Position from) const;

 private:
  const ir::Kernel& kernel_;
  const Ranges& ranges_;
  std::vector<std::vector<Position>> reads_;  // ascending
};

}  // namespace zeppole::pass
