// Our own passes over a kernel's memory accesses. Each returns whether it changed anything, and
// none changes the control flow.
#pragma once

#include <llvm/IR/Function.h>

namespace llvm {
class AAResults;
class DominatorTree;
class LoopInfo;
}  // namespace llvm

namespace zeppole::front {

// Small private arrays with variable indices become single variables, which SROA can then put in
// registers: a few selects cost less than a message to scratch memory.
bool splitPrivateArrays(llvm::Function& kernel);

// An argument whose accesses SPIR-V's alias scopes keep apart from all others becomes `restrict`,
// which is what the back end understands.
bool restrictByScopes(llvm::Function& kernel);

// Neighbouring loads, or stores, of one block become one message.
bool mergeAccesses(llvm::Function& kernel, llvm::AAResults& aliases, bool hugeBuffers);

// An address becomes one addition, to an earlier address or to itself in the loop's last round.
bool reduceAddresses(llvm::Function& kernel, llvm::DominatorTree& dominators, llvm::LoopInfo& loops,
                     bool hugeBuffers);

}  // namespace zeppole::front
