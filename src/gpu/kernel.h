// What a launch needs to know of one kernel of a Zebin.
#pragma once

#include "backend/zebin/program.h"
#include "src/gpu/heap.h"
#include "src/gpu/state.h"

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

// A place in the payload for the offset of a bindless surface or sampler state.
struct StatePatch {
  uint16_t offset;
  uint16_t size;
  uint16_t index;
};

// Bytes for each thread. Intel's compiler may keep private arrays in a second space.
using ScratchSizes = std::array<uint32_t, 2>;

enum class ParameterKind : uint8_t { Unknown, Value, Buffer, Local, Image, Sampler };

struct Parameter {
  // A Zebin without argument info says nothing about unused parameters, nor gives exact sizes.
  ParameterKind kind = ParameterKind::Unknown;
  uint32_t minSize = 0;
  uint32_t maxSize = UINT32_MAX;

  bool writes = false;
  bool hasOffset = false;  // the kernel adds a BufferOffset to every offset into the surface
  int32_t surface = zebin::kNone;  // an index into the kernel's states of that kind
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

  // A launch has a row of surface states and one of sampler states. Bindless ones come last.
  uint32_t bindingCount = 0;
  uint32_t surfaceCount = 0;
  uint32_t samplerCount = 0;
  std::vector<std::pair<uint32_t, SamplerMode>> inlineSamplers;
  std::vector<StatePatch> bindlessSurfaces, bindlessSamplers;

  uint32_t localIdChannels = 0;
  uint32_t channelBytes = 0;  // of one dimension of a thread's local ids
  uint32_t perThreadBytes = 0;
  ScratchSizes scratchBytes{};
  uint32_t privateBytes = 0;  // for each thread, but reached by address
  uint32_t maxGroupSize = 0;
  uint32_t maxStateBytes = 0;  // that one launch takes from its batch
  bool largeRegisters = false;
  bool hasImplicitArgs = false;
  bool prints = false;

  const zebin::ExecutionEnv& env() const { return source->env; }
  uint32_t memoryPerThread() const { return scratchBytes[0] + scratchBytes[1] + privateBytes; }
};

// Fills in all but the addresses. Throws Unsupported.
Kernel describe(const Gpu& gpu, const zebin::Kernel& source);

}  // namespace zeppole::gpu
