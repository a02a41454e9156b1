// Marks from the effects backward, so that dead cycles through phis go too.
#include "backend/pass/passes.h"

namespace zeppole::pass {

using namespace ir;

void removeDeadCode(Kernel& kernel) {
  std::vector<bool> needed(kernel.values.size());
  std::vector<const Phi*> phiOf(kernel.values.size());
  std::vector<ValueId> work;
  const auto need = [&](std::span<const Operand> sources) {
    for (const Operand& source : sources) {
      if (!source.isValue() || needed[source.id]) continue;
      needed[source.id] = true;
      work.push_back(source.id);
    }
  };
  const auto hasEffect = [](const Inst& inst) {
    return info(inst.op).has(kEffect) || inst.access.isVolatile;
  };

  for (const Block& block : kernel.blocks) {
    for (const Phi& phi : block.phis) phiOf[phi.result.id] = &phi;
    for (const Inst* inst : block.insts) {
      if (hasEffect(*inst)) need(inst->sources());
    }
  }
  while (!work.empty()) {
    const ValueId id = work.back();
    work.pop_back();
    const Inst* def = kernel.values[id].def;
    need(def != nullptr ? def->sources() : phiOf[id]->sources);
  }

  for (Block& block : kernel.blocks) {
    std::erase_if(block.phis, [&](const Phi& phi) { return !needed[phi.result.id]; });
    std::erase_if(block.insts, [&](Inst* inst) {
      unsigned count = inst->resultCount;
      while (count != 0 && !needed[inst->resultId(count - 1)]) --count;
      if (inst->op == Op::Atomic && count == 0) {
        inst->resultCount = 0;
        inst->result = {};
      }
      if (hasEffect(*inst)) return false;
      inst->resultCount = count;
      return count == 0;
    });
  }
}

}  // namespace zeppole::pass
