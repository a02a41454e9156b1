// Value numbering with folding, in block order. A loop's phi proves trivial only once its latch has
// been seen, and then the walk repeats.
#include "backend/ir/fold.h"
#include "backend/pass/passes.h"
#include "backend/pass/value_table.h"

namespace zeppole::pass {
namespace {

using namespace ir;

class Simplifier {
 public:
  explicit Simplifier(Kernel& kernel) : kernel_(kernel), replacement_(kernel.values.size()) {}

  void run() {
    bool again = true;
    while (again) {
      ValueTable table(kernel_.values.size());
      for (Block& block : kernel_.blocks) {
        removeTrivialPhis(block);
        std::erase_if(block.insts, [&](Inst* inst) { return isRedundant(*inst, table); });
      }
      again = false;
      for (Block& block : kernel_.blocks) again |= removeTrivialPhis(block);
    }
  }

 private:
  void update(Operand& operand) const {
    while (operand.isValue() && !replacement_[operand.id].isNone()) {
      operand = operand.withSource(replacement_[operand.id]);
    }
  }

  bool removeTrivialPhis(Block& block) {
    for (Phi& phi : block.phis) {
      for (Operand& source : phi.sources) update(source);
    }
    return std::erase_if(block.phis, [&](const Phi& phi) { return isTrivial(phi); }) != 0;
  }

  bool isTrivial(const Phi& phi) {
    Operand only;
    for (const Operand& source : phi.sources) {
      if (source.sameSource(phi.result) || source.sameSource(only)) continue;
      if (!only.isNone()) return false;
      only = source;
    }
    replacement_[phi.result.id] = only.isNone() ? kFalse : only;
    return true;
  }

  bool isRedundant(Inst& inst, ValueTable& table) {
    for (Operand& source : inst.sources()) update(source);
    if (!info(inst.op).isPure()) return false;
    const ValueId id = inst.result.id;
    if (const auto folded = fold(kernel_, inst)) {
      replacement_[id] = *folded;
      return true;
    }
    ValueInfo& result = kernel_.values[id];
    result.bits = std::min<unsigned>(result.bits, resultBits(kernel_, inst));

    const Inst*& twin = table.cellFor(inst);
    if (twin != nullptr) {
      const BlockId home = kernel_.values[twin->result.id].block;
      // Comparing again costs no more than bringing the old truth value back into a flag.
      if (inst.op == Op::Compare ? home == result.block : kernel_.dominates(home, result.block)) {
        replacement_[id] = twin->result.plain();
        return true;
      }
    }
    twin = &inst;
    return false;
  }

  Kernel& kernel_;
  std::vector<Operand> replacement_;
};

}  // namespace

void simplify(Kernel& kernel) { Simplifier(kernel).run(); }

}  // namespace zeppole::pass
