#pragma once

#include "backend/zebin/program.h"
#include "zeppole/device.h"

namespace llvm {
class Function;
}

namespace zeppole::front {

// Fills in what the source says of a kernel: its arguments and its attributes.
void describeKernel(const llvm::Function& function, const Device& device, zebin::Kernel& kernel);

}  // namespace zeppole::front
