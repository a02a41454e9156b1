// What surrounds a command streamer: the execution units, a clock, and whoever hears of faults.
#pragma once

#include <bit>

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

// Numbered as i915 and xe do.
enum class EngineClass : uint8_t { Render, Copy, Video, VideoEnhance, Compute };

// Where a batch runs, and how long the kernel driver lets it take there.
struct Engine {
  EngineClass kind = EngineClass::Render;
  uint32_t batchMilliseconds = 0;             // 0 for no limit
  uint32_t preemptionMilliseconds = 0;        // to yield in, once it is asked to
  const std::atomic<bool>* cancel = nullptr;  // once set, a running kernel is abandoned
};

// The units that are turned on. A fused part lacks its first subslice, so that their numbers have a
// gap; before Gen11, where subslices may differ, its last one also lacks an EU.
struct Units {
  Units(const Device& device, bool fused)
      : subsliceMask(~0U >> (32 - device.topology.subslices()) & ~uint32_t{fused}),
        mostEus(device.topology.eusPerSubslice),
        fewestEus(mostEus - (fused && device.isa < IsaFamily::Gen11)) {}

  uint32_t eusIn(uint32_t subslice) const {
    if (!(uint64_t{subsliceMask} >> subslice & 1)) return 0;
    return subsliceMask >> subslice == 1 ? fewestEus : mostEus;
  }
  uint32_t eus() const { return (std::popcount(subsliceMask) - 1) * mostEus + fewestEus; }

  uint32_t subsliceMask, mostEus, fewestEus;
};

class Machine {
 public:
  Machine(const Device& gpu, bool runKernels, bool fused = false)
      : device(gpu), units(gpu, fused), runsKernels(runKernels) {}
  virtual ~Machine() = default;

  virtual Outcome run(const Launch& launch, const AddressSpace& memory) = 0;
  virtual uint64_t nanoseconds() const = 0;
  // How many times slower than modelled the watchdog takes kernels to be.
  virtual uint64_t slowdown() const { return 1; }
  // `kernel` is empty for a launch that was skipped.
  virtual void count(std::string_view kernel, const Counters& counters) = 0;
  virtual void report(const Report& report) = 0;
  virtual void trace(std::string_view /*command*/, std::span<const uint32_t> /*dwords*/) {}

  uint64_t timestamp() const {
    const auto ticks = static_cast<__uint128_t>(nanoseconds()) * device.timestampHz / 1'000'000'000;
    return static_cast<uint64_t>(ticks) & (~0ULL >> (64 - device.timestampBits));
  }

  const Device& device;
  const Units units;
  const bool runsKernels;
};

}  // namespace zeppole::sim
