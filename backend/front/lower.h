#pragma once

#include "backend/front/builtins/emit.h"
#include "zeppole/device.h"

namespace zeppole::front {

struct LowerOptions {
  const Device& device;
  bool relaxedMath = false;
  bool exactDivideSqrt = false;
};

// Rewrites what instruction selection does not take into simpler instructions, or into calls of
// the library. Returns whether anything changed.
bool lowerInstructions(llvm::Function& function, const LowerOptions& options);

// Turns memcpy, memmove and memset into loads and stores.
bool lowerMemoryIntrinsics(llvm::Function& function);

// What replaces an operation on doubles; null for any other instruction, and for one that `native`
// doubles have.
llvm::Value* lowerDouble(Builder& builder, llvm::Instruction& inst, bool native);

// Afterwards no access goes through a generic pointer, and no atomic is private or on floats.
void lowerPointersAndAtomics(llvm::Function& kernel);

// Makes each half of a thread of 16 lanes a sub-group. The halves cannot wait for each other.
inline constexpr unsigned kHalfThread = 8;
void halveSubGroups(llvm::Function& kernel);

// Local memory has no 64-bit atomics, so these take a lock. No optimisation may follow.
void lockLongLocalAtomics(llvm::Function& kernel);

}  // namespace zeppole::front
