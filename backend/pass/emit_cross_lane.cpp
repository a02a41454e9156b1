// The instructions that tell lanes apart, or move data between them.
#include "backend/pass/emitter.h"

namespace zeppole::pass {
namespace {

using ir::Op;
using isa::Opcode;
using isa::Region;
using isa::Type;

constexpr unsigned kAddressRegisters = 16;

}  // namespace

// The words 0, 1, 2 ... for one bank.
isa::Operand Emitter::stageLaneIds() {
  const isa::Operand words = isa::grf(stage(1), 0, Type::UW);
  push(Opcode::Mov, kEightLanes, words, {isa::immediate(Type::UV, 0x76543210)});
  if (layout_.bankWidth() > 8) {
    push(Opcode::Mov, kEightLanes, isa::grf(words.number, 16, Type::UW),
         {isa::immediate(Type::UV, 0xFEDCBA98)});
  }
  if (layout_.bankWidth() > 16) {
    push(Opcode::Add, {16}, isa::grf(words.number, 32, Type::UW), {words, word(16)});
  }
  return words;
}

void Emitter::laneId(const ir::Inst& inst) {
  const isa::Operand words = stageLaneIds();
  forEachBank(inst, [&](Lanes lanes) {
    push(Opcode::Add, lanes, destination(inst.result, lanes), {words, word(lanes.first)});
  });
}

// The lane is masked to the width, so that any index reads a register of the value.
void Emitter::shuffle(const ir::Inst& inst) {
  const ir::Operand& data = inst.source[0];
  const ir::Operand& lane = inst.source[1];
  if (lane.isImmediate()) {
    push(Opcode::Mov, kOneLane, destination(inst.result, kOneLane),
         {source(data, {1, lane.id % layout_.width})});
    return;
  }
  const isa::Operand first = word(layout_.registerOf(data.id, 0) * layout_.registerBytes());
  forEachPart(inst, kAddressRegisters, [&](Lanes lanes) {
    // Lanes that are off are checked too, so all of the addresses are computed.
    const Lanes all{lanes.size, 0, true};
    const isa::Operand offset = isa::grf(stage(2), 0, Type::UW);
    push(Opcode::And, all, offset, {source(lane.as(Type::UW), lanes), word(layout_.width - 1)});
    if (layout_.banks() > 1) {
      const isa::Operand bank = isa::grf(offset.number + 1, 0, Type::UW);
      const isa::Operand gap =
          word(layout_.bankRegisters() * layout_.registerDwords - layout_.bankWidth());
      push(Opcode::Shr, all, bank, {offset, word(4)});
      if (has_.align1Ternary) {
        push(Opcode::Mad, all, offset, {offset, bank, gap});
      } else {
        push(Opcode::Mul, all, bank, {bank, gap});
        push(Opcode::Add, all, offset, {offset, bank});
      }
    }
    push(Opcode::Shl, all, offset, {offset, word(2)});
    push(Opcode::Add, all, isa::reg(isa::File::Address, 0, 0, Type::UW, Region::strided(1)),
         {offset, first});
    isa::Operand indirect = isa::grf(
        0, 0, Type::UD, lanes.size == 1 ? Region::scalar() : Region{Region::kPerRow, 1, 0});
    indirect.indirect = true;
    push(Opcode::Mov, lanes, destination(inst.result.as(Type::UD), lanes), {indirect});
  });
  if (!inst.uniform) nameScratchSurface();
}

void Emitter::ballot(const ir::Inst& inst) {
  const isa::Operand flag = flagRegister(inst.flag);
  push(Opcode::Mov, kOneLane, flag, {isa::immediate(flag.type, 0)});
  ir::Inst lanes(Op::Test, Type::UD, {inst.source[0]});
  lanes.flag = inst.flag;
  test(lanes);
  push(Opcode::Mov, kOneLane, destination(inst.result, kOneLane), {flag});
}

void Emitter::testLive(const ir::Inst& inst) {
  const isa::Operand flag = flagRegister(inst.flag);
  const isa::Operand any = scalar(0, 0, Type::UW);
  push(Opcode::Mov, kOneLane, flag, {isa::immediate(flag.type, 0)});
  isa::Inst& compare =
      push(Opcode::Cmp, {layout_.width, 0, false}, isa::null(Type::UW), {any, any});
  compare.condition = isa::Condition::Eq;
  compare.flag = flagIndex(inst.flag);
}

}  // namespace zeppole::pass
