// Sums and products of dwords wrap, so they can be regrouped freely. An address is taken apart into
// what differs by lane, what is uniform, and a constant. Neighbouring accesses then share the first
// two, and what a loop counter adds is worked out once for the thread.
#include <map>
#include <utility>

#include "backend/ir/builder.h"
#include "backend/ir/fold.h"
#include "backend/pass/passes.h"
#include "backend/pass/value_table.h"

namespace zeppole::pass {
namespace {

using namespace ir;

struct Terms {
  Operand varying = kFalse;
  Operand uniform = kFalse;
  uint32_t constant = 0;

  bool isSingle() const { return constant == 0 && (varying.is(0) || uniform.is(0)); }
};

bool hasOffset(const Inst& inst) {
  return (inst.op == Op::Load || inst.op == Op::Store || inst.op == Op::Atomic) &&
         (inst.access.space == Space::Surface || inst.access.space == Space::Local);
}

class Splitter {
 public:
  explicit Splitter(Kernel& kernel)
      : kernel_(kernel),
        builder_(kernel),
        table_(kernel.values.size()),
        terms_(kernel.values.size()),
        wanted_(kernel.values.size()) {}

  void run() {
    findWanted();
    rewriteBlocks(builder_, [&](Inst& inst) {
      if (hasOffset(inst)) rebase(inst);
      if (inst.resultCount != 0 && wanted_[inst.result.id]) terms_[inst.result.id] = split(inst);
    });
  }

 private:
  bool isLinear(const Inst& inst) const {
    if (inst.isFloat() || inst.saturate) return false;
    if (inst.op == Op::Shl) return inst.source[1].isImmediate();
    return inst.op == Op::Add || (inst.op == Op::Mul && !(kernel_.isVarying(inst.source[0]) &&
                                                          kernel_.isVarying(inst.source[1])));
  }

  void findWanted() {
    std::vector<Operand> work;
    for (const Block& block : kernel_.blocks) {
      for (const Inst* inst : block.insts) {
        if (hasOffset(*inst)) work.push_back(inst->source[0]);
      }
    }
    while (!work.empty()) {
      const Inst* def = kernel_.defOf(work.back());
      work.pop_back();
      if (def == nullptr || wanted_[def->result.id] || !isLinear(*def)) continue;
      wanted_[def->result.id] = true;
      work.insert(work.end(), {def->source[0], def->source[1]});
    }
  }

  Terms termsOf(const Operand& operand) const {
    if (operand.isImmediate()) return {.constant = operand.id};
    // The uniform terms of a value do not outlive its loop.
    if (wanted_[operand.id] &&
        kernel_.loopOf(kernel_.values[operand.id].block).contains(builder_.block())) {
      return terms_[operand.id];
    }
    return whole(operand);
  }

  Terms whole(const Operand& operand) const {
    return kernel_.isVarying(operand) ? Terms{.varying = operand.plain()}
                                      : Terms{.uniform = operand.plain()};
  }

  bool isAvailable(const Inst* inst) const {
    if (inst == nullptr) return false;
    const BlockId home = kernel_.values[inst->result.id].block;
    return kernel_.dominates(home, builder_.block()) &&
           kernel_.loopOf(home).contains(builder_.block());
  }

  // The result of the instruction, from an earlier one if possible.
  Operand compute(Inst inst) {
    if (const auto folded = fold(kernel_, inst)) return *folded;
    if (inst.op == Op::Shl) inst.result.type = inst.source[0].type = Type::UD;
    const Inst*& twin = table_.cellFor(inst);
    if (!isAvailable(twin)) {
      inst.resultCount = 1;
      twin = builder_.append(inst);
    }
    return twin->result.plain();
  }

  Operand add(const Operand& a, const Operand& b, bool subtract = false) {
    const Operand second = b.as(Type::D);
    return compute({Op::Add, Type::D, {a.as(Type::D), subtract ? second.negated() : second}});
  }
  Operand multiply(const Operand& a, const Operand& b) {
    return compute({Op::Mul, Type::D, {a.as(Type::D), b.as(Type::D)}});
  }

  Terms split(const Inst& inst) {
    Operand a = inst.source[0];
    Operand b = inst.source[1];
    if (inst.op == Op::Add ? a.negate : kernel_.isVarying(b)) std::swap(a, b);
    if (a.hasModifier() || b.abs) return whole(inst.result);
    const Terms x = termsOf(a);
    if (inst.op == Op::Add) {
      const Terms y = termsOf(b);
      if (x.isSingle() && y.isSingle() && x.varying.is(0) == y.varying.is(0))
        return whole(inst.result);
      return {add(x.varying, y.varying, b.negate), add(x.uniform, y.uniform, b.negate),
              x.constant + (b.negate ? -y.constant : y.constant)};
    }
    if (x.isSingle()) {
      // It may be a term of its neighbour.
      const Inst*& twin = table_.cellFor(inst);
      if (!isAvailable(twin)) twin = &inst;
      return whole(twin->result);
    }
    const Operand factor = inst.op == Op::Shl ? immediate(1U << b.id) : b.plain();
    Terms product{multiply(x.varying, factor), multiply(x.uniform, factor)};
    if (factor.isImmediate()) {
      product.constant = x.constant * factor.id;
    } else {
      product.uniform = add(product.uniform, multiply(factor, immediate(x.constant)));
    }
    return product;
  }

  // The first access of a block to use two terms takes its constant into the uniform one.
  void rebase(Inst& access) {
    const Terms terms = termsOf(access.source[0]);
    Operand base = terms.varying.is(0) ? terms.uniform : terms.varying;
    uint32_t included = 0;
    if (!terms.varying.is(0) && !terms.uniform.is(0)) {
      if (std::exchange(block_, builder_.block()) != builder_.block()) firstConstants_.clear();
      included = firstConstants_.try_emplace({terms.varying.id, terms.uniform.id}, terms.constant)
                     .first->second;
      base = add(terms.varying, add(terms.uniform, immediate(included)));
    }
    access.source[0] = base;
    access.access.offset = static_cast<int32_t>(terms.constant - included);
  }

  Kernel& kernel_;
  Builder builder_;
  ValueTable table_;
  std::vector<Terms> terms_;
  std::vector<bool> wanted_;
  BlockId block_ = 0;
  std::map<std::pair<ValueId, ValueId>, uint32_t> firstConstants_;
};

}  // namespace

void splitAddresses(Kernel& kernel) { Splitter(kernel).run(); }

}  // namespace zeppole::pass
