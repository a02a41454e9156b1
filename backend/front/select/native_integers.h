// Which 64-bit integer operations use the hardware's own. Those work in wide registers, and moving
// a value in or out costs as much as two of them, so only chains gain.
#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Function.h>

namespace zeppole::front {

llvm::DenseSet<const llvm::Value*> chooseNativeIntegers(const llvm::Function& function);

}  // namespace zeppole::front
