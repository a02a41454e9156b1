// Constant folding and algebra, for the builder and the simplifier alike.
#pragma once

#include <optional>

#include "backend/ir/kernel.h"

namespace zeppole::ir {

// The plain operand that equals the instruction's result, if there is one. Otherwise the
// instruction may have become a simpler one.
std::optional<Operand> fold(const Kernel& kernel, Inst& inst);

// How many low bits of the instruction's result may be set.
unsigned resultBits(const Kernel& kernel, const Inst& inst);

// A narrow integer view, read from the dword that its own source was extracted from.
std::optional<Operand> viewOfOrigin(const Kernel& kernel, const Operand& view);

}  // namespace zeppole::ir
