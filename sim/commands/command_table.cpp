// The commands that each generation knows.
#include <algorithm>

#include "sim/commands/blitter.h"
#include "sim/commands/streamer.h"

namespace zeppole::sim {

template <class Layout>
constexpr Streamer::Command Streamer::describe(std::string_view name, IsaFamily first,
                                               IsaFamily last, uint32_t extraDwords) {
  uint32_t dwords = Layout::kDwords;
  if constexpr (requires { Layout::dwordsOn(first); }) dwords = Layout::dwordsOn(first);
  const auto execute = [](Streamer& self) {
    // An older form of a command lacks the last dwords.
    std::array<uint32_t, Layout::kDwords> whole{};
    std::copy_n(self.dwords_.begin(), std::min(self.dwords_.size(), whole.size()), whole.begin());
    const auto layout = cmd::unpack<Layout>(whole.data());
    if constexpr (requires { self.execute(layout); }) {
      self.execute(layout);
    } else {
      self.pipeline_.execute(layout);
    }
  };
  return {Layout::kOpcode, name, dwords, dwords + extraDwords, execute, first, last};
}

const Streamer::Command* Streamer::findCommand(uint32_t header) const {
  using namespace cmd;
  using enum IsaFamily;
  static constexpr Command kCommands[] = {
      describe<MediaStateFlush>("MEDIA_STATE_FLUSH", Gen8, Gen12Lp),
      describe<PipeControl>("PIPE_CONTROL"),
      describe<GpgpuWalker>("GPGPU_WALKER", Gen8, Gen12Lp),
      describe<ComputeWalkerOn<XeHpg>>("COMPUTE_WALKER", XeHpg, XeHpg),
      describe<ComputeWalkerOn<Xe2>>("COMPUTE_WALKER", Xe2),
      describe<MediaInterfaceDescriptorLoad>("MEDIA_INTERFACE_DESCRIPTOR_LOAD", Gen8, Gen12Lp),
      {Noop::kOpcode, "MI_NOOP", 1, 1},
      describe<BatchBufferEnd>("MI_BATCH_BUFFER_END"),
      describe<BatchBufferStart>("MI_BATCH_BUFFER_START"),
      describe<SemaphoreWait>("MI_SEMAPHORE_WAIT", Gen8, Xe2, 1),
      describe<ArbCheck>("MI_ARB_CHECK"),
      describe<LoadRegisterImm>("MI_LOAD_REGISTER_IMM", Gen8, Xe2, 254),
      describe<LoadRegisterMem>("MI_LOAD_REGISTER_MEM"),
      describe<LoadRegisterReg>("MI_LOAD_REGISTER_REG"),
      describe<StoreRegisterMem>("MI_STORE_REGISTER_MEM"),
      describe<StoreDataImm>("MI_STORE_DATA_IMM", Gen8, Xe2, 1),
      describe<CopyMemMem>("MI_COPY_MEM_MEM"),
      describe<Atomic>("MI_ATOMIC", Gen8, Xe2, 8),
      {miOpcode(0x1a), "MI_MATH", 2, 257, [](Streamer& self) { self.calculate(); }},
      {miOpcode(0x02), "MI_USER_INTERRUPT", 1, 1, [](Streamer& self) { self.interrupts_ = true; }},
      {miOpcode(0x09), "MI_MEM_FENCE", 1, 1, nullptr, Xe2},
      describe<PipelineSelect>("PIPELINE_SELECT"),
      describe<StateBaseAddress>("STATE_BASE_ADDRESS", Gen11),
      describe<StateBaseAddress>("STATE_BASE_ADDRESS", Gen9, Gen9),
      describe<StateBaseAddress>("STATE_BASE_ADDRESS", Gen8, Gen8),
      describe<BindingTablePoolAlloc>("3DSTATE_BINDING_TABLE_POOL_ALLOC"),
      describe<StateComputeMode>("STATE_COMPUTE_MODE", Gen12Lp, XeHpg),
      describe<StateComputeMode>("STATE_COMPUTE_MODE", Xe2),
      describe<MediaVfeState>("MEDIA_VFE_STATE", Gen8, Gen12Lp),
      describe<MediaCurbeLoad>("MEDIA_CURBE_LOAD", Gen8, Gen12Lp),
      describe<ResourceBarrier>("RESOURCE_BARRIER", Xe2),
      describe<CfeState>("CFE_STATE", XeHpg),
      describe<ColorCalcStatePointer>("3DSTATE_CC_STATE_POINTERS", Gen8, Gen9),
      {SystemMemoryFenceAddress::kOpcode, "STATE_SYSTEM_MEM_FENCE_ADDRESS", 3, 3, nullptr, Xe2},
      {renderOpcode(0, 0, 3), "STATE_PREFETCH", 4, 4, nullptr, XeHpg},
      // Only preemption within a thread uses these.
      describe<SystemRoutineAddress>("STATE_SIP"),
      {renderOpcode(0, 1, 4), "GPGPU_CSR_BASE_ADDRESS", 3, 3, nullptr, Gen8, XeHpg},
      {renderOpcode(0, 1, 0xb), "STATE_CONTEXT_DATA_BASE_ADDRESS", 3, 3, nullptr, Xe2},
  };
  const uint32_t opcode = opcodeOf(header);
  const IsaFamily isa = batch_.device.isa;
  static constexpr Command kFlush = describe<FlushDword>("MI_FLUSH_DW", Gen8, Xe2, 1);
  constexpr auto kBlit = [](Streamer& self) { blit(self.batch_, self.dwords_); };
  static constexpr Command kBlits[] = {
      {kBlockCopyOpcode, "XY_BLOCK_COPY_BLT", kBlockCopyDwords, kBlockCopyDwords, kBlit},
      {kFastColorOpcode, "XY_FAST_COLOR_BLT", kFastColorDwords, kFastColorDwords, kBlit},
  };
  if (!batch_.hasPipeline()) {
    if (opcode == kFlush.opcode) return &kFlush;
    for (const Command& command : kBlits) {
      const bool present = batch_.engine.kind == EngineClass::Copy && isa >= XeHpg;
      if (present && (header & kBlitOpcodeMask) == command.opcode) return &command;
    }
    if (header >> 29 != 0 && opcode != SystemMemoryFenceAddress::kOpcode) return nullptr;
  }
  for (const Command& command : kCommands) {
    if (command.opcode == opcode && isa >= command.first && isa <= command.last) return &command;
  }

  // Mesa sets up the 3D pipeline even for compute. Only a draw would use that state.
  static constexpr Command kDrawingState{0, "3DSTATE", 1, 257};
  const uint32_t group = header & 0xff000000;
  const bool draws = group == renderOpcode(3, 0, 0) || group == renderOpcode(3, 1, 0) ||
                     group == renderOpcode(1, 0, 0);
  return draws && !batch_.onComputeEngine() ? &kDrawingState : nullptr;
}

}  // namespace zeppole::sim
