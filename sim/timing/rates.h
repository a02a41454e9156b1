// The constants of the timing model, in GPU cycles. docs/simulator-timing.md gives their sources.
#pragma once

#include <cstdint>

namespace zeppole {
struct Device;
}

namespace zeppole::sim {

struct Rates {
  // From issue to result, for one register of lanes.
  uint32_t aluLatency, accumulatorLatency, flagLatency, dotProductLatency, mathLatency;
  uint32_t mathLanesPerCycle, integerDivideCycles;
  uint32_t branchCycles, jumpCycles, barrierLatency;
  uint32_t payloadLatency, localLatency, dataLatency, samplerLatency;
  // What a miss adds to dataLatency.
  uint32_t llcLatency, memoryLatency;

  // Of one dual subslice.
  double cyclesPerLine, cyclesPerBankRound, cyclesPerPayloadRegister, cyclesPerTexel;
  uint32_t localMemoryBytes;

  // Of the whole GPU.
  double llcBytesPerCycle, memoryBytesPerCycle;
  uint32_t llcBytes;
};

const Rates& ratesOf(const Device& device);

}  // namespace zeppole::sim
