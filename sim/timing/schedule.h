// When a block's instructions issue, if the thread has its EU to itself.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/eu/waits.h"
#include "sim/timing/rates.h"

namespace zeppole::sim {

struct Instruction;

// The cycles that each unit of an EU is busy for: the pipes by PipeIndex, then the systolic array.
inline constexpr unsigned kSystolicUnit = kPipes;
template <class Count>
using UnitCycles = std::array<Count, kPipes + 1>;

// Everything that is known before the block runs. Only waits for tokens are left to the clock.
struct Schedule {
  // An instruction that waits for tokens or takes one.
  struct Event {
    uint32_t delay = 0;  // Since the event before.
    uint32_t waitSources = 0;
    uint32_t waitResults = 0;
    bool takesToken = false;
    bool isMessage = false;
    bool canMiss = false;
    uint8_t token = 0;
    uint16_t sourceLatency = 0;
    uint16_t resultLatency = 0;
  };

  std::vector<Event> events;
  uint32_t tail = 0;  // After the last event.
  UnitCycles<uint32_t> busy{};
};

Schedule scheduleOf(const Device& device, const Rates& rates,
                    std::span<const Instruction> instructions);

}  // namespace zeppole::sim
