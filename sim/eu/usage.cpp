#include "sim/eu/usage.h"

#include <xxhash.h>

#include <algorithm>

#include "backend/isa/footprint.h"

namespace zeppole::sim {
namespace {

using isa::File;

void addFootprint(ByteSet& set, const isa::Footprint& footprint) {
  if (footprint.file == File::Grf) set.add(footprint.begin, footprint.end - footprint.begin);
}

uint16_t flagBytes(const isa::Footprint& footprint) {
  return (1U << footprint.end) - (1U << footprint.begin);
}

// Reads or writes.
struct Side {
  ByteSet& registers;
  SmallFiles& small;
  AccumulatorTypes& accumulator;
};

void addLanes(const Thread& thread, const Instruction& instruction, const isa::Operand& operand,
              const Place& place, const Side& side) {
  const unsigned bytes = isa::sizeOf(operand.type);
  const unsigned registerBytes = thread.context->registerBytes();
  const uint32_t enabled = accessedLanes(thread, instruction.op);
  for (unsigned lane = 0; lane < instruction.inst.execSize; ++lane) {
    if (operand.indirect) {
      // Disabled lanes may name any register, and nothing is done with it.
      if (lane >= kOpLanes || (enabled >> lane & 1) != 0) {
        side.registers.add(indirectOffset(thread, instruction.op, place, lane), bytes);
      }
      continue;
    }
    const unsigned inRegister = operand.byte + place.region.element(lane) * bytes;
    const unsigned offset = operand.number * registerBytes + inRegister;
    if (operand.file == File::Grf) side.registers.add(offset, bytes);
    if (operand.file == File::Address)
      side.small.addresses |= ((1U << (bytes + 1) / 2) - 1) << offset % 32 / 2;
    if (operand.file == File::Flag)
      side.small.flags |= ((1U << bytes) - 1) << (operand.number * 4 + inRegister) % 16;
    if (operand.file != File::Accumulator) continue;
    side.small.accumulators |= 1U << offset / registerBytes;
    if (offset + bytes <= 2 * registerBytes) {
      const uint8_t kind = bytes * 2 + (isFloat(operand.type) ? 1 : 0);
      std::fill_n(&side.accumulator[offset / 2], (bytes + 1) / 2, kind);
    }
  }
}

// The words of a0 that say which registers the instruction touches.
uint16_t addressWords(const isa::Inst& inst) {
  if (inst.isSend()) {
    return (inst.send.descriptorInRegister ? 3U : 0U) |
           (inst.send.extendedInRegister ? 3U << 2 * inst.send.extendedDescriptor : 0U);
  }
  uint32_t words = inst.dst.indirect ? 1U << inst.dst.number : 0;
  for (const isa::Operand& source : inst.src) {
    if (!source.indirect) continue;
    const bool perRow = source.region.vertical == isa::Region::kPerRow;
    words |= ~0U >> (32 - (perRow ? inst.execSize / source.region.width : 1)) << source.number;
  }
  return words;
}

void addWholeOperands(const Device& device, const isa::Inst& inst, Usage& usage) {
  addFootprint(usage.writes, isa::destinationFootprint(device, inst));
  for (unsigned i = 0; i < inst.sourceCount(); ++i) {
    addFootprint(usage.reads, isa::sourceFootprint(device, inst, i));
  }
}

// Intel's compiler puts `csel r0 r0 r0 r0`, with no waits, where it wants the operand latches
// cleared. Whichever value it reads, it writes the same one back.
bool changesNothing(const isa::Inst& inst) {
  const auto isDestination = [&](const isa::Operand& source) {
    return source.file == inst.dst.file && source.number == inst.dst.number &&
           source.byte == inst.dst.byte;
  };
  return inst.opcode == isa::Opcode::Csel && std::ranges::all_of(inst.src, isDestination);
}

bool isControl(const isa::Operand& operand) {
  return operand.file == File::Control || operand.file == File::State;
}

}  // namespace

void ByteSet::add(unsigned offset, unsigned bytes) {
  while (bytes != 0) {
    const unsigned number = offset / kPartBytes;
    const unsigned first = offset % kPartBytes;
    const unsigned count = std::min(bytes, kPartBytes - first);
    if (parts_.empty() || parts_.back().number != number) parts_.push_back({number, 0});
    parts_.back().bytes |= ~0U >> (32 - count) << first;
    offset += count;
    bytes -= count;
  }
}

void ByteSet::add(const ByteSet& other) {
  parts_.insert(parts_.end(), other.parts_.begin(), other.parts_.end());
}

std::optional<unsigned> ByteSet::shared(const ByteSet& other) const {
  for (const Part& mine : parts_) {
    for (const Part& theirs : other.parts_) {
      if (mine.number == theirs.number && (mine.bytes & theirs.bytes) != 0) {
        return mine.number * kPartBytes + std::countr_zero(mine.bytes & theirs.bytes);
      }
    }
  }
  return std::nullopt;
}

bool dependsOnAddress(const isa::Inst& inst) {
  if (inst.isSend()) return inst.send.descriptorInRegister || inst.send.extendedInRegister;
  return inst.dst.indirect || std::ranges::any_of(inst.src, &isa::Operand::indirect);
}

Usage usageOf(const Thread& thread, const Instruction& instruction) {
  const Device& device = *thread.context->device;
  const isa::Inst& inst = instruction.inst;
  const Op& op = instruction.op;
  Usage usage{.offset =
                  static_cast<uint32_t>(instruction.ip - thread.context->launch->kernelOffset)};
  if (instruction.waits.isOutOfOrder) usage.unit = inst.format() == isa::Format::Systolic ? 2 : 1;
  usage.smallReads = {.flags = flagBytes(isa::predicateFootprint(inst)),
                      .addresses = addressWords(inst)};
  usage.smallWrites.flags = flagBytes(isa::conditionFootprint(inst));
  if (inst.isSend()) {
    const DecodedSend& decoded = resolveSend(thread, instruction);
    isa::Inst resolved = inst;
    resolved.send = decoded.send;
    if (!instruction.send) requireValid(*thread.context, resolved, true);
    addWholeOperands(device, resolved, usage);
    if (thread.context->traps.sendOverlap && usage.writes.shared(usage.reads)) {
      thread.context->warn("send-overlap", "the response overlaps the payload");
    }
    const isa::MessageKind kind = decoded.message.kind;
    usage.isLocalMessage = decoded.message.surface == isa::kSharedLocalMemory;
    usage.unit = 2 * static_cast<unsigned>(inst.send.sfid) + (usage.isLocalMessage ? 1 : 0);
    usage.isFence = kind == isa::MessageKind::Fence && decoded.lengths.response != 0;
    usage.needsFencesDone =
        kind == isa::MessageKind::Barrier || kind == isa::MessageKind::EndOfThread;
  } else if (inst.isBranch() || inst.math == isa::MathFunction::IntDivide ||
             inst.format() == isa::Format::Systolic) {
    addWholeOperands(device, inst, usage);
  } else if (op.run != nullptr && !changesNothing(inst)) {
    const Side reads{usage.reads, usage.smallReads, usage.accumulatorReads};
    const Side writes{usage.writes, usage.smallWrites, usage.accumulatorWrites};
    addLanes(thread, instruction, inst.dst, op.dst, writes);
    for (unsigned i = 0; i < inst.sourceCount(); ++i) {
      addLanes(thread, instruction, inst.src[i], op.src[i], reads);
    }
    const isa::Operand implied = implicitAccumulator(device, inst);
    if (isa::info(inst.opcode).has(isa::kReadsAccumulator)) {
      addLanes(thread, instruction, implied, op.accumulator, reads);
    }
    if (inst.accumulatorWrite) addLanes(thread, instruction, implied, op.accumulator, writes);
    usage.accessesControl = isControl(inst.dst) || std::ranges::any_of(inst.src, isControl);
  }
  return usage;
}

uint64_t variantOf(const Thread& thread, const Instruction& instruction) {
  const isa::Inst& inst = instruction.inst;
  if (inst.isSend()) {
    if (instruction.send) return 0;
    const isa::Send send = resolveDescriptors(thread, inst.send);
    return uint64_t{send.source1Length} << 32 | send.descriptor >> 8;
  }
  uint64_t variant = 0;
  const auto mix = [&](const Place& place) {
    if (place.layout != Layout::Indirect) return;
    const bool perRow = place.region.vertical == isa::Region::kPerRow;
    const unsigned rows = perRow ? inst.execSize / place.region.width : 1;
    variant += accessedLanes(thread, instruction.op);
    variant = XXH3_64bits_withSeed(&thread.registers[place.offset], 2 * rows, variant);
  };
  mix(instruction.op.dst);
  std::ranges::for_each(instruction.op.src, mix);
  return variant;
}

}  // namespace zeppole::sim
