#include "src/gpu/module.h"

#include <bit>
#include <cstring>

namespace zeppole::gpu {
namespace {

using zebin::Access;
using zebin::AddressMode;
using zebin::AddressSpace;
using zebin::ArgType;
using zebin::Segment;

constexpr uint32_t kMaxParameters = 4096;

// Intel's compiler parks functions that are called indirectly in a kernel of this name.
constexpr std::string_view kSymbolTableKernel = "Intel_Symbol_Table_Void_Program";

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

void addPointer(const zebin::Kernel& source, const zebin::PayloadArgument& entry,
                Parameter& parameter) {
  require(entry.addressMode != AddressMode::Bindless, source, "bindless arguments");
  parameter.kind =
      entry.addressMode == AddressMode::Slm ? ParameterKind::Local : kindOf(entry.addressSpace);
  if (parameter.imageAccess == Access::None) parameter.imageAccess = entry.access;
  parameter.writes |=
      entry.access != Access::ReadOnly && entry.addressSpace != AddressSpace::Constant;
  parameter.imageType = entry.imageType;
  parameter.sampler = entry.samplerIndex;
  parameter.localAlignment = std::bit_ceil(std::clamp(entry.slmAlignment, 4U, 1U << 16));
  if (entry.size != 0) parameter.patches.push_back(patchOf(entry));
}

void addToParameter(const zebin::Kernel& source, const zebin::PayloadArgument& entry,
                    Parameter& parameter) {
  if (entry.type == ArgType::ByPointer) return addPointer(source, entry, parameter);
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
    count(kernel.surfaceCount, entry.bindingIndex, kMaxSurfaces);
    count(kernel.samplerCount, entry.samplerIndex, kMaxSamplers);
    switch (entry.type) {
      case ArgType::PrintfBuffer: kernel.prints = true; [[fallthrough]];
      case ArgType::GlobalIdOffset:
      case ArgType::GlobalSize:
      case ArgType::LocalSize:
      case ArgType::EnqueuedLocalSize:
      case ArgType::GroupCount:
      case ArgType::WorkDimensions: kernel.launchPatches.push_back(patchOf(entry)); break;
      case ArgType::PrivateBase:
      case ArgType::ConstantBase:
      case ArgType::GlobalBase: break;
      case ArgType::ImplicitArgBuffer:
      case ArgType::IndirectDataPointer:
      case ArgType::ScratchPointer:
      case ArgType::InlineSampler: require(false, source, "an unknown kind of payload"); break;
      default: addToParameter(source, entry, parameter(entry.argIndex));
    }
  }
  for (const zebin::Binding& binding : source.bindingTable) {
    count(kernel.surfaceCount, binding.index, kMaxSurfaces);
    parameter(binding.argIndex).surface = static_cast<int32_t>(binding.index);
  }
  for (const zebin::InlineSampler& sampler : source.inlineSamplers) {
    count(kernel.samplerCount, sampler.index, kMaxSamplers);
  }
  kernel.payload.resize(zebin::crossThreadSize(source));
}

void readThreadNeeds(const Device& model, const zebin::Kernel& source, Kernel& kernel) {
  const uint32_t channelBytes = alignUp(source.env.simdSize * 2, model.registerBytes);
  for (const zebin::PerThreadArgument& entry : source.perThread) {
    require(entry.type == zebin::PerThreadType::LocalId && entry.offset == 0 &&
                entry.size <= 3 * channelBytes,
            source, "an unknown per-thread payload");
    kernel.perThreadBytes = alignUp(entry.size, channelBytes);
  }
  // The hardware sends cross-thread data only after at least one per-thread register.
  kernel.perThreadBytes = std::max(kernel.perThreadBytes, model.registerBytes);

  for (const zebin::MemoryBuffer& buffer : source.memoryBuffers) {
    const uint64_t size = uint64_t{buffer.size} * (buffer.perLane ? source.env.simdSize : 1);
    require(buffer.kind != zebin::MemoryKind::Slm && buffer.slot == 0, source,
            "an unknown kind of per-thread memory");
    require(size <= model.maxScratchBytesPerThread, source, "too much private memory");
    uint32_t& total =
        buffer.kind == zebin::MemoryKind::Scratch ? kernel.scratchBytes : kernel.privateBytes;
    total = std::max<uint32_t>(total, size);
  }
}

Kernel describe(const Device& model, const zebin::Kernel& source) {
  const zebin::ExecutionEnv& env = source.env;
  require(source.attributes.invalidReason.empty(), source, source.attributes.invalidReason.c_str());
  require(!source.code.empty(), source, "no code");
  require(env.simdSize == 8 || env.simdSize == 16 || env.simdSize == 32, source,
          "an unknown SIMD width");
  require(env.grfCount <= model.registerCount, source, "too many registers");
  require(env.barrierCount <= 1, source, "named barriers");
  require(!env.hasStackCalls, source, "stack calls");
  require(!env.hasDpas, source, "matrix instructions");
  require(!env.disableEuFusion || !model.features.fusedEus, source, "needs unfused EUs");
  require(env.inlineDataSize == 0, source, "inline data");
  require(std::ranges::is_permutation(env.walkOrder, Size3{0, 1, 2}), source, "a bad walk order");

  Kernel kernel{.source = &source};
  readPayload(source, kernel);
  readThreadNeeds(model, source, kernel);
  require(model.registerBytes + kernel.perThreadBytes + kernel.payload.size() <=
              model.registerBytes * model.registerCount,
          source, "the arguments do not fit the registers");
  return kernel;
}

bool isFor(const Device& model, const zebin::Target& target) {
  constexpr uint32_t kRevisionBits = 14;
  if (target.ipVersion != 0) {
    return target.ipVersion >> kRevisionBits == model.ipVersion >> kRevisionBits;
  }
  if (target.productFamily != 0) return target.productFamily == model.productFamily;
  return target.coreFamily == model.coreFamily;
}

std::vector<Kernel> describeAll(const Gpu& gpu, const zebin::Program& program) {
  if (!isFor(gpu.model, program.target)) throw Unsupported("the binary is for another GPU");
  std::vector<Kernel> kernels;
  for (const zebin::Kernel& source : program.kernels) {
    if (source.name != kSymbolTableKernel) kernels.push_back(describe(gpu.model, source));
  }
  return kernels;
}

std::shared_ptr<Allocation> upload(Heap& heap, std::span<const uint8_t> bytes, uint64_t zeros) {
  auto allocation = heap.allocate(bytes.size() + zeros);
  std::ranges::copy(std::as_bytes(bytes), allocation->cpu);
  std::memset(allocation->cpu + bytes.size(), 0, zeros);
  return allocation;
}

}  // namespace

