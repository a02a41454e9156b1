#include "sim/eu/neighbours.h"

#include <algorithm>

#include "backend/isa/footprint.h"

namespace zeppole::sim {
namespace {

using isa::Inst;
using isa::Opcode;

bool divides(const Inst& inst) {
  return inst.math == isa::MathFunction::FloatDivide || inst.math == isa::MathFunction::Pow;
}

bool writesTwoRegisters(const Device& device, const Inst& inst) {
  const isa::Footprint written = isa::destinationFootprint(device, inst);
  return !inst.isSend() && !inst.dst.indirect && written.end > written.begin + device.registerBytes;
}

// Each lane of the second source lies where the lane's result goes.
bool hasFlatSecondSource(const Inst& inst) {
  const isa::Operand& source = inst.src[1];
  const unsigned stride = inst.dst.region.step() * isa::sizeOf(inst.dst.type);
  const unsigned width = std::max(isa::sizeOf(inst.src[0].type), isa::sizeOf(source.type));
  return source.byte == inst.dst.byte && stride % width == 0 &&
         source.region.uniformStride(inst.execSize).value_or(0) * isa::sizeOf(source.type) ==
             stride;
}

// Wa_18035690555: a multiplier takes the second source from a latch that holds it in another form.
bool reusesSecondSource(const Device& device, const Inst& before, const Inst& inst) {
  const auto registers = [&](const Inst& of) {
    isa::Footprint read =
        of.src[1].indirect ? isa::Footprint{} : isa::sourceFootprint(device, of, 1);
    read.begin -= read.begin % device.registerBytes;
    return read;
  };
  const auto isLow = [](const Inst& of) {
    return of.opcode == Opcode::Mul || of.opcode == Opcode::Mac;
  };
  if ((!isLow(inst) && inst.opcode != Opcode::Mach) || inst.src[1].file != isa::File::Grf ||
      !registers(inst).overlaps(registers(before)) || !hasFlatSecondSource(inst)) {
    return false;
  }
  const bool isOfSameClass = isLow(inst) ? isLow(before) : before.opcode == Opcode::Mach;
  return isOfSameClass ? !hasFlatSecondSource(before) : !isLow(inst) && !isLow(before);
}

// Wa_14016880151: a `csel` in each of the two pipes clears their operand latches.
bool clearsLatches(std::span<const Instruction> before) {
  constexpr size_t kWindow = 8;
  unsigned pipes = 0;
  for (const Instruction& instruction : before.last(std::min(before.size(), kWindow))) {
    if (instruction.inst.opcode == Opcode::Csel)
      pipes |= 1U << instruction.waits.pipe.value_or(kPipes);
  }
  return pipes == (1U << kFloatPipe | 1U << kIntPipe);
}

}  // namespace

void checkNeighbours(Context& context, std::span<const Instruction> instructions) {
  const Device& device = *context.device;
  const Traps& traps = context.traps;
  const Inst* lastInteger = nullptr;
  for (size_t i = 0; i < instructions.size(); ++i) {
    const Inst& inst = instructions[i].inst;
    context.current = &instructions[i];
    if (traps.divideThenWideWrite && i != 0 && divides(instructions[i - 1].inst) &&
        writesTwoRegisters(device, inst)) {
      context.warn("divide-follower", "the instruction after a pow or fdiv writes two registers");
    }
    if (traps.latchesAtEnd && inst.send.endOfThread && context.launch->largeRegisters &&
        !clearsLatches(instructions.first(i))) {
      context.warn("eot-latches",
                   "with 256 registers, an integer and a float csel must precede the end");
    }
    if (instructions[i].waits.pipe != kIntPipe) continue;
    if (traps.multiplierReuse && lastInteger != nullptr &&
        reusesSecondSource(device, *lastInteger, inst)) {
      context.warn("multiply-reuse", "the integer instruction before has the same second source");
    }
    lastInteger = &inst;
  }
}

}  // namespace zeppole::sim
