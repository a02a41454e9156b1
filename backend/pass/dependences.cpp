#include "backend/pass/dependences.h"

namespace zeppole::pass {
namespace {

using namespace ir;

enum : unsigned { kPrivate, kLocal, kGlobal, kFirstRestricted };

unsigned memoryOf(const Access& access) {
  if (access.space == Space::Private) return kPrivate;
  if (access.space == Space::Local) return kLocal;
  return access.restricted ? kFirstRestricted + access.surface : kGlobal;
}

bool writes(const Inst& inst) { return info(inst.op).has(kEffect) || inst.access.isVolatile; }
bool ordersAll(const Inst& inst) { return inst.op == Op::Fence || inst.op == Op::Barrier; }

}  // namespace

bool mayConflict(const Inst& a, const Inst& b) {
  if (a.access.invariant || b.access.invariant) return false;
  return ordersAll(a) || ordersAll(b) ||
         (memoryOf(a.access) == memoryOf(b.access) && (writes(a) || writes(b)));
}

void Dependences::build(BlockId block) {
  edges_.clear();
  first_.assign(1, 0);
  memories_.assign(kFirstRestricted, {});
  lastBarrier_ = -1;
  uint32_t node = 0;
  for (const Inst* inst : kernel_.blocks[block].insts) {
    for (const Operand& source : inst->sources()) {
      if (source.isValue() && kernel_.defOf(source) != nullptr &&
          kernel_.values[source.id].block == block) {
        edges_.push_back({nodeOf_[source.id], true});
      }
    }
    if (info(inst->op).has(kMessage)) orderAccess(*inst, node);
    for (unsigned i = 0; i < inst->resultCount; ++i) nodeOf_[inst->resultId(i)] = node;
    first_.push_back(edges_.size());
    ++node;
  }
}

void Dependences::orderAccess(const Inst& inst, uint32_t node) {
  if (ordersAll(inst)) {
    for (unsigned i = kLocal; i < memories_.size(); ++i) order(memories_[i], node, true);
    lastBarrier_ = static_cast<int32_t>(node);
  } else if (!inst.access.invariant) {
    const unsigned index = memoryOf(inst.access);
    if (index >= memories_.size()) memories_.resize(index + 1, {lastBarrier_});
    order(memories_[index], node, writes(inst));
  }
}

void Dependences::order(Memory& memory, uint32_t node, bool isWrite) {
  if (memory.lastWrite >= 0) edges_.push_back({static_cast<uint32_t>(memory.lastWrite)});
  if (!isWrite) {
    memory.readsSince.push_back(node);
    return;
  }
  for (uint32_t read : memory.readsSince) edges_.push_back({read});
  memory.readsSince.clear();
  memory.lastWrite = static_cast<int32_t>(node);
}

}  // namespace zeppole::pass
