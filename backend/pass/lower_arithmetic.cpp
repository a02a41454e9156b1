// Integer operations that the hardware lacks.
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

// The multiplier takes 32 by 16 bits. A full uniform product goes through the accumulator in two
// instructions; that holds only one register, so a per-lane product is summed from its parts.
void lowerMultiply(Builder& builder, Inst& product, const Features& has) {
  const Kernel& kernel = builder.kernel();
  Operand a = product.source[0];
  Operand b = product.source[1];
  for (int side = 0; side < 2; ++side, std::swap(a, b)) {
    if (const Operand word = asWord(kernel, b); !word.isNone()) {
      product.setSources({a, word});
      return;
    }
  }
  // Integer mad, and the low half from mach, came with the Align1 three-source forms.
  if (has.dwordMultiply || (product.uniform && has.align1Ternary)) return;

  if (b.isImmediate() || (kernel.isVarying(a) && !kernel.isVarying(b))) std::swap(a, b);
  const auto part = [&](const Operand& dword, unsigned byte) {
    Inst inst(Op::Mul, Type::D, {dword.as(Type::D), b.as(Type::UW, byte)});
    inst.resultCount = 1;
    return builder.append(inst)->result.plain();
  };
  // Shifting a uniform factor instead of the part saves a per-lane instruction.
  const Operand upper = kernel.isVarying(a) ? builder.shl(part(a, 2), immediate(16))
                                            : part(builder.shl(a.plain(), immediate(16)), 2);
  if (has.align1Ternary) {
    product.op = Op::Mad;
    product.setSources({upper.as(Type::D), a, b.as(Type::UW)});
  } else {
    product.op = Op::Add;
    product.setSources({part(a, 0).as(Type::D), upper.as(Type::D)});
  }
}

// Shift counts wrap, so a count of zero needs no care.
void lowerRotate(Builder& builder, Inst& rotate) {
  const Operand bits = rotate.source[0];
  const Operand count = rotate.source[1];
  rotate.op = Op::Or;
  rotate.setSources({builder.shl(bits, count), builder.shr(bits, builder.subtract(kFalse, count))});
}

}  // namespace

void lowerArithmetic(Kernel& kernel, const Device& device) {
  Builder builder(kernel);
  rewriteBlocks(builder, [&](Inst& inst) {
    if (inst.op == Op::Mul && !inst.isFloat()) lowerMultiply(builder, inst, device.features);
    if (inst.op == Op::Rotate && !device.features.rotate) lowerRotate(builder, inst);
  });
}

}  // namespace zeppole::pass
