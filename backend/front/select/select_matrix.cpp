// Matrix products. Each factor is first copied to registers that are kept for it.
#include <fmt/format.h>
#include <llvm/ADT/StringSwitch.h>

#include "backend/front/error.h"
#include "backend/front/select/selector.h"

namespace zeppole::front {

using namespace llvm;
using ir::Op;

Selector::Parts Selector::matrixProduct(StringRef name, const CallInst& call) {
  const Device& device = options_.device;
  if (!device.features.dpas) unsupported(call);
  if (kernel_.requiredWidth != device.minSimdWidth) {
    throw BuildError(fmt::format("kernel '{}' multiplies matrices, which needs sub-groups of {}",
                                 kernel_.name, device.minSimdWidth));
  }
  entry_.env.hasDpas = true;
  // As accesses to one memory, these keep their order.
  const auto withOperand = [&](Op op, ir::Type type, unsigned position) {
    ir::Inst inst(op, type, {});
    inst.access.space = ir::Space::Private;
    for (const Operand& row : partsOf(call.getArgOperand(position))) inst.addSource(row);
    return inst;
  };
  ir::Inst product = withOperand(Op::MatrixMad, ir::Type::UD, 2);
  for (const unsigned side : {0, 1}) {
    const auto [type, rest] = name.split('_');
    name = rest;
    product.factorTypes[side] = StringSwitch<ir::Type>(type)
                                    .Case("i8", ir::Type::B)
                                    .Case("u8", ir::Type::UB)
                                    .Case("i4", ir::Type::S4)
                                    .Case("u4", ir::Type::U4)
                                    .Case("f16", ir::Type::HF)
                                    .Default(ir::Type::BF);
    const std::pair<const Value*, ir::BlockId> factor(call.getArgOperand(side), b_.block());
    if (std::exchange(factors_[side], factor) != factor)
      b_.append(withOperand(side == 0 ? Op::LeftFactor : Op::RightFactor, ir::Type::UD, side));
  }
  return resultsOf(product, product.sourceCount);
}

}  // namespace zeppole::front
