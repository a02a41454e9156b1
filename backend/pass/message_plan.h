// Which message a per-lane access becomes, and which parts of it are not where the allocator has
// put them. Those pass through staging registers: header, address, data, results, in this order.
#pragma once

#include "backend/ir/inst.h"
#include "backend/pass/layout.h"

namespace zeppole::pass {

struct MessagePart {
  unsigned stagedRegisters = 0;  // 0 if it is in place, or absent
  bool paired = false;           // two dwords make each lane's qword
};

struct MessagePlan {
  isa::Message message;
  unsigned addressSources = 0;  // the others are data, or a sample's further coordinates
  unsigned headerRegisters = 0;
  MessagePart address;
  MessagePart data;
  MessagePart results;

  unsigned stagedRegisters() const {
    return headerRegisters + address.stagedRegisters + data.stagedRegisters +
           results.stagedRegisters;
  }
};

constexpr bool hasPlan(const ir::Inst& inst) {
  return !inst.uniform && inst.op >= ir::Op::Load && inst.op <= ir::Op::ImageWrite;
}

MessagePlan planMessage(const Device& device, const Layout& layout, const ir::Inst& inst,
                        bool stageResults);

// The message of a load or a store.
isa::Message dataMessage(const Device& device, const ir::Inst& inst, unsigned simd);

}  // namespace zeppole::pass
