// A message returns whole registers, so a loaded scalar takes the room of eight until it is copied.
#include <utility>

#include "backend/ir/builder.h"
#include "backend/pass/passes.h"
#include "backend/pass/ranges.h"

namespace zeppole::pass {

using namespace ir;

void packScalarLoads(Kernel& kernel) {
  constexpr Position kShortLife = 2 * 48;
  const Ranges ranges(kernel);
  std::vector<Operand> copyOf(kernel.values.size());
  Builder builder(kernel);
  const Inst* previous = nullptr;
  bool any = false;
  // A load is never the last of its block, so its copies can stand before what follows it.
  rewriteBlocks(builder, [&](const Inst& next) {
    const Inst* load = std::exchange(previous, &next);
    if (load == nullptr || load->op != Op::Load || !load->uniform) return;
    if (resultStride(*load) == 1 && load->resultCount >= 4) return;
    for (unsigned i = 0; i < load->resultCount; ++i) {
      const Range& range = ranges.of[load->resultId(i)];
      if (range.end - range.begin <= kShortLife) continue;
      Inst copy(Op::Mov, Type::UD, {value(load->resultId(i))});
      copy.resultCount = 1;
      copyOf[load->resultId(i)] = builder.append(copy)->result;
      any = true;
    }
  });
  if (!any) return;
  kernel.forEachUse([&](Operand& operand, BlockId) {
    if (operand.id >= copyOf.size() || copyOf[operand.id].isNone()) return;
    const Operand copy = copyOf[operand.id];
    if (&operand != kernel.defOf(copy)->source.data()) operand.id = copy.id;
  });
}

}  // namespace zeppole::pass
