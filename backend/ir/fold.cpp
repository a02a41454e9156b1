#include "backend/ir/fold.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace zeppole::ir {
namespace {

using Folded = std::optional<Operand>;

bool isInteger(const Inst& inst) {
  return !inst.isFloat() && std::ranges::none_of(inst.sources(), [](const Operand& source) {
    return isa::isFloat(source.type);
  });
}

int64_t numberOf(const Operand& constant) {
  return constant.type == Type::D ? int64_t{static_cast<int32_t>(constant.id)} : constant.id;
}

bool holds(Condition condition, int64_t a, int64_t b) {
  switch (condition) {
    case Condition::Eq: return a == b;
    case Condition::Ne: return a != b;
    case Condition::Gt: return a > b;
    case Condition::Ge: return a >= b;
    case Condition::Lt: return a < b;
    default: return a <= b;
  }
}

std::optional<uint32_t> evaluate(const Inst& inst) {
  const uint32_t a = inst.source[0].id;
  const uint32_t b = inst.source[1].id;
  const uint32_t c = inst.source[2].id;
  const int64_t x = numberOf(inst.source[0]);
  const int64_t y = numberOf(inst.source[1]);
  switch (inst.op) {
    case Op::Mov: return a;
    case Op::Add: return a + b;
    case Op::Mul: return a * b;
    case Op::MulHigh: return static_cast<uint64_t>(x) * static_cast<uint64_t>(y) >> 32;
    case Op::Min: return std::min(x, y);
    case Op::Max: return std::max(x, y);
    case Op::Not: return ~a;
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::Shl: return a << (b & 31);
    case Op::Shr: return a >> (b & 31);
    case Op::Asr: return static_cast<int32_t>(a) >> (b & 31);
    case Op::Rotate: return std::rotl(a, static_cast<int>(b & 31));
    case Op::Insert: return (b << std::countr_zero(a) & a) | (c & ~a);
    case Op::Compare: return holds(inst.condition, x, y) ? ~0U : 0;
    case Op::LeadingZeros: return std::countl_zero(a);
    case Op::BitCount: return std::popcount(a);
    default: return std::nullopt;
  }
}

// The rules for one integer instruction. Constants stand second where the order is free.
class Folder {
 public:
  Folder(const Kernel& kernel, Inst& inst)
      : kernel_(kernel), inst_(inst), a_(inst.source[0]), b_(inst.source[1]) {}

  Folded run() {
    switch (inst_.op) {
      case Op::Mov: return move();
      case Op::Add: return add();
      case Op::Mul: return multiply();
      case Op::MulHigh:
        return kernel_.bitsOf(a_) + kernel_.bitsOf(b_) < 32 || b_.is(0) ? kFalse : Folded{};
      case Op::Not: return invert();
      case Op::And: return mask();
      case Op::Or:
        if (b_.is(~0U)) return kTrue;
        return b_.is(0) || a_ == b_ ? same(a_) : Folded{};
      case Op::Xor:
        if (b_.is(~0U)) return become(Op::Not, {a_});
        if (a_ == b_) return kFalse;
        return b_.is(0) ? same(a_) : Folded{};
      case Op::Shl:
      case Op::Shr:
      case Op::Asr: return shift();
      case Op::Rotate:
      case Op::MadWidth: return b_.is(0) ? same(a_) : Folded{};
      case Op::Insert: return insert();
      case Op::Compare: return compare();
      case Op::Select: return select();
      default: return {};
    }
  }

 private:
  Folded become(Op op, std::initializer_list<Operand> sources) {
    inst_.op = op;
    inst_.setSources(sources);
    if (op == Op::Mov)
      inst_.result.type = isa::isSigned(sources.begin()->type) ? Type::D : Type::UD;
    return fold(kernel_, inst_);
  }
  Folded same(const Operand& operand) { return become(Op::Mov, {operand}); }

  Folded move() {
    if (a_.isPlain()) return a_.plain();
    if (a_.hasModifier()) return {};
    if (a_.byte == 0 && kernel_.bitsOf(a_) == kernel_.bitsOf(a_.plain()) &&
        kernel_.bitsOf(a_) < 32) {
      return a_.plain();
    }
    if (const Folded origin = viewOfOrigin(kernel_, a_)) return same(*origin);
    return {};
  }

