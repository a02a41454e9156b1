// Operands, and the instructions that stay inside the EU.
#include <utility>

#include "backend/isa/encoding.h"
#include "backend/pass/emitter.h"

namespace zeppole::pass {
namespace {

using ir::Kind;
using ir::Op;
using isa::Opcode;
using isa::Region;
using isa::Type;

// cr0 bits 6, 7 and 10 keep the denormals of double, float and half.
constexpr uint32_t kKeepWideAndHalfDenormals = 0x440;
constexpr uint32_t kKeepFloatDenormals = 0x80;

isa::Operand wordImmediate(uint32_t bits) {
  return isa::immediate(static_cast<int32_t>(bits) < 0x8000 ? Type::W : Type::UW, bits);
}

isa::Operand retyped(isa::Operand operand, Type type) {
  operand.type = type;
  return operand;
}

}  // namespace

isa::Inst& Emitter::push(Opcode opcode, Lanes lanes, const isa::Operand& dst,
                         std::initializer_list<isa::Operand> sources) {
  isa::Inst& inst = code_.insts.emplace_back();
  code_.mayRunEmpty.push_back(mayRunEmpty_);
  inst.opcode = opcode;
  inst.execSize = lanes.size;
  inst.channelOffset = lanes.first;
  inst.noMask = lanes.noMask;
  inst.dst = dst;
  std::ranges::copy(sources, inst.src.begin());
  predicate(inst, guard_);
  return inst;
}

// Of the types that copy a dword unchanged, only some have a short encoding.
void Emitter::move(Lanes lanes, const isa::Operand& dst, const ir::Operand& from) {
  const Type type = from.isImmediate() && (from.id << 12) != 0 ? Type::D : Type::F;
  push(Opcode::Mov, lanes, retyped(dst, type), {source(from.plain().as(type), lanes)});
}

void Emitter::predicate(isa::Inst& inst, Guard guard) const {
  if (guard.flag == ir::kNoFlag) return;
  constexpr isa::Predicate kAny[] = {isa::Predicate::Any8, isa::Predicate::Any16,
                                     isa::Predicate::Any32};
  inst.predicate = guard.anyLane ? kAny[layout_.width / 16] : isa::Predicate::Normal;
  inst.invertPredicate = guard.invert;
  inst.flag = flagIndex(guard.flag);
}

isa::Operand Emitter::source(const ir::Operand& operand, Lanes lanes) const {
  if (operand.isImmediate()) return isa::immediate(operand.type, operand.id);
  isa::Operand result;
  if (operand.kind == Kind::Scalar) {
    result = isa::grf(operand.id / kRegisterDwords, operand.id % kRegisterDwords * 4 + operand.byte,
                      operand.type, Region::scalar());
  } else if (operand.kind == Kind::LocalId) {
    result = isa::grf(layout_.localIdRegister(operand.id) + lanes.first / 16, lanes.first % 16 * 2,
                      Type::UW);
  } else {
    const unsigned lane = lanes.first % layout_.bankWidth();
    const unsigned number = layout_.registerOf(operand.id, lanes.first / layout_.bankWidth());
    result = isa::grf(
        number + lane / kRegisterDwords, lane % kRegisterDwords * 4 + operand.byte, operand.type,
        lanes.size == 1 ? Region::scalar() : Region::strided(4 / sizeOf(operand.type)));
  }
  result.negate = operand.negate;
  result.abs = operand.abs;
  return result;
}

isa::Operand Emitter::destination(const ir::Operand& operand, Lanes lanes) const {
  if (operand.isNone()) return isa::null(operand.type);
  isa::Operand result = source(operand, lanes);
  result.region = Region::strided(4 / sizeOf(operand.type));
  return result;
}

isa::Operand Emitter::flagRegister(int8_t flag) const {
  const unsigned index = flagIndex(flag);
  return isa::reg(isa::File::Flag, index / 2, index % 2 * 2,
                  layout_.width == 32 ? Type::UD : Type::UW, Region::scalar());
}

unsigned Emitter::stage(unsigned count) {
  if (nextStage_ + count > layout_.stagingRegisters) nextStage_ = 0;
  return layout_.scalarRegisters + std::exchange(nextStage_, nextStage_ + count);
}

void Emitter::setFloatMode(bool flushDenormals) {
  const isa::Operand control = isa::reg(isa::File::Control, 0, 0, Type::UD, Region::scalar());
  const uint32_t mode = kKeepWideAndHalfDenormals | (flushDenormals ? 0 : kKeepFloatDenormals);
  push(Opcode::Or, kOneLane, control, {control, isa::immediate(Type::UW, mode)});
}

// Wa_16012061344: where fused EUs may part, the operands that the three-source unit remembers can
// go stale. Reading others clears them. See insertDummyCsel in IGC's SWWA.cpp.
void Emitter::invalidateReadSuppression() {
  if (!device_.features.fusedEus) return;
  const Guard guard = std::exchange(guard_, {});
  const isa::Operand words = isa::grf(1, 0, Type::W);
  push(Opcode::Csel, {4}, words, {words, words, words}).condition = isa::Condition::Eq;
  guard_ = guard;
}

isa::Inst& Emitter::branch(Opcode opcode, Guard guard) {
  if (guard.flag != ir::kNoFlag) invalidateReadSuppression();
  isa::Inst& inst = push(opcode, {layout_.width, 0, false}, isa::null(), {});
  predicate(inst, guard);
  return inst;
}

void Emitter::emit(const ir::Inst& inst, Guard guard) {
  guard_ = guard;
  switch (inst.op) {
    case Op::Input:
    case Op::Header: break;
    case Op::Mul:
      if (inst.isFloat() || isWord(inst.source[1])) {
        arithmetic(inst);
        break;
      }
      [[fallthrough]];
    case Op::MulHigh: multiplyDwords(inst); break;
    case Op::Mov:
    case Op::Broadcast:
      if (inst.source[0].isPlain() && !inst.saturate &&
          isFloat(inst.source[0].type) == inst.isFloat() && !inst.result.isNarrow()) {
        copy(inst);
      } else {
        arithmetic(inst);
      }
      break;
    case Op::Select: select(inst); break;
    case Op::MadWidth: madWidth(inst); break;
    case Op::LocalId:
      forEachBank(inst, [&](Lanes lanes) {
        push(Opcode::Mov, lanes, destination(inst.result, lanes),
             {source({inst.source[0].id, Kind::LocalId}, lanes)});
      });
      break;
    case Op::LaneId: laneId(inst); break;
    case Op::ScratchBase: scratchBase(inst); break;
    case Op::AddressLow:
    case Op::AddressHigh: symbolAddress(inst); break;
    case Op::Shuffle: shuffle(inst); break;
    case Op::Ballot: ballot(inst); break;
    case Op::Load:
    case Op::Store: access(inst); break;
    case Op::Atomic: atomic(inst); break;
    case Op::Sample:
    case Op::Fetch: sample(inst); break;
    case Op::ImageWrite: writeImage(inst); break;
    case Op::BlockRead:
    case Op::BlockWrite: imageBlock(inst); break;
    case Op::SamplerFlush:
    case Op::Fence: fence(inst); break;
    case Op::Barrier: barrier(); break;
    case Op::Test: test(inst); break;
    case Op::TestLive: testLive(inst); break;
    case Op::Copy: copy(inst); break;
    case Op::Swap: swap(inst); break;
    default: arithmetic(inst); break;
  }
  guard_ = {};
}

void Emitter::arithmetic(const ir::Inst& inst) {
  const bool narrowMath = inst.op == Op::Math && inst.result.type != Type::F;
  const bool multiplies = !inst.isFloat() && (inst.op == Op::Mul || inst.op == Op::Mad);
  forEachPart(inst, narrowMath ? 8 : 16, [&](Lanes lanes) {
    isa::Inst& out = push(info(inst.op).opcode, lanes, destination(inst.result, lanes), {});
    for (unsigned i = 0; i < inst.sourceCount; ++i) {
      const ir::Operand& operand = inst.source[i];
      out.src[i] =
          multiplies && operand.isImmediate() ? wordImmediate(operand.id) : source(operand, lanes);
    }
    out.saturate = inst.saturate;
    out.math = inst.math;
    out.condition = inst.condition;
    if (inst.op == Op::Min) out.condition = isa::Condition::Lt;
    if (inst.op == Op::Max) out.condition = isa::Condition::Ge;
    if (inst.op == Op::Compare) out.dst.type = isFloat(out.src[0].type) ? Type::F : Type::D;
    if (inst.flag == ir::kNoFlag) return;
    out.flag = flagIndex(inst.flag);
    if (inst.op != Op::Compare) out.condition = isa::Condition::Ne;
    if (inst.chain != ir::Chain::None)
      predicate(out, {inst.flag, inst.chain == ir::Chain::IfClear});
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
  forEachPart(inst, 8, [&](Lanes lanes) {
    const isa::Operand dst = destination(inst.result, lanes);
    const isa::Operand accumulator =
        isa::reg(isa::File::Accumulator, 0, dst.byte, dst.type, dst.region);
    push(Opcode::Mul, lanes, accumulator,
         {source(a, lanes), retyped(source(b.as(Type::UW), lanes), Type::UW)});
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
  } else {
    lowered.op = Op::Mad;
    lowered.setSources({base, index, ir::immediate(layout_.width)});
  }
  arithmetic(lowered);
}

void Emitter::laneId(const ir::Inst& inst) {
  const isa::Operand words = isa::grf(stage(1), 0, Type::UW);
  push(Opcode::Mov, kOneRegister, words, {isa::immediate(Type::UV, 0x76543210)});
  if (layout_.width > 8) {
    push(Opcode::Mov, kOneRegister, isa::grf(words.number, 16, Type::UW),
         {isa::immediate(Type::UV, 0xFEDCBA98)});
  }
  forEachBank(inst, [&](Lanes lanes) {
    push(Opcode::Add, lanes, destination(inst.result, lanes),
         {words, isa::immediate(Type::UW, lanes.first)});
  });
}

// r0.5 holds the thread's scratch offset in bits 31:10. Spills come first, where the block
// messages can reach them.
void Emitter::scratchBase(const ir::Inst& inst) {
  const isa::Operand dst = destination(inst.result, kOneLane);
  push(Opcode::And, kOneLane, dst,
       {source({5, Kind::Scalar}, kOneLane), isa::immediate(Type::UD, ~0x3FFU)});
  if (layout_.spillSlots == 0) return;
  push(Opcode::Add, kOneLane, dst,
       {source(inst.result, kOneLane), isa::immediate(Type::UD, layout_.spillBytes())});
}

void Emitter::symbolAddress(const ir::Inst& inst) {
  code_.symbolUses.push_back({static_cast<uint32_t>(code_.insts.size()), inst.source[0].id,
                              static_cast<int32_t>(inst.source[1].id), inst.op == Op::AddressHigh});
  push(Opcode::Mov, kOneLane, destination(inst.result, kOneLane),
       {isa::immediate(Type::UD, isa::kRelocationPlaceholder)});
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
  const isa::Operand first =
      isa::immediate(Type::UW, layout_.registerOf(data.id, 0) * kRegisterBytes);
  forEachBank(inst, [&](Lanes lanes) {
    const auto words = [&](isa::File file, unsigned number, bool isSource) {
      const bool broadcast = isSource && lanes.size == 1;
      return isa::reg(file, number, 0, Type::UW, broadcast ? Region::scalar() : Region::strided(1));
    };
    // Lanes that are off are checked too, so all of the addresses are computed.
    const Lanes all{lanes.size, 0, true};
    const isa::Operand index = source(lane.as(Type::UW), lanes);
    const unsigned offset = stage(2);
    const isa::Operand offsetOut = words(isa::File::Grf, offset, false);
    const isa::Operand offsetIn = words(isa::File::Grf, offset, true);
    push(Opcode::And, all, offsetOut, {index, isa::immediate(Type::UW, layout_.width - 1)});
    if (layout_.banks() > 1) {
      const isa::Operand bank = words(isa::File::Grf, offset + 1, true);
      const unsigned gap = layout_.bankRegisters() * kRegisterDwords - layout_.bankWidth();
      push(Opcode::Shr, all, words(isa::File::Grf, offset + 1, false),
           {offsetIn, isa::immediate(Type::UW, 4)});
      push(Opcode::Mad, all, offsetOut, {offsetIn, bank, isa::immediate(Type::UW, gap)});
    }
    push(Opcode::Shl, all, offsetOut, {offsetIn, isa::immediate(Type::UW, 2)});
    push(Opcode::Add, all, words(isa::File::Address, 0, false), {offsetIn, first});
    isa::Operand indirect = isa::grf(
        0, 0, Type::UD, lanes.size == 1 ? Region::scalar() : Region{Region::kPerRow, 1, 0});
    indirect.indirect = true;
    push(Opcode::Mov, lanes, destination(inst.result.as(Type::UD), lanes), {indirect});
  });
}

void Emitter::ballot(const ir::Inst& inst) {
  const isa::Operand flag = flagRegister(inst.flag);
  push(Opcode::Mov, kOneLane, flag, {isa::immediate(flag.type, 0)});
  ir::Inst lanes(Op::Test, Type::UD, {inst.source[0]});
  lanes.flag = inst.flag;
  test(lanes);
  push(Opcode::Mov, kOneLane, destination(inst.result, kOneLane), {flag});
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

void Emitter::testLive(const ir::Inst& inst) {
  const isa::Operand flag = flagRegister(inst.flag);
  const isa::Operand word = isa::grf(0, 0, Type::UW, Region::scalar());
  push(Opcode::Mov, kOneLane, flag, {isa::immediate(flag.type, 0)});
  isa::Inst& compare =
      push(Opcode::Cmp, {layout_.width, 0, false}, isa::null(Type::UW), {word, word});
  compare.condition = isa::Condition::Eq;
  compare.flag = flagIndex(inst.flag);
}

void Emitter::copy(const ir::Inst& inst) {
  const ir::Operand& from = inst.source[0];
  const ir::Operand& to = inst.result;
  forEachBank(inst, [&](Lanes lanes) {
    const bool stores = to.kind == Kind::Memory;
    isa::Operand held;
    if (stores && from.kind == Kind::Slot) {
      held = source(from, lanes);
    } else {
      held = stores ? isa::grf(stage(layout_.slotRegisters())) : destination(to, lanes);
      if (from.kind == Kind::Memory) {
        scratchAccess(isa::MessageKind::ScratchRead, from, held, lanes);
      } else {
        move(lanes, held, from);
      }
    }
    if (stores) scratchAccess(isa::MessageKind::ScratchWrite, to, held, lanes);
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
