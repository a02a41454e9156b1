// Which kernel argument or variable each global pointer is derived from.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Function.h>

namespace zeppole::front {

class Origins {
 public:
  struct Usage {
    bool written = false;
    bool needsAddress = false;  // a derived pointer is compared, stored, or mixed with others
    bool escapes = false;       // the memory may also be reached by a pointer with no origin
  };

  explicit Origins(const llvm::Function& kernel);

  // An Argument, a GlobalVariable, or null if there may be several.
  const llvm::Value* of(const llvm::Value* pointer) const;
  Usage usageOf(const llvm::Value* origin) const { return usage_.lookup(origin); }

 private:
  bool update(const llvm::Instruction& inst);
  void noteUse(const llvm::Use& use);

  llvm::DenseMap<const llvm::Value*, const llvm::Value*> origins_;  // of instructions
  llvm::DenseMap<const llvm::Value*, Usage> usage_;
};

// The lanes of one message must agree on address bits 47:32 (PRM 14). A buffer below 4 GiB lies in
// one such window; any other access becomes a loop over the windows that its lanes use.
void loopOverAddressWindows(llvm::Function& kernel, bool hugeBuffers);

}  // namespace zeppole::front