  Folded add() {
    if (b_.is(0)) return same(a_);
    if (a_ == b_.negated()) return kFalse;
    const Inst* inner = a_.isPlain() ? kernel_.defOf(a_, Op::Add) : nullptr;
    if (inner != nullptr && !inner->isFloat() && b_.isImmediate() &&
        inner->source[1].isImmediate()) {
      return become(Op::Add,
                    {inner->source[0], immediate(inner->source[1].id + b_.id).as(Type::D)});
    }
    return {};
  }

  Folded multiply() {
    if (b_.is(0)) return kFalse;
    if (b_.is(~0U)) return same(a_.as(Type::D).negated());
    if (b_.isImmediate() && std::has_single_bit(b_.id)) {
      return become(Op::Shl, {a_, immediate(std::countr_zero(b_.id))});
    }
    return {};
  }

  Folded invert() {
    const Inst* inner = kernel_.defOf(a_, Op::Not);
    return inner != nullptr ? same(inner->source[0]) : Folded{};
  }

  Folded mask() {
    if (a_ == b_) return same(a_);
    if (!b_.isImmediate()) return {};
    const uint32_t possible = lowMask(kernel_.bitsOf(a_));
    if ((b_.id & possible) == 0) return kFalse;
    if ((b_.id & possible) == possible) return same(a_);
    if (b_.id == 0xFF) return same(a_.as(Type::UB));
    return b_.id == 0xFFFF ? same(a_.as(Type::UW)) : Folded{};
  }

  Folded shift() {
    if (a_.is(0)) return kFalse;
    if (inst_.op == Op::Asr && kernel_.bitsOf(a_) < 32) {
      inst_.result.type = Type::UD;
      return become(Op::Shr, {a_.as(Type::UD), b_});
    }
    if (!b_.isImmediate()) {
      // The hardware masks the count itself.
      const Inst* masked = kernel_.defOf(b_, Op::And);
      if (masked != nullptr && masked->source[1].is(31)) b_ = masked->source[0];
      return {};
    }
    const unsigned count = b_.id & 31;
    if (count == 0) return same(a_);
    if (inst_.op == Op::Shr && count >= kernel_.bitsOf(a_)) return kFalse;
    if (inst_.op != Op::Shl && (count == 16 || count == 24)) {
      const bool extend = inst_.op == Op::Asr;
      const Type word = extend ? Type::W : Type::UW;
      const Type byte = extend ? Type::B : Type::UB;
      return same(a_.as(count == 16 ? word : byte, count / 8));
    }
    const Inst* inner = kernel_.defOf(a_, inst_.op);
    if (inner != nullptr && inner->source[1].isImmediate()) {
      const unsigned total = count + (inner->source[1].id & 31);
      if (total > 31 && inst_.op != Op::Asr) return kFalse;
      return become(inst_.op, {inner->source[0], immediate(std::min(total, 31U))});
    }
    b_.id = count;
    return {};
  }

  Folded insert() {
    const Operand& base = inst_.source[2];
    const unsigned position = std::countr_zero(a_.id);
    const unsigned size = std::popcount(a_.id);
    if (b_.is(0)) return become(Op::And, {base, immediate(~a_.id)});
    if (base.is(0) && position + size == 32) return become(Op::Shl, {b_, immediate(position)});
    if (size != 8 && size != 16) return {};
    // A field that goes back where it came from.
    const Folded origin = viewOfOrigin(kernel_, b_.as(size == 8 ? Type::UB : Type::UW));
    const bool unchanged = origin && origin->sameSource(base) && origin->byte * 8U == position;
    return unchanged ? same(base) : Folded{};
  }

