#pragma once

#include <llvm/IR/Constants.h>
#include <llvm/IR/Metadata.h>

#include "backend/front/lower.h"

namespace zeppole::front {

struct PrepareOptions : LowerOptions {
  bool optimize = true;
  bool hugeBuffers = false;
  bool independentProgress = false;  // one sub-group may wait for another
};

// Takes a whole program from Clang's IR to what instruction selection takes: only kernels are left,
// and they call nothing but hardware operations and simple intrinsics. Throws BuildError for
// recursion and for undefined functions.
void prepareModule(llvm::Module& module, const PrepareOptions& options);

// Marks a kernel whose intel_reqd_sub_group_size is not from its source.
inline constexpr llvm::StringRef kAssumedSubGroupSize = "zeppole.assumed-sub-group-size";

// Marks a kernel whose threads hold two sub-groups each.
inline constexpr llvm::StringRef kHalvedSubGroups = "zeppole.halved-sub-groups";

// Marks a kernel whose sub-groups may wait for each other without a barrier.
inline constexpr llvm::StringRef kMaySpin = "zeppole.may-spin";

// Zero for an attribute that the kernel lacks.
inline uint32_t numberAt(const llvm::MDNode* node, unsigned index) {
  if (node == nullptr) return 0;
  return llvm::mdconst::extract<llvm::ConstantInt>(node->getOperand(index))->getZExtValue();
}

inline bool isKernel(const llvm::Function& function) {
  return function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL && !function.isDeclaration();
}

}  // namespace zeppole::front
