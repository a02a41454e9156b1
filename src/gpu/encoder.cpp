#include "src/gpu/encoder.h"

#include <bit>

namespace zeppole::gpu {
namespace {

using zebin::ArgType;

// Three entries of this size and the interface descriptors fill the 32 KiB that the URB may have.
constexpr uint32_t kMaxPayloadBytes = 10 << 10;
constexpr uint32_t kUrbEntries = 3;
constexpr uint32_t kUrbUnit = 32;

constexpr uint32_t kNonCoherent = 2;
constexpr uint32_t kCoherencyBits = 3 << 3;

constexpr uint32_t kWindowPages = (kWindowSize - 1) / kPageSize;
constexpr uint32_t kDescriptorBytes = cmd::InterfaceDescriptor::kDwords * 4;

// 1 KiB is 0, and each step doubles.
uint32_t sizeCode(uint64_t bytes) { return std::bit_width((bytes - 1) >> 10); }

void selectPipeline(Batch& batch, cmd::Pipeline pipeline) {
  batch.emit(cmd::PipeControl{
      .hdcFlush = true, .dcFlush = true, .renderTargetFlush = true, .csStall = true});
  batch.emit(cmd::PipelineSelect{.pipeline = pipeline});
}

uint32_t writeSamplers(Batch& batch, const Arguments& arguments) {
  const Kernel& kernel = arguments.kernel();
  if (kernel.samplerCount == 0) return 0;
  const uint32_t table = batch.takeState(kernel.samplerCount * sizeof(SamplerState));
  const auto put = [&](uint32_t index, SamplerMode mode) {
    batch.store(table + index * sizeof(SamplerState),
                samplerState(mode, Batch::kBorderColorOffset));
  };
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    const int32_t index = kernel.parameters[i].sampler;
    if (index >= 0) put(index, arguments.slots()[i].sampler);
  }
  for (const zebin::InlineSampler& sampler : kernel.source->inlineSamplers) {
    put(sampler.index, {sampler.addressing, sampler.filter, sampler.normalized});
  }
  return table;
}

void writeCrossThread(std::byte* payload, const Launch& launch, const Walk& walk) {
  const Range& range = launch.range;
  std::ranges::copy(launch.arguments.payload(), payload);
  for (const Patch& patch : launch.arguments.kernel().launchPatches) {
    Size3 values{};
    switch (patch.type) {
      case ArgType::GlobalIdOffset: values = range.offset; break;
      case ArgType::GlobalSize: values = range.global; break;
      case ArgType::LocalSize: values = walk.local; break;
      case ArgType::EnqueuedLocalSize: values = range.local; break;
      case ArgType::WorkDimensions: values[0] = range.dimensions; break;
      case ArgType::GroupCount:
        for (size_t i = 0; i < 3; ++i) values[i] = (range.global[i] - 1) / range.local[i] + 1;
        break;
      default: std::memcpy(values.data(), &launch.printfBuffer->address, sizeof(uint64_t));
    }
    for (size_t i = 0; i < 3 && 4 * (i + 1) <= patch.size; ++i) {
      std::memcpy(payload + patch.offset + 4 * i, &values[i], 4);
    }
  }
}

}  // namespace

bool Encoder::fits(const Batch& batch, const Kernel& kernel) {
  constexpr uint32_t kFixedState =
      kMaxPayloadBytes + kMaxSamplers * sizeof(SamplerState) + 2 * Batch::kStateAlignment;
  return batch.hasRoom(alignUp(kernel.surfaceCount * 4, Batch::kStateAlignment),
                       kFixedState + kernel.surfaceCount * sizeof(SurfaceState));
}

void Encoder::begin() {
  ready_ = false;
  scratch_ = nullptr;
}

void Encoder::stall(Batch& batch) {
  batch.emit(cmd::PipeControl{.hdcFlush = true, .dcFlush = true, .csStall = true});
}

void Encoder::invalidateSampler(Batch& batch) {
  batch.emit(cmd::PipeControl{.textureInvalidate = true, .csStall = true});
}

// Wa_14014966230: a write by PIPE_CONTROL needs an earlier one that stalls and writes nothing.
void Encoder::writeTimestamp(Batch& batch, uint64_t address) {
  batch.emit(cmd::PipeControl{
      .postSync = cmd::PostSync::WriteTimestamp, .csStall = true, .address = address});
}

void Encoder::writeSerial(Batch& batch) {
  batch.emit(cmd::PipeControl{.dcFlush = true,
                              .postSync = cmd::PostSync::WriteImmediate,
                              .csStall = true,
                              .address = batch.address(),
                              .immediate = batch.serial()});
}

