// What LLVM's passes need to know about the execution units.
#pragma once

#include <llvm/Analysis/TargetTransformInfo.h>

#include "backend/front/address_space.h"

namespace zeppole::front {

llvm::TargetIRAnalysis targetAnalysis();

}  // namespace zeppole::front
