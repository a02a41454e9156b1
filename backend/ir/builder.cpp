#include "backend/ir/builder.h"

#include <algorithm>

#include "backend/ir/fold.h"

namespace zeppole::ir {
namespace {

Inst typed(Op op, Type type, std::initializer_list<Operand> sources) {
  Inst inst(op, type, {});
  for (const Operand& source : sources) inst.addSource(source.as(type));
  return inst;
}

}  // namespace

Inst* Builder::append(const Inst& inst) {
  Inst* created = kernel_.create(inst, block_);
  kernel_.blocks[block_].insts.push_back(created);
  Uniformity uniformity = inst.op == Op::Broadcast ? Uniformity::Varying : Uniformity::Pair;
  for (const Operand& source : inst.sources()) {
    uniformity = std::max(uniformity, kernel_.uniformityOf(source));
  }
  created->uniform = inst.resultCount != 0 && uniformity != Uniformity::Varying;
  for (unsigned i = 0; i < inst.resultCount; ++i) {
    ValueInfo& result = kernel_.values[created->resultId(i)];
    result.uniformity = uniformity;
    result.bits = resultBits(kernel_, inst);
  }
  return created;
}

Operand Builder::emit(Inst inst) {
  if (const auto folded = fold(kernel_, inst)) return *folded;
  inst.resultCount = 1;
  return append(inst)->result.plain();
}

Operand Builder::emit(Op op, Type type, std::initializer_list<Operand> sources) {
  return emit(typed(op, type, sources));
}

Operand Builder::compare(Condition condition, Type type, Operand a, Operand b) {
  Inst inst = typed(Op::Compare, type, {a, b});
  inst.condition = condition;
  return emit(inst);
}

Operand Builder::math(isa::MathFunction function, Type type,
                      std::initializer_list<Operand> sources) {
  Inst inst = typed(Op::Math, type, sources);
  inst.math = function;
  return emit(inst);
}

}  // namespace zeppole::ir