void Encoder::setUpPipeline(Batch& batch) const {
  const uint32_t mocs = gpu_.mocs();
  const auto heap = [&](uint64_t base, uint32_t pages) {
    return cmd::Heap{base, pages, mocs, true, true};
  };
  const cmd::Heap own = heap(batch.address(), Batch::kSize / kPageSize);
  // A scratch pointer of zero would mean that there is none, so the heap starts a page early.
  const uint64_t scratchOffset = scratch_ ? kPageSize : 0;

  // Wa_1607854226: this state may not latch while the GPGPU pipeline is selected.
  selectPipeline(batch, cmd::Pipeline::Render3d);
  stall(batch);
  // Stalls flush what the CPU must see, so single accesses need not snoop its caches.
  batch.emit(cmd::StateComputeMode{.forceNonCoherent = kNonCoherent, .modifyMask = kCoherencyBits});
  batch.emit(cmd::StateBaseAddress{
      .general = heap(scratch_ ? scratch_->address - scratchOffset : 0, kWindowPages),
      .surface = own,
      .dynamic = own,
      .indirect = own,
      .instruction = heap(codeWindow_, kWindowPages),
      .statelessMocs = gpu_.mocs(cachesStateless_)});
  // State is invalidated only after a stall (PRM volume 14). With the HDC flush, that also stands
  // in for invalidating the constant cache (Wa_14010840176).
  stall(batch);
  batch.emit(cmd::PipeControl{.hdcFlush = true,
                              .stateInvalidate = true,
                              .textureInvalidate = true,
                              .instructionInvalidate = true,
                              .csStall = true});
  selectPipeline(batch, cmd::Pipeline::Gpgpu);

  stall(batch);
  batch.emit(cmd::MediaVfeState{
      .scratchBase = scratchOffset,
      .scratchCode = scratch_ ? sizeCode(scratch_->size / gpu_.threadSlots()) : 0,
      .urbEntries = kUrbEntries,
      .maxThreadsMinusOne = gpu_.threads() - 1,
      .urbEntrySize = kMaxPayloadBytes / kUrbUnit});
}

uint32_t Encoder::writeSurfaces(Batch& batch, const Arguments& arguments) const {
  const Kernel& kernel = arguments.kernel();
  if (kernel.surfaceCount == 0) return 0;
  const uint32_t table = batch.takeTable(kernel.surfaceCount * 4);
  const uint32_t states = batch.takeState(kernel.surfaceCount * sizeof(SurfaceState));
  const auto put = [&](int32_t index, const SurfaceState& state) {
    const uint32_t offset = states + index * sizeof(SurfaceState);
    batch.store(offset, state);
    batch.store(table + index * 4, std::array{offset});
  };
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    const int32_t index = kernel.parameters[i].surface;
    if (index >= 0) put(index, arguments.slots()[i].surface);
  }
  for (const auto& [allocation, writes, index] : kernel.implicit) {
    if (index >= 0) put(index, bufferSurface(gpu_, allocation->address, allocation->size, true));
  }
  return table;
}

void Encoder::walk(Batch& batch, const Launch& launch, const Walk& walk,
                   const Allocation* scratch) {
  const Arguments& arguments = launch.arguments;
  const Kernel& kernel = arguments.kernel();
  const uint64_t codeWindow = alignDown(kernel.code->address, kWindowSize);
  const bool cached = std::ranges::all_of(arguments.slots(), &Arguments::Slot::cached);
  if (!ready_ || codeWindow != codeWindow_ || (scratch && scratch != scratch_) ||
      cached != cachesStateless_) {
    cachesStateless_ = cached;
    codeWindow_ = codeWindow;
    if (scratch) scratch_ = scratch;
    setUpPipeline(batch);
    ready_ = true;
  }

  const std::span<const std::byte> ids = localIds_.get(gpu_, kernel, walk.local);
  const uint32_t crossThreadBytes = arguments.payload().size();
  const uint32_t payloadBytes = crossThreadBytes + ids.size();
  const uint32_t payload = batch.takeState(payloadBytes);
  writeCrossThread(batch.at(payload), launch, walk);
  std::ranges::copy(ids, batch.at(payload + crossThreadBytes));

  const uint32_t simd = kernel.env().simdSize;
  const uint32_t simdShift = std::countr_zero(simd);
  const uint32_t lastItem = volume(walk.local) - 1;
  const uint32_t lastThread = lastItem >> simdShift;
  const uint32_t descriptor = batch.takeState(kDescriptorBytes);
  batch.store(descriptor,
              cmd::pack(cmd::InterfaceDescriptor{
                  .kernelOffset = kernel.code->address - codeWindow,
                  .denormsSetByKernel = true,
                  .preemptionDisable = true,
                  .samplerOffset = writeSamplers(batch, arguments),
                  .bindingTableOffset = writeSurfaces(batch, arguments),
                  .perThreadRegisters = kernel.perThreadBytes / kUrbUnit,
                  .threads = lastThread + 1,
                  .slmCode = arguments.localBytes() == 0 ? 0 : sizeCode(arguments.localBytes()) + 1,
                  .barrier = kernel.env().barrierCount != 0,
                  .crossThreadRegisters = crossThreadBytes / kUrbUnit}));

  batch.emit(cmd::MediaStateFlush{});
  batch.emit(cmd::MediaInterfaceDescriptorLoad{.length = kDescriptorBytes, .offset = descriptor});
  batch.emit(cmd::GpgpuWalker{
      .indirectLength = static_cast<uint32_t>(alignUp(payloadBytes, Batch::kStateAlignment)),
      .indirectOffset = payload,
      .threadWidthMax = lastThread,
      .simdCode = simdShift - 3,
      .groupStart = walk.groupStart,
      .groupEnd = walk.groupEnd,
      .rightMask = ~0U >> (31 - (lastItem & (simd - 1)))});
  batch.emit(cmd::MediaStateFlush{});
}

}  // namespace zeppole::gpu
