// The multiplier takes 32 by 16 bits. A full uniform product goes through the accumulator in two
// instructions; that holds only eight lanes, so a per-lane product is summed from its parts.
#include <utility>

#include "backend/ir/builder.h"
#include "backend/pass/passes.h"

namespace zeppole::pass {
namespace {

using namespace ir;

// A 16-bit view with the operand's whole value, if there is one.
Operand asWord(const Kernel& kernel, const Operand& operand) {
  if (isWord(operand)) return operand;
  if (operand.isImmediate()) return {};
  if (kernel.bitsOf(operand) <= 16) return operand.as(Type::UW);
  const Inst* extension = kernel.defOf(operand, Op::Mov);
  if (extension == nullptr || extension->isFloat()) return {};
  const Operand& origin = extension->source[0];
  const bool isShort = origin.type == Type::W || origin.type == Type::B;
  return isShort && !origin.hasModifier() ? operand.as(Type::W) : Operand{};
}

void lower(Builder& builder, Inst& product) {
  const Kernel& kernel = builder.kernel();
  Operand a = product.source[0];
  Operand b = product.source[1];
  for (int side = 0; side < 2; ++side, std::swap(a, b)) {
    if (const Operand word = asWord(kernel, b); !word.isNone()) {
      product.setSources({a, word});
      return;
    }
  }
  if (product.uniform) return;

  if (!kernel.isVarying(b)) std::swap(a, b);
  const auto part = [&](const Operand& dword) {
    Inst inst(Op::Mul, Type::D, {dword.as(Type::D), b.as(Type::UW, 2)});
    inst.resultCount = 1;
    return builder.append(inst)->result.plain();
  };
  // Shifting a uniform factor instead of the part saves a per-lane instruction.
  const Operand upper = kernel.isVarying(a) ? builder.shl(part(a), immediate(16))
                                            : part(builder.shl(a.plain(), immediate(16)));
  product.op = Op::Mad;
  product.setSources({upper.as(Type::D), a, b.as(Type::UW)});
}

}  // namespace

void lowerMultiplies(Kernel& kernel) {
  Builder builder(kernel);
  rewriteBlocks(builder, [&](Inst& inst) {
    if (inst.op == Op::Mul && !inst.isFloat()) lower(builder, inst);
  });
}

}  // namespace zeppole::pass
