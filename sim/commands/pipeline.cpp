// The state commands. Their rules come from PRM volumes 2a and 9, and the errata in volume 14.
#include "sim/commands/pipeline.h"

#include "sim/commands/mocs.h"

namespace zeppole::sim {
namespace {

constexpr uint64_t kPageBytes = 4096;
constexpr uint32_t kUrbUnitBytes = 32;
constexpr uint32_t kUrbBytes = 32 * 1024;
constexpr uint32_t kDescriptorBytes = 4 * cmd::InterfaceDescriptor::kDwords;

}  // namespace

bool Pipeline::checkGpgpuMode() {
  return batch_.check(state_.selected == cmd::Pipeline::Gpgpu, rule::kWrongPipeline,
                      "the GPGPU pipeline is not selected");
}

void Pipeline::checkStalled() {
  batch_.check(!coherence_.walkersRunning(), rule::kStateWithoutStall,
               "a walker may still be running; a PIPE_CONTROL with CS stall must come first");
}

void Pipeline::checkNonPipelinedState() {
  batch_.check(state_.selected == cmd::Pipeline::Render3d, rule::kStateInGpgpuMode,
               "may not latch unless the 3D pipeline is selected (Wa_1607854226)");
}

void Pipeline::checkMocs(uint32_t mocs, std::string_view what) {
  batch_.check(isDefinedMocs(mocs), rule::kMocs,
               "the {} MOCS is {}, which is not twice an index of the kernel's table", what, mocs);
}

void Pipeline::execute(const cmd::PipeControl& control) {
  const bool gpgpu = state_.selected == cmd::Pipeline::Gpgpu;
  batch_.check(control.csStall || !(control.textureInvalidate && gpgpu), rule::kPipeControlBits,
               "a texture cache invalidation needs CS stall in GPGPU mode");
  batch_.check(control.csStall || !control.tlbInvalidate, rule::kPipeControlBits,
               "a TLB invalidation needs CS stall");
  batch_.check(control.depthStall || !control.depthFlush, rule::kPipeControlBits,
               "a depth cache flush needs depth stall (Wa_1409600907)");
  batch_.check(!control.constantInvalidate, rule::kConstantInvalidate,
               "can hang; use HDC flush and state cache invalidation instead (Wa_14010840176)");
  if (control.csStall) dispatching_ = false;
  coherence_.pipeControl(control);
}

void Pipeline::execute(const cmd::PipelineSelect& select) {
  if ((select.modifyMask & 3) != 3 || select.pipeline == state_.selected) return;
  checkStalled();
  state_.selected = select.pipeline;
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
  updateHeap(state_.general, bases.general, "general heap");
  updateHeap(state_.indirect, bases.indirect, "indirect heap");
  updateHeap(state_.bindless, bases.bindlessSurface, "bindless heap");
  if (updateHeap(state_.surface, bases.surface, "surface heap")) coherence_.heapMoved(Port::State);
  if (updateHeap(state_.dynamic, bases.dynamic, "dynamic heap")) coherence_.heapMoved(Port::State);
  if (updateHeap(state_.instruction, bases.instruction, "instruction heap")) {
    coherence_.heapMoved(Port::Instruction);
  }
}

void Pipeline::execute(const cmd::BindingTablePoolAlloc& pool) {
  checkNonPipelinedState();
  if (pool.enable) checkMocs(pool.mocs, "binding table pool");
  state_.bindingTablePool = pool.enable ? std::optional(pool.base) : std::nullopt;
}

void Pipeline::execute(const cmd::StateComputeMode& /*mode*/) { checkNonPipelinedState(); }

void Pipeline::execute(const cmd::MediaVfeState& vfe) {
  if (!checkGpgpuMode()) return;
  checkStalled();
  const Device& device = batch_.machine.device;
  const uint32_t threads = vfe.maxThreadsMinusOne + 1;
  batch_.check(threads >= 64 && threads <= 1024 * device.topology.slices, rule::kVfeRange,
               "the thread limit of {} is not between 64 and 1024 a slice", threads);
  batch_.check(vfe.urbEntries >= 1 && vfe.urbEntries <= 128, rule::kVfeRange,
               "{} URB entries are not between 1 and 128", vfe.urbEntries);
  batch_.check(1024U << vfe.scratchCode <= device.maxScratchBytesPerThread, rule::kScratchSize,
               "scratch size code {} is out of range", vfe.scratchCode);
  const uint32_t urbBytes = (vfe.curbeSize + vfe.urbEntries * vfe.urbEntrySize) * kUrbUnitBytes;
  batch_.check(urbBytes <= kUrbBytes, rule::kUrbSize, "takes {} bytes of URB; the limit is {}",
               urbBytes, kUrbBytes);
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
  batch_.check(load.length <= room, rule::kUrbSize, "loads {} bytes into a CURBE of {}",
               load.length, room);
  state_.curbe.resize(load.length);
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
