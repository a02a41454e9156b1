// GPGPU_WALKER, up to Gen12LP: its descriptor and payload are loaded by the command streamer.
#include "sim/commands/pipeline.h"

namespace zeppole::sim {
namespace {

constexpr std::byte kGarbage{0xcd};

}  // namespace

std::optional<cmd::InterfaceDescriptor> Pipeline::findDescriptor(uint32_t index) {
  const size_t first = index * cmd::InterfaceDescriptor::kDwords;
  if (!batch_.check(first < state_.descriptors.size(), rule::kMissingState,
                    "interface descriptor {} was not loaded after the last MEDIA_VFE_STATE",
                    index)) {
    return {};
  }
  const auto descriptor = cmd::unpack<cmd::InterfaceDescriptor>(&state_.descriptors[first]);
  if (!findKernel(descriptor.kernelOffset)) return {};
  const uint32_t bindingTable = state_.descriptors[first + 4];
  batch_.check(bindingTable >> 16 == 0, rule::kBindingTableRange,
               "the binding table at offset {:#x} lies beyond 64 KiB", bindingTable & ~31U);
  return descriptor;
}

bool Pipeline::checkMediaWalker(const cmd::GpgpuWalker& walker,
                                const cmd::InterfaceDescriptor& descriptor) {
  Registers& registers = state_.registers;
  batch_.check(descriptor.slmCode == 0 || !batch_.device.features.slmInL3 || registers.l3HoldsSlm(),
               rule::kSlmSetUp, "L3CNTLREG leaves no room for shared local memory");
  batch_.check(!descriptor.barrier || batch_.device.isa != IsaFamily::Gen9 ||
                   !registers.barriersServeHullShaders(),
               rule::kBarrierMode, "SLICE_COMMON_ECO_CHICKEN1 gives the barriers to 3D");
  const uint32_t threads =
      (walker.threadWidthMax + 1) * (walker.threadHeightMax + 1) * (walker.threadDepthMax + 1);
  const uint32_t lanes = ~0U >> (32 - (8U << std::min(walker.simdCode, 2U)));
  return batch_.check(threads == descriptor.threads, rule::kGroupSize,
                      "a group has {} threads, but its descriptor says {}", threads,
                      descriptor.threads) &&
         batch_.check((walker.bottomMask & lanes) == lanes, rule::kExecutionMask,
                      "the bottom mask {:#x} turns off lanes in every thread of the last row",
                      walker.bottomMask);
}

bool Pipeline::attachPayload(Launch& launch, const cmd::GpgpuWalker& walker,
                             const cmd::InterfaceDescriptor& descriptor) {
  const Device& device = batch_.device;
  const size_t crossThread = descriptor.crossThreadRegisters * device.registerBytes;
  const size_t perThread =
      descriptor.perThreadRegisters * device.registerBytes * descriptor.threads;
  std::span<const std::byte> data = state_.curbe;
  if (walker.indirectLength == 0) {
    launch.crossThreadFirst = true;
    data = data.subspan(
        std::min<size_t>(descriptor.curbeReadOffset * device.registerBytes, data.size()));
  } else {
    const uint32_t room = state_.vfe->urbEntrySize * 32;
    batch_.check(walker.indirectLength % 32 == 0, rule::kAlignment,
                 "the indirect data's length {} is not a multiple of 32", walker.indirectLength);
    batch_.check(walker.indirectLength <= room, rule::kUrbSize,
                 "{} bytes of indirect data do not fit a URB entry of {}", walker.indirectLength,
                 room);
    indirectData_.resize(walker.indirectLength);
    if (!readHeap(state_.indirect, "indirect", walker.indirectOffset, indirectData_)) return false;
    // For a kernel without local ids, Intel's driver asks for a register a thread and gives none.
    const bool givesOnlyCrossThread = indirectData_.size() - crossThread < 64;
    const size_t wanted = crossThread + perThread;
    if (descriptor.perThreadRegisters == 1 && givesOnlyCrossThread &&
        !batch_.check(indirectData_.size() >= wanted, rule::kUnsetPayload,
                      "the register that each thread asks for is not in the indirect data")) {
      indirectData_.resize(wanted, kGarbage);
    }
    data = indirectData_;
  }

  const uint32_t registers = 1 + descriptor.crossThreadRegisters + descriptor.perThreadRegisters;
  if (!batch_.check(registers <= device.registerCount, rule::kPayloadSize,
                    "the payload takes {} registers", registers) ||
      !batch_.check(crossThread + perThread <= data.size(), rule::kPayloadSize,
                    "the descriptor asks for {} bytes of payload, and {} are given",
                    crossThread + perThread, data.size())) {
    return false;
  }
  launch.crossThreadData = data.first(crossThread);
  launch.perThreadData = data.subspan(crossThread, perThread);
  return true;
}

// Which slots a launch uses is up to the dispatcher, so all of them must exist. Mesa also leaves
// room for the subslices that the largest slice of the generation would have.
void Pipeline::checkScratch(const Launch& launch) {
  const Device& device = batch_.device;
  const uint64_t scratch = launch.generalHeap.base + launch.scratchOffset;
  const uint64_t perSubslice = uint64_t{device.topology.eusPerSubslice} * device.scratchSlotsPerEu;
  const auto holds = [&](uint64_t slots, const Rule& rule) {
    return batch_.check(batch_.from(scratch).size() >= slots * launch.scratchPerThread, rule,
                        "the object at {:#x} is too small for {} slots of {} bytes", scratch, slots,
                        launch.scratchPerThread);
  };
  if (holds(device.topology.subslices() * perSubslice, rule::kScratchSize) &&
      device.isa == IsaFamily::Gen9) {
    holds(device.scratchSubslicesPerSlice * perSubslice, rule::kScratchSize.warningIf(true));
  }
}

void Pipeline::walk(const cmd::GpgpuWalker& walker, bool overlapsNext) {
  if (!checkGpgpuMode()) return;
  dispatching_ = true;
  const auto descriptor = findDescriptor(walker.descriptorIndex);
  if (!descriptor || !checkMediaWalker(walker, *descriptor)) return;
  auto launch = describeLaunch(walker, *descriptor);
  if (!launch || !attachPayload(*launch, walker, *descriptor)) return;
  launch->bindingTableOffset <<= state_.registers.bindingTableShift();
  launch->scratchOffset = state_.vfe->scratchBase;
  launch->scratchPerThread = 1024U << state_.vfe->scratchCode;
  launch->barrierEnable = descriptor->barrier;
  launch->fusionDisabled = state_.vfe->unfused && batch_.device.features.fusedEus;

  Preemption preemption = state_.registers.preemption(batch_.device);
  if (descriptor->preemptionDisable) preemption = std::max(preemption, Preemption::BetweenGroups);
  if (run(*launch, overlapsNext, preemption).scratchBytes != 0) checkScratch(*launch);
}

}  // namespace zeppole::sim
