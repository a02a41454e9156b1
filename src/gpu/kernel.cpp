#include "src/gpu/kernel.h"

#include <bit>
#include <utility>

#include "backend/zebin/implicit_args.h"

namespace zeppole::gpu {
namespace {

using zebin::Access;
using zebin::AddressMode;
using zebin::AddressSpace;
using zebin::ArgType;

constexpr uint32_t kMaxParameters = 4096;
constexpr uint32_t kMaxBindlessStates = 1024;
constexpr uint32_t kMaxPrivateBytes = 2 << 20;

void require(bool condition, const zebin::Kernel& kernel, const char* problem) {
  if (!condition) throw Unsupported("kernel " + kernel.name + ": " + problem);
}

ParameterKind kindOf(AddressSpace space) {
  switch (space) {
    case AddressSpace::None: return ParameterKind::Value;
    case AddressSpace::Local: return ParameterKind::Local;
    case AddressSpace::Image: return ParameterKind::Image;
    case AddressSpace::Sampler: return ParameterKind::Sampler;
    default: return ParameterKind::Buffer;
  }
}

Parameter declare(const zebin::ArgInfo& info) {
  Parameter parameter{.kind = kindOf(info.addressSpace), .imageAccess = info.access};
  if (info.access != Access::None) parameter.kind = ParameterKind::Image;
  if (info.typeName == "sampler_t") parameter.kind = ParameterKind::Sampler;
  if (parameter.kind == ParameterKind::Value && info.size != 0) {
    parameter.minSize = parameter.maxSize = info.size;
  }
  return parameter;
}

Patch patchOf(const zebin::PayloadArgument& entry) {
  return {entry.type, static_cast<uint16_t>(entry.offset), static_cast<uint16_t>(entry.size),
          static_cast<uint16_t>(std::max(entry.sourceOffset, 0))};
}

SamplerMode modeOf(const zebin::InlineSampler& sampler) {
  return {sampler.addressing, sampler.filter, sampler.normalized};
}

void addPointer(const zebin::PayloadArgument& entry, Parameter& parameter) {
  parameter.kind =
      entry.addressMode == AddressMode::Slm ? ParameterKind::Local : kindOf(entry.addressSpace);
  if (parameter.imageAccess == Access::None) parameter.imageAccess = entry.access;
  parameter.writes |=
      entry.access != Access::ReadOnly && entry.addressSpace != AddressSpace::Constant;
  parameter.imageType = entry.imageType;
  if (entry.addressMode == AddressMode::Bindless) return;
  parameter.sampler = entry.samplerIndex;
  parameter.localAlignment = std::bit_ceil(std::clamp(entry.slmAlignment, 4U, 1U << 16));
  if (entry.size != 0) parameter.patches.push_back(patchOf(entry));
}

void addToParameter(const zebin::PayloadArgument& entry, Parameter& parameter) {
  if (entry.type == ArgType::ByPointer) return addPointer(entry, parameter);
  const Patch patch = parameter.patches.emplace_back(patchOf(entry));
  if (entry.type == ArgType::BufferOffset) parameter.hasOffset = true;
  if (entry.type == ArgType::BufferAddress) parameter.kind = ParameterKind::Buffer;
  if (entry.type != ArgType::ByValue) return;
  if (parameter.kind == ParameterKind::Unknown) parameter.kind = ParameterKind::Value;
  // A piece may be padded beyond the value, so only its first byte must be there.
  parameter.minSize = std::max<uint32_t>(parameter.minSize, patch.sourceOffset + 1);
}

void readPayload(const zebin::Kernel& source, Kernel& kernel) {
  for (const zebin::ArgInfo& info : source.args) kernel.parameters.push_back(declare(info));
  const auto parameter = [&](uint32_t index) -> Parameter& {
    require(index < kMaxParameters, source, "an argument index is out of range");
    if (index >= kernel.parameters.size()) kernel.parameters.resize(index + 1);
    return kernel.parameters[index];
  };
  const auto count = [&](uint32_t& total, int64_t index, uint32_t limit) {
    require(index < limit, source, "too many surfaces or samplers");
    total = std::max<int64_t>(total, index + 1);
  };

  for (const zebin::PayloadArgument& entry : source.payload) {
    require(uint64_t{entry.offset} + entry.size <= kMaxCrossThreadBytes &&
                entry.sourceOffset < static_cast<int32_t>(kMaxCrossThreadBytes),
            source, "the arguments are too large");
    count(kernel.bindingCount, entry.bindingIndex, kMaxSurfaces);
    if (entry.addressMode != AddressMode::Bindless)
      count(kernel.samplerCount, entry.samplerIndex, kMaxSamplers);
    switch (entry.type) {
      case ArgType::PrintfBuffer:
      case ArgType::ImplicitArgBuffer:
        (entry.type == ArgType::PrintfBuffer ? kernel.prints : kernel.hasImplicitArgs) = true;
        [[fallthrough]];
      case ArgType::GlobalIdOffset:
      case ArgType::GlobalSize:
      case ArgType::LocalSize:
      case ArgType::EnqueuedLocalSize:
      case ArgType::GroupCount:
      case ArgType::WorkDimensions: kernel.launchPatches.push_back(patchOf(entry)); break;
      case ArgType::PrivateBase:
      case ArgType::ConstantBase:
      case ArgType::GlobalBase:
      case ArgType::InlineSampler: break;
      case ArgType::IndirectDataPointer:
      case ArgType::ScratchPointer: require(false, source, "an unknown kind of payload"); break;
      default: addToParameter(entry, parameter(entry.argIndex));
    }
  }
  for (const zebin::Binding& binding : source.bindingTable) {
    count(kernel.bindingCount, binding.index, kMaxSurfaces);
    parameter(binding.argIndex).surface = static_cast<int32_t>(binding.index);
  }
  for (const zebin::InlineSampler& sampler : source.inlineSamplers) {
    const bool bindless =
        std::ranges::any_of(source.payload, [&](const zebin::PayloadArgument& entry) {
          return entry.type == ArgType::InlineSampler &&
                 std::cmp_equal(entry.samplerIndex, sampler.index);
        });
    if (bindless) continue;
    count(kernel.samplerCount, sampler.index, kMaxSamplers);
    kernel.inlineSamplers.emplace_back(sampler.index, modeOf(sampler));
  }
  kernel.surfaceCount = kernel.bindingCount;
  kernel.payload.resize(std::max(zebin::crossThreadSize(source), source.env.inlineDataSize));
}

// Gives each bindless surface and sampler a state after those that have fixed indices.
void readBindless(const Device& model, const zebin::Kernel& source, Kernel& kernel) {
  // A message names a bindless sampler state by an offset that is aligned to two of them.
  const auto nextSampler = [&] {
    kernel.samplerCount = alignUp(kernel.samplerCount, 2) + 1;
    return kernel.samplerCount - 1;
  };
  for (const zebin::PayloadArgument& entry : source.payload) {
    if (entry.addressMode != AddressMode::Bindless) continue;
    require(model.features.bindlessSurfaces, source, "bindless arguments");
    require(entry.size != 0, source, "a bindless argument has no place");
    require(kernel.surfaceCount + kernel.samplerCount < kMaxBindlessStates, source,
            "too many surfaces or samplers");
    const bool isSampler =
        entry.type == ArgType::InlineSampler || entry.addressSpace == AddressSpace::Sampler;
    int32_t index = zebin::kNone;
    if (entry.type == ArgType::ByPointer) {
      Parameter& parameter = kernel.parameters[entry.argIndex];
      int32_t& state = isSampler ? parameter.sampler : parameter.surface;
      if (state < 0)
        state = static_cast<int32_t>(isSampler ? nextSampler() : kernel.surfaceCount++);
      index = state;
    } else if (entry.type == ArgType::InlineSampler) {
      const auto sampler = std::ranges::find(source.inlineSamplers, entry.samplerIndex,
                                             &zebin::InlineSampler::index);
      require(sampler != source.inlineSamplers.end(), source, "an inline sampler is missing");
      index = static_cast<int32_t>(nextSampler());
      kernel.inlineSamplers.emplace_back(index, modeOf(*sampler));
    } else {
      require(entry.type == ArgType::ConstantBase || entry.type == ArgType::GlobalBase, source,
              "an unknown kind of bindless payload");
      index = static_cast<int32_t>(kernel.surfaceCount++);
    }
    (isSampler ? kernel.bindlessSamplers : kernel.bindlessSurfaces)
        .push_back({static_cast<uint16_t>(entry.offset), static_cast<uint16_t>(entry.size),
                    static_cast<uint16_t>(index)});
  }
}

void readLocalIds(const Device& model, const zebin::Kernel& source, Kernel& kernel) {
  const bool oneLane = source.env.simdSize == 1;
  kernel.channelBytes = oneLane ? 2 : alignUp(source.env.simdSize * 2, model.registerBytes);
  const auto expected =
      oneLane ? zebin::PerThreadType::PackedLocalIds : zebin::PerThreadType::LocalId;
  for (const zebin::PerThreadArgument& entry : source.perThread) {
    require(entry.type == expected && entry.offset == 0 && entry.size <= 3 * kernel.channelBytes,
            source, "an unknown per-thread payload");
    kernel.localIdChannels = divideUp(entry.size, kernel.channelBytes);
  }
  kernel.perThreadBytes =
      alignUp(kernel.localIdChannels * kernel.channelBytes, model.registerBytes);
  // The media pipeline sends cross-thread data only after at least one per-thread register.
  if (!model.features.loadsPayload) {
    kernel.perThreadBytes = std::max(kernel.perThreadBytes, model.registerBytes);
  }
}

void readThreadMemory(const Device& model, const zebin::Kernel& source, Kernel& kernel) {
  for (const zebin::MemoryBuffer& buffer : source.memoryBuffers) {
    const uint64_t size = uint64_t{buffer.size} * (buffer.perLane ? source.env.simdSize : 1);
    const bool scratch = buffer.kind == zebin::MemoryKind::Scratch;
    require(buffer.kind != zebin::MemoryKind::Slm &&
                (buffer.slot == 0 || (scratch && model.features.scratchSurface)),
            source, "an unknown kind of per-thread memory");
    require(size <= (scratch ? model.maxScratchBytesPerThread : kMaxPrivateBytes), source,
            "too much private memory");
    uint32_t& total = scratch ? kernel.scratchBytes[buffer.slot] : kernel.privateBytes;
    total = std::max<uint32_t>(total, size);
  }
}

void checkEnvironment(const Device& model, const zebin::Kernel& source) {
  const zebin::ExecutionEnv& env = source.env;
  require(source.attributes.invalidReason.empty(), source, source.attributes.invalidReason.c_str());
  require(!source.code.empty(), source, "no code");
  require(env.simdSize == 1 || env.simdSize >= model.minSimdWidth, source,
          "too narrow a SIMD width");
  require(env.grfCount <= std::max(model.registerCount, model.largeRegisterCount), source,
          "too many registers");
  require(env.barrierCount <= 1, source, "named barriers");
  require(!env.hasIndirectCalls, source, "indirect calls");
  require(!env.hasDpas || model.features.dpas, source, "matrix instructions");
  require(env.inlineDataSize == 0 || env.inlineDataSize == model.inlineDataBytes, source,
          "inline data of another size");
  require(std::ranges::is_permutation(env.walkOrder, Size3{0, 1, 2}), source, "a bad walk order");
}

}  // namespace

Kernel describe(const Gpu& gpu, const zebin::Kernel& source) {
  const Device& model = gpu.model;
  checkEnvironment(model, source);
  Kernel kernel{.source = &source, .largeRegisters = source.env.grfCount > model.registerCount};
  readPayload(source, kernel);
  readBindless(model, source, kernel);
  readLocalIds(model, source, kernel);
  readThreadMemory(model, source, kernel);
  require(model.features.loadsPayload ||
              model.registerBytes + kernel.perThreadBytes + kernel.payload.size() <=
                  size_t{model.registerBytes} * model.registerCount,
          source, "the arguments do not fit the registers");

  const uint32_t simd = source.env.simdSize;
  kernel.maxGroupSize =
      std::min(gpu.maxGroupSize(), gpu.threadsPerGroup(kernel.largeRegisters) * simd);
  const uint32_t threads = divideUp(kernel.maxGroupSize, simd);
  kernel.maxStateBytes = kernel.payload.size() + size_t{threads} * kernel.perThreadBytes +
                         kernel.surfaceCount * sizeof(SurfaceState) +
                         kernel.samplerCount * sizeof(SamplerState);
  if (kernel.hasImplicitArgs) {
    kernel.maxStateBytes += zebin::kImplicitArgsBytes + threads * zebin::localIdTableBytes(simd);
  }
  return kernel;
}

}  // namespace zeppole::gpu
