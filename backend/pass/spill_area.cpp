#include "backend/pass/spill_area.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>

#include "backend/pass/parallel_copy.h"

namespace zeppole::pass {

using namespace ir;

bool SpillArea::needsStore(ValueId id, BlockId block) {
  if (kernel_.loopOf(kernel_.values[id].block).depth <= kernel_.loopOf(block).depth) {
    storedAtDefinition_[id] = true;
  }
  return !storedAtDefinition_[id];
}

void SpillArea::insertStores() {
  std::erase_if(definitions_,
                [&](const Definition& born) { return !storedAtDefinition_[born.id]; });
  for (auto next = definitions_.begin(); next != definitions_.end();) {
    const BlockId block = kernel_.values[next->id].block;
    std::vector<Inst*>& insts = kernel_.blocks[block].insts;
    const std::vector<Inst*> old = std::exchange(insts, {});
    for (size_t index = 0; index < old.size(); ++index) {
      for (; next != definitions_.end() && kernel_.values[next->id].block == block &&
             next->index == index;
           ++next) {
        insts.push_back(kernel_.keep(makeCopy(placeOf(next->id), next->location)));
      }
      insts.push_back(old[index]);
    }
  }
}

unsigned SpillArea::finish() {
  insertStores();
  std::vector<Operand*> uses;
  const auto collect = [&](Inst& inst) {
    if (inst.result.kind == Kind::Memory) uses.push_back(&inst.result);
    if (inst.source[0].kind == Kind::Memory) uses.push_back(inst.source.data());
  };
  for (Block& block : kernel_.blocks) {
    for (Inst* inst : block.insts) collect(*inst);
    for (Edge& edge : block.edges) std::ranges::for_each(edge.laneCopies, collect);
  }

  const auto rangeOf = [&](ValueId id) {
    return id == spare().id ? Range{.begin = 0, .end = ~0U} : ranges_.of[id];
  };
  std::ranges::sort(uses, {},
                    [&](const Operand* use) { return std::pair(rangeOf(use->id).begin, use->id); });
  using Tenancy = std::pair<Position, uint32_t>;  // its end, and the place
  std::priority_queue<Tenancy, std::vector<Tenancy>, std::greater<>> tenants;
  ValueId current = ~0U;
  uint32_t place = 0;
  for (Operand* use : uses) {
    if (std::exchange(current, use->id) != use->id) {
      const Range range = rangeOf(use->id);
      place = tenants.size();
      if (!tenants.empty() && tenants.top().first < range.begin) {
        place = tenants.top().second;
        tenants.pop();
      }
      tenants.emplace(range.end, place);
    }
    use->id = place;
  }
  return tenants.size();
}

}  // namespace zeppole::pass
