// Two sums become add3, and any logic of three values one bfn.
#include <optional>

#include "backend/pass/passes.h"

namespace zeppole::pass {
namespace {

using namespace ir;

bool isLogic(Op op) { return op >= Op::Not && op <= Op::Logic3; }

// The distinct values that an expression reads.
struct Leaves {
  std::array<Operand, 3> values;
  unsigned count = 0;

  // The truth table of a leaf alone, if there is room for it.
  std::optional<uint8_t> tableOf(const Operand& leaf) {
    constexpr uint8_t kColumns[] = {0xAA, 0xCC, 0xF0};
    unsigned index = 0;
    while (index < count && !values[index].sameSource(leaf)) ++index;
    if (index == values.size()) return std::nullopt;
    values[index] = leaf.plain();
    count = std::max(count, index + 1);
    return kColumns[index];
  }
};

uint8_t evaluate(const Inst& inst, const std::array<uint8_t, 3>& in) {
  switch (inst.op) {
    case Op::Not: return ~in[0];
    case Op::And: return in[0] & in[1];
    case Op::Or: return in[0] | in[1];
    case Op::Xor: return in[0] ^ in[1];
    default: break;
  }
  uint8_t table = 0;
  for (unsigned bit = 0; bit < 8; ++bit) {
    const unsigned row = (in[0] >> bit & 1) + 2 * (in[1] >> bit & 1) + 4 * (in[2] >> bit & 1);
    table |= (inst.truthTable >> row & 1) << bit;
  }
  return table;
}

class Fuser {
 public:
  explicit Fuser(Kernel& kernel) : kernel_(kernel), uses_(kernel.countUses()) {}

  void run() {
    for (block_ = 0; block_ < kernel_.blocks.size(); ++block_) {
      for (Inst* inst : kernel_.blocks[block_].insts) {
        if (inst->uniform) continue;
        if (inst->op == Op::Add) fuseSums(*inst);
        if (isLogic(inst->op)) fuseLogic(*inst);
      }
    }
  }

 private:
  // A uniform definition is cheaper where it is.
  const Inst* privateDef(const Operand& operand) const {
    const Inst* def = kernel_.defOf(operand);
    const bool isPrivate = def != nullptr && !def->uniform && !operand.isNarrow() &&
                           uses_[operand.id] == 1 && kernel_.values[operand.id].block == block_;
    return isPrivate ? def : nullptr;
  }

  static bool isPlainSum(const Inst& inst) {
    return inst.op == Op::Add && !inst.isFloat() && !inst.saturate &&
           std::ranges::none_of(inst.sources(), [](const Operand& term) {
             return term.abs || isa::sizeOf(term.type) == 1 || (term.isNarrow() && term.negate);
           });
  }

  void fuseSums(Inst& sum) const {
    for (unsigned side = 0; side < 2 && isPlainSum(sum); ++side) {
      const Inst* inner = sum.source[side].negate ? nullptr : privateDef(sum.source[side]);
      if (inner == nullptr || !isPlainSum(*inner)) continue;
      // A constant stands second in a sum, and so comes first or last here.
      std::array terms{inner->source[1], inner->source[0], sum.source[1 - side]};
      // The last source must keep its place in the dword.
      if (terms[2].isNarrow()) std::swap(terms[0], terms[2]);
      if (terms[2].isNarrow()) continue;
      sum.op = Op::Add3;
      sum.setSources({terms[0], terms[1], terms[2]});
    }
  }

  // The table of the instruction, with the definitions of the sources in `opened` written out.
  std::optional<uint8_t> tableOf(const Inst& inst, unsigned opened, Leaves& leaves) const {
    std::array<uint8_t, 3> in{};
    for (unsigned i = 0; i < inst.sourceCount; ++i) {
      const Operand& source = inst.source[i];
      // Logic on truth values does better in the flags.
      if (source.isNarrow() || kernel_.defOf(source, Op::Compare) != nullptr) return std::nullopt;
      std::optional<uint8_t> table;
      if ((opened >> i & 1) == 0) {
        table = leaves.tableOf(source);
      } else if (const Inst* def = privateDef(source); def != nullptr && isLogic(def->op)) {
        table = tableOf(*def, 0, leaves);
      }
      if (!table) return std::nullopt;
      in[i] = source.negate ? ~*table : *table;
    }
    return evaluate(inst, in);
  }

  void fuseLogic(Inst& inst) const {
    for (unsigned opened = lowMask(inst.sourceCount); opened != 0; --opened) {
      Leaves leaves;
      const std::optional<uint8_t> table = tableOf(inst, opened, leaves);
      if (!table) continue;
      inst.op = Op::Logic3;
      inst.result.type = Type::UD;
      inst.truthTable = *table;
      inst.setSources(
          {leaves.values[0], leaves.values[1 % leaves.count], leaves.values[2 % leaves.count]});
      return;
    }
  }

  Kernel& kernel_;
  std::vector<uint32_t> uses_;
  BlockId block_ = 0;
};

}  // namespace

void fuseTernaries(Kernel& kernel) { Fuser(kernel).run(); }

}  // namespace zeppole::pass
