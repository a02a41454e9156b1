// An instruction under validation, with the facts about it that several rules need.
#pragma once

#include <algorithm>
#include <span>

#include "backend/isa/inst.h"
#include "zeppole/device.h"

namespace zeppole::isa {

struct Subject {
  Subject(const Device& target, const Inst& checked)
      : device(target),
        inst(checked),
        dst(checked.dst),
        sources(checked.src.data(), checked.opcode == Opcode::Movi ? 1 : checked.sourceCount()) {
    for (const Operand& source : sources) {
      executionBytes = std::max(executionBytes, std::max(sizeOf(source.type), 2U));
    }
    mixesFloats = hasType(Type::F) && hasType(Type::HF);
    if (mixesFloats) executionBytes = 4;
  }

  bool anySource(auto test) const { return std::ranges::any_of(sources, test); }
  bool anyOperand(auto test) const { return test(dst) || anySource(test); }
  bool hasType(Type type) const {
    return anyOperand([type](const Operand& operand) { return operand.type == type; });
  }
  template <class... Opcodes>
  bool is(Opcodes... opcodes) const {
    return ((inst.opcode == opcodes) || ...);
  }
  bool has(OpcodeFlag flag) const { return info(inst.opcode).has(flag); }
  unsigned destinationStrideBytes() const { return dst.region.step() * sizeOf(dst.type); }

  const Device& device;
  const Inst& inst;
  const Operand& dst;
  std::span<const Operand> sources;
  unsigned executionBytes = 0;  // of the type that the operation is done in
  bool mixesFloats = false;
};

}  // namespace zeppole::isa
