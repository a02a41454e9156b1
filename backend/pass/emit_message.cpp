// Sends that move data, and the payloads that they need beyond what the allocator has put in place.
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
  if (guard_.flag != ir::kNoFlag && !dst.isNull() && errata_.staleReadSuppression)
    invalidateReadSuppression();
  // Without split sends, the data follows the address.
  isa::Send& out = push(Opcode::Send, lanes, whole(dst),
                        {whole(address), has_.splitSend ? whole(data) : isa::null()})
                       .send;
  out = buildSend(device_, message);
  if (out.extendedInRegister) out.extendedDescriptor = kScratchAddressRegister;
  if (message.kind == MessageKind::Sample && has_.splitSend) splitAfterFirst(out, message.count);
}

// Calls visit(row, lanes, place) for the pieces of `rows` staged from register `first` on.
template <typename Visit>
void Emitter::forEachRow(unsigned rows, bool paired, Lanes lanes, unsigned first, Visit visit) {
  const unsigned rowRegisters = layout_.registersFor(4 * lanes.size);
  const unsigned size = paired ? std::min(lanes.size, layout_.registerDwords) : lanes.size;
  for (unsigned row = 0; row < rows; ++row) {
    for (unsigned done = 0; done < lanes.size; done += size) {
      const unsigned half = paired ? row % 2 : 0;
      visit(row, Lanes{size, lanes.first + done, lanes.noMask},
            at(first + (row - half) * rowRegisters, 8 * done + 4 * half, Type::UD,
               Region::strided(paired ? 2 : 1)));
    }
  }
}

isa::Operand Emitter::gather(Operands rows, MessagePart part, Lanes lanes, unsigned first) {
  if (rows.empty()) return isa::null();
  if (part.stagedRegisters == 0) return source(rows[0], lanes);
  forEachRow(
      rows.size(), part.paired, lanes, first,
      [&](unsigned row, Lanes some, const isa::Operand& place) { move(some, place, rows[row]); });
  return isa::grf(first);
}

void Emitter::laneMessage(const ir::Inst& inst) {
  constexpr unsigned kPixelMaskByte = 28;
  const MessagePlan plan =
      planMessage(device_, layout_, inst, endangersParkedLanes(inst.result, inst.resultCount));
  forEachPart(inst, plan.message.simd, [&](Lanes lanes) {
    const unsigned header = stage(plan.stagedRegisters());
    const unsigned addresses = header + plan.headerRegisters;
    const unsigned rows = addresses + plan.address.stagedRegisters;
    const unsigned results = rows + plan.data.stagedRegisters;
    isa::Operand address =
        gather(inst.sources().first(plan.addressSources), plan.address, lanes, addresses);
    const isa::Operand data =
        gather(inst.sources().subspan(plan.addressSources), plan.data, lanes, rows);
    if (plan.headerRegisters != 0) {
      address = isa::grf(header);
      move(kEightLanes, address, ir::kFalse);
      move(kOneLane, isa::grf(header, kPixelMaskByte), ir::immediate(0xFFFF));
    }
    if (plan.results.stagedRegisters == 0) {
      return send(plan.message, lanes, destination(inst.result, lanes), address, data);
    }
    send(plan.message, lanes, isa::grf(results), address, data);
    forEachRow(inst.resultCount, plan.results.paired, lanes, results,
               [&](unsigned row, Lanes some, const isa::Operand& place) {
                 push(Opcode::Mov, some, destination({inst.resultId(row), ir::Kind::Slot}, some),
                      {place});
               });
  });
  if (!info(inst.op).has(ir::kEffect)) return;
  const bool local = inst.access.space == Space::Local;
  (local ? wroteLocal_ : wroteGlobal_) = true;
  wrotePastL1_ |=
      !local && inst.resultCount == 0 && (inst.op == Op::Atomic || inst.access.isVolatile);
}

