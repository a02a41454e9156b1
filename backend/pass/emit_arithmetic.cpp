// The instructions in which each lane works by itself.
#include <utility>

#include "backend/isa/encoding.h"
#include "backend/isa/pipes.h"
#include "backend/pass/emitter.h"

namespace zeppole::pass {
namespace {

using ir::Kind;
using ir::Op;
using isa::Opcode;
using isa::Type;

bool touchesWide(const ir::Inst& inst) { return inst.result.isWide() || inst.source[0].isWide(); }

}  // namespace

void Emitter::arithmetic(const ir::Inst& inst) {
  const bool divides = inst.op == Op::Math && !inst.isFloat();
  const bool takesWords = inst.op == Op::Mul || inst.op == Op::Mad || inst.op == Op::Add3;
  const unsigned most = divides || touchesWide(inst) ? layout_.registerDwords : layout_.width;
  forEachPart(inst, most, [&](Lanes lanes) {
    if (inst.op == Op::Mul && !inst.isFloat()) separateProducts(source(inst.source[1], lanes));
    isa::Inst& out = push(info(inst.op).opcode, lanes, destination(inst.result, lanes), {});
    for (unsigned i = 0; i < inst.sourceCount; ++i) {
      const ir::Operand& operand = inst.source[i];
      const bool isShort =
          takesWords && !inst.isFloat() && operand.isImmediate() && isWord(operand);
      out.src[i] = isShort ? word(operand.id) : source(operand, lanes);
    }
    out.saturate = inst.saturate;
    out.math = inst.math;
    out.truthTable = inst.truthTable;
    out.condition = inst.condition;
    if (inst.op == Op::Min) out.condition = isa::Condition::Lt;
    if (inst.op == Op::Max) out.condition = isa::Condition::Ge;
    if (inst.op == Op::Compare) out.dst.type = isFloat(out.src[0].type) ? out.src[0].type : Type::D;
    if (inst.flag == ir::kNoFlag) return;
    out.flag = flagIndex(inst.flag);
    if (inst.op != Op::Compare) out.condition = isa::Condition::Ne;
    if (inst.chain != ir::Chain::None) {
      predicate(out, {inst.flag, inst.chain == ir::Chain::IfClear});
    }
  });
}

// The multiplier may reuse the last factor's register with that factor's region. A sum between
// the two makes it read again. See mulMacRSWA in IGC's SWWA.cpp.
void Emitter::separateProducts(const isa::Operand& factor) {
  if (!errata_.repeatedFactor || factor.isImmediate() || factor.region.isScalar()) return;
  const auto last = std::ranges::find_if(
      code_.insts.rbegin(), code_.insts.rend(),
      [&](const isa::Inst& inst) { return executionPipe(device_, inst) == isa::Pipe::Int; });
  if (last->opcode != Opcode::Mul || last->src[1].isImmediate() || last->src[1] == factor ||
      std::abs(last->src[1].number - factor.number) > 1) {
    return;
  }
  push(Opcode::Add, kOneLane, isa::null(Type::D), {scalar(0, 0, Type::D), word(1)});
}

// Align16 operands have no stride, so the halves are packed first.
void Emitter::packedHalfMad(const ir::Inst& inst) {
  forEachBank(inst, [&](Lanes lanes) {
    const Lanes packed = inst.uniform ? kEightLanes : lanes;
    const unsigned first = stage(3);
    std::array<isa::Operand, 3> terms;
    for (unsigned i = 0; i < terms.size(); ++i) {
      const ir::Operand& term = inst.source[i];
      push(Opcode::Mov, packed, isa::grf(first + i, 0, Type::UW),
           {source(term.as(Type::UW), packed)});
      terms[i] = isa::grf(first + i, 0, Type::HF);
      terms[i].negate = term.negate;
      terms[i].abs = term.abs;
    }
    push(Opcode::Mad, packed, isa::grf(first, 0, Type::HF), {terms[0], terms[1], terms[2]});
    push(Opcode::Mov, lanes, destination(inst.result.as(Type::UW), lanes),
         {isa::grf(first, 0, Type::UW)});
  });
}

// The comparison's own result would have 64 bits, so a truth value is made from the flag.
void Emitter::compareDoubles(const ir::Inst& inst) {
  ir::Inst flagOnly = inst;
  flagOnly.result = {};
  arithmetic(flagOnly);
  if (inst.result.isNone()) return;
  forEachBank(inst, [&](Lanes lanes) {
    move(lanes, destination(inst.result.plain(), lanes), ir::kFalse);
    guard_ = {inst.flag};
    move(lanes, destination(inst.result.plain(), lanes), ir::kTrue);
    guard_ = {};
  });
}

void Emitter::select(const ir::Inst& inst) {
  // Only the second source can be an immediate.
  const bool reversed = inst.source[1].isImmediate();
  forEachBank(inst, [&](Lanes lanes) {
    predicate(push(Opcode::Sel, lanes, destination(inst.result, lanes),
                   {source(inst.source[reversed ? 2 : 1], lanes),
                    source(inst.source[reversed ? 1 : 2], lanes)}),
              {inst.flag, reversed});
  });
}

// mach adds the upper partial product to the lower one, which mul leaves in the accumulator.
void Emitter::multiplyDwords(const ir::Inst& inst) {
  const ir::Operand& a = inst.source[0];
  const ir::Operand& b = inst.source[1];
  forEachPart(inst, layout_.registerDwords, [&](Lanes lanes) {
    const isa::Operand dst = destination(inst.result, lanes);
    const isa::Operand accumulator =
        isa::reg(isa::File::Accumulator, 0, dst.byte, dst.type, dst.region);
    const isa::Operand lowWord = retyped(source(b.as(Type::UW), lanes), Type::UW);
    separateProducts(lowWord);
    push(Opcode::Mul, lanes, accumulator, {source(a, lanes), lowWord});
    push(Opcode::Mach, lanes, dst, {source(a, lanes), retyped(source(b, lanes), dst.type)})
        .accumulatorWrite = inst.op == Op::MulHigh;
  });
}

void Emitter::madWidth(const ir::Inst& inst) {
  const ir::Operand& base = inst.source[0];
  const ir::Operand& index = inst.source[1];
  ir::Inst lowered = inst;
  if (index.isImmediate()) {
    lowered.op = Op::Add;
    lowered.source[1].id *= layout_.width;
    return arithmetic(lowered);
  }
  if (has_.align1Ternary) {
    lowered.op = Op::Mad;
    lowered.setSources({base, index, ir::immediate(layout_.width)});
    return arithmetic(lowered);
  }
  forEachBank(inst, [&](Lanes lanes) {
    const isa::Operand product = isa::grf(stage(layout_.slotRegisters()), 0, Type::D);
    push(Opcode::Mul, lanes, product, {source(index, lanes), word(layout_.width)});
    push(Opcode::Add, lanes, destination(inst.result, lanes), {product, source(base, lanes)});
  });
}

void Emitter::symbolAddress(const ir::Inst& inst) {
  code_.symbolUses.push_back({static_cast<uint32_t>(code_.insts.size()), inst.source[0].id,
                              static_cast<int32_t>(inst.source[1].id), inst.op == Op::AddressHigh});
  push(Opcode::Mov, kOneLane, destination(inst.result, kOneLane),
       {isa::immediate(Type::UD, isa::kRelocationPlaceholder)});
}

void Emitter::test(const ir::Inst& inst) {
  if (inst.uniform) {
    const isa::Operand flag = flagRegister(inst.flag);
    push(Opcode::Mov, kOneLane, flag, {source(inst.source[0].as(flag.type), kOneLane)});
    return;
  }
  ir::Inst compare(Op::Compare, Type::D, {inst.source[0].as(Type::D), ir::kFalse.as(Type::D)});
  compare.condition = isa::Condition::Ne;
  compare.flag = inst.flag;
  arithmetic(compare);
}

void Emitter::copy(const ir::Inst& inst) {
  const ir::Operand& from = inst.source[0];
  const ir::Operand& to = inst.result;
  forEachPart(inst, touchesWide(inst) ? layout_.registerDwords : layout_.width, [&](Lanes lanes) {
    const bool stores = to.kind == Kind::Memory;
    if (stores && from.kind == Kind::Slot && has_.splitSend) {
      return scratchAccess(false, to, source(from, lanes), lanes);
    }
    const unsigned header = has_.splitSend ? 0 : 1;
    const bool shields = from.kind == Kind::Memory && endangersParkedLanes(to, 1);
    const isa::Operand held = stores || shields
                                  ? isa::grf(stage(header + layout_.slotRegisters()) + header)
                                  : destination(to, lanes);
    from.kind == Kind::Memory ? scratchAccess(true, from, held, lanes) : move(lanes, held, from);
    if (stores) scratchAccess(false, to, held, lanes);
    if (shields) push(Opcode::Mov, lanes, destination(to, lanes), {held});
  });
}

void Emitter::swap(const ir::Inst& inst) {
  ir::Operand a = inst.result;
  ir::Operand b = inst.source[0];
  for (int step = 0; step < 3; ++step, std::swap(a, b)) {
    forEachBank(inst, [&](Lanes lanes) {
      push(Opcode::Xor, lanes, destination(a, lanes), {source(a, lanes), source(b, lanes)});
    });
  }
}

}  // namespace zeppole::pass
