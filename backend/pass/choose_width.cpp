// A wider dispatch hides more latency and shares the uniform work among more lanes, but a spill
// costs more than either gains.
#include <algorithm>

#include "backend/pass/passes.h"

namespace zeppole::pass {
namespace {

using namespace ir;

// Scratch is reserved for every thread of the device, so large private arrays run narrow.
constexpr unsigned kComfortableScratchBytes = 64 << 10;

// Twice what a small message needs, so that the next can be built while the last is being read.
unsigned stagingRegisters(const Inst& inst, const Layout& layout) {
  if (inst.op == Op::ImageWrite) return 2 * inst.sourceCount;
  if (inst.op == Op::BlockRead) return 1 + inst.resultCount;
  if (inst.op == Op::BlockWrite) return inst.sourceCount - 1;
  if (inst.uniform || inst.access.space != Space::Flat) return 2;
  return inst.op == Op::Atomic ? 8 : 4 * layout.slotRegisters();
}

Layout layoutFor(const Kernel& kernel, const Device& device, unsigned width) {
  Layout layout{.width = width, .registers = device.registerCount};
  for (const Block& block : kernel.blocks) {
    for (const Inst* inst : block.insts) {
      layout.stagingRegisters = std::max(layout.stagingRegisters, stagingRegisters(*inst, layout));
    }
  }
  layout.scalarRegisters = countScalarRegisters(kernel, layout);
  return layout;
}

bool hasBankConflicts(const Kernel& kernel) {
  return std::ranges::any_of(kernel.blocks, [](const Block& block) {
    return std::ranges::any_of(block.insts, [](const Inst* inst) {
      return !inst->uniform && inst->op == Op::Mad && inst->isFloat();
    });
  });
}

Layout widestFitting(const Kernel& kernel, const Device& device, unsigned demand) {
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

}  // namespace

Layout chooseWidth(const Kernel& kernel, const Device& device, unsigned demand) {
  Layout layout = widestFitting(kernel, device, demand);
  layout.staggered = layout.width > 8 && hasBankConflicts(kernel);
  layout.staggered &= demand <= layout.slots();
  return layout;
}

}  // namespace zeppole::pass