Module::Module(const Gpu& gpu, Heap& codeHeap, Heap& dataHeap, zebin::Program program,
               const Module* original)
    : program_(std::move(program)), kernels_(describeAll(gpu, program_)) {
  const std::array data = {&program_.constants, &program_.globals, &program_.strings};
  const bool sharesVariables = original && program_.globals.size() != 0;
  if (sharesVariables && (original->program_.globals != program_.globals ||
                          original->program_.constants != program_.constants)) {
    throw std::runtime_error("two builds of one program lay out their variables differently");
  }
  std::array<bool, data.size()> fresh{};
  for (size_t i = 0; i < data.size(); ++i) {
    if (data[i]->size() == 0) continue;
    if (data[i]->size() >= kWindowSize) throw Unsupported("the program's variables are too large");
    fresh[i] = !sharesVariables || data[i] == &program_.strings;
    // A last zero ends every string.
    segments_[i] =
        fresh[i] ? upload(dataHeap, data[i]->bytes, data[i]->zeroFill + 1) : original->segments_[i];
  }
  for (size_t i = 0; i < data.size(); ++i) {
    if (fresh[i]) relocate(*segments_[i], data[i]->relocations, 0);
  }
  for (Kernel& kernel : kernels_) place(gpu, kernel, codeHeap, dataHeap);
}

const std::shared_ptr<Allocation>& Module::segment(Segment which) const {
  return segments_[static_cast<size_t>(which)];
}

void Module::relocate(Allocation& target, std::span<const zebin::Relocation> relocations,
                      uint32_t crossThreadSize) const {
  using Type = zebin::RelocationType;
  for (const zebin::Relocation& relocation : relocations) {
    uint64_t value = crossThreadSize;
    if (relocation.type != Type::PerThreadPayloadOffset) {
      const zebin::Symbol& symbol = program_.symbols[relocation.symbol];
      const auto& home = segment(symbol.segment);
      value = (home ? home->address : 0) + symbol.offset + relocation.addend;
    }
    if (relocation.type == Type::AddressHigh) value >>= 32;
    std::memcpy(target.cpu + relocation.offset, &value, relocation.type == Type::Address64 ? 8 : 4);
  }
}

void Module::place(const Gpu& gpu, Kernel& kernel, Heap& codeHeap, Heap& dataHeap) const {
  const zebin::Kernel& source = *kernel.source;
  kernel.code = upload(codeHeap, source.code, gpu.model.instructionPrefetchBytes);
  relocate(*kernel.code, source.relocations, kernel.payload.size());

  for (const Segment which : {Segment::Constants, Segment::Globals, Segment::Strings}) {
    if (segment(which)) kernel.implicit.push_back({segment(which), which == Segment::Globals});
  }
  // No two running threads share a slot, so launches need no stall for private memory.
  std::shared_ptr<Allocation> privateMemory;
  if (kernel.privateBytes != 0) {
    privateMemory = dataHeap.allocate(uint64_t{kernel.privateBytes} * gpu.threadSlots());
    kernel.implicit.push_back({privateMemory, false});
  }

  for (const zebin::PayloadArgument& entry : source.payload) {
    std::shared_ptr<Allocation> base;
    if (entry.type == ArgType::PrivateBase) base = privateMemory;
    if (entry.type == ArgType::ConstantBase) base = segment(Segment::Constants);
    if (entry.type == ArgType::GlobalBase) base = segment(Segment::Globals);
    if (!base) continue;
    std::memcpy(kernel.payload.data() + entry.offset, &base->address, std::min(entry.size, 8U));
    if (entry.bindingIndex >= 0) kernel.implicit.push_back({base, false, entry.bindingIndex});
  }
}

const Kernel* Module::find(std::string_view name) const {
  const auto found = std::ranges::find_if(
      kernels_, [&](const Kernel& kernel) { return kernel.source->name == name; });
  return found == kernels_.end() ? nullptr : &*found;
}

const char* Module::stringAt(uint64_t address) const {
  for (const Segment which : {Segment::Constants, Segment::Strings}) {
    const auto& home = segment(which);
    if (home && address - home->address < home->size && home->cpu[home->size - 1] == std::byte{}) {
      return reinterpret_cast<const char*>(home->cpu + (address - home->address));
    }
  }
  return nullptr;
}

}  // namespace zeppole::gpu
