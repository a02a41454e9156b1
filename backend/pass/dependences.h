// Which instructions of a block must stay before which. Nodes are indices into Block::insts.
#pragma once

#include <span>
#include <vector>

#include "backend/ir/kernel.h"

namespace zeppole::pass {

// Whether two messages must keep their order.
bool mayConflict(const ir::Inst& a, const ir::Inst& b);

struct Dependence {
  uint32_t node = 0;
  bool readsResult = false;  // or else only the order of memory accesses matters
};

class Dependences {
 public:
  explicit Dependences(const ir::Kernel& kernel) : kernel_(kernel), nodeOf_(kernel.values.size()) {}

  void build(ir::BlockId block);

  // The earlier instructions that this one depends on.
  std::span<const Dependence> of(uint32_t node) const {
    return {edges_.data() + first_[node], edges_.data() + first_[node + 1]};
  }

 private:
  // Accesses that may touch the same bytes.
  struct Memory {
    int32_t lastWrite = -1;
    std::vector<uint32_t> readsSince;
  };

  void orderAccess(const ir::Inst& inst, uint32_t node);
  void order(Memory& memory, uint32_t node, bool isWrite);

  const ir::Kernel& kernel_;
  std::vector<uint32_t> nodeOf_;
  std::vector<Dependence> edges_;
  std::vector<uint32_t> first_;
  std::vector<Memory> memories_;
  int32_t lastBarrier_ = -1;
};

}  // namespace zeppole::pass
