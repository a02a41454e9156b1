// The registers that a context saves, and the command streamer's ALU, which works on them.
#pragma once

#include <map>

#include "sim/commands/batch.h"

namespace zeppole::sim {

// Where a walker can be stopped.
enum class Preemption : uint8_t { InThread, BetweenGroups, BetweenCommands };

// An engine's own registers go by the offsets of the render engine's.
class Registers {
 public:
  uint32_t read(Batch& batch, uint32_t offset);
  void write(Batch& batch, uint32_t offset, uint32_t value);
  // Runs the instructions of an MI_MATH.
  void calculate(Batch& batch, std::span<const uint32_t> program);

  // GT_MODE can trade alignment of the binding table pointer for reach.
  uint32_t bindingTableShift();
  bool l3HoldsSlm();
  bool barriersServeHullShaders();
  Preemption preemption(const Device& device);
  uint64_t general(uint32_t index);
  void setGeneral(uint32_t index, uint64_t value);

 private:
  uint32_t& at(const Device& device, uint32_t offset);

  std::map<uint32_t, uint32_t> values_;
};

}  // namespace zeppole::sim
