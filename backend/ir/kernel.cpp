#include "backend/ir/kernel.h"

#include <algorithm>
#include <bit>

namespace zeppole::ir {

Inst* Kernel::create(const Inst& inst, BlockId block) {
  Inst* created = keep(inst);
  if (inst.resultCount == 0) return created;
  created->result = value(values.size()).as(inst.result.type);
  for (unsigned i = 0; i < inst.resultCount; ++i) values.push_back({created, block});
  return created;
}

ValueId Kernel::createValue(BlockId block) {
  values.push_back({nullptr, block});
  return values.size() - 1;
}

void Kernel::addEdge(BlockId from, BlockId to) {
  blocks[from].edges.push_back({to, static_cast<unsigned>(blocks[to].preds.size())});
  blocks[to].preds.push_back(from);
}

void Kernel::analyseControlFlow() {
  const BlockId count = blocks.size();
  loops.assign(1, {.latch = count - 1});
  LoopId current = 0;
  for (BlockId id = 0; id < count; ++id) {
    Block& block = blocks[id];
    while (!loops[current].contains(id)) current = loops[current].parent;
    BlockId dominator = id;
    for (BlockId pred : block.preds) {
      if (pred >= id) {
        loops.push_back({id, pred, current, loops[current].depth + 1});
        current = loops.size() - 1;
        continue;
      }
      if (dominator == id) dominator = pred;
      while (dominator != pred) {
        BlockId& later = dominator > pred ? dominator : pred;
        later = blocks[later].dominator;
      }
    }
    block.dominator = dominator == id ? 0 : dominator;
    block.loop = current;
  }

  // Numbers the dominator tree so that each subtree is a range.
  subtrees_.assign(count, {});
  for (BlockId id = count - 1; id > 0; --id) {
    subtrees_[blocks[id].dominator].size += subtrees_[id].size;
  }
  std::vector<uint32_t> used(count, 1);
  for (BlockId id = 1; id < count; ++id) {
    const BlockId parent = blocks[id].dominator;
    subtrees_[id].first = subtrees_[parent].first + used[parent];
    used[parent] += subtrees_[id].size;
  }
}

bool Kernel::dominates(BlockId first, BlockId second) const {
  return subtrees_[second].first - subtrees_[first].first < subtrees_[first].size;
}

unsigned Kernel::bitsOf(const Operand& operand) const {
  if (operand.isImmediate()) return std::bit_width(operand.id);
  if (operand.hasModifier()) return 32;
  if (operand.kind == Kind::LocalId) return kLocalIdBits;
  const unsigned size = 8 * isa::sizeOf(operand.type);
  const unsigned known = std::max(values[operand.id].bits - 8 * operand.byte, 0);
  if (known < size) return known;
  return isa::isSigned(operand.type) ? 32 : size;
}

void Kernel::replaceUses(const std::vector<Operand>& replacements) {
  forEachUse([&](Operand& operand, BlockId) {
    if (operand.id < replacements.size() && !replacements[operand.id].isNone()) {
      operand = operand.withSource(replacements[operand.id].plain());
    }
  });
}

std::vector<uint32_t> Kernel::countUses() const {
  std::vector<uint32_t> uses(values.size());
  forEachUse([&](const Operand& operand, BlockId) { ++uses[operand.id]; });
  return uses;
}

}  // namespace zeppole::ir
