#include "src/gpu/walker.h"

#include <bit>

namespace zeppole::gpu {
namespace {

// How a group falls into threads. A kernel of one lane runs as SIMD32, with a thread an item.
struct Threads {
  uint32_t count, simdCode, lastMask;

  explicit Threads(const Dispatch& dispatch) {
    const uint32_t simd = dispatch.kernel.env().simdSize;
    const uint32_t shift = std::countr_zero(simd);
    const uint32_t lastItem = volume(dispatch.walk.local) - 1;
    count = (lastItem >> shift) + 1;
    simdCode = simd == 1 ? 2 : shift - 3;
    lastMask = simd == 1 ? ~0U : ~0U >> (31 - (lastItem & (simd - 1)));
  }
};

uint32_t codeOffset(const Kernel& kernel) { return kernel.code->address % kWindowSize; }

uint32_t indirectLength(const Dispatch& dispatch) {
  return alignUp(dispatch.payloadBytes, Batch::kStateAlignment);
}

void emitMediaWalker(const Device& model, Batch& batch, const Dispatch& dispatch) {
  constexpr uint32_t kDescriptorBytes = cmd::InterfaceDescriptor::kDwords * 4;
  constexpr uint32_t kRegisterBytes = 32;
  const Kernel& kernel = dispatch.kernel;
  const Threads threads(dispatch);
  const uint32_t descriptor = batch.takeState(kDescriptorBytes);
  batch.store(
      descriptor,
      cmd::pack(cmd::InterfaceDescriptor{
          .kernelOffset = codeOffset(kernel),
          .denormsSetByKernel = true,
          .preemptionDisable = model.isa >= IsaFamily::Gen12Lp,
          .samplerOffset = dispatch.samplers,
          .bindingTableOffset = dispatch.bindingTable,
          .perThreadRegisters = kernel.perThreadBytes / kRegisterBytes,
          .threads = threads.count,
          .slmCode = cmd::fitting(cmd::slmSizes(model.isa), dispatch.slmBytes).code,
          .barrier = kernel.env().barrierCount != 0,
          .crossThreadRegisters = static_cast<uint32_t>(kernel.payload.size() / kRegisterBytes)}));

  batch.emit(cmd::MediaStateFlush{});
  batch.emit(cmd::MediaInterfaceDescriptorLoad{.length = kDescriptorBytes, .offset = descriptor});
  batch.emit(cmd::GpgpuWalker{.indirectLength = indirectLength(dispatch),
                              .indirectOffset = dispatch.payload,
                              .threadWidthMax = threads.count - 1,
                              .simdCode = threads.simdCode,
                              .groupStart = dispatch.walk.groupStart,
                              .groupEnd = dispatch.walk.groupEnd,
                              .rightMask = threads.lastMask});
  batch.emit(cmd::MediaStateFlush{});
}

// Groups go to a subslice in runs of up to eight. A run must not straddle two rows of groups, and
// should neither leave a subslice idle nor overfill one.
uint32_t dispatchSizeCode(const Gpu& gpu, const Size3& groups, uint32_t groupsPerSubslice) {
  const uint64_t count = volume(groups);
  const uint32_t row = groups[0] > 1 ? groups[0] : groups[1];
  uint32_t code = 0;
  for (uint32_t run = 8; run > 1; run /= 2, ++code) {
    const bool divides = row % run == 0 || row == count;
    if (divides && run <= groupsPerSubslice && count >= uint64_t{run} * gpu.properties().subslices)
      break;
  }
  return code;
}

template <IsaFamily kIsa>
void emitComputeWalker(const Gpu& gpu, Batch& batch, const Dispatch& dispatch) {
  const Kernel& kernel = dispatch.kernel;
  const zebin::ExecutionEnv& env = kernel.env();
  const auto& [local, start, end] = dispatch.walk;
  const Threads threads(dispatch);
  const uint32_t groupsPerSubslice = gpu.threadsPerSubslice(kernel.largeRegisters) / threads.count;
  const cmd::SlmSize slm = cmd::fitting(cmd::slmSizes(kIsa), dispatch.slmBytes);
  // The rest is L1 cache. Wa_16018610683 caps this at the size in the device table.
  const uint32_t slmPerSubslice =
      std::min(groupsPerSubslice * (slm.kilobytes << 10), gpu.model.slmBytesPerSubslice);

  cmd::ComputeWalkerOn<kIsa> walker{{
      .systolic = env.hasDpas && kIsa == IsaFamily::XeHpg,
      .indirectLength = indirectLength(dispatch),
      .indirectOffset = dispatch.payload,
      .simdCode = threads.simdCode,
      .messageSimdCode = threads.simdCode,
      .emitInline = env.inlineDataSize != 0,
      .rightMask = threads.lastMask,
      .groupStart = start,
      .groupEnd = end,
      .kernelOffset = codeOffset(kernel),
      .denormsSetByKernel = true,
      // Preemption within a thread needs a system routine, which we do not have.
      .preemptionBit = kIsa == IsaFamily::XeHpg,
      .samplerOffset = dispatch.samplers,
      .bindingTableOffset = dispatch.bindingTable,
      .threads = threads.count,
      .slmCode = slm.code,
      .preferredSlmCode = cmd::fitting(cmd::preferredSlmSizes(kIsa), slmPerSubslice).code,
      .dispatchSizeCode = dispatchSizeCode(gpu, dispatch.walk.groups(), groupsPerSubslice),
      .barrierCode = env.barrierCount,
      .postSyncMocs = gpu.mocs(),
      .inlineData = dispatch.inlineData,
  }};
  if (dispatch.hardwareLocalIds) {
    // The field has no low bits. nGEN counts on that, and puts nops before its entry.
    walker.kernelOffset += env.offsetToSkipPerThreadLoad & ~63U;
    walker.generateLocalIds = kernel.localIdChannels != 0;
    walker.emitLocalIds = (1U << kernel.localIdChannels) - 1;
    walker.walkOrder =
        std::ranges::find(cmd::kWalkOrders, env.walkOrder) - cmd::kWalkOrders.begin();
    walker.localMax = {local[0] - 1, local[1] - 1, local[2] - 1};
  }
  batch.emit(walker);
}

}  // namespace

bool hardwareMakesLocalIds(const Device& model, const Kernel& kernel, const Size3& local) {
  if (!model.features.computeWalker) return false;
  if (kernel.localIdChannels == 0) return true;
  const Size3& order = kernel.env().walkOrder;
  return kernel.env().simdSize != 1 && std::has_single_bit(local[order[0]]) &&
         std::has_single_bit(local[order[1]]) &&
         std::all_of(local.begin() + kernel.localIdChannels, local.end(),
                     [](uint32_t size) { return size == 1; });
}

void emitWalker(const Gpu& gpu, Batch& batch, const Dispatch& dispatch) {
  if (!gpu.model.features.computeWalker) return emitMediaWalker(gpu.model, batch, dispatch);
  if (gpu.model.isa < IsaFamily::Xe2)
    return emitComputeWalker<IsaFamily::XeHpg>(gpu, batch, dispatch);
  emitComputeWalker<IsaFamily::Xe2>(gpu, batch, dispatch);
}

}  // namespace zeppole::gpu
