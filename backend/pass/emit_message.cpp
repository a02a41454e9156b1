// Sends, and the payloads that they need beyond what the allocator has put in place.
#include <bit>

#include "backend/pass/emitter.h"

namespace zeppole::pass {
namespace {

using ir::Op;
using ir::Space;
using isa::Message;
using isa::MessageKind;
using isa::Opcode;
using isa::Region;
using isa::Type;

constexpr isa::Operand kThreadHeader = isa::grf(0);
constexpr uint32_t kBarrierIdMask = 0x7F000000;  // in r0.2

Message messageFor(const ir::Access& access) {
  Message message{.surface = access.surface, .a64 = access.space == Space::Flat};
  if (access.space == Space::Local) message.surface = isa::kSharedLocalMemory;
  if (access.space == Space::Flat || access.space == Space::Private) {
    message.surface = isa::kStateless;
  }
  return message;
}

Message dataMessage(const ir::Inst& inst, unsigned simd) {
  const bool reads = inst.op == Op::Load;
  Message message = messageFor(inst.access);
  message.simd = simd;
  if (inst.access.bytes != 0) {
    message.kind = reads ? MessageKind::ScatteredRead : MessageKind::ScatteredWrite;
    message.elementBytes = 1;
    message.count = inst.access.bytes;
  } else {
    message.kind = reads ? MessageKind::UntypedRead : MessageKind::UntypedWrite;
    message.channels = ir::lowMask(reads ? inst.resultCount : payloadOf(inst).size());
  }
  return message;
}

// Leaves one of the equal parts of a payload in source 0, and takes the others from source 1.
void splitAfterFirst(isa::Send& send, unsigned parts) {
  constexpr unsigned kSource0LengthShift = 25;
  send.source1Length = send.source0Length() / parts * (parts - 1);
  send.descriptor -= send.source1Length << kSource0LengthShift;
}

}  // namespace

void Emitter::send(const Message& message, Lanes lanes, const isa::Operand& dst,
                   const isa::Operand& address, const isa::Operand& data) {
  const auto whole = [](const isa::Operand& operand) {
    return operand.isNull() ? isa::null() : isa::grf(operand.number);
  };
  if (guard_.flag != ir::kNoFlag && !dst.isNull()) invalidateReadSuppression();
  push(Opcode::Send, lanes, whole(dst), {whole(address), whole(data)}).send =
      buildSend(device_, message);
}

// Interleaves two dwords into a qword for each lane.
isa::Operand Emitter::stagePairs(const ir::Operand& low, const ir::Operand& high, Lanes lanes,
                                 unsigned target) {
  for (unsigned done = 0; done < lanes.size; done += kRegisterDwords) {
    const Lanes part{std::min(lanes.size, kRegisterDwords), lanes.first + done, lanes.noMask};
    const unsigned number = target + done / 4;
    push(Opcode::Mov, part, isa::grf(number, 0, Type::UD, Region::strided(2)), {source(low, part)});
    push(Opcode::Mov, part, isa::grf(number, 4, Type::UD, Region::strided(2)),
         {source(high, part)});
  }
  return isa::grf(target);
}

isa::Operand Emitter::addressOf(const ir::Inst& inst, Lanes lanes) {
  if (inst.access.space != Space::Flat) return source(inst.source[0], lanes);
  return stagePairs(inst.source[0], inst.source[1], lanes, stage(std::max(lanes.size / 4, 2U)));
}

void Emitter::access(const ir::Inst& inst) {
  if (inst.uniform) return uniformLoad(inst);
  const Message message = dataMessage(inst, layout_.bankWidth());
  forEachBank(inst, [&](Lanes lanes) {
    const isa::Operand address = addressOf(inst, lanes);
    if (inst.op == Op::Load) {
      send(message, lanes, destination(inst.result, lanes), address);
    } else {
      send(message, lanes, isa::null(), address, source(inst.source[payloadOf(inst).begin], lanes));
    }
  });
  if (inst.op == Op::Store) (inst.access.space == Space::Local ? wroteLocal_ : wroteGlobal_) = true;
}

void Emitter::uniformLoad(const ir::Inst& inst) {
  const bool isBlock = inst.resultCount > 1 && resultStride(inst) == 1;
  Message message = dataMessage(inst, 8);
  if (isBlock) {
    message = messageFor(inst.access);
    message.kind = MessageKind::BlockRead;
    message.elementBytes = 16;
    message.count = std::bit_ceil((inst.resultCount + 3U) / 4);
    message.dwordAligned = true;
  }
  isa::Operand address;
  if (inst.access.space == Space::Flat) {
    address = addressOf(inst, kOneLane);
  } else {
    // A block message takes its offset in dword 2 of a header.
    address = isa::grf(stage(1), isBlock ? 8 : 0, Type::D);
    const ir::Operand base = inst.source[0].as(Type::D);
    if (base.isImmediate()) {
      move(kOneLane, address, ir::immediate(base.id + inst.access.offset));
    } else {
      push(Opcode::Add, kOneLane, address,
           {source(base, kOneLane), isa::immediate(Type::D, inst.access.offset)});
    }
  }
  guard_ = {.flag = inst.flag, .anyLane = true};
  send(message, isBlock ? kOneRegister : kOneLane, destination(inst.result, kOneLane), address);
}

void Emitter::atomic(const ir::Inst& inst) {
  Message message = messageFor(inst.access);
  message.kind = MessageKind::Atomic;
  message.simd = message.a64 ? 8 : layout_.bankWidth();
  message.elementBytes = inst.access.bytes;
  message.atomic = inst.access.atomic;
  message.returns = inst.resultCount != 0;
  forEachPart(inst, message.simd, [&](Lanes lanes) {
    if (message.a64) return flatAtomic(inst, message, lanes);
    send(message, lanes, destination(inst.result, lanes), addressOf(inst, lanes),
         inst.sourceCount > 1 ? source(inst.source[1], lanes) : isa::null());
  });
  (inst.access.space == Space::Local ? wroteLocal_ : wroteGlobal_) = true;
}

// Eight lanes at a time, so that the operands are not consecutive where they are.
void Emitter::flatAtomic(const ir::Inst& inst, const Message& message, Lanes lanes) {
  const bool wide = message.elementBytes == 8;
  const unsigned address = stage(inst.sourceCount + (wide ? 2 : 0));
  for (unsigned i = 0; i < inst.sourceCount; ++i) {
    if (i < 2 || wide) {
      stagePairs(inst.source[i], inst.source[i + 1], lanes, address + i);
      ++i;
    } else {
      move(lanes, isa::grf(address + i), inst.source[i]);
    }
  }
  const isa::Operand data = inst.sourceCount > 2 ? isa::grf(address + 2) : isa::null();
  if (!wide || !message.returns) {
    return send(message, lanes, destination(inst.result, lanes), isa::grf(address), data);
  }
  const unsigned pairs = address + inst.sourceCount;
  send(message, lanes, isa::grf(pairs), isa::grf(address), data);
  for (unsigned half = 0; half < 2; ++half) {
    push(Opcode::Mov, lanes, destination({inst.resultId(half), ir::Kind::Slot}, lanes),
         {isa::grf(pairs, 4 * half, Type::UD, Region::strided(2))});
  }
}

void Emitter::sample(const ir::Inst& inst) {
  Message message{.kind = MessageKind::Sample, .surface = inst.access.surface};
  message.simd = layout_.bankWidth();
  message.channels = ir::lowMask(inst.resultCount);
  message.count = inst.sourceCount;
  message.samplerOp =
      inst.op == Op::Sample ? isa::SamplerOp::SampleLodZero : isa::SamplerOp::LoadLodZero;
  message.sampler = inst.access.sampler;
  forEachBank(inst, [&](Lanes lanes) {
    send(message, lanes, destination(inst.result, lanes), source(inst.source[0], lanes),
         inst.sourceCount > 1 ? source(inst.source[1], lanes) : isa::null());
    splitAfterFirst(code_.insts.back().send, inst.sourceCount);
  });
}

// A typed message has eight lanes, so that its rows are not consecutive where they are.
void Emitter::writeImage(const ir::Inst& inst) {
  Message message{.kind = MessageKind::TypedWrite, .surface = inst.access.surface, .channels = 15};
  message.count = inst.sourceCount - 4;
  forEachPart(inst, 8, [&](Lanes lanes) {
    const unsigned rows = stage(inst.sourceCount);
    for (unsigned i = 0; i < inst.sourceCount; ++i) move(lanes, isa::grf(rows + i), inst.source[i]);
    send(message, lanes, isa::null(), isa::grf(rows), isa::grf(rows + message.count));
  });
  wroteGlobal_ = true;
}

// A block is at most one register wide, and its rows follow each other with no gap.
void Emitter::imageBlock(const ir::Inst& inst) {
  const bool reads = inst.op == Op::BlockRead;
  const unsigned rows = reads ? inst.resultCount : inst.sourceCount - 2;
  const unsigned size = inst.access.bytes;
  const Type type = size == 1 ? Type::UB : size == 2 ? Type::UW : Type::UD;
  forEachPart(inst, kRegisterBytes / size, [&](Lanes lanes) {
    const unsigned rowBytes = lanes.size * size;
    Message message{.kind = reads ? MessageKind::MediaBlockRead : MessageKind::MediaBlockWrite,
                    .surface = inst.access.surface};
    message.count = (rows * rowBytes + kRegisterBytes - 1) / kRegisterBytes;
    const unsigned header = stage(1 + message.count);
    const auto row = [&](unsigned index) {
      return isa::grf(header + 1 + index * rowBytes / kRegisterBytes,
                      index * rowBytes % kRegisterBytes, type);
    };
    push(Opcode::Mov, kOneRegister, isa::grf(header), {kThreadHeader});
    push(Opcode::Add, kOneLane, isa::grf(header),
         {source(inst.source[0], kOneLane), isa::immediate(Type::UD, lanes.first * size)});
    move(kOneLane, isa::grf(header, 4), inst.source[1]);
    move(kOneLane, isa::grf(header, 8), ir::immediate((rows - 1) << 16 | (rowBytes - 1)));
    for (unsigned i = 0; i < rows && !reads; ++i) {
      push(Opcode::Mov, lanes, row(i), {source(inst.source[2 + i].as(type), lanes)});
    }
    guard_ = {.flag = inst.flag, .anyLane = true};
    send(message, kOneRegister, reads ? row(0) : isa::null(), isa::grf(header),
         reads ? isa::null() : row(0));
    guard_ = {};
    for (unsigned i = 0; i < rows && reads; ++i) {
      push(Opcode::Mov, lanes, destination({inst.resultId(i), ir::Kind::Slot}, lanes), {row(i)});
    }
  });
  wroteGlobal_ |= !reads;
}

// Scratch block messages obey the execution mask, a bit to a dword (PRM 9, "BLKCM").
void Emitter::scratchAccess(MessageKind kind, const ir::Operand& place, const isa::Operand& data,
                            Lanes lanes) {
  Message message{.kind = kind};
  message.count = layout_.slotRegisters();
  message.offset = (place.id * layout_.width + lanes.first) / kRegisterDwords;
  if (kind == MessageKind::ScratchRead) return send(message, lanes, data, kThreadHeader);
  send(message, lanes, isa::null(), kThreadHeader, data);
  wroteGlobal_ = true;
}

// The fence is complete when its result arrives.
void Emitter::commitWrites(bool local, unsigned result) {
  Message message{.kind = MessageKind::Fence,
                  .surface = local ? isa::kSharedLocalMemory : uint8_t{0}};
  message.returns = true;
  send(message, kOneRegister, isa::grf(result), kThreadHeader);
}

void Emitter::fence(const ir::Inst& inst) {
  const unsigned result = stage(1);
  if (inst.op == Op::SamplerFlush) {
    send({.kind = MessageKind::SamplerFlush}, kOneRegister, isa::grf(result), kThreadHeader);
  } else {
    commitWrites(inst.access.space == Space::Local, result);
  }
  push(Opcode::Mov, kOneRegister, isa::null(), {isa::grf(result)});
}

void Emitter::barrier() {
  const isa::Operand payload = isa::grf(stage(1));
  push(Opcode::And, kOneRegister, payload,
       {isa::grf(0, 8, Type::UD, Region::scalar()), isa::immediate(Type::UD, kBarrierIdMask)});
  send({.kind = MessageKind::Barrier}, kOneLane, isa::null(), payload);
  push(Opcode::Sync, kOneLane, isa::null(), {}).sync = isa::SyncFunction::Barrier;
}

// Writes can be lost unless they are committed before the thread ends (PRM 14). The fences answer
// into the register that the last message is then built in, so building it waits for them.
void Emitter::endThread() {
  const isa::Operand last = isa::grf(layout_.registers - 1);
  if (wroteLocal_) commitWrites(true, last.number);
  if (wroteGlobal_) commitWrites(false, last.number);
  push(Opcode::Mov, kOneRegister, last, {kThreadHeader});
  // Wa_14010017096: the accumulator must be cleared.
  push(Opcode::Mov, {16}, isa::reg(isa::File::Accumulator, 0, 0, Type::F, Region::strided(1)),
       {isa::immediate(0.0F)});
  send({.kind = MessageKind::EndOfThread}, kOneLane, isa::null(), last);
  code_.insts.back().send.endOfThread = true;
  // The hardware decodes one instruction more.
  push(Opcode::Nop, {1, 0, false}, isa::null(), {});
}

}  // namespace zeppole::pass
