// Appends instructions to a block. Operands go in and come out plain; the builder adds the views.
#pragma once

#include <vector>

#include "backend/ir/kernel.h"

namespace zeppole::ir {

class Builder {
 public:
  explicit Builder(Kernel& kernel) : kernel_(kernel) {}

  Kernel& kernel() const { return kernel_; }
  BlockId block() const { return block_; }
  void setBlock(BlockId block) { block_ = block; }

  // Appends the instruction as it is. Its results are as uniform as its sources.
  Inst* append(const Inst& inst);
  // The one result of the instruction, which is appended unless it folds away.
  Operand emit(Inst inst);
  // An operation whose result and sources all have one type.
  Operand emit(Op op, Type type, std::initializer_list<Operand> sources);

  Operand add(Operand a, Operand b) { return emit(Op::Add, Type::D, {a, b}); }
  Operand subtract(Operand a, Operand b) {
    return emit({Op::Add, Type::D, {a.as(Type::D), b.as(Type::D).negated()}});
  }
  Operand multiply(Operand a, Operand b) { return emit(Op::Mul, Type::D, {a, b}); }
  Operand bitNot(Operand a) { return emit(Op::Not, Type::UD, {a}); }
  Operand bitAnd(Operand a, Operand b) { return emit(Op::And, Type::UD, {a, b}); }
  Operand bitOr(Operand a, Operand b) { return emit(Op::Or, Type::UD, {a, b}); }
  Operand bitXor(Operand a, Operand b) { return emit(Op::Xor, Type::UD, {a, b}); }
  Operand shl(Operand a, Operand count) { return emit(Op::Shl, Type::UD, {a, count}); }
  Operand shr(Operand a, Operand count) { return emit(Op::Shr, Type::UD, {a, count}); }
  Operand asr(Operand a, Operand count) { return emit(Op::Asr, Type::D, {a, count}); }
  Operand select(Operand condition, Operand ifTrue, Operand ifFalse) {
    return emit(Op::Select, Type::UD, {condition, ifTrue, ifFalse});
  }
  // Replaces `size` bits of `base`, from `position` on, by the low bits of `field`.
  Operand insert(Operand base, Operand field, unsigned position, unsigned size) {
    return emit(Op::Insert, Type::UD, {immediate(lowMask(size) << position), field, base});
  }
  Operand convert(Type to, Operand view) { return emit({Op::Mov, to, {view}}); }
  Operand compare(Condition condition, Type type, Operand a, Operand b);
  Operand math(isa::MathFunction function, Type type, std::initializer_list<Operand> sources);

 private:
  Kernel& kernel_;
  BlockId block_ = 0;
};

// Rebuilds each block: `rewrite` appends what is to stand before the instruction that it is given.
template <typename Rewrite>
void rewriteBlocks(Builder& builder, Rewrite rewrite) {
  std::vector<Inst*> old;
  for (BlockId id = 0; id < builder.kernel().blocks.size(); ++id) {
    std::vector<Inst*>& insts = builder.kernel().blocks[id].insts;
    old.swap(insts);
    insts.clear();
    builder.setBlock(id);
    for (Inst* inst : old) {
      rewrite(*inst);
      insts.push_back(inst);
    }
  }
}

}  // namespace zeppole::ir
