// Orders copies that must act as if all happened at once.
#pragma once

#include <vector>

#include "backend/ir/inst.h"

namespace zeppole::pass {

struct Move {
  ir::Operand to;
  ir::Operand from;
};

ir::Inst makeCopy(const ir::Operand& to, const ir::Operand& from);
ir::Inst makeSwap(const ir::Operand& first, const ir::Operand& second);

// No two moves may write one location. A cycle is undone by way of `freeSlot`; without one, by
// swaps if it is among registers, and else by way of `spare`.
std::vector<ir::Inst> sequence(std::vector<Move> moves, const ir::Operand& spare = {},
                               const ir::Operand& freeSlot = {});

}  // namespace zeppole::pass
