// The builtins that are written in OpenCL C, in kernels/builtins.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace zeppole::front {

// How many instructions a library function has; 0 if there is none of that name.
unsigned librarySize(llvm::StringRef name);

// Calls a library function or a hardware operation, which stays a declaration for now.
llvm::CallInst* callByName(llvm::IRBuilderBase& builder, llvm::StringRef name, llvm::Type* result,
                           llvm::ArrayRef<llvm::Value*> arguments = {});

// Gives a declaration the attributes that its definition in the library, or the hardware, has.
void describeDeclaration(llvm::Function& function);

// Turns a declaration into the library's definition, with the tables that it needs, and returns
// that. Returns null if the library lacks it.
llvm::Function* loadFromLibrary(llvm::Function& declaration);

inline bool isHardwareOperation(const llvm::Function& function) {
  return function.getName().starts_with("__zep_");
}

}  // namespace zeppole::front
