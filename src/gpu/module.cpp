#include "src/gpu/module.h"

#include <cstring>

#include "zeppole/kernel_name.h"

namespace zeppole::gpu {
namespace {

using zebin::ArgType;
using zebin::Segment;

bool isFor(const Device& model, const zebin::Target& target) {
  constexpr uint32_t kRevisionBits = 14;
  if (target.ipVersion != 0) {
    return target.ipVersion >> kRevisionBits == model.ipVersion >> kRevisionBits;
  }
  if (target.productFamily != 0) return target.productFamily == model.productFamily;
  return target.coreFamily == model.coreFamily;
}

std::vector<Kernel> describeAll(const Gpu& gpu, const zebin::Program& program) {
  if (!isFor(gpu.model, program.target) &&
      !isFor(*findDevice(gpu.model.principal), program.target)) {
    throw Unsupported("the binary is for another GPU");
  }
  std::vector<Kernel> kernels;
  kernels.reserve(program.kernels.size());
  for (const zebin::Kernel& source : program.kernels) kernels.push_back(describe(gpu, source));
  return kernels;
}

std::shared_ptr<Allocation> upload(Heap& heap, std::span<const uint8_t> bytes, uint64_t zeros) {
  auto allocation = heap.allocate(bytes.size() + zeros, Placement::Visible);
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
    if (fresh[i]) relocate(*segments_[i], data[i]->relocations);
  }
  for (Kernel& kernel : kernels_) place(gpu, kernel, codeHeap, dataHeap);
}

const std::shared_ptr<Allocation>& Module::segment(Segment which) const {
  return segments_[static_cast<size_t>(which)];
}

void Module::relocate(Allocation& target, std::span<const zebin::Relocation> relocations,
                      const Kernel* kernel) const {
  using Type = zebin::RelocationType;
  for (const zebin::Relocation& relocation : relocations) {
    uint64_t value = 0;
    if (relocation.type == Type::PerThreadPayloadOffset) {
      value = zebin::perThreadPayloadOffset(*kernel->source);
    } else {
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
  zebin::Bytes code = source.code;
  appendKernelName(code, source.name);
  kernel.code = upload(codeHeap, code, gpu.model.instructionPrefetchBytes);
  relocate(*kernel.code, source.relocations, &kernel);

  for (const Segment which : {Segment::Constants, Segment::Globals, Segment::Strings}) {
    if (segment(which)) kernel.implicit.push_back({segment(which), which == Segment::Globals});
  }
  // No two running threads share a slot, so launches need no stall for private memory.
  std::shared_ptr<Allocation> privateMemory;
  if (kernel.privateBytes != 0) {
    privateMemory =
        dataHeap.allocate(uint64_t{kernel.privateBytes} * gpu.threadSlots(), Placement::Hidden);
    kernel.implicit.push_back({privateMemory, false});
  }

  for (const zebin::PayloadArgument& entry : source.payload) {
    std::shared_ptr<Allocation> base;
    if (entry.type == ArgType::PrivateBase) base = privateMemory;
    if (entry.type == ArgType::ConstantBase) base = segment(Segment::Constants);
    if (entry.type == ArgType::GlobalBase) base = segment(Segment::Globals);
    if (!base) continue;
    if (entry.addressMode == zebin::AddressMode::Bindless) {
      const auto patch =
          std::ranges::find(kernel.bindlessSurfaces, entry.offset, &StatePatch::offset);
      if (patch != kernel.bindlessSurfaces.end())
        kernel.implicit.push_back({base, false, patch->index});
      continue;
    }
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
