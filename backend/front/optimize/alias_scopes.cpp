#include <llvm/Analysis/ScopedNoAliasAA.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <set>

#include "backend/front/address_space.h"
#include "backend/front/optimize/memory.h"

namespace zeppole::front {
namespace {

using namespace llvm;

struct Access {
  const Value* buffer;
  const MDNode* scopes;
  const MDNode* apartFrom;
  bool writes;
  auto operator<=>(const Access&) const = default;
};

// Each kind of access to global memory. None if the kernel touches it in any other way.
std::set<Access> globalAccesses(const Function& kernel) {
  std::set<Access> accesses;
  for (const Instruction& inst : instructions(kernel)) {
    if (!inst.mayReadOrWriteMemory() || inst.isLifetimeStartOrEnd()) continue;
    if (!isa<LoadInst, StoreInst>(inst)) return {};
    if (!is_contained({kGlobal, kGeneric}, getLoadStoreAddressSpace(&inst))) continue;
    const Value* buffer = getUnderlyingObjectAggressive(getLoadStorePointerOperand(&inst));
    if (!isa<Argument>(buffer)) return {};
    accesses.insert({buffer, inst.getMetadata(LLVMContext::MD_alias_scope),
                     inst.getMetadata(LLVMContext::MD_noalias), isa<StoreInst>(inst)});
  }
  return accesses;
}

bool mayConflict(const Access& a, const Access& b) {
  return a.buffer != b.buffer && (a.writes || b.writes) &&
         ScopedNoAliasAAResult::mayAliasInScopes(a.scopes, b.apartFrom) &&
         ScopedNoAliasAAResult::mayAliasInScopes(b.scopes, a.apartFrom);
}

}  // namespace

bool restrictByScopes(Function& kernel) {
  if (none_of(instructions(kernel),
              [](const Instruction& inst) { return inst.hasMetadata(LLVMContext::MD_noalias); }))
    return false;
  const std::set<Access> accesses = globalAccesses(kernel);
  bool changed = false;
  for (Argument& argument : kernel.args()) {
    auto own = make_filter_range(accesses, [&](const Access& a) { return a.buffer == &argument; });
    if (own.empty() || any_of(own, [&](const Access& a) {
          return any_of(accesses, [&](const Access& b) { return mayConflict(a, b); });
        }))
      continue;
    argument.addAttr(Attribute::NoAlias);
    changed = true;
  }
  return changed;
}

}  // namespace zeppole::front
