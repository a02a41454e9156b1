// Operands, and the choice of what emits each operation.
#include "backend/pass/emitter.h"

#include <utility>

namespace zeppole::pass {

using ir::Kind;
using ir::Op;
using isa::Opcode;
using isa::Region;
using isa::Type;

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

// Of the types that copy a dword unchanged, only some have a short encoding. Floats may not be
// able to change their stride.
void Emitter::move(Lanes lanes, const isa::Operand& dst, const ir::Operand& from) {
  const bool spreads = dst.region.step() != 1 || from.isWide();
  const Type type = spreads || (from.isImmediate() && (from.id << 12) != 0) ? Type::D : Type::F;
  push(Opcode::Mov, lanes, retyped(dst, type), {source(from.plain().as(type, from.byte), lanes)});
}

void Emitter::predicate(isa::Inst& inst, Guard guard) const {
  if (guard.flag == ir::kNoFlag) return;
  constexpr isa::Predicate kAny[] = {isa::Predicate::Any8, isa::Predicate::Any16,
                                     isa::Predicate::Any32};
  inst.predicate = guard.anyLane ? kAny[layout_.width / 16] : isa::Predicate::Normal;
  inst.invertPredicate = guard.invert;
  inst.flag = flagIndex(guard.flag);
}

isa::Operand Emitter::at(unsigned first, unsigned byte, Type type, Region region) const {
  const unsigned size = layout_.registerBytes();
  return isa::grf(first + (byte >> std::countr_zero(size)), byte & (size - 1), type, region);
}

isa::Operand Emitter::source(const ir::Operand& operand, Lanes lanes) const {
  if (operand.isImmediate()) return isa::immediate(operand.type, operand.id);
  const auto perLane = [&](unsigned first, unsigned lane, unsigned laneBytes) {
    const uint8_t stride = laneBytes / sizeOf(operand.type);
    // Operations on 64 bits may need whole rows.
    const Region rows = laneBytes == 8 ? Region{static_cast<uint8_t>(4 * stride), 4, stride}
                                       : Region::strided(stride);
    return at(first, lane * laneBytes + operand.byte, operand.type,
              lanes.size == 1 ? Region::scalar() : rows);
  };
  isa::Operand result;
  switch (operand.kind) {
    case Kind::Scalar:
      result = at(0, 4 * operand.id + operand.byte, operand.type, Region::scalar());
      break;
    case Kind::WideScalar:
      result = at(layout_.wideScalarRegister(), 8 * operand.id + operand.byte, operand.type,
                  Region::scalar());
      break;
    case Kind::WideSlot:
      result = perLane(layout_.wideSlotRegister(operand.id), lanes.first, 8);
      break;
    case Kind::LocalId:
      result = perLane(layout_.localIdRegister(operand.id), lanes.first, 2);
      break;
    default: {
      const unsigned bank = lanes.first >= layout_.bankWidth() ? 1 : 0;
      result = perLane(layout_.registerOf(operand.id, bank),
                       lanes.first - bank * layout_.bankWidth(), 4);
    }
  }
  result.negate = operand.negate;
  result.abs = operand.abs;
  return result;
}

isa::Operand Emitter::destination(const ir::Operand& operand, Lanes lanes) const {
  if (operand.isNone()) return isa::null(operand.type);
  isa::Operand result = source(operand, lanes);
  result.region = Region::strided((operand.isWide() ? 8 : 4) / sizeOf(operand.type));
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

// Where fused EUs may part, the operands that the three-source unit remembers can go stale.
// Reading others clears them. See insertDummyCsel in IGC's SWWA.cpp.
void Emitter::invalidateReadSuppression(Type type) {
  const Guard guard = std::exchange(guard_, {});
  const isa::Operand words = isa::grf(1, 0, type);
  push(Opcode::Csel, {4}, words, {words, words, words}).condition = isa::Condition::Eq;
  guard_ = guard;
}

// Whether a send that answers into these slots could destroy what lanes that are off have there.
bool Emitter::endangersParkedLanes(const ir::Operand& first, unsigned count) const {
  for (unsigned i = 0; errata_.resultsIgnoreMask && first.kind == Kind::Slot && i < count; ++i) {
    if (parkedSlots_[first.id + i]) return true;
  }
  return false;
}

void Emitter::drain() {
  if (has_.softwareScoreboard) push(Opcode::Sync, kOneLane, isa::null(), {});
}

// Before Gen11, a forward goto parks the lanes whose predicate is false. No flag is live at an
// unconditional jump, so that can clear one.
isa::Inst& Emitter::jump(Guard guard, bool backward) {
  if (!backward && device_.isa < IsaFamily::Gen11) {
    if (guard.flag == ir::kNoFlag) {
      guard = {0, true};
      push(Opcode::Mov, kOneLane, flagRegister(0), {isa::immediate(flagRegister(0).type, 0)});
    }
    guard.invert = !guard.invert;
  }
  if (guard.flag != ir::kNoFlag && errata_.staleReadSuppression) invalidateReadSuppression();
  isa::Inst& inst = push(Opcode::Goto, {layout_.width, 0, false}, isa::null(), {});
  inst.branchControl = backward;
  predicate(inst, guard);
  return inst;
}

isa::Inst& Emitter::join() {
  return push(Opcode::Join, {layout_.width, 0, false}, isa::null(), {});
}

void Emitter::emit(const ir::Inst& inst, Guard guard) {
  guard_ = guard;
  const ir::Operand& first = inst.source[0];
  switch (inst.op) {
    case Op::Input:
    case Op::Header: break;
    case Op::Mul:
      inst.isFloat() || isWord(inst.source[1]) || has_.dwordMultiply ? arithmetic(inst)
                                                                     : multiplyDwords(inst);
      break;
    case Op::MulHigh: multiplyDwords(inst); break;
    case Op::Mad:
      inst.result.type == Type::HF && !has_.align1Ternary ? packedHalfMad(inst) : arithmetic(inst);
      break;
    case Op::Compare: first.isWide() ? compareDoubles(inst) : arithmetic(inst); break;
    case Op::Mov:
    case Op::Broadcast: {
      const bool converts = isFloat(first.type) != inst.isFloat() || sizeOf(first.type) != 4 ||
                            sizeOf(inst.result.type) != 4;
      converts || first.hasModifier() || inst.saturate ? arithmetic(inst) : copy(inst);
      break;
    }
    case Op::Select: select(inst); break;
    case Op::MadWidth: madWidth(inst); break;
    case Op::LocalId:
      forEachBank(inst, [&](Lanes lanes) {
        push(Opcode::Mov, lanes, destination(inst.result, lanes),
             {source({first.id, Kind::LocalId, Type::UW}, lanes)});
      });
      break;
    case Op::LaneId: laneId(inst); break;
    case Op::ScratchBase: scratchBase(inst); break;
    case Op::AddressLow:
    case Op::AddressHigh: symbolAddress(inst); break;
    case Op::Shuffle: shuffle(inst); break;
    case Op::Ballot: ballot(inst); break;
    case Op::Load: inst.uniform ? uniformLoad(inst) : laneMessage(inst); break;
    case Op::Store:
    case Op::Atomic:
    case Op::Sample:
    case Op::Fetch:
    case Op::ImageWrite: laneMessage(inst); break;
    case Op::BlockRead:
    case Op::BlockWrite: imageBlock(inst); break;
    case Op::LeftFactor:
    case Op::RightFactor: placeFactor(inst); break;
    case Op::MatrixMad: matrixMad(inst); break;
    case Op::Fence: fence(inst); break;
    case Op::SamplerFlush: flushSampler(); break;
    case Op::Barrier: barrier(); break;
    case Op::Test: test(inst); break;
    case Op::TestLive: testLive(inst); break;
    case Op::Copy: copy(inst); break;
    case Op::Swap: swap(inst); break;
    default: arithmetic(inst); break;
  }
  guard_ = {};
}

}  // namespace zeppole::pass
