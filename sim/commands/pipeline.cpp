// The state commands. Their rules come from PRM volumes 2a and 9, and the errata in volume 14.
#include "sim/commands/pipeline.h"

#include "sim/commands/mocs.h"

namespace zeppole::sim {
namespace {

constexpr uint64_t kPageBytes = 4096;
constexpr uint32_t kUrbUnitBytes = 32;
constexpr uint32_t kDescriptorBytes = 4 * cmd::InterfaceDescriptor::kDwords;

}  // namespace

// The compute engine has no other pipeline, and Xe2 switches by itself.
bool Pipeline::isGpgpuSelected() const {
  return state_.selected == cmd::Pipeline::Gpgpu || batch_.onComputeEngine() ||
         batch_.device.isa >= IsaFamily::Xe2;
}

bool Pipeline::checkGpgpuMode() {
  return batch_.check(isGpgpuSelected(), rule::kWrongPipeline,
                      "the GPGPU pipeline is not selected");
}

void Pipeline::checkStalled() {
  batch_.check(!coherence_.walkersRunning(), rule::kStateWithoutStall,
               "a walker may still be running; a PIPE_CONTROL with CS stall must come first");
}

void Pipeline::checkNonPipelinedState() {
  const uint32_t release = batch_.device.release();
  const bool alderLake = release >= 2 && release <= 4;
  if (batch_.device.isa != IsaFamily::Gen12Lp || alderLake) return;
  batch_.check(state_.selected == cmd::Pipeline::Render3d, rule::kStateInGpgpuMode,
               "may not latch unless the 3D pipeline is selected (Wa_1607854226)");
}

void Pipeline::checkMocs(uint32_t mocs, std::string_view what) {
  batch_.check(isDefinedMocs(batch_.device, mocs), rule::kMocs,
               "the {} MOCS is {}, which is not twice an index of the kernel's table", what, mocs);
}

// The rules outside the Tiger Lake PRM are as Mesa's iris_emit_raw_pipe_control quotes them.
void Pipeline::checkBits(const cmd::PipeControl& control) {
  const IsaFamily isa = batch_.device.isa;
  const bool gpgpu = isGpgpuSelected(), signals = control.postSync != cmd::PostSync::None;
  const bool flushes3d = control.renderTargetFlush || control.depthFlush || control.depthStall;
  const auto needsStall = [&](bool applies, std::string_view what) {
    batch_.check(control.csStall || !applies, rule::kPipeControlBits, "{} needs CS stall", what);
  };
  needsStall(control.textureInvalidate && gpgpu && isa >= IsaFamily::Gen9,
             "a texture cache invalidation in GPGPU mode");
  needsStall(control.tlbInvalidate, "a TLB invalidation");
  if (isa == IsaFamily::Gen8) {
    needsStall(gpgpu && (signals || control.notify || control.dcFlush || flushes3d),
               "a flush, post-sync write or interrupt in GPGPU mode");
    batch_.check(
        !control.csStall || signals || flushes3d || control.dcFlush || control.pixelScoreboardStall,
        rule::kLoneStall, "CS stall needs a flush, a post-sync write or another stall with it");
  }
  const uint32_t release = batch_.device.release();
  const bool mobileAlderLake = isa == IsaFamily::Gen12Lp && (release == 3 || release == 4);
  batch_.check((isa != IsaFamily::Gen9 && !mobileAlderLake) || !gpgpu || !signals || stalled_,
               rule::kPostSyncWithoutStall.warningIf(mobileAlderLake),
               "in GPGPU mode, an earlier PIPE_CONTROL must stall for the walker");
  if (isa == IsaFamily::Gen12Lp) {
    batch_.check(control.depthStall || !control.depthFlush, rule::kPipeControlBits,
                 "a depth cache flush needs depth stall (Wa_1409600907)");
    batch_.check(!control.constantInvalidate, rule::kConstantInvalidate,
                 "can hang; use HDC flush and state cache invalidation instead (Wa_14010840176)");
  }
  batch_.check(!batch_.onComputeEngine() ||
                   !(flushes3d || control.pixelScoreboardStall || control.vertexInvalidate),
               rule::kComputeEngineBits, "the compute engine has no 3D caches or stalls");
}

void Pipeline::execute(const cmd::PipeControl& control) {
  checkBits(control);
  if (control.csStall) {
    dispatching_ = false;
    stalled_ = true;
  }
  coherence_.pipeControl(control);
}

void Pipeline::execute(const cmd::ResourceBarrier& barrier) {
  using Barrier = cmd::ResourceBarrier;
  const bool uav = barrier.kind == Barrier::Kind::Uav;
  // Unless L1 holds writes back, dropping its lines is enough.
  const bool flushes = uav || barrier.flushL1 || (barrier.invalidateL1 && !state_.l1WritesBack);
  batch_.check(uav || barrier.kind == Barrier::Kind::Immediate, rule::kUnknownCommand,
               "split barriers are not simulated");
  coherence_.pipeControl({.hdcFlush = flushes,
                          .untypedFlush = flushes,
                          .stateInvalidate = barrier.stateInvalidate,
                          .constantInvalidate = barrier.constantInvalidate,
                          .textureInvalidate = barrier.textureInvalidate,
                          .csStall = barrier.stalls()});
}

void Pipeline::execute(const cmd::PipelineSelect& select) {
  const IsaFamily isa = batch_.device.isa;
  if (select.modifyMask & 0x80) state_.systolic = select.systolic;
  const bool selects = (select.modifyMask & 3) == 3 || isa == IsaFamily::Gen8;
  if (!selects || select.pipeline == state_.selected) return;
  state_.selected = select.pipeline;
  checkStalled();
  if (isa >= IsaFamily::Gen12Lp) return;
  batch_.check(!coherence_.hasUnflushedWrites(), rule::kStateWithoutFlush,
               "a walker's writes must be flushed first");
  batch_.check(!coherence_.holdsReadOnlyData(), rule::kSelectWithoutInvalidate,
               "the texture, constant, state and instruction caches must be invalidated first");
  batch_.check(!state_.colorCalcValid || !isGpgpuSelected() || isa > IsaFamily::Gen9,
               rule::kColorCalcPointer, "3DSTATE_CC_STATE_POINTERS must be cleared first");
}

// Returns whether the heap moved.
bool Pipeline::updateHeap(std::optional<Heap>& heap, const cmd::Heap& update,
                          std::string_view name) {
  const bool moves = update.modifyBase && heap && heap->base != update.base;
  if (update.modifyBase) {
    checkMocs(update.mocs, name);
    heap = Heap{update.base, heap.value_or(Heap{}).size};
  }
  if (update.modifySize && heap) heap->size = update.pages * kPageBytes;
  return moves;
}

void Pipeline::execute(const cmd::StateBaseAddress& bases) {
  checkNonPipelinedState();
  batch_.check(!coherence_.hasUnflushedWrites(), rule::kStateWithoutFlush,
               "a walker's writes must be flushed first");
  checkMocs(bases.statelessMocs, "stateless");
  state_.l1WritesBack = bases.statelessL1 == cmd::L1Policy::WriteBack;
  updateHeap(state_.general, bases.general, "general heap");
  updateHeap(state_.indirect, bases.indirect, "indirect heap");
  updateHeap(state_.bindless, bases.bindlessSurface, "bindless heap");
  if (bases.bindlessSampler.modifyBase) state_.bindlessSamplerBase = bases.bindlessSampler.base;
  if (updateHeap(state_.surface, bases.surface, "surface heap")) coherence_.heapMoved(Port::State);
  if (updateHeap(state_.dynamic, bases.dynamic, "dynamic heap")) coherence_.heapMoved(Port::State);
  if (updateHeap(state_.instruction, bases.instruction, "instruction heap")) {
    coherence_.heapMoved(Port::Instruction);
  }
}

void Pipeline::execute(const cmd::BindingTablePoolAlloc& pool) {
  checkNonPipelinedState();
  const bool enabled = batch_.device.isa >= IsaFamily::XeHpg ? pool.pages != 0 : pool.enable;
  if (enabled) checkMocs(pool.mocs, "binding table pool");
  state_.bindingTablePool = enabled ? std::optional(pool.base) : std::nullopt;
}

void Pipeline::execute(const cmd::StateComputeMode& mode) {
  checkNonPipelinedState();
  batch_.check(batch_.device.isa != IsaFamily::XeHpg || !batch_.onComputeEngine() ||
                   !coherence_.hasUnflushedWrites(),
               rule::kStateWithoutFlush,
               "a walker's writes must be flushed first (Wa_14015782607)");
  if (mode.modifyMask & cmd::StateComputeMode::kLargeRegistersBit) {
    state_.largeRegisters = mode.largeRegisters && batch_.device.largeRegisterCount != 0;
  }
}

void Pipeline::execute(const cmd::CfeState& cfe) {
  if (!checkGpgpuMode()) return;
  batch_.check(cfe.maxThreads >= 64, rule::kVfeRange, "the thread limit of {} is below 64",
               cfe.maxThreads);
  state_.cfe = cfe;
}

void Pipeline::execute(const cmd::MediaVfeState& vfe) {
  if (!checkGpgpuMode()) return;
  checkStalled();
  const Device& device = batch_.device;
  const uint32_t threads = vfe.maxThreadsMinusOne + 1;
  batch_.check(threads >= 64 && threads <= 1024 * device.topology.slices, rule::kVfeRange,
               "the thread limit of {} is not between 64 and 1024 a slice", threads);
  batch_.check(vfe.urbEntries >= 1 && vfe.urbEntries <= 128, rule::kVfeRange,
               "{} URB entries are not between 1 and 128", vfe.urbEntries);
  batch_.check(1024U << vfe.scratchCode <= device.maxScratchBytesPerThread, rule::kScratchSize,
               "scratch size code {} is out of range", vfe.scratchCode);
  const uint32_t urbBytes = (vfe.curbeSize + vfe.urbEntries * vfe.urbEntrySize) * kUrbUnitBytes;
  const uint32_t urbLimit = device.isa == IsaFamily::Gen12Lp ? 32 << 10 : 64 << 10;
  batch_.check(urbBytes <= urbLimit, rule::kUrbSize, "takes {} bytes of URB; the limit is {}",
               urbBytes, urbLimit);
  state_.vfe = vfe;
  state_.descriptors.clear();
  state_.curbe.clear();
}

bool Pipeline::readHeap(const std::optional<Heap>& heap, std::string_view name, uint64_t offset,
                        std::span<std::byte> into) {
  const bool read =
      batch_.check(heap.has_value(), rule::kMissingState, "the {} heap has no base", name) &&
      batch_.check(offset + into.size() <= heap->size, rule::kHeapBounds,
                   "reads {} bytes at offset {:#x} of the {} heap, whose size is {:#x}",
                   into.size(), offset, name, heap->size) &&
      batch_.read(heap->base + offset, into);
  if (read) coherence_.streamerAccess(heap->base + offset, into.size(), false);
  return read;
}

bool Pipeline::checkMediaLoad(uint32_t offset) {
  batch_.check(!dispatching_, rule::kLoadWithoutMediaFlush,
               "a walker may still read the old data; a MEDIA_STATE_FLUSH must come first");
  return checkGpgpuMode() &&
         batch_.check(state_.vfe.has_value(), rule::kMissingState,
                      "MEDIA_VFE_STATE must come first") &&
         batch_.check(offset % 64 == 0, rule::kAlignment, "offset {:#x} is not a multiple of 64",
                      offset);
}

void Pipeline::execute(const cmd::MediaCurbeLoad& load) {
  if (!checkMediaLoad(load.offset)) return;
  batch_.check(load.length % 64 == 0, rule::kAlignment, "length {} is not a multiple of 64",
               load.length);
  const uint32_t room = state_.vfe->curbeSize * kUrbUnitBytes;
  // For a kernel without push constants, Mesa loads one line into no room. Nothing reads it.
  batch_.check(load.length <= std::max(room, 64U), rule::kUrbSize,
               "loads {} bytes into a CURBE of {}", load.length, room);
  state_.curbe.resize(std::min(load.length, room));
  readHeap(state_.dynamic, "dynamic", load.offset, state_.curbe);
}

void Pipeline::execute(const cmd::MediaInterfaceDescriptorLoad& load) {
  if (!batch_.machine.runsKernels || !checkMediaLoad(load.offset)) return;
  state_.descriptors.clear();
  if (!batch_.check(load.length % kDescriptorBytes == 0 && load.length - 1 < 64 * kDescriptorBytes,
                    rule::kUrbSize, "{} bytes are not 1 to 64 descriptors", load.length)) {
    return;
  }
  state_.descriptors.resize(load.length / 4);
  if (!readHeap(state_.dynamic, "dynamic", load.offset,
                std::as_writable_bytes(std::span(state_.descriptors)))) {
    state_.descriptors.clear();
  }
}

void Pipeline::execute(const cmd::MediaStateFlush& /*flush*/) { dispatching_ = false; }

}  // namespace zeppole::sim
