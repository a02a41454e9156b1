// Lays out the module's constant and global variables in the Zebin's data segments.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include "backend/zebin/program.h"

namespace llvm {
class GlobalVariable;
class Module;
}  // namespace llvm

namespace zeppole::front {

// Indices into Program::symbols.
using SymbolTable = llvm::DenseMap<const llvm::GlobalVariable*, uint32_t>;

SymbolTable layOutData(const llvm::Module& module, zebin::Program& program);

}  // namespace zeppole::front
