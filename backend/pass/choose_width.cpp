// A wider dispatch hides more latency and shares the uniform work among more lanes, but a spill
// costs more than either gains.
#include <algorithm>

#include "backend/pass/errata.h"
#include "backend/pass/message_plan.h"
#include "backend/pass/passes.h"

namespace zeppole::pass {
namespace {

using namespace ir;

// Scratch is reserved for every thread of the device, so large private arrays run narrow.
constexpr unsigned kComfortableScratchBytes = 64 << 10;

unsigned stagingRegisters(const Inst& inst, const Block& block, const Device& device,
                          const Layout& layout) {
  if (inst.op == Op::BlockRead) return 1 + inst.resultCount;
  if (inst.op == Op::BlockWrite) return inst.sourceCount - 1;
  if (!hasPlan(inst)) return 0;
  const bool mayStageResults = block.partial && errataOf(device).resultsIgnoreMask;
  const unsigned needed = planMessage(device, layout, inst, mayStageResults).stagedRegisters();
  // Twice what a small message needs, so that the next can be built while the last is being read.
  return needed < 8 ? 2 * needed : needed;
}

// A loop that samples again and again needs room for one more pixel, or each waits for the last.
unsigned comfortableDemand(const Kernel& kernel, std::span<const unsigned> loopDemands) {
  constexpr unsigned kPixelSlots = 4;
  unsigned most = loopDemands[0];
  for (const Block& block : kernel.blocks) {
    const auto samples = [](const Inst* inst) {
      return inst->op == Op::Sample || inst->op == Op::Fetch;
    };
    if (block.loop != 0 && std::ranges::count_if(block.insts, samples) > 2) {
      most = std::max(most, loopDemands[block.loop] + kPixelSlots);
    }
  }
  return most;
}

class WidthChooser {
 public:
  WidthChooser(const Kernel& kernel, const Device& device, std::span<const unsigned> loopDemands)
      : kernel_(kernel),
        device_(device),
        demand_(loopDemands[0]),
        comfortable_(comfortableDemand(kernel, loopDemands)) {}

  Layout choose() const {
    const Layout usual = widestFitting(device_.registerCount, device_.maxThreadsPerGroup);
    if (demand_ <= usual.slots() || device_.largeRegisterCount == 0) return usual;
    // Twice the registers cost half the threads.
    const unsigned threads = device_.maxThreadsPerGroup / 2;
    const Layout large = widestFitting(device_.largeRegisterCount, threads);
    return kernel_.groupSize <= large.width * threads ? large : usual;
  }

 private:
  Layout layoutFor(unsigned width, unsigned registers) const {
    Layout layout(device_, width);
    layout.registers = registers;
    layout.unusedRegisters = errataOf(device_).overlapInLastRegister ? 1 : 0;
    layout.stagingRegisters = device_.features.align1Ternary ? 2 : 3;
    bool hasTernaries = false;
    for (const Block& block : kernel_.blocks) {
      for (const Inst* inst : block.insts) {
        layout.stagingRegisters =
            std::max(layout.stagingRegisters, stagingRegisters(*inst, block, device_, layout));
        layout.hasFactors |= inst->op == Op::MatrixMad;
        layout.hasWideValues |= inst->op == Op::Wide;
        hasTernaries |= !inst->uniform && inst->op == Op::Mad && inst->isFloat();
      }
    }
    layout.scalarRegisters = countScalarRegisters(kernel_, layout);
    layout.staggered = hasTernaries && layout.slotRegisters() > 1;
    layout.staggered &= demand_ <= layout.slots();
    return layout;
  }

  Layout widestFitting(unsigned registers, unsigned threads) const {
    if (kernel_.requiredWidth != 0) return layoutFor(kernel_.requiredWidth, registers);
    for (unsigned width = 32; width > device_.minSimdWidth; width /= 2) {
      if (kernel_.groupSize != 0 && kernel_.groupSize <= width / 2) continue;
      const Layout layout = layoutFor(width, registers);
      // A required group must fit the threads of one subslice, whatever that costs.
      if (kernel_.groupSize > width / 2 * threads) return layout;
      const unsigned wanted = layout.banks() > 1 ? comfortable_ : demand_;
      if (wanted <= layout.slots() && kernel_.privateBytes <= kComfortableScratchBytes / width)
        return layout;
    }
    return layoutFor(device_.minSimdWidth, registers);
  }

  const Kernel& kernel_;
  const Device& device_;
  unsigned demand_;
  unsigned comfortable_;
};

}  // namespace

Layout chooseWidth(const Kernel& kernel, const Device& device,
                   std::span<const unsigned> loopDemands) {
  return WidthChooser(kernel, device, loopDemands).choose();
}

}  // namespace zeppole::pass