void Emitter::uniformLoad(const ir::Inst& inst) {
  Message message = dataMessage(device_, inst, device_.minSimdWidth);
  const bool isBlock = inst.access.packed && inst.resultCount > 1 && !message.lsc;
  if (isBlock) {
    message = {.kind = MessageKind::BlockRead, .surface = message.surface, .elementBytes = 16};
    message.count = std::bit_ceil((inst.resultCount + 3U) / 4);
    message.dwordAligned = true;
  } else if (message.lsc && inst.access.bytes == 0) {
    message.transposed = true;
    if (message.count > 4) message.count = 8;
  }
  isa::Operand address;
  if (message.a64) {
    address = gather(inst.sources(), {2, true}, kOneLane, stage(2));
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
  send(message, isBlock ? kEightLanes : kOneLane, destination(inst.result, kOneLane), address);
}

// A block is at most one register wide, and its rows follow each other with no gap.
void Emitter::imageBlock(const ir::Inst& inst) {
  const bool reads = inst.op == Op::BlockRead;
  const unsigned rows = reads ? inst.resultCount : inst.sourceCount - 2;
  const unsigned size = inst.access.bytes;
  const Type type = size == 1 ? Type::UB : size == 2 ? Type::UW : Type::UD;
  // The header has x, y and the block's size from this byte on.
  const unsigned corner = has_.typedLsc ? 20 : 0;
  const unsigned heightShift = has_.typedLsc ? 8 : 16;
  const auto transfer = [&](Lanes lanes, unsigned column) {
    const unsigned rowBytes = lanes.size * size;
    Message message{.kind = reads ? MessageKind::MediaBlockRead : MessageKind::MediaBlockWrite,
                    .surface = inst.access.surface};
    message.lsc = has_.typedLsc;
    message.count = layout_.registersFor(rows * rowBytes);
    const unsigned header = stage(1 + message.count);
    const auto row = [&](unsigned index) {
      return at(header + 1, index * rowBytes, type, Region::strided(1));
    };
    for (unsigned i = 0; i < rows && !reads; ++i) {
      isa::Operand data = source(inst.source[2 + i].as(type), lanes);
      // Xe2 packs narrow lanes only in their own places, so they go by way of the header.
      if (size < 4 && !has_.subDwordRegions) {
        const isa::Operand packed =
            at(header, lanes.first % layout_.registerDwords * size, type, Region::strided(1));
        push(Opcode::Mov, lanes, packed, {data});
        data = packed;
      }
      push(Opcode::Mov, lanes, row(i), {data});
    }
    move(kEightLanes, isa::grf(header), ir::kFalse);
    push(Opcode::Add, kOneLane, isa::grf(header, corner),
         {source(inst.source[0], kOneLane), isa::immediate(Type::UD, column * size)});
    move(kOneLane, isa::grf(header, corner + 4), inst.source[1]);
    move(kOneLane, isa::grf(header, corner + 8),
         ir::immediate((rows - 1) << heightShift | (rowBytes - 1)));
    guard_ = {.flag = inst.flag, .anyLane = true};
    send(message, message.lsc ? kOneLane : kEightLanes, reads ? row(0) : isa::null(),
         isa::grf(header), reads ? isa::null() : row(0));
    guard_ = {};
    for (unsigned i = 0; i < rows && reads; ++i) {
      push(Opcode::Mov, lanes, destination({inst.resultId(i), ir::Kind::Slot}, lanes), {row(i)});
    }
  };
  if (const unsigned half = inst.access.half; half != 0) {
    transfer({layout_.width / 2, (half - 1) * layout_.width / 2}, 0);
  } else {
    forEachPart(inst, layout_.registerBytes() / size,
                [&](Lanes lanes) { transfer(lanes, lanes.first); });
  }
  wroteGlobal_ |= !reads;
}

// Spills obey the execution mask. Scratch block messages do so a bit to a dword (PRM 9, "BLKCM");
// the load/store cache's blocks do not, so there each lane has an address.
void Emitter::scratchAccess(bool reads, const ir::Operand& place, const isa::Operand& data,
                            Lanes lanes) {
  const unsigned offset = 4 * (place.id * layout_.width + lanes.first);
  Message message;
  isa::Operand address = kThreadHeader;
  if (has_.scratchSurface) {
    message = {.kind = reads ? MessageKind::Load : MessageKind::Store,
               .surface = isa::kSurfaceByOffset};
    message.simd = lanes.size;
    message.lsc = true;
    address = isa::grf(layout_.spillAddressRegister());
    if (fitsAddressOffset(device_, message, offset)) {
      message.addressOffset = static_cast<int32_t>(offset);
    } else {
      const isa::Operand sum = isa::grf(address.number + layout_.slotRegisters());
      push(Opcode::Add, lanes, sum, {address, isa::immediate(Type::UD, offset)});
      address = sum;
    }
  } else {
    message.kind = reads ? MessageKind::ScratchRead : MessageKind::ScratchWrite;
    message.count = layout_.slotRegisters();
    message.offset = offset / layout_.registerBytes();
  }
  if (reads) return send(message, lanes, data, address);
  if (!has_.splitSend) {
    address = isa::grf(data.number - 1);
    push(Opcode::Mov, kEightLanes, address, {kThreadHeader}).predicate = isa::Predicate::None;
  }
  send(message, lanes, isa::null(), address, data);
  wroteGlobal_ = true;
}

}  // namespace zeppole::pass
