// From the machine IR to encoded instructions.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backend/ir/kernel.h"
#include "backend/pass/code.h"
#include "zeppole/device.h"
#include "zeppole/settings.h"

namespace zeppole::pass {

struct Binary {
  std::vector<uint8_t> code;
  std::vector<SymbolUse> symbolUses;
  unsigned width = 0;
  unsigned registers = 0;
  unsigned entryWithLocalIds = 0;  // where a thread starts if it has them already
  unsigned localIdBytes = 0;       // of the per-thread payload
  unsigned spillBytes = 0;         // these two for each thread
  unsigned privateBytes = 0;
  std::string trace;  // the IR after each pass, with Debug::Ir
};

// Throws std::runtime_error for a kernel past the device's limits, and std::logic_error for a
// fault of the compiler's own.
Binary compile(ir::Kernel& kernel, const Device& device, DebugFlags debug);

}  // namespace zeppole::pass
