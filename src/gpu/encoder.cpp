#include "src/gpu/encoder.h"

#include "backend/zebin/implicit_args.h"

namespace zeppole::gpu {
namespace {

using zebin::ArgType;

Size3 groupCount(const Range& range) {
  Size3 count{};
  for (size_t i = 0; i < 3; ++i) count[i] = (range.global[i] - 1) / range.local[i] + 1;
  return count;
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
  for (const auto& [index, mode] : kernel.inlineSamplers) put(index, mode);
  return table;
}

void writeCrossThread(std::byte* payload, const Launch& launch, const Walk& walk,
                      uint64_t implicitArgs) {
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
      case ArgType::GroupCount: values = groupCount(range); break;
      case ArgType::ImplicitArgBuffer: std::memcpy(values.data(), &implicitArgs, 8); break;
      default: std::memcpy(values.data(), &launch.printfBuffer->address, 8);
    }
    for (size_t i = 0; i < 3 && 4 * (i + 1) <= patch.size; ++i) {
      std::memcpy(payload + patch.offset + 4 * i, &values[i], 4);
    }
  }
}

void writeStateOffsets(std::byte* payload, std::span<const StatePatch> patches, uint32_t first,
                       uint32_t stateBytes, uint32_t shift) {
  for (const StatePatch& patch : patches) {
    const uint64_t value = uint64_t{first + patch.index * stateBytes} << shift;
    std::memcpy(payload + patch.offset, &value, patch.size);
  }
}

void writeImplicitArgs(Batch& batch, uint32_t offset, const Launch& launch, const Walk& walk,
                       LocalIds& localIds) {
  const Kernel& kernel = launch.arguments.kernel();
  const Range& range = launch.range;
  const uint32_t threadBytes = zebin::localIdTableBytes(kernel.env().simdSize);
  const std::span ids = localIds.get(kernel, walk.local, threadBytes / 3, threadBytes);
  const uint32_t table = batch.takeState(ids.size());
  std::ranges::copy(ids, batch.at(table));
  const zebin::ImplicitArgs record{
      .dimensions = static_cast<uint8_t>(range.dimensions),
      .simdWidth = static_cast<uint8_t>(kernel.env().simdSize),
      .localSize = walk.local,
      .globalSize = {range.global[0], range.global[1], range.global[2]},
      .printfBuffer = launch.printfBuffer ? launch.printfBuffer->address : 0,
      .globalOffset = {range.offset[0], range.offset[1], range.offset[2]},
      .localIdTable = batch.address() + table,
      .groupCount = groupCount(range),
      .enqueuedLocalSize = range.local};
  std::memcpy(batch.at(offset), &record, sizeof record);
}

}  // namespace

bool Encoder::fits(const Batch& batch, const Kernel& kernel) {
  // For padding, for the state of the pipeline, and for a kernel that loads whole registers.
  constexpr uint32_t kSpareBytes = 1024;
  return batch.hasRoom(alignUp(kernel.bindingCount * 4, Batch::kStateAlignment),
                       kernel.maxStateBytes + kSpareBytes);
}

void Encoder::begin() {
  state_.reset();
  bypassedCache_ = false;
}

// Load/store messages meet in L3, which need not be flushed unless some accesses went round it.
void Encoder::stall(Batch& batch) const {
  emitStall(gpu_.model, batch,
            {.hdcFlush = true, .dcFlush = !gpu_.model.features.lsc || bypassedCache_});
}

void Encoder::drain(Batch& batch) const {
  emitStall(gpu_.model, batch, {.hdcFlush = true, .dcFlush = true});
}

void Encoder::invalidateSampler(Batch& batch) const {
  emitStall(gpu_.model, batch, {.textureInvalidate = true});
}

// Wa_14014966230: a write by PIPE_CONTROL needs an earlier one that stalls and writes nothing.
void Encoder::writeTimestamp(Batch& batch, uint64_t address) const {
  emitStall(gpu_.model, batch, {.postSync = cmd::PostSync::WriteTimestamp, .address = address});
}

void Encoder::writeNumber(Batch& batch, uint32_t offset, uint64_t value) const {
  emitStall(gpu_.model, batch,
            {.dcFlush = true,
             .postSync = cmd::PostSync::WriteImmediate,
             .address = batch.address() + offset,
             .immediate = value});
}

