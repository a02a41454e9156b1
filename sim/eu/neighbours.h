// Errata that concern an instruction and the ones before it in memory. They are warnings, since
// Intel's and Mesa's compilers each heed only some of them.
#pragma once

#include <span>

#include "sim/eu/kernel.h"

namespace zeppole::sim {

void checkNeighbours(Context& context, std::span<const Instruction> instructions);

}  // namespace zeppole::sim
