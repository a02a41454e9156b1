// Each rule reads through an operand's definition, and leaves that to die if nothing else uses it.
#include <utility>

#include "backend/ir/fold.h"
#include "backend/pass/passes.h"

namespace zeppole::pass {
namespace {

using namespace ir;

bool isByte(const Operand& operand) { return isa::sizeOf(operand.type) == 1; }

class Combiner {
 public:
  Combiner(Kernel& kernel, const Features& has)
      : kernel_(kernel), has_(has), uses_(kernel.countUses()) {}

  void run() {
    for (block_ = 0; block_ < kernel_.blocks.size(); ++block_) {
      for (Inst* inst : kernel_.blocks[block_].insts) {
        if (info(inst->op).opcode == isa::Opcode::Illegal && inst->op != Op::Wide) continue;
        if (inst->op == Op::Add) fuseProduct(*inst);
        for (unsigned i = 0; i < inst->sourceCount; ++i) absorb(*inst, i);
      }
    }
  }

 private:
  void absorb(Inst& inst, unsigned index) {
    Operand& source = inst.source[index];
    if (!source.isValue()) return;
    if (isa::isFloat(source.type)) {
      while (absorbSign(source)) {
      }
      if (inst.op == Op::Mov && source.type == Type::HF && has_.floatRegions)
        absorbUpperHalf(source);
    } else if (source.isNarrow()) {
      const auto origin = viewOfOrigin(kernel_, source);
      // A third source must keep its place in the dword.
      if (origin && (index < 2 || origin->byte == 0) && keepsItsLane(inst, *origin))
        source = *origin;
    } else if (!source.hasModifier()) {
      absorbInversion(inst, source);
      if (!source.hasModifier()) absorbExtension(inst, index);
    }
  }

  // The float pipe may be unable to move data within a register.
  bool keepsItsLane(const Inst& inst, const Operand& view) const {
    return has_.floatRegions || !inst.isFloat() || (view.byte == 0 && view.kind != Kind::LocalId);
  }

  // fneg and fabs arrive as the bit operations that they are.
  bool absorbSign(Operand& source) const {
    const Inst* def = kernel_.defOf(source);
    if (def == nullptr || source.byte != 0 || !def->source[1].isImmediate() ||
        !def->source[0].isValue() || !def->source[0].isPlain()) {
      return false;
    }
    const uint32_t sign = source.type == Type::F ? kSignBit : 0x8000;
    const uint32_t mask = def->source[1].id;
    Operand inner = def->source[0].as(source.type);
    if (def->op == Op::Xor && mask == sign) {
      inner = inner.negated();
    } else if (def->op == Op::And && mask == sign - 1) {
      inner = inner.absolute();
    } else if (def->op == Op::Or && mask == sign) {
      inner = inner.absolute().negated();
    } else {
      return false;
    }
    if (source.abs) inner = inner.absolute();
    source = source.negate ? inner.negated() : inner;
    return true;
  }

  void absorbUpperHalf(Operand& source) const {
    if (const auto origin = viewOfOrigin(kernel_, source)) {
      source.id = origin->id;
      source.byte = origin->byte;
    }
  }

  void absorbInversion(const Inst& inst, Operand& source) const {
    if (inst.op != Op::And && inst.op != Op::Or && inst.op != Op::Xor) return;
    if (const Inst* def = kernel_.defOf(source, Op::Not)) source = def->source[0].negated();
  }

  static bool readsNarrow(const Inst& inst, unsigned index, const Operand& view) {
    const bool keepsValue = !isa::isSigned(view.type) || inst.source[index].type == Type::D;
    const Operand& other = inst.source[1 - std::min(index, 1U)];
    switch (inst.op) {
      case Op::Add: return keepsValue && !other.hasModifier();
      case Op::Mul: return index == 0 && isWord(other);
      case Op::Mad: return index < 2 && keepsValue && !isByte(view);
      case Op::Mov:
      case Op::Broadcast: return keepsValue;
      // With two narrow sources these would work on words.
      case Op::Compare:
      case Op::Min:
      case Op::Max:
      case Op::Asr: return keepsValue && !other.isNarrow();
      case Op::And:
      case Op::Or:
      case Op::Xor:
      case Op::Shl:
      case Op::Shr: return !isa::isSigned(view.type) && !other.isNarrow();
      default: return false;
    }
  }

  void absorbExtension(Inst& inst, unsigned index) const {
    const Inst* def = kernel_.defOf(inst.source[index]);
    if (def == nullptr || def->isFloat() || def->saturate ||
        (def->op != Op::Mov && def->op != Op::LocalId))
      return;
    const Operand view =
        def->op == Op::Mov ? def->source[0] : Operand{def->source[0].id, Kind::LocalId, Type::UW};
    if (!view.isNarrow() || isa::isFloat(view.type) || view.hasModifier() ||
        !readsNarrow(inst, index, view) || !keepsItsLane(inst, view)) {
      return;
    }
    if (index == 0 || !isByte(view)) {
      inst.source[index] = view;
    } else if (info(inst.op).has(kCommutes) && !isByte(inst.source[0])) {
      // Only the first source can be a byte.
      inst.source[1] = std::exchange(inst.source[0], view);
    }
  }

  // The definition of an operand, if this is its only use and it stands in the same block.
  const Inst* privateDef(const Operand& operand) const {
    const Inst* def = kernel_.defOf(operand);
    const bool isPrivate = def != nullptr && !def->saturate && uses_[operand.id] == 1 &&
                           kernel_.values[operand.id].block == block_;
    return isPrivate ? def : nullptr;
  }

  void fuseProduct(Inst& sum) const {
    for (unsigned side = 0; side < 2; ++side) {
      const Operand term = sum.source[side];
      const Operand addend = sum.source[1 - side];
      const Inst* product = privateDef(term);
      if (product == nullptr || term.abs) continue;
      const bool fused =
          sum.isFloat() ? fuseFloat(sum, addend, *product, term.negate)
                        : has_.align1Ternary && !term.negate && fuseInteger(sum, addend, *product);
      if (fused) return;
    }
  }

  static bool fuseFloat(Inst& sum, const Operand& addend, const Inst& product, bool negate) {
    if (product.op != Op::Mul || product.result.type != sum.result.type || !sum.contractible ||
        !product.contractible) {
      return false;
    }
    sum.op = Op::Mad;
    const Operand& factor = product.source[0];
    sum.setSources({addend, negate ? factor.negated() : factor, product.source[1]});
    return true;
  }

  static bool fuseInteger(Inst& sum, const Operand& addend, const Inst& product) {
    const Operand& dword = product.source[0];
    Operand word = product.source[1];
    if (product.op == Op::Shl && word.isImmediate() && word.id < 15) {
      word = immediate(1U << word.id).as(Type::D);
    } else if (product.op != Op::Mul || product.isFloat() || !isWord(word)) {
      return false;
    }
    // One immediate at most, no bytes or modifiers, and no view that moves bits.
    if (sum.saturate || addend.hasModifier() || dword.isImmediate() || isByte(dword) ||
        (addend.isImmediate() && (word.isImmediate() || !isWord(addend))) || word.byte != 0) {
      return false;
    }
    sum.op = Op::Mad;
    sum.setSources({addend, dword.isNarrow() ? dword : dword.as(Type::D), word});
    return true;
  }

  Kernel& kernel_;
  const Features& has_;
  std::vector<uint32_t> uses_;
  BlockId block_ = 0;
};

}  // namespace

void combine(Kernel& kernel, const Device& device) { Combiner(kernel, device.features).run(); }

}  // namespace zeppole::pass
