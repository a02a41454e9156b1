// The commands that start the groups of one launch.
#pragma once

#include "src/gpu/batch.h"
#include "src/gpu/kernel.h"

namespace zeppole::gpu {

// A box of groups that all have one size.
struct Walk {
  Size3 local, groupStart, groupEnd;

  Size3 groups() const {
    return {groupEnd[0] - groupStart[0], groupEnd[1] - groupStart[1], groupEnd[2] - groupStart[2]};
  }
};

// A walk whose payload and state are in the batch, at these offsets.
struct Dispatch {
  const Kernel& kernel;
  const Walk& walk;
  uint32_t slmBytes;
  bool hardwareLocalIds;
  uint32_t bindingTable = 0, samplers = 0;
  uint32_t payload = 0, payloadBytes = 0;
  std::array<uint32_t, 8> inlineData{};
};

// If not, the payload must hold them.
bool hardwareMakesLocalIds(const Device& model, const Kernel& kernel, const Size3& local);

void emitWalker(const Gpu& gpu, Batch& batch, const Dispatch& dispatch);

}  // namespace zeppole::gpu
