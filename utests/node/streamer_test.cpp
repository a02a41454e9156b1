// Each rule of the command streamer is broken once, beside the sequence that obeys it.
#include <random>

#include "utests/node/bench.h"
#include "zeppole/kernel_name.h"

namespace zeppole::test {
namespace {

using namespace cmd;

constexpr PipeControl signal(bool dcFlush) {
  return {.dcFlush = dcFlush,
          .postSync = PostSync::WriteImmediate,
          .csStall = true,
          .address = kData + 256};
}

Bench& cacheThenWrite(Bench& b, Port port) {
  return b.touch(reads(kData, port))
      .then(kStall)
      .touch(writes(kData))
      .then({.dcFlush = true, .csStall = true});
}

void moveHeap(Bench& b, Port port, cmd::Heap StateBaseAddress::* heap, const PipeControl& after) {
  b.touch(reads(kData, port)).add(kFlush).select3d();
  (b.bases.*heap).base = kAlias;
  b.add(b.bases, after).selectGpgpu();
  b.touch(reads(kData + 64, port));
}

#define BATCH(...) BATCH_ON("tgl", __VA_ARGS__)
#define DISPATCH(...) DISPATCH_ON("tgl", __VA_ARGS__)

// clang-format off
const Case kCases[] = {
  DISPATCH("", ),
  BATCH("unknown-command", b.raw({0xdeadbeef})),
  BATCH("unknown-command", b.raw({renderOpcode(3, 3, 0) | 5, 0, 0, 0, 0, 0, 0})),  // 3DPRIMITIVE
  BATCH("", b.raw({renderOpcode(3, 0, 0x4c), 0})),                                 // 3D state
  BATCH("unknown-command", b.raw({miOpcode(0x1a), 0x3ff00000})),
  BATCH("unknown-command", b.add(Atomic{.address = kData, .operation = 0x1f})),
  DISPATCH("unknown-command", b.walker.predicated = true),
  BATCH("command-length", b.raw({PipeControl::kOpcode | 3, 0, 0, 0, 0})),
  BATCH("command-length", b.add(StoreDataImm{.address = kData, .qword = true})),
  BATCH("command-length", b.add(Atomic{.address = kData, .operation = 7, .inlineData = true})),
  BATCH("command-length", b.raw({LoadRegisterImm::kOpcode | 2, kGeneralRegister, 0, 0})),
  BATCH("unmapped-batch", b.add(BatchBufferStart{kUnmapped})),
  BATCH("unmapped-batch", b.add(BatchBufferStart{kBase + kSceneBytes - 64})),  // never ends
  BATCH("batch-nesting", b.add(BatchBufferStart{.address = kBase, .secondLevel = true})),
  DISPATCH("batch-timeout", b.script = {{.counters = {.cycles = 30'000'000'000}}}),
  BATCH("batch-prefetch", b.place(kBase + kSceneBytes - 512, BatchBufferEnd{});
        b.add(BatchBufferStart{kBase + kSceneBytes - 512})),
  BATCH("", b.place(kBase + kSceneBytes - 516, BatchBufferEnd{});
        b.add(BatchBufferStart{kBase + kSceneBytes - 516})),
  BATCH("stale-command", b.add(StoreDataImm{kBase + 16}, Noop{})),
  BATCH("", b.add(ArbCheck{true, true}, StoreDataImm{kBase + 20}, Noop{})),
  BATCH("unmapped-memory", b.add(StoreDataImm{kUnmapped})),
  BATCH("unmapped-memory", b.add(SemaphoreWait{kUnmapped})),
  BATCH("unmapped-memory", b.add(LoadRegisterMem{kGeneralRegister, kUnmapped})),
  DISPATCH("unmapped-memory", b.bases.indirect.base = kUnmapped),
  BATCH("privileged", b.add(LoadRegisterImm{0x2030})),
  BATCH("privileged", b.add(StoreRegisterMem{0x2030, kData})),
  BATCH("privileged", b.add(StoreDataImm{.address = kData, .globalGtt = true})),
  BATCH("privileged", b.add(PipeControl{.postSync = PostSync::WriteTimestamp, .globalGtt = true})),
  BATCH("alignment", b.add(PipeControl{.postSync = PostSync::WriteImmediate, .address = kData + 4})),
  BATCH("alignment", b.load.offset += 32; b.setUp().add(b.load)),
  DISPATCH("alignment", b.walker.indirectLength += 4),

  BATCH("wrong-pipeline", b.add(b.bases, b.vfe)),
  BATCH("wrong-pipeline", b.add(PipelineSelect{.pipeline = Pipeline::Gpgpu, .modifyMask = 0}, b.vfe)),
  BATCH("wrong-pipeline", b.setUp().add(b.load).select3d().add(b.walker)),
  BATCH("state-in-gpgpu-mode", b.selectGpgpu().add(b.bases)),
  BATCH("state-in-gpgpu-mode", b.selectGpgpu().add(StateComputeMode{})),
  BATCH("state-in-gpgpu-mode", b.selectGpgpu().add(BindingTablePoolAlloc{})),
  BATCH("state-without-stall", b.setUp().launch().select3d()),
  BATCH("state-without-stall", b.setUp().launch().add(b.vfe)),
  BATCH("", b.setUp().launch().add(kStall, b.vfe).launch()),
  BATCH("state-without-flush", b.touch(writes(kData)).add(kStall).select3d().add(b.bases)),
  BATCH("", b.touch(writes(kData)).add(kFlush).select3d().add(b.bases)),
  BATCH("load-without-media-flush", b.setUp().add(b.load, b.walker, b.load)),
  BATCH("missing-state", b.add(b.bases).selectGpgpu().launch()),
  BATCH("missing-state", b.setUp().add(b.load, b.vfe, b.walker)),
  DISPATCH("missing-state", b.walker.descriptorIndex = 1),
  DISPATCH("missing-state", b.bases.instruction.modifyBase = false),
  DISPATCH("missing-state", b.bases.indirect.modifyBase = false),
  DISPATCH("heap-bounds", b.bases.indirect.pages = kPayload / 4096),
  DISPATCH("heap-bounds", b.bases.instruction.pages = kCode / 4096),
  DISPATCH("mocs", b.bases.statelessMocs = 3),
  DISPATCH("mocs", b.bases.surface.mocs = 2 * 30),
  DISPATCH("vfe-range", b.vfe.maxThreadsMinusOne = 62),
  BATCH("vfe-range", b.vfe.urbEntries = 0; b.setUp()),
  DISPATCH("urb-size", b.vfe.urbEntries = 2),
  DISPATCH("urb-size", b.vfe.urbEntrySize = 3),
  BATCH("urb-size", b.setUp().add(MediaCurbeLoad{128, kPayload})),
  BATCH("urb-size", b.load.length = 0; b.setUp().add(b.load)),
  DISPATCH("scratch-size", b.vfe.scratchCode = 12),
  DISPATCH("scratch-size", b.vfe.scratchCode = 1; b.script = {{.counters = {.scratchBytes = 32}}}),
  DISPATCH("", b.script = {{.counters = {.scratchBytes = 32}}}),
  DISPATCH("slm-size", b.descriptor.slmCode = 8),
  DISPATCH("group-size", b.descriptor.threads = 3),
  DISPATCH("group-size", b.walker.simdCode = 3),
  DISPATCH("group-size", b.walker.threadHeightMax = 32; b.descriptor.threads = 66),
  DISPATCH("group-size", b.walker.simdCode = 2; b.walker.threadWidthMax = 32; b.descriptor.threads = 33),
  DISPATCH("execution-mask", b.walker.rightMask = 0xffff0000),
  DISPATCH("execution-mask", b.walker.bottomMask = 0),
  DISPATCH("payload-size", b.walker.indirectLength = 32),
  DISPATCH("payload-size", b.descriptor.perThreadRegisters = 2),
  DISPATCH("unset-payload", b.walker.indirectLength = 64),
  DISPATCH("payload-size", b.descriptor.crossThreadRegisters = 127; b.walker.indirectLength = 8192),
  DISPATCH("binding-table-range", b.corrupt = [](Bench& c) { c.at(kBase + kDescriptor + 16) = 0x10000; }),

  BATCH("pipe-control-bits", b.selectGpgpu().add(PipeControl{.textureInvalidate = true})),
  BATCH("pipe-control-bits", b.add(PipeControl{.tlbInvalidate = true})),
  BATCH("pipe-control-bits", b.add(PipeControl{.depthFlush = true, .csStall = true})),
  BATCH("constant-invalidate", b.add(PipeControl{.constantInvalidate = true})),

  BATCH("missing-stall", b.touch(writes(kData)).touch(reads(kData + 15))),
  BATCH("missing-stall", b.touch(reads(kData)).touch(writes(kData))),
  BATCH("missing-stall", b.touch(writes(kData)).touch(reads(kData + 64)).touch(writes(kData))),
  BATCH("missing-stall", b.touch(writes(kData)).touch(reads(kData - kBase + kAlias))),
  BATCH("missing-stall", b.touch(writes(kData)).then({.hdcFlush = true}).touch(reads(kData))),
  BATCH("missing-stall", b.touch(writes(kData, true)).touch(reads(kData))),
  BATCH("missing-stall", b.touch(reads(kData)).add(StoreDataImm{kData})),
  BATCH("missing-stall", b.touch(writes(kBase + kPayload)).launch()),
  BATCH("", b.touch(writes(kData)).touch(reads(kData + 16))),
  BATCH("", b.touch(reads(kData)).touch(reads(kData))),
  BATCH("", b.touch(writes(kData, true)).touch(writes(kData, true))),
  BATCH("", b.touch(writes(kData)).then(kFlush).touch(reads(kData))),
  BATCH("missing-flush", b.touch(writes(kData)).then(kStall).touch(reads(kData))),
  BATCH("signal-before-flush", b.touch(writes(kData)).add(kFlush, signal(false))),
  BATCH("", b.touch(writes(kData)).add(signal(true))),
  BATCH("aliased-write", b.touch(writes(kData)).then(kFlush).touch(writes(kData - kBase + kAlias + 32))),
  BATCH("", b.touch(writes(kData)).then(signal(true)).touch(writes(kData - kBase + kAlias + 32))),
  BATCH("stale-constant-cache", cacheThenWrite(b, Port::Constant).touch(reads(kData, Port::Constant))),
  BATCH("", cacheThenWrite(b, Port::Constant).then(kFlush).touch(reads(kData, Port::Constant))),
  BATCH("stale-texture-cache", cacheThenWrite(b, Port::Sampler).touch(reads(kData, Port::Sampler))),
  BATCH("", cacheThenWrite(b, Port::Sampler).then({.textureInvalidate = true, .csStall = true})
                .touch(reads(kData, Port::Sampler))),
  BATCH("stale-state-cache", cacheThenWrite(b, Port::State).touch(reads(kData, Port::State))),
  BATCH("stale-state-cache", moveHeap(b, Port::State, &StateBaseAddress::surface, kStall)),
  BATCH("", moveHeap(b, Port::State, &StateBaseAddress::surface, {.stateInvalidate = true})),
  BATCH("stale-instruction-cache", moveHeap(b, Port::Instruction, &StateBaseAddress::instruction, kStall)),
  BATCH("stale-instruction-cache", b.script = {{.codeHash = 1}, {.codeHash = 2}}; b.setUp().launch().launch()),
  BATCH("", b.script = {{.codeHash = 1}, {.codeHash = 2}};
        b.setUp().launch().add(PipeControl{.instructionInvalidate = true}).launch()),
};
// clang-format on

TEST(Streamer, ReportsExactlyTheBrokenRule) { expectExactlyTheBrokenRule(kCases); }

TEST(Streamer, WaitsAtASemaphoreUntilItIsReleased) {
  Bench b;
  b.add(SemaphoreWait{kData, 5, Compare::GreaterOrEqual}, StoreDataImm{kData + 4, 7});
  EXPECT_EQ(b.start(), Progress::Waiting);
  b.at(kData) = 4;
  EXPECT_EQ(b.streamer->run(), Progress::Waiting);
  EXPECT_EQ(b.at(kData + 4), 0U);
  b.at(kData) = 5;
  EXPECT_EQ(b.streamer->run(), Progress::Done);
  EXPECT_EQ(b.at(kData + 4), 7U);
}

TEST(Streamer, ResetsABatchThatWaitsOrLoopsForEver) {
  for (const bool loops : {false, true}) {
    Bench b;
    loops ? b.add(BatchBufferStart{kBase}) : b.add(SemaphoreWait{kData, 1, Compare::Equal});
    EXPECT_EQ(b.start(), Progress::Waiting);
    for (int second = 1; second <= 20; ++second) {
      b.now += second == 1 ? 60'000'000'000 : 1'000'000'000;  // others first had the engine
      ASSERT_EQ(b.streamer->run(), second < 20 ? Progress::Waiting : Progress::Hung);
    }
    EXPECT_EQ(b.last.rule, "batch-timeout");
  }
}

TEST(Streamer, MovesDataThroughRegistersAndMemory) {
  Bench b;
  b.at(kData) = 50;
  b.place(kBase + kSubroutine, LoadRegisterMem{kGeneralRegister, kData});
  b.place(kBase + kSubroutine + 16, BatchBufferEnd{});
  b.add(BatchBufferStart{.address = kBase + kSubroutine, .secondLevel = true},
        LoadRegisterImm{kGeneralRegister + 16 - kRenderMmioBase, 8, true},
        LoadRegisterReg{kGeneralRegister + 16, kGeneralRegister + 8});
  // R3 = R0 - R1
  b.raw({miOpcode(0x1a) | 3, 0x08008000, 0x08008401, 0x10100000, 0x18000c31});
  b.add(StoreRegisterMem{kGeneralRegister + 24, kData + 4}, CopyMemMem{kData + 8, kData + 4},
        Atomic{.address = kData + 8, .operation = 5},
        PipeControl{.postSync = PostSync::WriteTimestamp, .address = kData + 16});
  EXPECT_EQ(b.start(), Progress::Done);
  EXPECT_EQ(b.at(kData + 4), 42U);
  EXPECT_EQ(b.at(kData + 8), 43U);
  EXPECT_EQ(b.at<uint64_t>(kData + 16), b.device.timestampHz);
  EXPECT_TRUE(b.rules.empty());
}

TEST(Streamer, BuildsALaunchFromCurbeDataAndRegisters) {
  Bench b;
  b.vfe.urbEntrySize = 2;
  b.vfe.curbeSize = 4;
  b.descriptor.slmCode = 3;
  b.descriptor.bindingTableOffset = 0x20;
  b.walker.indirectLength = 0;
  b.walker.dimensionsFromRegisters = true;
  b.at(kBase + kPayload + 64) = 9;
  for (uint32_t i = 0; i < 3; ++i)
    b.add(LoadRegisterImm{kDispatchDimensionRegister + 4 * i, 5 + i});
  b.add(LoadRegisterImm{0x7008, 0x0400'0400}, BindingTablePoolAlloc{kData, 1, 4, true});
  b.setUp().add(MediaCurbeLoad{128, kPayload}).launch();
  b.start();
  ASSERT_EQ(b.launches.size(), 1U);
  const sim::Launch& launch = b.launches[0];
  EXPECT_EQ(launch.groupEnd, (std::array<uint32_t, 3>{5, 6, 7}));
  EXPECT_TRUE(launch.crossThreadFirst);
  EXPECT_EQ(launch.perThreadData[0], std::byte{9});
  EXPECT_EQ(launch.slmSize, 4096U);
  EXPECT_EQ(launch.bindingTableBase + launch.bindingTableOffset, kData + 0x100);
}

TEST(Streamer, TracesExactAccessesOnlyWhereWalkersOverlap) {
  Bench b;
  b.setUp().launch().add(kStall).launch().launch().add(kStall).launch();
  b.start();
  std::vector<bool> exact;
  exact.reserve(b.launches.size());
  for (const sim::Launch& launch : b.launches) exact.push_back(launch.exactAccesses);
  EXPECT_EQ(exact, (std::vector{false, true, true, false}));
}

TEST(Streamer, NamesAKernelByItsRecordOrElseByItsHash) {
  std::vector<uint8_t> code(72);
  appendKernelName(code, "saxpy");
  for (const uint32_t start : {kCode, kCode - 64}) {
    Bench b;
    std::memcpy(b.memory + kCode, code.data(), code.size());
    b.descriptor.kernelOffset = start;
    b.script = {{.violation = sim::Violation{.rule = "some-rule"}, .codeHash = 0xabc}};
    b.setUp().launch();
    EXPECT_EQ(b.start(), Progress::Done);
    const std::string name = start == kCode ? "saxpy" : "0000000000000abc";
    EXPECT_NE(b.last.text.find(name), std::string::npos) << b.last.text;
    EXPECT_EQ(b.counted, std::vector{name});
  }
}

TEST(Streamer, CountsAndSignalsWithoutRunningKernels) {
  Bench b("tgl", false);
  b.setUp().launch().add(StoreDataImm{kData, 1});
  EXPECT_EQ(b.start(), Progress::Done);
  EXPECT_TRUE(b.launches.empty());
  EXPECT_EQ(b.counted.size(), 1U);
  EXPECT_EQ(b.at(kData), 1U);
}

TEST(RangeSet, AgreesWithASetOfBytes) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  for (int round = 0; round < 200; ++round) {
    sim::RangeSet ranges;
    uint64_t bytes = 0;
    for (int step = 0; step < 12; ++step) {
      const uint64_t begin = random() % 56, size = 1 + random() % 8;
      const uint64_t mask = ((1ULL << size) - 1) << begin;
      ASSERT_EQ(ranges.overlaps({begin, begin + size}), (bytes & mask) != 0);
      ranges.add({begin, begin + size});
      bytes |= mask;
    }
  }
}

// The expected dwords are from a batch of Intel's driver.
TEST(Commands, PackAsIntelsDriverDoes) {
  EXPECT_EQ(pack(PipeControl{.dcFlush = true,
                             .notify = true,
                             .postSync = PostSync::WriteImmediate,
                             .csStall = true,
                             .address = 0x7f1b3487e000,
                             .immediate = 1}),
            (std::array<uint32_t, 6>{0x7a000004, 0x104120, 0x3487e000, 0x7f1b, 1, 0}));
  EXPECT_EQ(pack(GpgpuWalker{.indirectLength = 0x640,
                             .indirectOffset = 0xfffdf000,
                             .threadWidthMax = 7,
                             .simdCode = 2,
                             .groupEnd = {1, 1, 1},
                             .rightMask = ~0U}),
            (std::array<uint32_t, 15>{0x7105000d, 0, 0x640, 0xfffdf000, 0x80000007, 0, 0, 1, 0, 0,
                                      1, 0, 1, ~0U, ~0U}));
}

}  // namespace
}  // namespace zeppole::test
