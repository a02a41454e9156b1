// Finds an earlier instruction that computes the same value.
#pragma once

#include <bit>
#include <utility>
#include <vector>

#include "backend/ir/inst.h"

namespace zeppole::pass {

class ValueTable {
 public:
  explicit ValueTable(size_t expected) : cells_(std::bit_ceil(2 * expected + 2)) {}

  // The cell that holds the instruction's twin, or else the empty one where it belongs.
  const ir::Inst*& cellFor(const ir::Inst& inst) {
    if (2 * misses_ > cells_.size()) grow();
    const ir::Inst*& cell = find(inst);
    misses_ += cell == nullptr ? 1 : 0;
    return cell;
  }

 private:
  static constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;

  void grow() {
    for (const ir::Inst* inst :
         std::exchange(cells_, std::vector<const ir::Inst*>(2 * cells_.size()))) {
      if (inst != nullptr) find(*inst) = inst;
    }
  }

  const ir::Inst*& find(const ir::Inst& inst) {
    uint64_t hash = static_cast<uint64_t>(inst.op);
    for (const ir::Operand& source : inst.sources()) hash = (hash + source.id) * kGoldenRatio;
    for (size_t i = hash >> 32;; ++i) {
      const ir::Inst*& cell = cells_[i & (cells_.size() - 1)];
      if (cell == nullptr || twins(*cell, inst)) return cell;
    }
  }

  static bool twins(const ir::Inst& a, const ir::Inst& b) {
    if (a.op != b.op || a.result.type != b.result.type || a.condition != b.condition ||
        a.math != b.math || a.saturate != b.saturate || a.contractible != b.contractible) {
      return false;
    }
    for (unsigned i = 0; i < a.sourceCount; ++i) {
      if (a.source[i] != b.source[i]) return false;
    }
    return true;
  }

  std::vector<const ir::Inst*> cells_;
  size_t misses_ = 0;  // at least as many as there are full cells
};

}  // namespace zeppole::pass
