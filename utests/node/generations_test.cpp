// The rules and commands in which other generations differ from Tiger Lake.
#include "sim/commands/blitter.h"
#include "utests/node/bench.h"

namespace zeppole::test {
namespace {

using namespace cmd;

constexpr PipeControl kDataFlush{.dcFlush = true, .csStall = true};
constexpr PipeControl kL1Flush{.hdcFlush = true, .untypedFlush = true, .csStall = true};
constexpr PipeControl kStamp{
    .postSync = PostSync::WriteTimestamp, .csStall = true, .address = kData};
constexpr ResourceBarrier kBarrier{.waitStage = ResourceBarrier::kTopStage,
                                   .signalStage = ResourceBarrier::kComputeStage,
                                   .flushL1 = true};
constexpr ResourceBarrier kInvalidation{.waitStage = ResourceBarrier::kTopStage,
                                        .signalStage = ResourceBarrier::kComputeStage,
                                        .invalidateL1 = true};
constexpr LoadRegisterImm kYieldBetweenGroups{kPreemptionControlRegister, 0x6'0002};
constexpr LoadRegisterImm kYieldInThreads{kPreemptionControlRegister, 0x6'0000};
constexpr uint64_t kSignal = kData + 256;

// The first walker signals, and the second reads what it wrote.
void signalThen(Bench& b, std::initializer_list<SemaphoreWait> waits) {
  b.compute.postSync = PostSync::WriteImmediate;
  b.compute.postSyncFlush = true;
  b.compute.postSyncAddress = kSignal;
  b.compute.postSyncImmediate = 1;
  b.touch(writes(kData));
  for (const SemaphoreWait& wait : waits) b.add(wait);
  b.touch(reads(kData));
}

Bench& impatient(Bench& b) { return b.engine.preemptionMilliseconds = 640, b; }

// clang-format off
const Case kCases[] = {
  BATCH_ON("skl", "command-length", b.add(b.bases)),
  BATCH_ON("bdw", "command-length", b.isa = IsaFamily::Gen9; b.addSized(b.bases)),
  BATCH_ON("lnl", "command-length", b.add(StateComputeMode{})),
  BATCH_ON("icl", "unknown-command", b.add(StateComputeMode{})),
  BATCH_ON("dg2", "unknown-command", b.selectGpgpu().add(b.vfe)),
  BATCH_ON("tgl", "unknown-command", b.selectGpgpu().add(b.cfe)),
  BATCH_ON("mtl", "unknown-command", b.add(kBarrier)),
  BATCH_ON("skl", "", b.selectGpgpu().addSized(b.bases)),
  BATCH_ON("adl-p", "", b.selectGpgpu().add(b.bases)),
  BATCH_ON("rkl", "state-in-gpgpu-mode", b.selectGpgpu().add(b.bases)),
  BATCH_ON("bdw", "", b.add(PipelineSelect{.pipeline = Pipeline::Gpgpu, .modifyMask = 0}, b.vfe)),
  BATCH_ON("tgl", "privileged", b.add(LoadRegisterImm{kL3ControlRegister})),
  BATCH_ON("skl", "stale-command", b.add(ArbCheck{true, true}, StoreDataImm{kBase + 20}, Noop{})),

  DISPATCH_ON("skl", "mocs", b.bases.statelessMocs = 2 * 5),
  DISPATCH_ON("icl", "mocs", b.bases.statelessMocs = 2 * 48),
  DISPATCH_ON("dg2", "mocs", b.bases.statelessMocs = 2 * 4),
  DISPATCH_ON("mtl", "mocs", b.bases.statelessMocs = 2 * 10),
  DISPATCH_ON("bmg", "mocs", b.bases.statelessMocs = 2 * 5),
  DISPATCH_ON("bdw", "", b.bases.statelessMocs = 0x78),
  DISPATCH_ON("skl", "", b.vfe.urbEntries = 2),
  DISPATCH_ON("skl", "urb-size", b.vfe.urbEntries = 3),

  DISPATCH_ON("skl", "slm-set-up", b.descriptor.slmCode = 1),
  DISPATCH_ON("skl", "", b.descriptor.slmCode = 1; b.add(LoadRegisterImm{kL3ControlRegister, 0x60000321})),
  DISPATCH_ON("icl", "", b.descriptor.slmCode = 1),
  DISPATCH_ON("bdw", "slm-size", b.descriptor.slmCode = 3; b.add(LoadRegisterImm{kL3ControlRegister, 1})),
  BATCH_ON("skl", "state-without-stall", b.setUp().launch().add(LoadRegisterImm{kL3ControlRegister})),
  DISPATCH_ON("glk", "barrier-mode", b.descriptor.barrier = true; b.add(LoadRegisterImm{kBarrierModeRegister, 0x80'0080})),
  DISPATCH_ON("glk", "group-size", b.walker.threadWidthMax = 36; b.descriptor.threads = 37),
  DISPATCH_ON("skl", "color-calc-pointer", b.add(ColorCalcStatePointer{true})),
  DISPATCH_ON("skl", "", b.add(ColorCalcStatePointer{true}, ColorCalcStatePointer{})),
  BATCH_ON("icl", "state-without-flush", b.touch(writes(kData)).add(kStall).select3d()),
  BATCH_ON("icl", "select-without-invalidate", b.touch(reads(kData, Port::State)).add(kDataFlush).select3d()),
  BATCH_ON("icl", "", b.touch(reads(kData, Port::State)).add(kDataFlush, PipeControl{.stateInvalidate = true}).select3d()),
  BATCH_ON("skl", "post-sync-without-stall", b.setUp().launch().add(kStamp)),
  BATCH_ON("skl", "", b.setUp().launch().add(kStall, kStamp)),
  BATCH_ON("icl", "", b.setUp().launch().add(kStamp)),
  BATCH_ON("adl-n", "post-sync-without-stall", b.setUp().launch().add(kStamp)),
  DISPATCH_ON("skl", "scratch-size", b.vfe.scratchBase = kSceneBytes - 168 * 1024; b.script = {{.counters = {.scratchBytes = 32}}}),
  DISPATCH_ON("skl", "", b.vfe.scratchBase = kSceneBytes - 224 * 1024; b.script = {{.counters = {.scratchBytes = 32}}}),
  BATCH_ON("bdw", "lone-stall", b.add(kStall)),
  BATCH_ON("bdw", "pipe-control-bits", b.selectGpgpu().add(PipeControl{.dcFlush = true})),
  BATCH_ON("skl", "", b.add(PipeControl{.constantInvalidate = true})),
  BATCH_ON("skl", "missing-flush", b.touch(writes(kData)).then(kFlush).touch(reads(kData))),
  BATCH_ON("skl", "", b.touch(writes(kData)).then(kDataFlush).touch(reads(kData))),

  BATCH_ON("dg2", "wrong-pipeline", b.add(b.cfe)),
  BATCH_ON("dg2", "", b.onCompute().add(b.bases, b.cfe).launch()),
  BATCH_ON("lnl", "", b.add(b.bases, b.cfe).launch()),
  BATCH_ON("dg2", "missing-state", b.onCompute().add(b.bases).launch()),
  DISPATCH_ON("dg2", "missing-state", b.bases.general.modifyBase = false; b.compute.indirectLength = 64),
  DISPATCH_ON("dg2", "vfe-range", b.cfe.maxThreads = 63),
  DISPATCH_ON("dg2", "unknown-command", b.compute.partitioned = true),
  DISPATCH_ON("dg2", "", b.compute.simdCode = 0; b.compute.threads = 128),
  DISPATCH_ON("dg2", "group-size", b.compute.threads = 65),
  DISPATCH_ON("lnl", "group-size", b.compute.simdCode = 0),
  DISPATCH_ON("dg2", "execution-mask", b.compute.rightMask = 0),
  DISPATCH_ON("dg2", "slm-size", b.compute.slmCode = 8),
  DISPATCH_ON("dg2", "slm-size", b.compute.preferredSlmCode = 3),
  DISPATCH_ON("dg2", "slm-set-up", b.compute.slmCode = 6; b.compute.preferredSlmCode = 9),
  DISPATCH_ON("lnl", "slm-set-up", b.compute.slmCode = 1),
  DISPATCH_ON("lnl", "", b.compute.slmCode = 8; b.compute.preferredSlmCode = 2),
  DISPATCH_ON("dg2", "alignment", b.compute.postSync = PostSync::WriteTimestamp; b.compute.postSyncAddress = kData + 8),
  BATCH_ON("dg2", "missing-flush", b.touch(writes(kData)).then(kFlush).touch(reads(kData))),
  BATCH_ON("dg2", "", b.touch(writes(kData)).then(kL1Flush).touch(reads(kData))),
  BATCH_ON("lnl", "", b.touch(writes(kData)).add(kBarrier); b.touch(reads(kData))),
  BATCH_ON("lnl", "", b.touch(writes(kData)).add(kInvalidation); b.touch(reads(kData))),
  BATCH_ON("lnl", "missing-flush", b.bases.statelessL1 = L1Policy::WriteBack;
           b.touch(writes(kData)).add(kInvalidation); b.touch(reads(kData))),
  BATCH_ON("dg2", "missing-stall", signalThen(b, {})),
  BATCH_ON("dg2", "", signalThen(b, {{kSignal, 1, Compare::Equal}})),
  BATCH_ON("dg2", "missing-stall", b.touch(writes(kData)).add(SemaphoreWait{kSignal, 0, Compare::Equal}); b.touch(reads(kData))),
  BATCH_ON("dg2", "state-without-flush", b.onCompute().touch(writes(kData)).add(StateComputeMode{})),

  BATCH_ON("dg2", "wrong-engine", b.onCompute().add(LoadRegisterImm{kGeneralRegister})),
  BATCH_ON("dg2", "", b.onCompute().add(LoadRegisterImm{.offset = kGeneralRegister, .remap = true},
                                        LoadRegisterImm{kComputeMmioBase + 0x600})),
  BATCH_ON("dg2", "compute-engine-bits", b.onCompute().add(PipeControl{.renderTargetFlush = true})),
  BATCH_ON("dg2", "unknown-command", b.onCompute().raw({renderOpcode(3, 0, 0x4c), 0})),
  BATCH_ON("tgl", "unknown-command", b.engine.kind = sim::EngineClass::Video; b.add(kStall)),
  BATCH_ON("tgl", "unknown-command", b.add(FlushDword{})),
  BATCH_ON("tgl", "unmapped-memory", b.engine.kind = sim::EngineClass::Video; b.add(FlushDword{kUnmapped, 1, true})),
  BATCH_ON("lnl", "batch-prefetch", b.place(kBase + kSceneBytes - 2048, BatchBufferEnd{});
           b.add(BatchBufferStart{kBase + kSceneBytes - 2048})),
  BATCH_ON("lnl", "", b.place(kBase + kSceneBytes - 2048, BatchBufferEnd{});
           b.onCompute().add(BatchBufferStart{kBase + kSceneBytes - 2048})),

  DISPATCH_ON("skl", "", impatient(b).lasting(600)),
  DISPATCH_ON("skl", "preemption-timeout", impatient(b).lasting(700).walker.groupEnd[0] = 1000),
  DISPATCH_ON("skl", "", impatient(b).lasting(700).add(kYieldBetweenGroups).walker.groupEnd[0] = 1000),
  DISPATCH_ON("icl", "", impatient(b).lasting(700).walker.groupEnd[0] = 1000),
  DISPATCH_ON("icl", "preemption-timeout", impatient(b).lasting(700)),
  DISPATCH_ON("icl", "", impatient(b).lasting(700).add(kYieldInThreads, SystemRoutineAddress{})),
  DISPATCH_ON("icl", "missing-state", b.add(kYieldInThreads)),
  DISPATCH_ON("dg2", "preemption-timeout", impatient(b).lasting(700).add(kYieldInThreads, SystemRoutineAddress{})),
  DISPATCH_ON("lnl", "", impatient(b).lasting(700).add(SystemRoutineAddress{}).compute.preemptionBit = true),
  DISPATCH_ON("lnl", "", b.lasting(60'000).compute.groupEnd[0] = 1 << 20; b.engine.batchMilliseconds = 0),
};
// clang-format on

TEST(Generations, ReportExactlyTheBrokenRule) { expectExactlyTheBrokenRule(kCases); }

TEST(Generations, AllLaunchACorrectDispatch) {
  for (const Device& device : allDevices()) {
    Bench b(device.name);
    b.bases.statelessMocs = 2 * device.mocsCached;
    for (Heap* heap : {&b.bases.general, &b.bases.surface, &b.bases.dynamic, &b.bases.indirect,
                       &b.bases.instruction}) {
      heap->mocs = 2 * device.mocsUncached;
    }
    b.setUp().launch();
    EXPECT_EQ(b.start(), Progress::Done);
    EXPECT_EQ(b.launches.size(), 1U) << device.name;
    EXPECT_TRUE(b.rules.empty()) << device.name << ": " << b.last.text;
  }
}

TEST(Generations, BuildALaunchFromAComputeWalker) {
  Bench b("dg2");
  b.cfe.scratchSurface = 4;
  b.compute.generateLocalIds = true;
  b.compute.emitLocalIds = 3;
  b.compute.localMax = {7, 3, 0};
  b.compute.slmCode = 7;
  b.compute.barrierCode = 1;
  b.add(
      StateComputeMode{.largeRegisters = true, .modifyMask = StateComputeMode::kLargeRegistersBit},
      StateComputeMode{.modifyMask = StateComputeMode::kCoherencyBits},
      BindingTablePoolAlloc{kData, 1, 4}, PipelineSelect{.systolic = true, .modifyMask = 0x80});
  b.setUp().launch();
  b.start();
  ASSERT_EQ(b.launches.size(), 1U);
  const sim::Launch& launch = b.launches[0];
  EXPECT_EQ(launch.generatedIds.groupSize, (std::array<uint32_t, 3>{8, 4, 1}));
  EXPECT_EQ(launch.scratchSurface, 4U << 10);
  EXPECT_EQ(launch.slmSize, 64U << 10);
  EXPECT_EQ(launch.bindingTableBase, kData);
  EXPECT_TRUE(launch.largeRegisters && launch.barrierEnable && launch.systolicMode);
}

TEST(Generations, StampAWalkerInTheWidthOfTheirClock) {
  for (const auto& [gpu, bytes] : {std::pair{"dg2", 4}, {"bmg", 8}}) {
    Bench b(gpu);
    b.compute.postSync = PostSync::WriteTimestamp;
    b.compute.postSyncAddress = kData;
    b.setUp().launch();
    b.start();
    EXPECT_EQ(b.at(kData + 3 * bytes), b.device.timestampHz);
    EXPECT_EQ(b.at(kData + 4 * bytes), 0U);
  }
}

TEST(Generations, FillAndCopyRectanglesOnTheCopyEngine) {
  constexpr uint32_t kDwordPixels = 2 << 19, kLow = kData & ~0U, kHigh = kData >> 32;
  constexpr auto corner = [](uint32_t x, uint32_t y) { return y << 16 | x; };
  for (const uint32_t tiling : {0U, 2U << 30}) {
    Bench b("mtl");
    b.engine.kind = sim::EngineClass::Copy;
    b.raw(std::array<uint32_t, 16>{sim::kFastColorOpcode | kDwordPixels | 14, tiling | 63,
                                   corner(1, 1), corner(3, 2), kLow, kHigh, 0, 7});
    b.raw(std::array<uint32_t, 22>{sim::kBlockCopyOpcode | kDwordPixels | 20, 15, 0, corner(2, 2),
                                   kLow + 256, kHigh, 0, corner(2, 0), 63, kLow, kHigh});
    ASSERT_EQ(b.start(), tiling ? Progress::Hung : Progress::Done);
    if (tiling) continue;
    EXPECT_EQ((b.at<std::array<uint32_t, 4>>(kData + 64)), (std::array{0U, 7U, 7U, 0U}));
    EXPECT_EQ((b.at<std::array<uint32_t, 6>>(kData + 256)), (std::array{0U, 0U, 0U, 0U, 7U, 0U}));
  }
}

TEST(Generations, SignalNothingAfterAKernelThatIsAbandoned) {
  const std::atomic<bool> cancelled = true;
  for (const bool runsAway : {false, true}) {
    Bench b("dg2");
    if (runsAway) b.script = {{.violation = sim::Violation{.rule = "runaway"}}};
    b.engine.cancel = runsAway ? nullptr : &cancelled;
    b.compute.postSync = PostSync::WriteTimestamp;
    b.compute.postSyncAddress = kData;
    b.setUp().launch();
    EXPECT_EQ(b.start(), Progress::Hung);
    EXPECT_EQ(b.at(kData), 0U);
  }
}

TEST(Generations, FitAGroupIntoTheSmallestSubslice) {
  Bench b("skl", true, true);
  b.walker.threadWidthMax = 49;
  b.descriptor.threads = 50;
  b.setUp().launch();
  b.start();
  EXPECT_EQ(b.last.rule, "group-size");
}

}  // namespace
}  // namespace zeppole::test
