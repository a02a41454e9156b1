// What both walkers share: the limits of a group, the launch itself, and the watchdog.
#include <cmath>

#include "sim/commands/pipeline.h"
#include "zeppole/kernel_name.h"

namespace zeppole::sim {

bool Pipeline::findKernel(uint64_t offset) {
  if (!batch_.check(state_.instruction.has_value(), rule::kMissingState,
                    "the instruction heap has no base")) {
    return false;
  }
  batch_.kernel = findKernelName(batch_.from(state_.instruction->base + offset));
  return batch_.check(offset < state_.instruction->size, rule::kHeapBounds,
                      "the kernel at offset {:#x} lies beyond the instruction heap", offset);
}

std::optional<uint32_t> Pipeline::slmBytes(uint32_t code) {
  const auto sizes = cmd::slmSizes(batch_.device.isa);
  const auto size = std::ranges::find(sizes, code, &cmd::SlmSize::code);
  if (!batch_.check(size != sizes.end(), rule::kSlmSize, "SLM size code {} is out of range",
                    code)) {
    return {};
  }
  return size->kilobytes << 10;
}

bool Pipeline::checkGroup(const Launch& launch) {
  const Device& device = batch_.device;
  const uint32_t width = launch.simdWidth, threads = launch.threadsPerGroup;
  const uint32_t limit = std::min({1024 / width, device.maxThreadsPerGroup,
                                   batch_.machine.units.fewestEus * device.threadsPerEu});
  return batch_.check(width >= device.minSimdWidth && width <= 32, rule::kGroupSize,
                      "this GPU has no SIMD{} dispatch", width) &&
         batch_.check(threads - 1 < limit, rule::kGroupSize,
                      "a group has {} threads; at this width the limit is {}", threads, limit) &&
         batch_.check(launch.rightMask << (32 - width) != 0, rule::kExecutionMask,
                      "the right mask {:#x} leaves the last thread no lane", launch.rightMask);
}

// Another program may want the GPU at any time, so every stretch without a preemption point must be
// short enough. Groups are taken to last equally long.
void Pipeline::checkWatchdog(const Launch& launch, uint64_t cycles, Preemption preemption) {
  const Device& device = batch_.device;
  const Engine& engine = batch_.engine;
  const double perCycle =
      static_cast<double>(batch_.machine.slowdown()) / 1e3 / device.maxFrequencyMhz;
  cycles_ += cycles;
  if (!batch_.check(engine.batchMilliseconds == 0 ||
                        static_cast<double>(cycles_) * perCycle < engine.batchMilliseconds,
                    rule::kBatchTimeout, "by the timing model, the batch has run for {} ms",
                    engine.batchMilliseconds)) {
    return;
  }
  if (preemption == Preemption::InThread) {
    batch_.check(state_.hasSystemRoutine, rule::kMissingState,
                 "preemption within a thread needs STATE_SIP");
    return;
  }
  double stretch = static_cast<double>(device.isa == IsaFamily::Gen8 ? cycles_ : cycles) * perCycle;
  if (preemption == Preemption::BetweenGroups) {
    double groups = 1;
    for (int i = 0; i < 3; ++i) groups *= launch.groupEnd[i] - launch.groupStart[i];
    const double room = batch_.machine.units.eus() * device.threadsPerEu;
    stretch /= std::max(std::ceil(groups * launch.threadsPerGroup / room), 1.0);
  }
  batch_.check(stretch < engine.preemptionMilliseconds, rule::kPreemptionTimeout,
               "by the timing model, it cannot be preempted for {:.0f} ms; the limit is {}",
               stretch, engine.preemptionMilliseconds);
}

Counters Pipeline::run(Launch& launch, bool overlapsNext, Preemption preemption) {
  Machine& machine = batch_.machine;
  launch.name = batch_.kernel;
  launch.generalHeap = state_.general.value_or(Heap{});
  launch.surfaceHeap = state_.surface.value_or(Heap{});
  launch.dynamicHeap = state_.dynamic.value_or(Heap{});
  launch.bindlessHeap = state_.bindless.value_or(Heap{});
  launch.instructionHeap = *state_.instruction;
  launch.bindlessSamplerBase = state_.bindlessSamplerBase;
  launch.bindingTableBase = state_.bindingTablePool.value_or(launch.surfaceHeap.base);
  launch.topology = {machine.units.subsliceMask, machine.units.fewestEus,
                     batch_.device.threadsPerEu};
  launch.cancel = batch_.engine.cancel;
  launch.exactAccesses = overlapsNext || coherence_.walkersRunning();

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

  // The watchdog would end a thread that never does.
  batch_.hung |= (outcome.violation && outcome.violation->rule == "runaway") ||
                 (launch.cancel && *launch.cancel);
  checkWatchdog(launch, outcome.counters.cycles, preemption);
  coherence_.walker(launch.instructionHeap.base + launch.kernelOffset, outcome);
  stalled_ = false;
  return outcome.counters;
}

}  // namespace zeppole::sim
