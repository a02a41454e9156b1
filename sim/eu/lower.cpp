// Turns an instruction into micro-ops.
#include <immintrin.h>

#include <algorithm>
#include <bit>

#include "backend/isa/footprint.h"
#include "sim/eu/fault.h"
#include "sim/eu/kernel.h"
#include "sim/eu/op.h"
#include "sim/messages/send.h"

namespace zeppole::sim {
namespace {

using isa::File;
using isa::Opcode;
using isa::Type;

bool isAccumulator(const isa::Operand& operand) {
  return operand.file == File::Accumulator && operand.number < kAccumulators;
}

unsigned registerOffset(const Device& device, const isa::Operand& operand) {
  const unsigned inFile = operand.number * device.registerBytes + operand.byte;
  if (isAccumulator(operand)) return kFloatAccumulatorAt + inFile;
  switch (operand.file) {
    case File::Grf: return inFile;
    case File::Address: return kAddressAt + operand.byte;
    case File::Flag: return kFlagAt + operand.number * 4 + operand.byte;
    case File::ChannelEnable: return kChannelEnableAt + operand.byte;
    case File::State: return kStateAt + operand.byte;
    case File::Control: return kControlAt + operand.byte;
    case File::Timestamp: return kTimestampAt + operand.byte;
    case File::Notification: return kNotificationAt + operand.byte;
    case File::MessageControl: return kMessageControlAt + operand.byte;
    default: return kOtherFilesAt + operand.byte;
  }
}

uint32_t extendedImmediate(const isa::Operand& operand, bool rawBits) {
  switch (operand.type) {
    case Type::B: return static_cast<int32_t>(static_cast<uint32_t>(operand.bits) << 24) >> 24;
    case Type::W: return static_cast<int16_t>(operand.bits);
    case Type::HF: return rawBits ? operand.bits : std::bit_cast<uint32_t>(_cvtsh_ss(operand.bits));
    case Type::BF: return rawBits ? operand.bits : operand.bits << 16;
    default: return operand.bits;
  }
}

Layout directLayout(const Place& place, unsigned lanes) {
  const unsigned bytes = isa::sizeOf(place.type);
  const unsigned stride = lanes == 1 ? 0 : place.region.element(1);
  for (unsigned lane = 0; lane < lanes; ++lane) {
    if (place.region.element(lane) != lane * stride) return Layout::Region;
  }
  switch (stride * bytes) {
    case 0: return bytes == 4 ? Layout::ScalarDword : Layout::Scalar;
    case 2: return bytes == 2 ? Layout::Words : Layout::Region;
    case 4: return bytes == 4 ? Layout::Dwords : Layout::DwordStrided;
    case 8: return Layout::QwordStrided;
    default: return Layout::Region;
  }
}

Place source(const Device& device, const isa::Operand& operand, const Op& op) {
  Place place{.type = operand.type, .region = operand.region};
  place.negate = operand.negate;
  place.abs = operand.abs;
  const unsigned bytes = isa::sizeOf(operand.type);
  if (operand.isNull()) return place;
  if (operand.isImmediate() || operand.file == File::Ip) {
    place.layout = isa::isPackedVector(operand.type) ? Layout::PackedImmediate : Layout::Immediate;
    place.immediate =
        operand.isImmediate() ? extendedImmediate(operand, op.rawBits) : op.origin->ip;
    place.immediateHigh = operand.bits >> 32;
  } else if (operand.indirect) {
    place.layout = Layout::Indirect;
    place.offset = kAddressAt + 2 * operand.number;
    place.addressOffset = operand.addressOffset;
  } else if (isAccumulator(operand) && !isFloat(operand.type) && bytes <= 4) {
    place.layout = Layout::IntegerAccumulator;
    place.offset = (operand.number * device.registerBytes + operand.byte) / std::max(bytes, 2U) +
                   (bytes == 4 ? 0 : Thread::kDwordAccumulators) +
                   operand.region.element(op.firstLane);
  } else {
    place.layout = directLayout(place, op.size);
    place.offset = registerOffset(device, operand) + operand.region.element(op.firstLane) * bytes;
  }
  if (!place.negate && !place.abs) place.inlineLayout = place.layout;
  return place;
}

Place destination(const Device& device, isa::Operand operand, const Op& op) {
  operand.region = isa::Region::strided(operand.region.step());
  Place place = source(device, operand, op);
  if (place.layout == Layout::ScalarDword) place.layout = Layout::Dwords;
  return place;
}

// A copy that neither converts nor rounds.
bool movesRawBits(const isa::Inst& inst) {
  if (inst.opcode != Opcode::Mov && inst.opcode != Opcode::Movi && inst.opcode != Opcode::Smov &&
      inst.opcode != Opcode::Sel) {
    return false;
  }
  const auto isCopied = [&](const isa::Operand& operand) {
    return operand.type == inst.dst.type && !operand.negate && !operand.abs;
  };
  return !inst.saturate && inst.condition == isa::Condition::None && !inst.accumulatorWrite &&
         isCopied(inst.src[0]) && (inst.opcode != Opcode::Sel || isCopied(inst.src[1]));
}

void runThenSetFloatMode(Thread& thread, const Op& op) {
  constexpr uint32_t kUnmodelled = 0x203;  // Exception flags, accumulator disable, ALT mode.
  // A promise that lanes never diverge, which changes nothing for a thread that runs alone.
  constexpr uint32_t kSingleProgramFlow = 1 << 2;
  runWideInteger(thread, op);
  if ((thread.control() & (kUnmodelled | (thread.context->fused ? kSingleProgramFlow : 0))) != 0) {
    fail("unsupported", "cr0.0 value {:#x} selects a mode that is not modelled", thread.control());
  }
  setHostFloatMode(thread.control());
}

void runIllegal(Thread& /*thread*/, const Op& /*op*/) {
  fail("illegal-opcode", "the thread ran into padding or data");
}

void copyAside(Thread& thread, const Op& op) {
  std::memcpy(&thread.registers[op.dst.offset], &thread.registers[op.src[0].offset], kOverread);
}

bool hasQwords(const isa::Inst& inst) {
  const auto isQword = [](const isa::Operand& operand) { return isa::sizeOf(operand.type) == 8; };
  return isQword(inst.dst) ||
         std::ranges::any_of(std::span(inst.src).first(inst.sourceCount()), isQword);
}

// Null for an instruction that the scoreboard or the fused pair deals with.
Handler chooseHandler(const isa::Inst& inst, const Op& op) {
  if (inst.opcode == Opcode::Illegal) return runIllegal;
  if (inst.isSend()) return runSend;
  if (inst.format() == isa::Format::Systolic) return runSystolic;
  if (inst.format() != isa::Format::Basic && inst.format() != isa::Format::Ternary) return nullptr;

  if (inst.dst.file == File::Control) return runThenSetFloatMode;
  if (inst.dst.file == File::Ip) fail("unsupported", "writes to ip are not modelled");
  if (inst.isMacro()) return runMathMacro;
  if (inst.opcode == Opcode::Math) return runMath;
  Handler handler = nullptr;
  if (isFloat(inst.src[0].type) && !op.rawBits) {
    handler = hasQwords(inst) ? doubleHandler(op) : floatHandler(op);
  } else if (hasQwords(inst)) {
    handler = qwordHandler(op);
  } else {
    const Handler narrow = integerHandler(op);
    handler = narrow != nullptr ? narrow : runWideInteger;
  }
  if (handler == nullptr) fail("unsupported", "this operation has no form for its types");
  return handler;
}

bool isSplit(const isa::Inst& inst) {
  return inst.execSize > kOpLanes && !inst.isBranch() && !inst.isSend();
}

// Lanes [firstLane, firstLane + 16) of an instruction that is split, and all of any other.
Op lowerLanes(const Device& device, const Instruction& instruction, unsigned firstLane) {
  const isa::Inst& inst = instruction.inst;
  Op op{.origin = &instruction, .forced = inst.noMask ? ~0U : 0};
  op.size = isSplit(inst) ? kOpLanes : inst.execSize;
  op.lanes = ~0U >> (32 - op.size);
  op.channelOffset = inst.channelOffset + firstLane;
  op.firstLane = firstLane;
  op.flagBit = (inst.flag * 16 + op.channelOffset) % 64;
  op.flagsAt = kFlagAt + inst.flag / 4 * 8;
  op.opcode = inst.opcode;
  op.predicate = inst.predicate;
  op.condition = inst.condition;
  if (inst.opcode == Opcode::Smov) {
    op.opcode = Opcode::Mov;
    op.lanes &= inst.src[1].bits >> firstLane;
  }
  op.truthTable = inst.truthTable;
  op.invertPredicate = inst.invertPredicate;
  op.saturate = inst.saturate;
  op.setsFlag = !isa::conditionFootprint(inst).empty();
  op.writesAccumulator = inst.accumulatorWrite;
  op.rawBits = movesRawBits(inst);
  op.dst = destination(device, inst.dst, op);
  for (unsigned i = 0; i < inst.sourceCount(); ++i) op.src[i] = source(device, inst.src[i], op);
  op.accumulator = destination(device, implicitAccumulator(device, inst), op);
  op.plainResult = op.dst.layout == Layout::Dwords && !op.saturate && !op.setsFlag &&
                   !op.writesAccumulator && isFloat(inst.dst.type) == isFloat(inst.src[0].type);
  op.run = chooseHandler(inst, op);
  return op;
}

// The hardware reads all that goes into one register before it writes that register.
void protectSources(const Device& device, const isa::Inst& inst, Op& second, std::vector<Op>& ops) {
  const isa::Footprint written = isa::destinationFootprint(device, inst);
  if (inst.dst.indirect || written.file != File::Grf ||
      written.begin / device.registerBytes != (written.end - 1U) / device.registerBytes) {
    return;
  }
  for (unsigned i = 0; i < inst.sourceCount(); ++i) {
    Place& place = second.src[i];
    if (inst.src[i].indirect || place.offset >= second.dst.offset ||
        !written.overlaps(isa::sourceFootprint(device, inst, i))) {
      continue;
    }
    Op copy{.run = copyAside, .origin = second.origin};
    copy.src[0].offset = place.offset;
    copy.dst.offset = place.offset = kSparesAt + i * kOverread;
    ops.push_back(copy);
  }
}

}  // namespace

isa::Operand implicitAccumulator(const Device& device, const isa::Inst& inst) {
  const isa::Operand& dst = inst.dst;
  const unsigned registersIn = inst.channelOffset * isa::sizeOf(dst.type) / device.registerBytes;
  return isa::reg(File::Accumulator, isFloat(dst.type) ? registersIn % 2 : 0, dst.byte, dst.type,
                  isa::Region::strided(dst.region.step()));
}

void lower(const Device& device, Instruction& instruction, std::vector<Op>& ops) {
  instruction.op = lowerLanes(device, instruction, 0);
  if (instruction.op.run == nullptr) return;
  if (!isSplit(instruction.inst)) return ops.push_back(instruction.op);
  Op second = lowerLanes(device, instruction, kOpLanes);
  protectSources(device, instruction.inst, second, ops);
  ops.insert(ops.end(), {instruction.op, second});
}

}  // namespace zeppole::sim
