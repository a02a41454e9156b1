// A correct dispatch in one object, for tests to break.
#pragma once

#include <cstring>
#include <span>
#include <vector>

#include "zeppole/commands.h"

namespace zeppole::test {

constexpr uint64_t kBase = 0x1'0000'0000, kSceneBytes = 0x10'0000;
// Offsets in the object, which is also every heap. The batch is at its start.
constexpr uint32_t kSubroutine = 0x2000, kDescriptor = 0x3000, kPayload = 0x4000, kCode = 0x5000;
constexpr uint64_t kData = kBase + 0x8000, kUnmapped = 0x7000'0000;
constexpr cmd::PipeControl kStall{.csStall = true};
constexpr cmd::PipeControl kFlush{.hdcFlush = true, .csStall = true};

struct Scene {
  template <class... Commands>
  Scene& add(const Commands&... commands) {
    (raw(cmd::pack(commands)), ...);
    return *this;
  }
  Scene& raw(std::span<const uint32_t> more) {
    dwords.insert(dwords.end(), more.begin(), more.end());
    return *this;
  }
  Scene& raw(std::initializer_list<uint32_t> more) { return raw(std::span(more)); }

  Scene& selectGpgpu() { return add(cmd::PipelineSelect{cmd::Pipeline::Gpgpu}); }
  Scene& select3d() { return add(cmd::PipelineSelect{cmd::Pipeline::Render3d}); }
  // For a command that is longer or shorter on this generation.
  template <class Command>
  Scene& addSized(const Command& command) {
    const size_t start = dwords.size();
    add(command).dwords.resize(start + Command::dwordsOn(isa));
    dwords[start] += Command::dwordsOn(isa) - Command::kDwords;
    return *this;
  }
  Scene& setUp() {
    addSized(bases).selectGpgpu();
    return isa >= IsaFamily::XeHpg ? add(cfe) : add(vfe);
  }
  Scene& launch() {
    if (isa == IsaFamily::XeHpg) return add(cmd::ComputeWalkerOn<IsaFamily::XeHpg>{compute});
    if (isa == IsaFamily::Xe2) return add(cmd::ComputeWalkerOn<IsaFamily::Xe2>{compute});
    return add(load, walker, cmd::MediaStateFlush{});
  }

  // Ends the batch, and writes it and its state into the object.
  void finish(std::byte* memory) {
    add(cmd::BatchBufferEnd{});
    std::memcpy(memory, dwords.data(), 4 * dwords.size());
    std::memcpy(memory + kDescriptor, cmd::pack(descriptor).data(), 32);
  }

  static constexpr cmd::Heap kHeap{kBase, kSceneBytes / 4096, 4, true, true};
  cmd::StateBaseAddress bases{kHeap, kHeap, kHeap, kHeap, kHeap, {}, 4};
  cmd::MediaVfeState vfe{.urbEntries = 1, .maxThreadsMinusOne = 671, .urbEntrySize = 1024};
  cmd::MediaInterfaceDescriptorLoad load{32, kDescriptor};
  cmd::InterfaceDescriptor descriptor{
      .kernelOffset = kCode, .perThreadRegisters = 1, .threads = 2, .crossThreadRegisters = 2};
  cmd::GpgpuWalker walker{.indirectLength = 128,
                          .indirectOffset = kPayload,
                          .threadWidthMax = 1,
                          .simdCode = 1,
                          .groupEnd = {3, 1, 1},
                          .rightMask = 0xffff};
  cmd::CfeState cfe{.maxThreads = 512};
  cmd::ComputeWalker compute{.simdCode = 1,
                             .rightMask = 0xffff,
                             .groupEnd = {3, 1, 1},
                             .kernelOffset = kCode,
                             .threads = 2};
  IsaFamily isa = IsaFamily::Gen12Lp;
  std::vector<uint32_t> dwords;
};

}  // namespace zeppole::test
