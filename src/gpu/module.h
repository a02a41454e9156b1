// A Zebin, checked and placed in GPU memory.
#pragma once

#include "backend/zebin/program.h"
#include "src/gpu/gpu.h"
#include "src/gpu/heap.h"

namespace zeppole::gpu {

constexpr uint32_t kMaxCrossThreadBytes = 4096;
constexpr uint32_t kMaxSurfaces = 240;  // higher binding table indices have fixed meanings
constexpr uint32_t kMaxSamplers = 16;

// A Zebin that is well formed, but that this driver or this GPU cannot run.
struct Unsupported : zebin::Error {
  using zebin::Error::Error;
};

// A place in the cross-thread payload, and what goes there.
struct Patch {
  zebin::ArgType type;
  uint16_t offset;
  uint16_t size;
  uint16_t sourceOffset;
};

enum class ParameterKind : uint8_t { Unknown, Value, Buffer, Local, Image, Sampler };

struct Parameter {
  // A Zebin without argument info says nothing about unused parameters, nor gives exact sizes.
  ParameterKind kind = ParameterKind::Unknown;
  uint32_t minSize = 0;
  uint32_t maxSize = UINT32_MAX;

  bool writes = false;
  bool hasOffset = false;  // the kernel adds a BufferOffset to every offset into the surface
  int32_t surface = zebin::kNone;
  int32_t sampler = zebin::kNone;
  uint32_t localAlignment = 1;
  zebin::ImageType imageType = zebin::ImageType::None;
  zebin::Access imageAccess = zebin::Access::None;
  std::vector<Patch> patches;
};

struct Kernel {
  const zebin::Kernel* source = nullptr;
  std::shared_ptr<Allocation> code;
  std::vector<Parameter> parameters;
  std::vector<Patch> launchPatches;  // those that depend on the range
  std::vector<std::byte> payload;    // with the addresses that never change filled in

  // Memory that the kernel reaches without an argument.
  struct Implicit {
    std::shared_ptr<Allocation> allocation;
    bool writes;
    int32_t surface = zebin::kNone;
  };
  std::vector<Implicit> implicit;

  uint32_t perThreadBytes = 0;
  uint32_t scratchBytes = 0;  // for each thread
  uint32_t privateBytes = 0;  // the same, but reached by address
  uint32_t surfaceCount = 0;
  uint32_t samplerCount = 0;
  bool prints = false;

  const zebin::ExecutionEnv& env() const { return source->env; }
};

class Module {
 public:
  // Code has a heap of its own, out of reach of stores that overrun a buffer. A module made
  // with `original` shares that one's variables: it is the same program, compiled differently.
  Module(const Gpu& gpu, Heap& codeHeap, Heap& dataHeap, zebin::Program program,
         const Module* original = nullptr);
  Module(const Module&) = delete;

  const zebin::Program& program() const { return program_; }
  std::span<const Kernel> kernels() const { return kernels_; }
  const Kernel* find(std::string_view name) const;

  // The text at a GPU address, or null if that is not in the program's constants.
  const char* stringAt(uint64_t address) const;

 private:
  const std::shared_ptr<Allocation>& segment(zebin::Segment which) const;
  void relocate(Allocation& target, std::span<const zebin::Relocation> relocations,
                uint32_t crossThreadSize) const;
  void place(const Gpu& gpu, Kernel& kernel, Heap& codeHeap, Heap& dataHeap) const;

  zebin::Program program_;
  std::array<std::shared_ptr<Allocation>, 3> segments_;
  std::vector<Kernel> kernels_;
};

}  // namespace zeppole::gpu
