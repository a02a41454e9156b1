// How a thread starts, meets others, and ends.
#include <bit>

#include "backend/pass/emitter.h"

namespace zeppole::pass {
namespace {

using isa::Message;
using isa::MessageKind;
using isa::Opcode;
using isa::Region;
using isa::Type;

// cr0 bits 6, 7 and 10 keep the denormals of double, float and half.
constexpr uint32_t kKeepWideAndHalfDenormals = 0x440;
constexpr uint32_t kKeepFloatDenormals = 0x80;

// Fields of r0.
constexpr isa::Operand kPayloadAddress = scalar(0, 0);  // bits 31:6
constexpr isa::Operand kThreadInGroup = scalar(0, 8, Type::UB);
constexpr isa::Operand kBarrierId = scalar(0, 8);
constexpr isa::Operand kThreadsInGroup = scalar(0, 11, Type::UB);
constexpr isa::Operand kScratch = scalar(0, 20);  // bits 31:10

constexpr isa::Operand dword(uint32_t bits) { return isa::immediate(Type::UD, bits); }

// Runtimes pad the cross-thread data to this, and the local ids follow it.
unsigned paddedPayloadBytes(const ir::Kernel& kernel) {
  return (kernel.payloadBytes + 31) / 32 * 32;
}

}  // namespace

// `address` is a register of its own, and moves on with each block.
void Emitter::loadPayload(unsigned first, unsigned bytes, const isa::Operand& address) {
  constexpr unsigned kLongestBlock = 256;
  while (bytes != 0) {
    const unsigned size = std::min(std::bit_floor(bytes), kLongestBlock);
    Message message{.kind = MessageKind::Load, .surface = isa::kFlatOffset};
    message.count = size / 4;
    message.lsc = message.transposed = true;
    message.cache = isa::CacheControl::Cached;
    send(message, kOneLane, isa::grf(first), address);
    first += size / layout_.registerBytes();
    bytes -= size;
    if (bytes != 0) push(Opcode::Add, kOneLane, address, {address, word(size)});
  }
}

// The entry for groups whose local ids the hardware cannot make.
void Emitter::loadLocalIds() {
  const unsigned bytes = (layout_.payloadRegister() - 1) * layout_.registerBytes();
  const isa::Operand address = scalar(layout_.registers - 1, 0);
  const isa::Operand offset = scalar(layout_.registers - 1, 4);
  push(Opcode::And, kOneLane, address, {kPayloadAddress, dword(~0x3FU)});
  push(Opcode::Mul, kOneLane, offset, {kThreadInGroup, word(bytes)});
  push(Opcode::Add3, kOneLane, address, {address, offset, word(paddedPayloadBytes(kernel_))});
  loadPayload(1, bytes, address);
  drain();
}

// Whichever comes first is NoMask, as Wa_14015360517 needs.
void Emitter::startThread() {
  if (has_.loadsPayload && kernel_.payloadBytes != 0) {
    const isa::Operand address = scalar(stage(1), 0);
    push(Opcode::And, kOneLane, address, {kPayloadAddress, dword(~0x3FU)});
    loadPayload(layout_.payloadRegister(), paddedPayloadBytes(kernel_), address);
  }
  const isa::Operand control = isa::reg(isa::File::Control, 0, 0, Type::UD, Region::scalar());
  const uint32_t mode =
      kKeepWideAndHalfDenormals | (kernel_.flushDenormals ? 0 : kKeepFloatDenormals);
  push(Opcode::Or, kOneLane, control, {control, isa::immediate(Type::UW, mode)}).threadSwitch =
      !has_.softwareScoreboard;
  nameScratchSurface();
  if (layout_.hasSpillAddresses) {
    const isa::Operand ids = stageLaneIds();
    push(Opcode::Shl, {layout_.bankWidth()}, isa::grf(layout_.spillAddressRegister()),
         {ids, word(2)});
  }
}

void Emitter::nameScratchSurface() {
  if (!has_.scratchSurface || kernel_.privateBytes + layout_.spillSlots == 0) return;
  const isa::Operand field = scalar(stage(1), 0);
  push(Opcode::And, kOneLane, field, {kScratch, dword(~0x3FFU)});
  push(Opcode::Shr, kOneLane,
       isa::reg(isa::File::Address, 0, 4 * kScratchAddressRegister, Type::UD, Region::scalar()),
       {field, word(4)});
}

// Spills come first, where the block messages can reach them.
void Emitter::scratchBase(const ir::Inst& inst) {
  const isa::Operand base = destination(inst.result, kOneLane);
  if (has_.scratchSurface) return move(kOneLane, base, ir::immediate(layout_.spillBytes()));
  push(Opcode::And, kOneLane, base, {kScratch, dword(~0x3FFU)});
  if (layout_.spillSlots != 0) {
    push(Opcode::Add, kOneLane, base, {source(inst.result, kOneLane), dword(layout_.spillBytes())});
  }
}

Message Emitter::fenceMessage(bool local) const {
  Message message{.kind = MessageKind::Fence};
  if (local && has_.slmFence) message.surface = isa::kSharedLocalMemory;
  message.returns = true;
  message.lsc = has_.lsc;
  return message;
}

// A fence is complete when its answer arrives.
void Emitter::awaitAnswer(const Message& message) {
  const isa::Operand answer = isa::grf(stage(1));
  send(message, message.lsc ? kOneLane : kEightLanes, answer, kThreadHeader);
  push(Opcode::Mov, kEightLanes, isa::null(), {answer});
}

void Emitter::fence(const ir::Inst& inst) {
  const bool local = inst.access.space == ir::Space::Local;
  if (local && errata_.localFenceOvertakes)
    push(Opcode::Sync, kOneLane, isa::null(), {}).sync = isa::SyncFunction::AllWrite;
  Message message = fenceMessage(local);
  if (message.lsc && inst.access.beyondGroup) {
    message.scope = isa::FenceScope::Gpu;
    message.action = isa::FenceAction::Evict;
  }
  awaitAnswer(message);
}

void Emitter::flushSampler() {
  if (has_.lsc) {
    Message message = fenceMessage(false);
    message.images = true;
    message.scope = isa::FenceScope::Gpu;
    message.action = isa::FenceAction::Evict;
    awaitAnswer(message);
  }
  awaitAnswer({.kind = MessageKind::SamplerFlush});
}

void Emitter::barrier() {
  constexpr uint32_t kActiveThreadsOnly = 0x100;
  const isa::Operand payload = isa::grf(stage(1));
  if (has_.unifiedBarrier) {
    // Every thread is both producer and consumer.
    move(kEightLanes, payload,
         ir::immediate(device_.isa >= IsaFamily::Xe2 ? kActiveThreadsOnly : 0));
    push(Opcode::Mov, {2}, isa::grf(payload.number, 10, Type::UB), {kThreadsInGroup});
  } else {
    constexpr uint32_t kIdMasks[] = {0x0F000000, 0x8F000000, 0x7F000000, 0x7F000000};  // by family
    push(Opcode::And, kEightLanes, payload,
         {kBarrierId, dword(kIdMasks[static_cast<size_t>(device_.isa)])});
  }
  if (errata_.staleNotification) {
    const isa::Operand count = isa::reg(isa::File::Notification, 0, 0, Type::UD, Region::scalar());
    push(Opcode::Mov, kOneLane, count, {dword(0)}).threadSwitch = true;
  }
  send({.kind = MessageKind::Barrier}, kOneLane, isa::null(), payload);
  push(Opcode::Sync, kOneLane, isa::null(), {}).sync = isa::SyncFunction::Barrier;
}

// Fences answer into the register that the last message is then built in, so building it waits.
void Emitter::endThread() {
  const isa::Operand last = isa::grf(layout_.registers - 1);
  if (errata_.uncommittedWritesAtEnd) {
    if (wroteLocal_) send(fenceMessage(true), kEightLanes, last, kThreadHeader);
    if (wroteGlobal_) send(fenceMessage(false), kEightLanes, last, kThreadHeader);
  }
  if (errata_.silentAtomicsAtEnd && wrotePastL1_) {
    Message message = fenceMessage(false);
    message.scope = isa::FenceScope::Tile;
    message.action = isa::FenceAction::Ordered;
    send(message, kOneLane, last, kThreadHeader);
  }
  for (unsigned flag = 0; errata_.unreadFlagsAtEnd && flag < device_.flagRegisters; ++flag) {
    const auto sets = [&](const isa::Inst& inst) {
      return inst.dst.file == isa::File::Flag
                 ? inst.dst.number == flag
                 : inst.condition != isa::Condition::None && inst.flag / 2 == flag;
    };
    if (std::ranges::none_of(code_.insts, sets)) continue;
    push(Opcode::Mov, kOneLane, isa::null(),
         {isa::reg(isa::File::Flag, flag, 0, Type::UD, Region::scalar())});
  }
  if (errata_.readSuppressionAtEnd && layout_.registers == device_.largeRegisterCount) {
    invalidateReadSuppression(Type::W);
    invalidateReadSuppression(Type::F);
  }
  push(Opcode::Mov, {layout_.registerDwords}, last, {kThreadHeader});
  if (errata_.accumulatorAtEnd) {
    push(Opcode::Mov, {16}, isa::reg(isa::File::Accumulator, 0, 0, Type::F, Region::strided(1)),
         {isa::immediate(0.0F)});
  }
  send({.kind = MessageKind::EndOfThread}, kOneLane, isa::null(), last);
  code_.insts.back().send.endOfThread = true;
  // The hardware decodes one instruction more.
  push(Opcode::Nop, {1, 0, false}, isa::null(), {});
}

}  // namespace zeppole::pass