  Folded compare() {
    const Condition condition = inst_.condition;
    if (a_ == b_) return holds(condition, 0, 0) ? kTrue : kFalse;
    const unsigned bits = kernel_.bitsOf(a_);
    if (!b_.isImmediate() || (bits == 32 && isa::isSigned(a_.type))) return {};
    const int64_t most = lowMask(bits);
    const int64_t bound = numberOf(b_);
    const bool equality = condition == Condition::Eq || condition == Condition::Ne;
    const bool decided = equality ? bound < 0 || bound > most
                                  : holds(condition, 0, bound) == holds(condition, most, bound);
    if (!decided) return {};
    return holds(condition, 0, bound) ? kTrue : kFalse;
  }

  Folded select() {
    const Operand ifTrue = b_;
    const Operand ifFalse = inst_.source[2];
    if (a_.isImmediate()) return same(a_.id != 0 ? ifTrue : ifFalse);
    if (ifTrue == ifFalse) return same(ifTrue);
    if (const Inst* inner = kernel_.defOf(a_, Op::Not)) {
      return become(Op::Select, {inner->source[0], ifFalse, ifTrue});
    }
    if (ifTrue.is(~0U) && ifFalse.is(0)) return same(a_);
    return ifTrue.is(0) && ifFalse.is(~0U) ? become(Op::Not, {a_}) : Folded{};
  }

  const Kernel& kernel_;
  Inst& inst_;
  Operand& a_;
  Operand& b_;
};

}  // namespace

std::optional<Operand> fold(const Kernel& kernel, Inst& inst) {
  if (!info(inst.op).isPure() || inst.sourceCount == 0) return std::nullopt;
  const bool swappable = info(inst.op).has(kCommutes) || inst.op == Op::Compare;
  if (swappable && inst.source[0].isImmediate() && !inst.source[1].isImmediate()) {
    std::swap(inst.source[0], inst.source[1]);
    inst.condition = swapped(inst.condition);
  }
  if (inst.saturate || !isInteger(inst)) return std::nullopt;
  if (std::ranges::all_of(inst.sources(), &Operand::isImmediate)) {
    if (const auto bits = evaluate(inst)) return immediate(*bits);
  }
  return Folder(kernel, inst).run();
}

unsigned resultBits(const Kernel& kernel, const Inst& inst) {
  if (!isInteger(inst) || inst.saturate) return 32;
  const auto bits = [&](unsigned index) { return kernel.bitsOf(inst.source[index]); };
  const Operand& second = inst.source[1];
  switch (inst.op) {
    case Op::Mov:
    case Op::Broadcast:
    case Op::Shuffle: return bits(0);
    case Op::Add: return std::min(std::max(bits(0), bits(1)) + 1, 32U);
    case Op::Mul: return std::min(bits(0) + bits(1), 32U);
    case Op::And: return std::min(bits(0), bits(1));
    case Op::Min:
      if (inst.result.type == Type::UD) return std::min(bits(0), bits(1));
      [[fallthrough]];
    case Op::Max:
    case Op::Or:
    case Op::Xor: return std::max(bits(0), bits(1));
    case Op::Shl: return second.isImmediate() ? std::min(bits(0) + second.id, 32U) : 32;
    case Op::Shr: return second.isImmediate() ? bits(0) - second.id : bits(0);
    case Op::Select: return std::max(bits(1), bits(2));
    case Op::LeadingZeros:
    case Op::BitCount: return 6;
    case Op::LaneId: return 5;
    default: return 32;
  }
}

std::optional<Operand> viewOfOrigin(const Kernel& kernel, const Operand& view) {
  const Inst* def = kernel.defOf(view);
  if (def == nullptr || def->saturate || !isInteger(*def)) return std::nullopt;
  const Operand& origin = def->source[0];
  if (origin.hasModifier() || !origin.isValue()) return std::nullopt;
  unsigned byte = view.byte;
  if ((def->op == Op::Shr || def->op == Op::Asr) && def->source[1].is(8)) {
    ++byte;
  } else if (def->op != Op::Mov) {
    return std::nullopt;
  }
  const unsigned size = isa::sizeOf(view.type);
  if (byte % size != 0 || byte + size > isa::sizeOf(origin.type)) return std::nullopt;
  return origin.as(view.type, origin.byte + byte);
}

}  // namespace zeppole::ir
