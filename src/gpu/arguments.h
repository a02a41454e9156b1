#pragma once

#include "src/gpu/module.h"
#include "src/gpu/state.h"

namespace zeppole::gpu {

// A range of an allocation; none for a null pointer.
struct View {
  Allocation* allocation = nullptr;
  uint64_t offset = 0;
  uint64_t size = 0;
  uint32_t slack = 0;  // further bytes that a kernel may touch

  uint64_t address() const { return allocation ? allocation->address + offset : 0; }
  std::byte* cpu() const { return allocation->cpu + offset; }
};

// Ordinary code takes a buffer to fit a surface and to lie in one window of addresses. A small
// part of a larger buffer may lie in two.
inline bool needsLargeBufferCode(const View& view) {
  return view.size > kMaxSurfaceBytes || view.address() % kWindowSize + view.size > kWindowSize;
}

// The arguments of one kernel, kept in the form in which a launch copies them.
class Arguments {
 public:
  struct Slot {
    Allocation* allocation = nullptr;
    bool writes = false;
    bool cached = true;
    uint64_t localSize = 0;
    uint32_t imageFormat = 0;
    SamplerMode sampler{};
    SurfaceState surface = nullSurface();
  };

  Arguments(const Gpu& gpu, const Kernel& kernel);

  void setValue(size_t index, std::span<const std::byte> value);
  // The argument points `into` bytes into the view, and the kernel may reach all of it.
  void setBuffer(size_t index, View view, bool writable, uint64_t into = 0);
  void setImage(size_t index, View view, const ImageLayout& image);
  void setSampler(size_t index, SamplerMode mode);
  void setLocal(size_t index, uint64_t size);

  const Kernel& kernel() const { return *kernel_; }
  std::span<const std::byte> payload() const { return payload_; }
  std::span<const Slot> slots() const { return slots_; }
  uint64_t localBytes() const { return localBytes_; }

 private:
  void write(const Patch& patch, uint64_t value);

  const Gpu* gpu_;
  const Kernel* kernel_;
  std::vector<std::byte> payload_;
  std::vector<Slot> slots_;
  uint64_t localBytes_;
};

}  // namespace zeppole::gpu
