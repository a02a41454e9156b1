#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>

#include "src/drm/device.h"
#include "zeppole/commands/pipeline.h"
#include "zeppole/device.h"

namespace zeppole::gpu {

using Size3 = std::array<uint32_t, 3>;

constexpr uint64_t alignDown(uint64_t value, uint64_t powerOfTwo) {
  return value & ~(powerOfTwo - 1);
}
constexpr uint64_t alignUp(uint64_t value, uint64_t powerOfTwo) {
  return alignDown(value + powerOfTwo - 1, powerOfTwo);
}
constexpr uint64_t divideUp(uint64_t value, uint64_t divisor) {
  return (value + divisor - 1) / divisor;
}
constexpr uint64_t volume(const auto& size) { return uint64_t{size[0]} * size[1] * size[2]; }

// One GPU in this machine: its row of the table, and what the kernel says about it.
struct Gpu {
  const Device& model;
  std::unique_ptr<drm::Device> node;

  const drm::Properties& properties() const { return node->properties(); }
  uint32_t threads() const { return properties().eus * model.threadsPerEu; }

  // Memory indexed by physical thread id needs a slot for fused-off units too.
  uint32_t threadSlots() const {
    const uint32_t slices = std::max(model.topology.slices, properties().lastSlice + 1);
    return slices * model.scratchSubslicesPerSlice * model.topology.eusPerSubslice *
           model.scratchSlotsPerEu;
  }

  // A work-group must fit the smallest subslice.
  uint32_t threadsPerSubslice(bool largeRegisters) const {
    return properties().fewestEusInSubslice * model.threadsPerEu / (largeRegisters ? 2 : 1);
  }
  uint32_t threadsPerGroup(bool largeRegisters = false) const {
    return std::min(model.maxThreadsPerGroup, threadsPerSubslice(largeRegisters));
  }

  // What a kernel of the narrowest SIMD width can run, unless it needs large registers.
  uint32_t maxGroupSize() const {
    constexpr uint32_t kLargest = 1024;  // what the hardware can make local ids for
    return std::min(kLargest, std::bit_floor(threadsPerGroup() * model.minSimdWidth));
  }

  uint32_t mocs(bool cached = true) const {
    return (cached ? model.mocsCached : model.mocsUncached) << 1;
  }
  cmd::L1Policy l1Policy(bool cached) const {
    return cached || !model.features.lsc ? cmd::L1Policy::WriteBypass : cmd::L1Policy::Uncached;
  }
};

}  // namespace zeppole::gpu
