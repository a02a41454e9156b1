#pragma once

namespace llvm {
class Function;
}

namespace zeppole::front {

// Replaces each call of an OpenCL builtin by plain IR, or by calls of scalar library functions.
// Calls of other undefined functions stay.
void expandBuiltins(llvm::Function& function, bool relaxedMath);

}  // namespace zeppole::front
