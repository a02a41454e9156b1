#pragma once

namespace llvm {
class Function;
}

namespace zeppole::front {

// Replaces each call of an OpenCL builtin by plain IR, or by calls of scalar library functions.
// Calls of other undefined functions stay.
void expandBuiltins(llvm::Function& function, bool relaxedMath);

// Numbers the images and samplers in a kernel whose calls are inlined. Returns whether it has any.
bool resolveHandles(llvm::Function& kernel);

}  // namespace zeppole::front
