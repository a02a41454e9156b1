#pragma once

#include <i915_drm.h>

#include <span>
#include <vector>

#include "zeppole/commands.h"

namespace zeppole::test {

// The commands that the driver is submitting, in place: the CPU sees them at the GPU's address.
inline std::vector<std::span<uint32_t>> commandsOf(const drm_i915_gem_execbuffer2& batch) {
  const auto* objects = reinterpret_cast<const drm_i915_gem_exec_object2*>(batch.buffers_ptr);
  auto* next = reinterpret_cast<uint32_t*>(objects[0].offset + batch.batch_start_offset);
  std::vector<std::span<uint32_t>> commands;
  while (cmd::opcodeOf(*next) != cmd::BatchBufferEnd::kOpcode) {
    next += commands.emplace_back(next, cmd::lengthOf(*next)).size();
  }
  return commands;
}

}  // namespace zeppole::test
