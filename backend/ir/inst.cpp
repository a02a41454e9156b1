#include "backend/ir/inst.h"

namespace zeppole::ir {
namespace {

constexpr uint32_t signBitOf(Type type) { return 1U << (8 * isa::sizeOf(type) - 1); }

}  // namespace

Operand Operand::as(Type view, unsigned offset) const {
  if (!isImmediate()) return {id, kind, view, static_cast<uint8_t>(offset)};
  const uint32_t part = id >> (8 * offset) & lowMask(8 * isa::sizeOf(view));
  if (isa::isFloat(view)) return {part, kind, view};
  if (!isa::isSigned(view)) return {part, kind, Type::UD};
  return {(part ^ signBitOf(view)) - signBitOf(view), kind, Type::D};
}

Operand Operand::negated() const {
  Operand result = *this;
  if (!isImmediate()) {
    result.negate = !negate;
  } else {
    result.id = isa::isFloat(type) ? id ^ signBitOf(type) : -id;
  }
  return result;
}

Operand Operand::absolute() const {
  if (isImmediate()) return (id & signBitOf(type)) != 0 ? negated() : *this;
  Operand result = *this;
  result.negate = false;
  result.abs = true;
  return result;
}

Operand Operand::withSource(const Operand& source) const {
  Operand result = source.as(type, byte);
  if (abs) result = result.absolute();
  return negate ? result.negated() : result;
}

SourceRange payloadOf(const Inst& inst) {
  // The first coordinate is the send's other source, so that two need not be neighbours.
  if (inst.op == Op::Sample || inst.op == Op::Fetch)
    return {inst.sourceCount > 1 ? 1U : 0U, inst.sourceCount};
  if (inst.op == Op::MatrixMad) return {0, inst.sourceCount};
  const bool inPlace =
      inst.op == Op::Store || (inst.op == Op::Atomic && inst.access.space != Space::Flat);
  return inPlace ? SourceRange{inst.access.addressOperands(), inst.sourceCount} : SourceRange{};
}

bool needsLaneRegister(const Inst& inst, unsigned index) {
  if (inst.op == Op::Shuffle) return index == 0;
  if (!info(inst.op).has(kMessage) || inst.uniform || info(inst.op).has(kStaged)) return false;
  return payloadOf(inst).contains(index) || inst.access.space != Space::Flat;
}

bool clobbersEarly(const Inst& inst) {
  if (inst.op == Op::MatrixMad) return false;
  return inst.op == Op::Shuffle || inst.access.apart ||
         (inst.resultCount > 1 && payloadOf(inst).size() != 0);
}

bool isWord(const Operand& operand) {
  if (!operand.isImmediate()) return isa::sizeOf(operand.type) == 2;
  return operand.id <= 0xFFFF || operand.id >= 0xFFFF8000;
}

Condition swapped(Condition condition) {
  switch (condition) {
    case Condition::Gt: return Condition::Lt;
    case Condition::Ge: return Condition::Le;
    case Condition::Lt: return Condition::Gt;
    case Condition::Le: return Condition::Ge;
    default: return condition;
  }
}

Condition inverted(Condition condition) {
  switch (condition) {
    case Condition::Eq: return Condition::Ne;
    case Condition::Ne: return Condition::Eq;
    case Condition::Gt: return Condition::Le;
    case Condition::Ge: return Condition::Lt;
    case Condition::Lt: return Condition::Ge;
    default: return Condition::Gt;
  }
}

}  // namespace zeppole::ir
