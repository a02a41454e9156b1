// LLVM has hoisted what it could see. This is for the constants and address parts that selection
// and lowering have made since, which are cheap to keep: eight share a register.
#include "backend/pass/passes.h"
#include "backend/pass/value_table.h"

namespace zeppole::pass {
namespace {

using namespace ir;

constexpr unsigned kMostHoistedFromNest = 64;

// The outermost loop around the instruction that defines none of its sources, or 0.
LoopId invariantLoop(const Kernel& kernel, const Inst& inst, BlockId block) {
  LoopId found = 0;
  for (LoopId id = kernel.blocks[block].loop; id != 0; id = kernel.loops[id].parent) {
    for (const Operand& source : inst.sources()) {
      if (source.isValue() && kernel.loops[id].contains(kernel.values[source.id].block)) {
        return found;
      }
    }
    found = id;
  }
  return found;
}

}  // namespace

void hoistUniformCode(Kernel& kernel) {
  if (kernel.loops.size() == 1) return;
  ValueTable table(kernel.values.size());
  std::vector<Operand> replacement(kernel.values.size());
  const auto update = [&](Operand& operand, BlockId) {
    if (operand.isValue() && !replacement[operand.id].isNone()) {
      operand.id = replacement[operand.id].id;
    }
  };

  unsigned hoisted = 0;
  for (BlockId id = 0; id < kernel.blocks.size(); ++id) {
    if (kernel.blocks[id].loop == 0) {
      hoisted = 0;
      continue;
    }
    std::erase_if(kernel.blocks[id].insts, [&](Inst* inst) {
      if (!inst->uniform || !info(inst->op).isPure() || inst->op == Op::Compare) return false;
      for (Operand& source : inst->sources()) update(source, id);
      const LoopId loop = invariantLoop(kernel, *inst, id);
      if (loop == 0) return false;
      const BlockId before = kernel.loops[loop].header - 1;
      const Inst*& twin = table.cellFor(*inst);
      if (twin != nullptr && kernel.values[twin->result.id].block == before) {
        replacement[inst->result.id] = twin->result;
        return true;
      }
      if (hoisted == kMostHoistedFromNest) return false;
      ++hoisted;
      twin = inst;
      kernel.values[inst->result.id].block = before;
      std::vector<Inst*>& insts = kernel.blocks[before].insts;
      insts.insert(insts.end() - 1, inst);
      return true;
    });
  }
  kernel.forEachUse(update);
}

}  // namespace zeppole::pass
