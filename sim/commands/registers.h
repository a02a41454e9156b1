// The registers that a context saves, and the command streamer's ALU, which works on them.
#pragma once

#include <map>

#include "sim/commands/batch.h"

namespace zeppole::sim {

class Registers {
 public:
  uint32_t read(Batch& batch, uint32_t offset);
  void write(Batch& batch, uint32_t offset, uint32_t value);
  // Runs the instructions of an MI_MATH.
  void calculate(Batch& batch, std::span<const uint32_t> program);

  // GT_MODE can trade alignment of the binding table pointer for reach.
  uint32_t bindingTableShift();
  uint64_t general(uint32_t index);
  void setGeneral(uint32_t index, uint64_t value);

 private:
  std::map<uint32_t, uint32_t> values_;
};

}  // namespace zeppole::sim
