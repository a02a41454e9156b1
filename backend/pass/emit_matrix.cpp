// dpas, and the copies that bring its factors into shape.
#include "backend/pass/emitter.h"

namespace zeppole::pass {

using isa::Opcode;
using isa::Region;
using isa::Type;

void Emitter::placeFactor(const ir::Inst& inst) {
  const Lanes lanes{layout_.width, 0, false};
  const bool left = inst.op == ir::Op::LeftFactor;
  const unsigned first = left ? layout_.leftFactorRegister() : layout_.rightFactorRegister();
  const unsigned rowBytes = left ? 32 : layout_.registerBytes();
  for (unsigned row = 0; row < inst.sourceCount; ++row) {
    const isa::Operand place = at(first, row * rowBytes, Type::UW, Region::strided(1));
    if (rowBytes == 4 * lanes.size) {
      move(lanes, place, inst.source[row]);
    } else {
      const ir::Operand& from = inst.source[row];
      push(Opcode::Mov, lanes, place,
           {from.isImmediate() ? word(from.id & 0xffff) : source(from.as(Type::UW), lanes)});
    }
  }
  // A thread that skipped the copies beside its fused partner must not use what dpas kept of the
  // last.
  if (!left && errata_.staleRightFactor)
    push(Opcode::Mov, kEightLanes, isa::grf(first), {isa::grf(first)});
}

void Emitter::matrixMad(const ir::Inst& inst) {
  if (inst.resultCount == 0) return;
  const Lanes lanes{layout_.width, 0, false};
  const auto [left, right] = inst.factorTypes;
  const Type sum = isa::isFloat(left) ? Type::F : Type::D;
  push(Opcode::Dpas, lanes, destination(inst.result.as(sum), lanes),
       {source(inst.source[0].as(sum), lanes), isa::grf(layout_.rightFactorRegister(), 0, right),
        isa::grf(layout_.leftFactorRegister(), 0, left)})
      .systolic.repeat = inst.sourceCount;
}

}  // namespace zeppole::pass
