// The timing model. Each thread, or fused pair, keeps a clock as if it ran alone, and notes what it
// asks of the units that it shares. A launch then takes as long as its busiest unit, or as its
// waves of resident threads, whichever is longer. Nothing depends on how the host ordered the work.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "sim/eu/dispatch.h"
#include "sim/timing/rates.h"
#include "sim/timing/schedule.h"

namespace zeppole::sim {

// What one message asks of the units outside the EU.
struct Traffic {
  uint32_t lines = 0;       // Of 64 bytes, through the data port.
  uint32_t bankRounds = 0;  // Of local memory, each reading one dword from every bank.
  uint32_t texels = 0;
  uint32_t registers = 0;  // Of payload and response.
};

// `bytes` at each of the offsets that `lanes` picks.
uint32_t countLines(std::span<const uint64_t> offsets, uint32_t lanes, unsigned bytes);
uint32_t countBankRounds(std::span<const uint64_t> offsets, uint32_t lanes, unsigned bytes,
                         unsigned banks);

// Sums over a launch.
struct Demand {
  UnitCycles<uint64_t> busy{};
  uint64_t lines = 0, bankRounds = 0, texels = 0, registers = 0;
  uint64_t groupCycles = 0, longestGroup = 0;
  uint64_t stallsOnMemory = 0;
  uint64_t pairs = 0;

  void add(const Traffic& traffic);
  Demand& operator+=(const Demand& other);
};

// The cycles that the shared units spend on a message.
uint32_t serviceCycles(const Rates& rates, const Traffic& traffic);

// For each token, the service that the thread's latest message with it took.
using ServiceTimes = std::array<uint16_t, kTokens>;

class Clock {
 public:
  uint64_t now() const { return now_; }
  void waitUntil(uint64_t time) { now_ = std::max(now_, time); }

  // The messages of the two threads are served one after the other.
  void run(const Schedule& schedule, const ServiceTimes& first, const ServiceTimes& second,
           Demand& demand);

 private:
  uint64_t now_ = 0;
  uint64_t portFree_ = 0;
  std::array<uint64_t, kTokens> sourcesRead_{};
  std::array<uint64_t, kTokens> resultWritten_{};
  uint32_t canMiss_ = 0;
};

uint64_t modelCycles(const Device& device, const Launch& launch, uint64_t groups,
                     const Demand& demand, uint64_t footprint);

}  // namespace zeppole::sim
