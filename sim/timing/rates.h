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
  uint32_t systolicLatency;
  uint32_t mathLanesPerCycle, integerDivideCycles;
  double doubleCyclesPerLane;
  // With two pipes of half the width, an EU has its full rate only with two threads.
  bool halfWidthPipes;
  uint32_t branchCycles, jumpCycles, barrierLatency;
  uint32_t payloadLatency, localLatency, dataLatency, samplerLatency;
  // What a miss adds to dataLatency.
  uint32_t farLatency, memoryLatency;

  // Of one subslice.
  double cyclesPerLine, cyclesPerBankRound, cyclesPerPayloadRegister, cyclesPerTexel;
  uint32_t localBanks;

  // Of the whole GPU. The near cache is L3 and the far one the CPU's; with the load/store cache,
  // they are all the L1 caches together, and L3.
  double farBytesPerCycle, memoryBytesPerCycle;
  uint32_t nearBytes, farBytes;
};

Rates ratesOf(const Device& device);

}  // namespace zeppole::sim
