#include "backend/isa/pipes.h"

#include <span>

#include "backend/isa/swsb_code.h"

namespace zeppole::isa {
namespace {

// The 64-bit integers of Xe2, the only ones beside several pipes, are in the integer pipe.
Pipe pipeOf(Type type) {
  if (type == Type::DF) return Pipe::Long;
  return isFloat(type) ? Pipe::Float : Pipe::Int;
}

}  // namespace

bool isOutOfOrder(const Device& device, const Inst& inst) {
  return swsbUser(device.features, inst) != SwsbUser::InOrder;
}

std::optional<Pipe> executionPipe(const Device& device, const Inst& inst) {
  if (isOutOfOrder(device, inst) || inst.format() == Format::Bare || inst.opcode == Opcode::Sync) {
    return std::nullopt;
  }
  if (!device.features.separatePipes) return Pipe::All;
  if (inst.isBranch()) return Pipe::Int;
  return inst.opcode == Opcode::Math ? Pipe::Math : pipeOf(inst.dst.type);
}

Pipe awaitedPipe(const Device& device, const Inst& inst) {
  if (!device.features.separatePipes) return Pipe::All;
  if (inst.swsb.pipe != Pipe::Implied) return inst.swsb.pipe;
  if (inst.isSend()) return Pipe::All;
  if (inst.isBranch()) return Pipe::Int;
  Pipe pipe = Pipe::Float;
  for (const Operand& source : std::span(inst.src).first(inst.sourceCount())) {
    if (!source.isNull()) pipe = std::max(pipe, pipeOf(source.type));
  }
  return pipe;
}

bool canCarry(const Device& device, const Inst& inst, Swsb swsb) {
  if (!device.features.softwareScoreboard) return swsb == Swsb{};
  return swsbCodes(device.features).encode(swsbUser(device.features, inst), swsb).has_value();
}

}  // namespace zeppole::isa
