#pragma once

#include <llvm/IR/Function.h>

namespace zeppole::front {

struct LowerOptions {
  bool relaxedMath = false;
  bool exactDivideSqrt = false;
};

// Rewrites what instruction selection does not take into simpler instructions, or into calls of
// the library. Returns whether anything changed.
bool lowerInstructions(llvm::Function& function, const LowerOptions& options);

// Turns memcpy, memmove and memset into loads and stores.
bool lowerMemoryIntrinsics(llvm::Function& function);

}  // namespace zeppole::front
