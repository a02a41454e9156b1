// A wider dispatch hides more latency and shares the uniform work among more lanes, but a spill
// costs more than either gains.
#include <algorithm>

#include "backend/pass/passes.h"

namespace zeppole::pass {
namespace {

using namespace ir;

// Scratch is reserved for every thread of the device, so large private arrays run narrow.
constexpr unsigned kComfortableScratchBytes = 64 << 10;

// Twice what one message needs, so that the next can be built while the last is being read.
unsigned stagingRegisters(const Kernel& kernel, const Layout& layout) {
  unsigned most = 2;
  for (const Block& block : kernel.blocks) {
    for (const Inst* inst : block.insts) {
      if (inst->op == Op::ImageWrite) most = std::max(most, 2U * inst->sourceCount);
      if (!info(inst->op).has(kMessage) || inst->uniform || inst->access.space != Space::Flat) {
        continue;
      }
      most = std::max(most, inst->op == Op::Atomic ? 8 : 4 * layout.slotRegisters());
    }
  }
  return most;
}

Layout layoutFor(const Kernel& kernel, const Device& device, unsigned width) {
  Layout layout{.width = width, .registers = device.registerCount};
  layout.stagingRegisters = stagingRegisters(kernel, layout);
  layout.scalarRegisters = countScalarRegisters(kernel, layout);
  return layout;
}

}  // namespace

Layout chooseWidth(const Kernel& kernel, const Device& device, unsigned demand) {
  if (kernel.requiredWidth != 0) return layoutFor(kernel, device, kernel.requiredWidth);
  for (unsigned width = 32; width > 8; width /= 2) {
    const Layout layout = layoutFor(kernel, device, width);
    // A required group must fit the threads of one subslice, whatever that costs.
    if (kernel.groupSize > width / 2 * device.maxThreadsPerGroup) return layout;
    const bool wasteful = kernel.groupSize != 0 && kernel.groupSize <= width / 2;
    if (!wasteful && demand <= layout.slots() &&
        kernel.privateBytes <= kComfortableScratchBytes / width) {
      return layout;
    }
  }
  return layoutFor(kernel, device, 8);
}

}  // namespace zeppole::pass
