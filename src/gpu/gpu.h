#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>

#include "src/drm/device.h"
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
  uint32_t threadSlots() const { return model.topology.eus() * model.scratchSlotsPerEu; }

  // A work-group must fit the smallest subslice.
  uint32_t threadsPerGroup() const {
    return std::min(model.maxThreadsPerGroup,
                    properties().fewestEusInSubslice * model.threadsPerEu);
  }

  // What every kernel can run, whichever SIMD width it has.
  uint32_t maxGroupSize() const { return threadsPerGroup() * 8; }

  uint32_t mocs(bool cached = true) const {
    return (cached ? model.mocsCached : model.mocsUncached) << 1;
  }
};

}  // namespace zeppole::gpu
