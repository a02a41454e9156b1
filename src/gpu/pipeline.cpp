#include "src/gpu/pipeline.h"

#include <bit>

namespace zeppole::gpu {
namespace {

constexpr uint32_t kWindowPages = (kWindowSize - 1) / kPageSize;
constexpr uint32_t kBatchPages = Batch::kSize / kPageSize;
constexpr uint32_t kBatchStates = Batch::kSize / sizeof(SurfaceState);

// Three entries of this size and the interface descriptors fill the 32 KiB that the URB may have.
constexpr uint32_t kMaxMediaPayloadBytes = 10 << 10;
constexpr uint32_t kUrbEntries = 3;
constexpr uint32_t kUrbUnit = 32;

constexpr uint32_t kNonCoherent = 2;

// For registers whose upper half says which of the lower bits take effect.
constexpr uint32_t masked(uint32_t mask, uint32_t value) { return mask << 16 | value; }

class Setup {
 public:
  Setup(const Gpu& gpu, Batch& batch, const PipelineState& state)
      : gpu_(gpu), model_(gpu.model), batch_(batch), state_(state) {}

  void mediaPipeline() {
    // Wa_1607854226: on Gen12LP the state below may not latch while GPGPU is selected.
    const bool latchesIn3d = model_.isa == IsaFamily::Gen12Lp;
    select(latchesIn3d ? cmd::Pipeline::Render3d : cmd::Pipeline::Gpgpu);
    flush();
    if (latchesIn3d) {
      computeMode();
    } else {
      divideL3();
      allowPreemptionBetweenGroups();
      chooseComputeBarriers();
    }
    // A scratch pointer of zero would mean that there is none, so its heap starts a page early.
    const Scratch& scratch = state_.scratch;
    const uint64_t scratchOffset = scratch.address != 0 ? kPageSize : 0;
    baseAddresses(heap(scratch.address - scratchOffset, kWindowPages));
    if (latchesIn3d) select(cmd::Pipeline::Gpgpu);

    // WaSendMIFLUSHBeforeVFE: Gen9 wants the 3D caches flushed too.
    const bool flushes3d = model_.isa == IsaFamily::Gen9;
    stall({.hdcFlush = true,
           .depthFlush = flushes3d,
           .dcFlush = true,
           .renderTargetFlush = flushes3d});
    batch_.emit(cmd::MediaVfeState{
        .scratchBase = scratchOffset,
        .scratchCode = static_cast<uint32_t>(std::bit_width(scratch.perThread[0] >> 11)),
        .unfused = state_.unfused,
        .urbEntries = kUrbEntries,
        .maxThreadsMinusOne = gpu_.threads() - 1,
        .urbEntrySize = kMaxMediaPayloadBytes / kUrbUnit});
  }

  // Wa_16013063087, Wa_14015782607 and Wa_14014427904 want flushes and invalidations before each
  // piece of this state; the one sequence that has them all does for each.
  void computePipeline() {
    flushAndInvalidate();
    if (model_.isa < IsaFamily::Xe2) {
      constexpr uint32_t kWithSystolic = 0x93;
      batch_.emit(cmd::PipelineSelect{.pipeline = cmd::Pipeline::Gpgpu,
                                      .systolic = state_.systolic,
                                      .modifyMask = kWithSystolic});
      invalidate();
    }
    computeMode();
    invalidate();
    baseAddresses(heap(batch_.address(), kBatchPages));
    batch_.emit(cmd::BindingTablePoolAlloc{batch_.address(), kBatchPages, gpu_.mocs()});
    invalidate();
    batch_.emit(cmd::CfeState{.scratchSurface = scratchSurfaces() >> cmd::CfeState::kScratchShift,
                              .unfused = state_.unfused,
                              .maxThreads = gpu_.threads()});
  }

 private:
  void stall(const cmd::PipeControl& control) { emitStall(model_, batch_, control); }
  void flush() { stall({.hdcFlush = true, .dcFlush = true}); }
  // Also meets Wa_16013000631, which wants the instruction cache invalidated after new bases.
  void invalidate() {
    stall({.hdcFlush = model_.features.lsc,
           .stateInvalidate = true,
           .constantInvalidate = true,
           .textureInvalidate = true,
           .instructionInvalidate = true});
  }
  // State is invalidated at once, so only after a stall of its own (PRM volume 14).
  void flushAndInvalidate() {
    flush();
    invalidate();
  }

  void select(cmd::Pipeline pipeline) {
    const IsaFamily isa = model_.isa;
    if (isa <= IsaFamily::Gen9) batch_.emit(cmd::ColorCalcStatePointer{});
    stall({.hdcFlush = true,
           .depthFlush = isa < IsaFamily::Gen12Lp,
           .dcFlush = true,
           .renderTargetFlush = true});
    if (isa < IsaFamily::Gen12Lp) invalidate();
    cmd::PipelineSelect command{.pipeline = pipeline};
    if (isa == IsaFamily::Gen8) command = {pipeline, false, false, 0};
    batch_.emit(command);
  }

