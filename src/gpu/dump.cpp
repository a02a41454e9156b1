#include <cinttypes>
#include <cstdio>

#include "src/gpu/batch.h"

namespace zeppole::gpu {
namespace {

const char* nameOf(uint32_t header) {
#define NAME(Command) \
  if (cmd::opcodeOf(header) == cmd::Command::kOpcode) return #Command
  NAME(BatchBufferEnd);
  NAME(BindingTablePoolAlloc);
  NAME(CfeState);
  NAME(ColorCalcStatePointer);
  NAME(ComputeWalker);
  NAME(GpgpuWalker);
  NAME(LoadRegisterImm);
  NAME(MediaInterfaceDescriptorLoad);
  NAME(MediaStateFlush);
  NAME(MediaVfeState);
  NAME(Noop);
  NAME(PipeControl);
  NAME(PipelineSelect);
  NAME(ResourceBarrier);
  NAME(StateBaseAddress);
  NAME(StateComputeMode);
#undef NAME
  return "Command";
}

}  // namespace

void Batch::dump() const {
  flockfile(stderr);
  std::fprintf(stderr, "zeppole: batch %" PRIu64 "\n", serial_);
  for (const drm::Object& object : objects_) {
    std::fprintf(stderr, "  object %u at 0x%" PRIx64 ", %" PRIu64 " bytes\n", object.handle,
                 object.address, object.size);
  }
  for (uint32_t offset = kCommandsBegin; offset < command_;) {
    const auto* start = reinterpret_cast<const uint32_t*>(at(offset));
    const std::span dwords(start, cmd::lengthOf(*start));
    std::fprintf(stderr, "  %-28s", nameOf(*start));
    for (const uint32_t dword : dwords) std::fprintf(stderr, " %08x", dword);
    std::fputc('\n', stderr);
    offset += dwords.size_bytes();
  }
  funlockfile(stderr);
}

}  // namespace zeppole::gpu
