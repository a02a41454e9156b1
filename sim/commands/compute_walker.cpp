// COMPUTE_WALKER, from Xe-HPG on: it holds its own descriptor, and the kernel loads the payload.
#include "sim/commands/pipeline.h"

namespace zeppole::sim {

bool Pipeline::checkComputeWalker(const cmd::ComputeWalker& walker) {
  const IsaFamily isa = batch_.device.isa;
  const auto sizes = cmd::preferredSlmSizes(isa);
  const auto preferred = std::ranges::find(sizes, walker.preferredSlmCode, &cmd::SlmSize::code);
  const bool isLargest = isa == IsaFamily::XeHpg && walker.preferredSlmCode == 0;
  if (!isLargest &&
      batch_.check(preferred != sizes.end(), rule::kSlmSize,
                   "preferred SLM code {} is out of range", walker.preferredSlmCode)) {
    const uint32_t needed = slmBytes(walker.slmCode).value_or(0);
    batch_.check(needed <= preferred->kilobytes << 10, rule::kSlmSetUp,
                 "a group needs {} bytes of SLM, and a subslice is to have {} KiB", needed,
                 preferred->kilobytes);
  }
  if (walker.postSync != cmd::PostSync::None) checkMocs(walker.postSyncMocs, "post-sync");
  return batch_.check(!walker.partitioned, rule::kUnknownCommand, "the GPU has one tile") &&
         batch_.check(state_.cfe.has_value(), rule::kMissingState, "CFE_STATE must come first") &&
         batch_.check(walker.indirectLength == 0 || state_.general, rule::kMissingState,
                      "the general heap, which holds the payload, has no base");
}

void Pipeline::walk(const cmd::ComputeWalker& walker, bool overlapsNext) {
  if (!checkGpgpuMode() || !findKernel(walker.kernelOffset)) return;
  auto launch = describeLaunch(walker, walker);
  if (!launch || !checkComputeWalker(walker)) return;
  if (walker.generateLocalIds) {
    launch->generatedIds = {
        walker.emitLocalIds,
        walker.walkOrder,
        walker.tileLayout,
        {walker.localMax[0] + 1, walker.localMax[1] + 1, walker.localMax[2] + 1}};
  }
  if (walker.emitInline) launch->inlineData = std::as_bytes(std::span(walker.inlineData));
  launch->indirectOffset = walker.indirectOffset;
  launch->scratchSurface = state_.cfe->scratchSurface << 10;
  launch->fusionDisabled = state_.cfe->unfused && batch_.device.features.fusedEus;
  launch->largeRegisters = state_.largeRegisters;
  launch->barrierEnable = walker.barrierCode != 0;
  const bool xe2 = batch_.device.isa >= IsaFamily::Xe2;
  launch->systolicMode = xe2 || state_.systolic;  // Intel's driver leaves the walker's bit clear

  // Xe-HPG cannot stop a thread, whatever it is told.
  const Preemption coarse =
      std::max(state_.registers.preemption(batch_.device), Preemption::BetweenGroups);
  run(*launch, overlapsNext, xe2 && walker.preemptionBit ? Preemption::InThread : coarse);
}

}  // namespace zeppole::sim
