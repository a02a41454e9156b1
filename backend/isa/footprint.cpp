#include "backend/isa/footprint.h"

#include <algorithm>

#include "backend/isa/capabilities.h"

namespace zeppole::isa {
namespace {

constexpr unsigned kFlagRegisterBytes = 4;

constexpr Footprint range(File file, unsigned begin, unsigned bytes) {
  return {file, static_cast<uint16_t>(begin), static_cast<uint16_t>(begin + bytes)};
}

Footprint touched(const Device& device, const Operand& operand, unsigned bytes) {
  if (operand.isNull() || operand.isImmediate() || bytes == 0) return {};
  if (operand.indirect)
    return range(File::Grf, 0, nameableRegisters(device) * device.registerBytes);
  const unsigned size = operand.file == File::Flag ? kFlagRegisterBytes : device.registerBytes;
  return range(operand.file, operand.number * size + operand.byte, bytes);
}

// The bytes that hold the flag bits of the instruction's lanes, widened to whole groups of lanes.
Footprint flagBytes(const Inst& inst, unsigned group) {
  const unsigned first = inst.flag * 16 + inst.channelOffset / group * group;
  const unsigned last = first + std::max<unsigned>(inst.execSize, group) - 1;
  return range(File::Flag, first / 8, last / 8 - first / 8 + 1);
}

// dpasw reads the other half of its rows from the fused partner's src2.
unsigned systolicBytes(const Inst& inst, const Operand& operand) {
  const unsigned inner = inst.systolic.depth * inst.elementsPerStep();
  const unsigned rows = inst.systolic.repeat;
  unsigned elements = rows * inst.execSize;
  if (&operand == &inst.src[1]) elements = inner * inst.execSize;
  if (&operand == &inst.src[2]) {
    elements = inner * (inst.opcode == Opcode::Dpasw ? (rows + 1) / 2 : rows);
  }
  return elements * bitsOf(operand.type) / 8;
}

}  // namespace

Footprint destinationFootprint(const Device& device, const Inst& inst) {
  const Operand& dst = inst.dst;
  if (inst.isSend()) {
    return touched(device, dst, inst.send.destinationLength() * device.registerBytes);
  }
  if (inst.format() == Format::Systolic) return touched(device, dst, systolicBytes(inst, dst));
  // A call saves the return address and the call mask.
  if (inst.isBranch()) return touched(device, dst, 8);
  const unsigned bytes = ((inst.execSize - 1) * dst.region.step() + 1) * sizeOf(dst.type);
  // The remainder goes to the register after the quotient.
  const bool twoResults = inst.math == MathFunction::IntDivide;
  return touched(device, dst, bytes + (twoResults ? device.registerBytes : 0));
}

Footprint sourceFootprint(const Device& device, const Inst& inst, unsigned index) {
  if (index >= inst.sourceCount()) return {};
  const Operand& source = inst.src[index];
  if (inst.isSend()) {
    const unsigned length = index == 0 ? inst.send.source0Length() : inst.send.source1Length;
    return touched(device, source, length * device.registerBytes);
  }
  if (inst.format() == Format::Systolic) {
    return touched(device, source, systolicBytes(inst, source));
  }
  if (inst.isBranch()) {
    return touched(device, source,
                   inst.opcode == Opcode::Ret || inst.opcode == Opcode::Brc ? 8 : 4);
  }
  const unsigned elements = source.region.element(inst.execSize - 1) + 1;
  return touched(device, source, elements * sizeOf(source.type));
}

Footprint predicateFootprint(const Inst& inst) {
  switch (inst.predicate) {
    case Predicate::None: return {};
    case Predicate::Any:
    case Predicate::All:
    case Predicate::Normal: return flagBytes(inst, 1);
    case Predicate::AnyV:
    case Predicate::AllV: return range(File::Flag, 0, 2 * kFlagRegisterBytes);
    default: return flagBytes(inst, 1U << (static_cast<unsigned>(inst.predicate) / 2 - 1));
  }
}

Footprint conditionFootprint(const Inst& inst) {
  // These two use the condition to choose, and leave the flag alone.
  const bool chooses = inst.opcode == Opcode::Sel || inst.opcode == Opcode::Csel;
  const bool writes = inst.condition != Condition::None || inst.math >= MathFunction::InvMacro;
  return writes && !chooses ? flagBytes(inst, 1) : Footprint{};
}

}  // namespace zeppole::isa
