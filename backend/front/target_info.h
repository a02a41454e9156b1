// What LLVM's passes need to know about the execution units.
#pragma once

#include <llvm/Analysis/TargetTransformInfo.h>

namespace zeppole::front {

enum AddressSpace : unsigned { kPrivate, kGlobal, kConstant, kLocal, kGeneric };

llvm::TargetIRAnalysis targetAnalysis();

}  // namespace zeppole::front
