// The GPGPU pipeline: its state commands, and the walker that turns that state into a launch.
#pragma once

#include "sim/commands/coherence.h"
#include "sim/commands/registers.h"

namespace zeppole::sim {

// What a context keeps from one submission to the next.
struct ContextState {
  Registers registers;
  cmd::Pipeline selected = cmd::Pipeline::Render3d;
  std::optional<Heap> general, surface, dynamic, indirect, instruction, bindless;
  uint64_t bindlessSamplerBase = 0;
  std::optional<uint64_t> bindingTablePool;
  bool colorCalcValid = false, systolic = false, largeRegisters = false, hasSystemRoutine = false;
  bool l1WritesBack = false;
  std::optional<cmd::CfeState> cfe;
  std::optional<cmd::MediaVfeState> vfe;
  std::vector<uint32_t> descriptors;  // both are copied into the URB when they are loaded
  std::vector<std::byte> curbe;
};

class Pipeline {
 public:
  Pipeline(Batch& batch, Coherence& coherence, ContextState& state)
      : batch_(batch), coherence_(coherence), state_(state) {}

  void execute(const cmd::PipeControl& control);
  void execute(const cmd::ResourceBarrier& barrier);
  void execute(const cmd::PipelineSelect& select);
  void execute(const cmd::StateBaseAddress& bases);
  void execute(const cmd::BindingTablePoolAlloc& pool);
  void execute(const cmd::StateComputeMode& mode);
  void execute(const cmd::MediaVfeState& vfe);
  void execute(const cmd::MediaCurbeLoad& load);
  void execute(const cmd::MediaInterfaceDescriptorLoad& load);
  void execute(const cmd::MediaStateFlush& flush);
  void execute(const cmd::CfeState& cfe);
  void execute(const cmd::ColorCalcStatePointer& pointer) { state_.colorCalcValid = pointer.valid; }
  void execute(const cmd::SystemRoutineAddress& /*address*/) { state_.hasSystemRoutine = true; }
  void checkStalled();
  // `overlapsNext` tells that another walker may start before this one has ended.
  void walk(const cmd::GpgpuWalker& walker, bool overlapsNext);
  void walk(const cmd::ComputeWalker& walker, bool overlapsNext);

 private:
  bool checkGpgpuMode();
  bool isGpgpuSelected() const;
  void checkBits(const cmd::PipeControl& control);
  void checkNonPipelinedState();
  bool checkMediaLoad(uint32_t offset);
  void checkMocs(uint32_t mocs, std::string_view what);
  bool updateHeap(std::optional<Heap>& heap, const cmd::Heap& update, std::string_view name);
  bool readHeap(const std::optional<Heap>& heap, std::string_view name, uint64_t offset,
                std::span<std::byte> into);

  std::optional<cmd::InterfaceDescriptor> findDescriptor(uint32_t index);
  bool attachPayload(Launch& launch, const cmd::GpgpuWalker& walker,
                     const cmd::InterfaceDescriptor& descriptor);
  bool checkMediaWalker(const cmd::GpgpuWalker& walker, const cmd::InterfaceDescriptor& descriptor);
  bool checkComputeWalker(const cmd::ComputeWalker& walker);
  void checkScratch(const Launch& launch);

  bool findKernel(uint64_t offset);
  // The two walkers, and their descriptors, give their common fields the same names.
  template <class Walker, class Descriptor>
  std::optional<Launch> describeLaunch(const Walker& walker, const Descriptor& descriptor);
  bool checkGroup(const Launch& launch);
  std::optional<uint32_t> slmBytes(uint32_t code);
  Counters run(Launch& launch, bool overlapsNext, Preemption preemption);
  void checkWatchdog(const Launch& launch, uint64_t cycles, Preemption preemption);

  Batch& batch_;
  Coherence& coherence_;
  ContextState& state_;
  bool dispatching_ = false;  // a walker may still be reading its descriptor and CURBE
  bool stalled_ = true;       // since the last walker
  uint64_t cycles_ = 0;
  std::vector<std::byte> indirectData_;
};

template <class Walker, class Descriptor>
std::optional<Launch> Pipeline::describeLaunch(const Walker& walker, const Descriptor& descriptor) {
  const auto slm = slmBytes(descriptor.slmCode);
  if (!slm) return {};
  Launch launch;
  launch.simdWidth = 8U << walker.simdCode;
  launch.groupStart = walker.groupStart;
  launch.groupEnd = walker.groupEnd;
  launch.rightMask = walker.rightMask;
  launch.kernelOffset = descriptor.kernelOffset;
  launch.threadsPerGroup = descriptor.threads;
  launch.bindingTableOffset = descriptor.bindingTableOffset;
  launch.samplerOffset = descriptor.samplerOffset;
  launch.slmSize = *slm;
  launch.alternateFloatMode = descriptor.alternateFloatMode;
  launch.roundingMode = descriptor.roundingMode;
  launch.singleProgramFlow = descriptor.singleProgramFlow;
  return checkGroup(launch) ? std::optional(launch) : std::nullopt;
}

}  // namespace zeppole::sim
