#pragma once

#include "src/gpu/gpu.h"

namespace zeppole::gpu {

// Nanoseconds on the one time base of the host timer, the device timer and profiling.
uint64_t now();

// Turns GPU timestamps into that time base.
class Clock {
 public:
  explicit Clock(const Gpu& gpu) : gpu_(gpu) {}

  uint64_t toNanoseconds(uint64_t ticks);
  int64_t between(uint64_t fromTicks, uint64_t toTicks) const;

 private:
  const Gpu& gpu_;
  uint64_t sampleTicks_ = 0;
  uint64_t sampleTime_ = 0;
};

}  // namespace zeppole::gpu
