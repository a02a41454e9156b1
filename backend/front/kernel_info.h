#pragma once

#include "backend/zebin/program.h"

namespace llvm {
class Function;
}

namespace zeppole::front {

// Fills in what the source says of a kernel: its arguments and its attributes.
void describeKernel(const llvm::Function& function, zebin::Kernel& kernel);

}  // namespace zeppole::front
