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
  std::optional<uint64_t> bindingTablePool;
  std::optional<cmd::MediaVfeState> vfe;
  std::vector<uint32_t> descriptors;  // both are copied into the URB when they are loaded
  std::vector<std::byte> curbe;
};

class Pipeline {
 public:
  Pipeline(Batch& batch, Coherence& coherence, ContextState& state)
      : batch_(batch), coherence_(coherence), state_(state) {}

  void execute(const cmd::PipeControl& control);
  void execute(const cmd::PipelineSelect& select);
  void execute(const cmd::StateBaseAddress& bases);
  void execute(const cmd::BindingTablePoolAlloc& pool);
  void execute(const cmd::StateComputeMode& mode);
  void execute(const cmd::MediaVfeState& vfe);
  void execute(const cmd::MediaCurbeLoad& load);
  void execute(const cmd::MediaInterfaceDescriptorLoad& load);
  void execute(const cmd::MediaStateFlush& flush);
  // `overlapsNext` tells that another walker may start before this one has ended.
  void walk(const cmd::GpgpuWalker& walker, bool overlapsNext);

 private:
  bool checkGpgpuMode();
  void checkStalled();
  void checkNonPipelinedState();
  bool checkMediaLoad(uint32_t offset);
  void checkMocs(uint32_t mocs, std::string_view what);
  bool updateHeap(std::optional<Heap>& heap, const cmd::Heap& update, std::string_view name);
  bool readHeap(const std::optional<Heap>& heap, std::string_view name, uint64_t offset,
                std::span<std::byte> into);

  std::optional<cmd::InterfaceDescriptor> findDescriptor(uint32_t index);
  bool checkGroup(const cmd::GpgpuWalker& walker, const cmd::InterfaceDescriptor& descriptor);
  bool attachPayload(Launch& launch, const cmd::GpgpuWalker& walker,
                     const cmd::InterfaceDescriptor& descriptor);
  Launch describeLaunch(const cmd::GpgpuWalker& walker,
                        const cmd::InterfaceDescriptor& descriptor) const;
  void run(const Launch& launch);

  Batch& batch_;
  Coherence& coherence_;
  ContextState& state_;
  bool dispatching_ = false;  // a walker may still be reading its descriptor and CURBE
  uint64_t cycles_ = 0;
  std::vector<std::byte> indirectData_;
};

}  // namespace zeppole::sim
