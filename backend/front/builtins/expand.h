#pragma once

namespace llvm {
class Function;
class IRBuilderBase;
class Type;
class Value;
}  // namespace llvm

namespace zeppole::front {

// Replaces each call of an OpenCL builtin by plain IR, or by calls of scalar library functions.
// Calls of other undefined functions stay.
void expandBuiltins(llvm::Function& function, bool relaxedMath);

// An image or a sampler, for functions that take it as a pointer.
llvm::Value* handleAsPointer(llvm::IRBuilderBase& builder, llvm::Value* object,
                             llvm::Type* pointer);

// Numbers the images and samplers in a kernel whose calls are inlined. Returns whether it has any.
bool resolveHandles(llvm::Function& kernel);

}  // namespace zeppole::front
