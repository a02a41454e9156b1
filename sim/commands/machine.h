// What surrounds a command streamer: the execution units, a clock, and whoever hears of faults.
#pragma once

#include "sim/commands/rules.h"
#include "sim/eu/dispatch.h"
#include "zeppole/device.h"

namespace zeppole::sim {

struct Report {
  std::string rule;
  Severity severity;
  std::string place;  // the same each time that this fault recurs
  std::string text;
};

class Machine {
 public:
  Machine(const Device& gpu, bool runKernels) : device(gpu), runsKernels(runKernels) {}
  virtual ~Machine() = default;

  virtual Outcome run(const Launch& launch, const AddressSpace& memory) = 0;
  virtual uint64_t nanoseconds() const = 0;
  // `kernel` is empty for a launch that was skipped.
  virtual void count(std::string_view kernel, const Counters& counters) = 0;
  virtual void report(const Report& report) = 0;
  virtual void trace(std::string_view /*command*/, std::span<const uint32_t> /*dwords*/) {}

  uint64_t timestamp() const {
    const auto ticks = static_cast<__uint128_t>(nanoseconds()) * device.timestampHz / 1'000'000'000;
    return static_cast<uint64_t>(ticks) & (~0ULL >> (64 - device.timestampBits));
  }

  const Device& device;
  const bool runsKernels;
};

}  // namespace zeppole::sim