  // The shares of URB, SLM and cache that Intel's driver uses. Gen11's has Wa_1406697149's bit.
  void divideL3() {
    constexpr uint32_t kWithSlm = 0x60000321, kWithoutSlm = 0x80000340, kSlmElsewhere = 0xa0000720;
    const uint32_t inL3 = state_.slm ? kWithSlm : kWithoutSlm;
    batch_.emit(cmd::LoadRegisterImm{cmd::kL3ControlRegister,
                                     model_.features.slmInL3 ? inL3 : kSlmElsewhere});
  }

  // Gen9 by default yields only between commands, and the kernel resets what does not yield.
  void allowPreemptionBetweenGroups() {
    constexpr uint32_t kLevelBits = 3 << 1, kBetweenGroups = 1 << 1;
    if (model_.isa != IsaFamily::Gen9) return;
    batch_.emit(
        cmd::LoadRegisterImm{cmd::kPreemptionControlRegister, masked(kLevelBits, kBetweenGroups)});
  }

  // Gemini Lake (9.4) shares its barrier logic with hull shaders, and must be told who has it.
  void chooseComputeBarriers() {
    constexpr uint32_t kHullShaderBit = 1 << 7;
    if (model_.architecture() != 9 || model_.release() != 4) return;
    batch_.emit(cmd::LoadRegisterImm{cmd::kBarrierModeRegister, masked(kHullShaderBit, 0)});
  }

  // Stalls flush what the CPU must see, so single accesses need not snoop its caches.
  void computeMode() {
    using Mode = cmd::StateComputeMode;
    const bool setsCoherency = !model_.features.patIndex;
    batch_.emit(Mode{.forceNonCoherent = setsCoherency ? kNonCoherent : 0,
                     .largeRegisters = state_.largeRegisters,
                     .modifyMask = (setsCoherency ? Mode::kCoherencyBits : 0) |
                                   (model_.largeRegisterCount != 0 ? Mode::kLargeRegistersBit : 0)},
                model_.isa);
  }

  cmd::Heap heap(uint64_t base, uint32_t pages) const {
    return {base, pages, gpu_.mocs(), true, true};
  }

  void baseAddresses(const cmd::Heap& general) {
    const cmd::Heap own = heap(batch_.address(), kBatchPages);
    const bool wideCount = model_.features.computeWalker;
    constexpr uint32_t kLastState = kBatchStates - 1;
    batch_.emit(
        cmd::StateBaseAddress{
            .general = general,
            .surface = own,
            .dynamic = own,
            .indirect = own,
            .instruction = heap(state_.codeWindow, kWindowPages),
            .bindlessSurface = heap(batch_.address(), wideCount ? kLastState >> 12 : kLastState),
            .statelessMocs = gpu_.mocs(state_.cachesStateless),
            .statelessL1 = gpu_.l1Policy(state_.cachesStateless),
            .bindlessStatesLow = wideCount ? kLastState : 0,
            .bindlessSampler = own},
        model_.isa);
    flushAndInvalidate();
  }

  // Kernels find the second space's state right after the first's.
  uint32_t scratchSurfaces() {
    uint64_t address = state_.scratch.address;
    if (address == 0) return 0;
    const uint32_t states = batch_.takeState(2 * sizeof(SurfaceState));
    uint32_t next = states;
    for (const uint32_t size : state_.scratch.perThread) {
      next += batch_.store(next, size != 0 ? scratchSurface(gpu_, address, size) : nullSurface());
      address += uint64_t{size} * gpu_.threadSlots();
    }
    return states;
  }

  const Gpu& gpu_;
  const Device& model_;
  Batch& batch_;
  const PipelineState& state_;
};

}  // namespace

void setUpPipeline(const Gpu& gpu, Batch& batch, const PipelineState& state) {
  Setup setup(gpu, batch, state);
  gpu.model.features.computeWalker ? setup.computePipeline() : setup.mediaPipeline();
}

void emitStall(const Device& model, Batch& batch, cmd::PipeControl control) {
  control.csStall = true;
  // Wa_14010840176: on Gen12LP these two stand in for invalidating the constant cache.
  if (model.isa == IsaFamily::Gen12Lp && std::exchange(control.constantInvalidate, false)) {
    control.hdcFlush = control.stateInvalidate = true;
  }
  if (model.isa < IsaFamily::Gen12Lp) control.dcFlush |= std::exchange(control.hdcFlush, false);
  control.untypedFlush = control.hdcFlush && model.features.lsc;
  // Gen8 stalls only together with a flush, a write or another kind of stall.
  control.pixelScoreboardStall =
      model.isa == IsaFamily::Gen8 && !control.dcFlush && control.postSync == cmd::PostSync::None;
  batch.emit(control);
}

}  // namespace zeppole::gpu
