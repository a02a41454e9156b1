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

void addLanes(const Thread& thread, const Instruction& instruction, const isa::Operand& operand,
              const Place& place, ByteSet& registers, AccumulatorTypes& accumulator) {
  const unsigned bytes = isa::sizeOf(operand.type);
  const uint32_t enabled = accessedLanes(thread, instruction.op);
  for (unsigned lane = 0; lane < instruction.inst.execSize; ++lane) {
    if (operand.indirect) {
      // Disabled lanes may name any register, and nothing is done with it.
      if (lane >= kOpLanes || (enabled >> lane & 1) != 0) {
        registers.add(indirectOffset(thread, instruction.op, place, lane), bytes);
      }
      continue;
    }
    const unsigned offset =
        operand.number * kRegisterBytes + operand.byte + place.region.element(lane) * bytes;
    if (operand.file == File::Grf) registers.add(offset, bytes);
    if (operand.file == File::Accumulator && offset + bytes <= 2 * accumulator.size()) {
      const uint8_t kind = bytes * 2 + (isFloat(operand.type) ? 1 : 0);
      std::fill_n(&accumulator[offset / 2], (bytes + 1) / 2, kind);
    }
  }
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
    const unsigned number = offset / kRegisterBytes;
    const unsigned first = offset % kRegisterBytes;
    const unsigned count = std::min(bytes, kRegisterBytes - first);
    if (parts_.empty() || parts_.back().number != number) parts_.push_back({number, 0});
    parts_.back().bytes |= ~0U >> (32 - count) << first;
    offset += count;
    bytes -= count;
  }
}

std::optional<unsigned> ByteSet::shared(const ByteSet& other) const {
  for (const Part& mine : parts_) {
    for (const Part& theirs : other.parts_) {
      if (mine.number == theirs.number && (mine.bytes & theirs.bytes) != 0) return mine.number;
    }
  }
  return std::nullopt;
}

TokenWaits tokenWaitsOf(const isa::Inst& inst) {
  TokenWaits waits;
  if (inst.opcode == isa::Opcode::Sync) {
    const uint16_t named = inst.src[0].isImmediate() ? inst.src[0].bits : 0xFFFF;
    if (inst.sync == isa::SyncFunction::AllRead) waits.sources = named;
    if (inst.sync == isa::SyncFunction::AllWrite) waits.results = named;
  }
  // A token is not taken until its former holder is done.
  if (inst.swsb.mode != isa::TokenMode::None) {
    (inst.swsb.mode == isa::TokenMode::WaitSource ? waits.sources : waits.results) |=
        1 << inst.swsb.token;
  }
  return waits;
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
  if (inst.opcode == isa::Opcode::Math) usage.unit = 1;
  if (inst.isSend()) {
    const DecodedSend decoded = resolveSend(thread, instruction);
    isa::Inst resolved = inst;
    resolved.send = decoded.send;
    if (!instruction.send) requireValid(*thread.context, resolved);
    addWholeOperands(device, resolved, usage);
    const isa::MessageKind kind = decoded.message.kind;
    usage.unit = 2 * static_cast<unsigned>(inst.send.sfid) +
                 (decoded.message.surface == isa::kSharedLocalMemory ? 1 : 0);
    usage.isFence = kind == isa::MessageKind::Fence && decoded.message.returns;
    usage.needsFencesDone =
        kind == isa::MessageKind::Barrier || kind == isa::MessageKind::EndOfThread;
  } else if (inst.isBranch() || inst.math == isa::MathFunction::IntDivide) {
    addWholeOperands(device, inst, usage);
  } else if (op.run != nullptr && !changesNothing(inst)) {
    addLanes(thread, instruction, inst.dst, op.dst, usage.writes, usage.accumulatorWrites);
    for (unsigned i = 0; i < inst.sourceCount(); ++i) {
      addLanes(thread, instruction, inst.src[i], op.src[i], usage.reads, usage.accumulatorReads);
    }
    const isa::Operand implied = implicitAccumulator(inst);
    if (isa::info(inst.opcode).has(isa::kReadsAccumulator)) {
      addLanes(thread, instruction, implied, op.accumulator, usage.reads, usage.accumulatorReads);
    }
    if (inst.accumulatorWrite) {
      addLanes(thread, instruction, implied, op.accumulator, usage.writes, usage.accumulatorWrites);
    }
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