// What does no harm to a kernel that does not need it stays set for the rest of the batch.
void Encoder::prepare(Batch& batch, const Arguments& arguments, const Scratch& scratch) {
  const Kernel& kernel = arguments.kernel();
  const Features& features = gpu_.model.features;
  PipelineState wanted = state_.value_or(PipelineState{});
  wanted.codeWindow = alignDown(kernel.code->address, kWindowSize);
  if (scratch.address != 0) wanted.scratch = scratch;
  wanted.cachesStateless = std::ranges::all_of(arguments.slots(), &Arguments::Slot::cached);
  wanted.slm |= features.slmInL3 && arguments.localBytes() != 0;
  wanted.largeRegisters = kernel.largeRegisters;
  wanted.systolic |= kernel.env().hasDpas && gpu_.model.isa == IsaFamily::XeHpg;
  wanted.unfused = features.fusedEus && kernel.env().disableEuFusion;
  if (wanted == state_) return;
  setUpPipeline(gpu_, batch, wanted);
  state_ = wanted;
  bypassedCache_ |= !wanted.cachesStateless;
}

uint32_t Encoder::writeSurfaces(Batch& batch, const Arguments& arguments,
                                Dispatch& dispatch) const {
  const Kernel& kernel = arguments.kernel();
  if (kernel.surfaceCount == 0) return 0;
  const uint32_t states = batch.takeState(kernel.surfaceCount * sizeof(SurfaceState));
  if (kernel.bindingCount != 0) dispatch.bindingTable = batch.takeTable(kernel.bindingCount * 4);
  const auto put = [&](uint32_t index, const SurfaceState& state) {
    const uint32_t offset = states + index * sizeof(SurfaceState);
    batch.store(offset, state);
    if (index < kernel.bindingCount)
      batch.store(dispatch.bindingTable + index * 4, std::array{offset});
  };
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    const int32_t index = kernel.parameters[i].surface;
    if (index >= 0) put(index, arguments.slots()[i].surface);
  }
  for (const auto& [allocation, writes, index] : kernel.implicit) {
    if (index >= 0) put(index, bufferSurface(gpu_, allocation->address, allocation->size, true));
  }
  return states;
}

// In memory come the implicit arguments, the cross-thread data less its inline start, and the local
// ids. The inline part is put together in the bytes before the rest, and taken from there.
void Encoder::writePayload(Batch& batch, const Launch& launch, uint32_t surfaces,
                           Dispatch& dispatch) {
  const Kernel& kernel = dispatch.kernel;
  const Walk& walk = dispatch.walk;
  const std::span<const std::byte> ids =
      dispatch.hardwareLocalIds
          ? std::span<const std::byte>()
          : localIds_.get(kernel, walk.local, kernel.channelBytes, kernel.perThreadBytes);
  const uint32_t inlineBytes = kernel.env().inlineDataSize;
  const uint32_t restBytes = kernel.payload.size() - inlineBytes;
  const uint32_t frontBytes = kernel.hasImplicitArgs ? zebin::kImplicitArgsBytes
                                                     : alignUp(inlineBytes, Batch::kStateAlignment);
  const uint32_t front = batch.takeState(frontBytes + restBytes + ids.size());
  const uint32_t rest = front + frontBytes;

  std::byte* crossThread = batch.at(rest - inlineBytes);
  writeCrossThread(crossThread, launch, walk, batch.address() + front);
  // Before Xe-HPG the offset of a surface state sits higher in a message's descriptor.
  const uint32_t shift = gpu_.model.features.lsc ? 0 : 6;
  writeStateOffsets(crossThread, kernel.bindlessSurfaces, surfaces, sizeof(SurfaceState), shift);
  writeStateOffsets(crossThread, kernel.bindlessSamplers, dispatch.samplers, sizeof(SamplerState),
                    0);
  if (inlineBytes != 0)
    std::memcpy(dispatch.inlineData.data(), crossThread, sizeof dispatch.inlineData);
  std::ranges::copy(ids, batch.at(rest + restBytes));
  if (kernel.hasImplicitArgs) writeImplicitArgs(batch, front, launch, walk, localIds_);

  // A kernel that loads its own payload also finds its implicit arguments at the start of it.
  dispatch.payload = kernel.hasImplicitArgs && gpu_.model.features.loadsPayload ? front : rest;
  dispatch.payloadBytes = rest - dispatch.payload + restBytes + ids.size();
}

void Encoder::walk(Batch& batch, const Launch& launch, const Walk& walk, const Scratch& scratch) {
  const Arguments& arguments = launch.arguments;
  const Kernel& kernel = arguments.kernel();
  prepare(batch, arguments, scratch);
  Dispatch dispatch{.kernel = kernel,
                    .walk = walk,
                    .slmBytes = static_cast<uint32_t>(arguments.localBytes()),
                    .hardwareLocalIds = hardwareMakesLocalIds(gpu_.model, kernel, walk.local),
                    .samplers = writeSamplers(batch, arguments)};
  writePayload(batch, launch, writeSurfaces(batch, arguments, dispatch), dispatch);
  emitWalker(gpu_, batch, dispatch);
}

}  // namespace zeppole::gpu
