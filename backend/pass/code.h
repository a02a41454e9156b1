// A kernel as machine instructions, not yet encoded. Jump targets are instruction indices.
#pragma once

#include <cstdint>
#include <vector>

#include "backend/isa/inst.h"

namespace zeppole::pass {

// An immediate that the loader replaces by half of a symbol's address.
struct SymbolUse {
  uint32_t position = 0;  // an instruction index; after encoding, the byte of the immediate
  uint32_t symbol = 0;
  int32_t addend = 0;
  bool high = false;
};

struct Code {
  std::vector<isa::Inst> insts;
  std::vector<bool> mayRunEmpty;  // for each instruction: all its lanes may be off
  std::vector<SymbolUse> symbolUses;
};

}  // namespace zeppole::pass
