// An instruction under validation, with the facts about it that several rules need.
#pragma once

#include <algorithm>
#include <span>

#include "backend/isa/footprint.h"
#include "backend/isa/validate.h"
#include "zeppole/device.h"

namespace zeppole::isa {

struct Subject {
  Subject(const Device& target, const Inst& checked)
      : device(target),
        features(target.features),
        inst(checked),
        dst(checked.dst),
        sources(checked.src.data(), checked.opcode == Opcode::Movi || checked.opcode == Opcode::Smov
                                        ? 1
                                        : checked.sourceCount()) {
    for (const Operand& source : sources) {
      executionBytes = std::max(executionBytes, std::max(sizeOf(source.type), 2U));
    }
    mixesFloats = hasType(Type::BF) || (hasType(Type::F) && hasType(Type::HF));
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
  const Features& features;
  const Inst& inst;
  const Operand& dst;
  std::span<const Operand> sources;
  unsigned executionBytes = 0;  // of the type that the operation is done in
  bool mixesFloats = false;
};

namespace rules {

using enum Opcode;
using S = const Subject&;
using O = const Operand&;

constexpr unsigned bit(Format format) { return 1U << static_cast<unsigned>(format); }
inline constexpr unsigned kAll = ~0U;
inline constexpr unsigned kBasic = bit(Format::Basic);
inline constexpr unsigned kTernary = bit(Format::Ternary);
inline constexpr unsigned kAlu = kBasic | kTernary;
inline constexpr unsigned kSend = bit(Format::Send);
inline constexpr unsigned kBranch = bit(Format::Branch);
inline constexpr unsigned kSystolic = bit(Format::Systolic);

inline bool isAccumulator(O operand) { return operand.file == File::Accumulator; }
inline bool isModified(O operand) { return operand.negate || operand.abs; }
inline bool isIndirect(O operand) { return operand.indirect; }
inline bool isPerRow(O operand) { return operand.region.vertical == Region::kPerRow; }
inline bool isInteger(O operand) { return !isFloat(operand.type); }
inline bool isReal(O operand) { return isFloat(operand.type); }
inline bool isByte(O operand) { return sizeOf(operand.type) == 1; }
inline bool isDword(O operand) { return isInteger(operand) && sizeOf(operand.type) == 4; }
inline bool isNotDword(O operand) { return !isDword(operand); }
inline bool hasRegion(O operand) { return !operand.isImmediate() && !operand.isNull(); }
inline bool isBroadcast(S s, O source) {
  return !hasRegion(source) || source.region.uniformStride(s.inst.execSize) == 0U;
}
inline bool hasCondition(S s) { return s.inst.condition != Condition::None; }
inline bool isPredicated(S s) { return s.inst.predicate != Predicate::None; }
inline bool isWide(O operand) { return sizeOf(operand.type) == 8; }
inline bool isIntegerDivide(S s) {
  return s.inst.math >= MathFunction::IntDivide && s.inst.math <= MathFunction::IntRemainder;
}

// The two factors of an integer multiplication, or nothing.
inline std::span<const Operand> integerFactors(S s) {
  if (!s.is(Mul, Mac, Mad) || isReal(s.sources.back())) return {};
  return s.sources.last(2);
}

bool anyFootprint(S s, auto test) {
  if (!s.dst.indirect && test(destinationFootprint(s.device, s.inst))) return true;
  for (unsigned i = 0; i < s.sources.size(); ++i) {
    if (!s.sources[i].indirect && test(sourceFootprint(s.device, s.inst, i))) return true;
  }
  return false;
}

}  // namespace rules
}  // namespace zeppole::isa
