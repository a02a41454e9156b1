// GPGPU_WALKER: checks the state that it depends on, and hands the execution units a launch.
#include "sim/commands/pipeline.h"
#include "zeppole/kernel_name.h"

namespace zeppole::sim {
namespace {

constexpr std::byte kGarbage{0xcd};

uint32_t slmBytes(const cmd::InterfaceDescriptor& descriptor) {
  return descriptor.slmCode == 0 ? 0 : 512U << std::min(descriptor.slmCode, 16U);
}

uint32_t laneMask(const cmd::GpgpuWalker& walker) {
  return ~0U >> (32 - (8U << std::min(walker.simdCode, 2U)));
}

}  // namespace

std::optional<cmd::InterfaceDescriptor> Pipeline::findDescriptor(uint32_t index) {
  const size_t first = index * cmd::InterfaceDescriptor::kDwords;
  if (!batch_.check(first < state_.descriptors.size(), rule::kMissingState,
                    "interface descriptor {} was not loaded after the last MEDIA_VFE_STATE",
                    index) ||
      !batch_.check(state_.instruction.has_value(), rule::kMissingState,
                    "the instruction heap has no base")) {
    return {};
  }
  const auto descriptor = cmd::unpack<cmd::InterfaceDescriptor>(&state_.descriptors[first]);
  batch_.kernel = findKernelName(batch_.from(state_.instruction->base + descriptor.kernelOffset));

  const uint32_t bindingTable = state_.descriptors[first + 4];
  batch_.check(bindingTable >> 16 == 0, rule::kBindingTableRange,
               "the binding table at offset {:#x} lies beyond 64 KiB", bindingTable & ~31U);
  if (!batch_.check(descriptor.kernelOffset < state_.instruction->size, rule::kHeapBounds,
                    "the kernel at offset {:#x} lies beyond the instruction heap",
                    descriptor.kernelOffset)) {
    return {};
  }
  return descriptor;
}

bool Pipeline::checkGroup(const cmd::GpgpuWalker& walker,
                          const cmd::InterfaceDescriptor& descriptor) {
  const Device& device = batch_.machine.device;
  const uint32_t threads =
      (walker.threadWidthMax + 1) * (walker.threadHeightMax + 1) * (walker.threadDepthMax + 1);
  const uint32_t limit = walker.simdCode == 2 ? 32 : device.maxThreadsPerGroup;
  const uint32_t lanes = laneMask(walker);
  return batch_.check(walker.simdCode <= 2, rule::kGroupSize, "SIMD code 3 is reserved") &&
         batch_.check(threads <= limit, rule::kGroupSize,
                      "a group has {} threads; at this width the limit is {}", threads, limit) &&
         batch_.check(threads == descriptor.threads, rule::kGroupSize,
                      "a group has {} threads, but its descriptor says {}", threads,
                      descriptor.threads) &&
         batch_.check(slmBytes(descriptor) <= device.slmBytes, rule::kSlmSize,
                      "SLM size code {} is out of range", descriptor.slmCode) &&
         batch_.check((walker.rightMask & lanes) != 0, rule::kExecutionMask,
                      "the right mask {:#x} leaves the last thread no lane", walker.rightMask) &&
         batch_.check((walker.bottomMask & lanes) == lanes, rule::kExecutionMask,
                      "the bottom mask {:#x} turns off lanes in every thread of the last row",
                      walker.bottomMask);
}

bool Pipeline::attachPayload(Launch& launch, const cmd::GpgpuWalker& walker,
                             const cmd::InterfaceDescriptor& descriptor) {
  const Device& device = batch_.machine.device;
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

Launch Pipeline::describeLaunch(const cmd::GpgpuWalker& walker,
                                const cmd::InterfaceDescriptor& descriptor) const {
  const Device& device = batch_.machine.device;
  Launch launch;
  launch.name = batch_.kernel;
  launch.kernelOffset = descriptor.kernelOffset;
  launch.simdWidth = 8U << walker.simdCode;
  launch.groupStart = walker.groupStart;
  launch.groupEnd = walker.groupEnd;
  launch.threadsPerGroup = descriptor.threads;
  launch.rightMask = walker.rightMask;
  launch.generalHeap = state_.general.value_or(Heap{});
  launch.surfaceHeap = state_.surface.value_or(Heap{});
  launch.dynamicHeap = state_.dynamic.value_or(Heap{});
  launch.bindlessHeap = state_.bindless.value_or(Heap{});
  launch.instructionHeap = *state_.instruction;
  launch.bindingTableBase = state_.bindingTablePool.value_or(launch.surfaceHeap.base);
  launch.bindingTableOffset = descriptor.bindingTableOffset << state_.registers.bindingTableShift();
  launch.samplerOffset = descriptor.samplerOffset;
  launch.scratchOffset = state_.vfe->scratchBase;
  launch.scratchPerThread = 1024U << state_.vfe->scratchCode;
  launch.slmSize = slmBytes(descriptor);
  launch.barrierEnable = descriptor.barrier;
  launch.alternateFloatMode = descriptor.alternateFloatMode;

  launch.singleProgramFlow = descriptor.singleProgramFlow;
  launch.topology = {.dualSubsliceMask = (1U << device.topology.subslices()) - 1,
                     .eusPerDualSubslice = device.topology.eusPerSubslice,
                     .threadsPerEu = device.threadsPerEu};
  return launch;
}

void Pipeline::run(const Launch& launch) {
  Machine& machine = batch_.machine;
  Outcome outcome = machine.run(launch, batch_.memory);
  if (batch_.kernel.empty()) batch_.kernel = fmt::format("{:016x}", outcome.codeHash);
  machine.count(batch_.kernel, outcome.counters);
  const auto report = [&](Violation& violation, Severity severity) {
    violation.kernel = batch_.kernel;
    machine.report({violation.rule, severity,
                    fmt::format("{}+{}", violation.kernel, violation.offset), violation.text()});
  };
  for (Violation& warning : outcome.warnings) report(warning, Severity::Warning);
  if (outcome.violation) report(*outcome.violation, Severity::Violation);

  cycles_ += outcome.counters.cycles;
  batch_.check(cycles_ / machine.device.maxFrequencyMhz < kTimeoutSeconds * 1'000'000,
               rule::kBatchTimeout, "by the timing model, the batch has run for {} seconds",
               kTimeoutSeconds);

  // Which slots a launch uses is up to the dispatcher, so all of them must exist.
  const uint64_t slots = machine.device.topology.eus() * machine.device.scratchSlotsPerEu;
  const uint64_t scratch = launch.generalHeap.base + launch.scratchOffset;
  batch_.check(outcome.counters.scratchBytes == 0 ||
                   batch_.from(scratch).size() >= slots * launch.scratchPerThread,
               rule::kScratchSize, "the object at {:#x} is too small for {} slots of {} bytes",
               scratch, slots, launch.scratchPerThread);
  coherence_.walker(launch.instructionHeap.base + launch.kernelOffset, outcome);
}

void Pipeline::walk(const cmd::GpgpuWalker& walker, bool overlapsNext) {
  if (!checkGpgpuMode()) return;
  const auto descriptor = findDescriptor(walker.descriptorIndex);
  if (descriptor && checkGroup(walker, *descriptor)) {
    Launch launch = describeLaunch(walker, *descriptor);
    launch.exactAccesses = overlapsNext || coherence_.walkersRunning();
    if (attachPayload(launch, walker, *descriptor)) run(launch);
  }
  batch_.kernel.clear();
  dispatching_ = true;
}

}  // namespace zeppole::sim
