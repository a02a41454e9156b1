#pragma once

#include "backend/front/lower.h"

namespace zeppole::front {

struct PrepareOptions : LowerOptions {
  bool optimize = true;
};

// Takes a whole program from Clang's IR to what instruction selection takes: only kernels are left,
// and they call nothing but hardware operations and simple intrinsics. Throws BuildError for
// recursion and for undefined functions.
void prepareModule(llvm::Module& module, const PrepareOptions& options);

inline bool isKernel(const llvm::Function& function) {
  return function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL && !function.isDeclaration();
}

}  // namespace zeppole::front
