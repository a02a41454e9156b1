#include <gtest/gtest.h>

#include <numeric>

#include "utests/eu/machine.h"

namespace zeppole::sim {
namespace {

// Dword i of the data holds 100 + i. Two lanes run, with addresses from r2 and values from r4.
struct Case {
  const char* name;
  const char* code;
  Dwords addresses, values;
  std::vector<std::pair<unsigned, uint32_t>> results, memory;  // By dword.
};

// clang-format off
const Case kCases[] = {
  {"untyped read of x and z", "send.dc1 (8|M0) r20 r2 null 0x0 0x02206A01 {$2}", {16, 0}, {},
   {{0, 104}, {1, 100}, {2, 0}, {8, 106}, {9, 102}}},
  {"reads past the end give zero", "send.dc1 (8|M0) r20 r2 null 0x0 0x02206C01 {$2}", {4092, 0}, {},
   {{0, 1123}, {8, 0}, {9, 101}}},
  {"writes past the end vanish", "send.dc1 (8|M0) null r2 r4 0x40 0x02026E01 {$2}", {4096, 4}, {7, 8},
   {}, {{0, 100}, {1, 8}}},
  {"misaligned dword", "send.dc0 (8|M0) r20 r2 null 0x0 0x02110801 {$2}", {3}, {}, {{0, 101 << 8}}},
  {"byte write", "send.dc0 (8|M0) null r2 r4 0x40 0x02030001 {$2}", {1, 7}, {0x1FF, 2},
   {}, {{0, 0xFF00 + 100}, {1, 0x02000000 + 101}}},
  {"dword scattered", "send.dc0 (8|M0) r20 r2 null 0x0 0x0210C201 {$2}", {3, 5}, {}, {{0, 103}, {1, 105}}},
  {"flat qwords", "send.dc1 (8|M0) r20 r2 null 0x0 0x042402FF {$2}", {8, 1, 0, 1}, {},
   {{0, 102}, {1, 103}, {2, 100}, {3, 101}, {4, 0}}},
  {"blocks ignore the mask", "send.dc0 (8|M0) r20 r2 null 0x0 0x02180201 {$2}", {0, 0, 1}, {}, {{0, 104}, {7, 111}}},
  {"constant cache", "send.dcro (8|M0) r20 r2 null 0x0 0x02184201 {$2}", {0, 0, 4}, {}, {{0, 101}, {7, 108}}},
  {"atomic add", "send.dc1 (8|M0) r20 r2 r4 0x40 0x0210B701 {$2}", {0, 0}, {1, 2}, {{0, 100}, {1, 101}}, {{0, 103}}},
  {"atomic signed minimum", "send.dc1 (8|M0) null r2 r4 0x40 0x02009B01 {$2}", {0, 4}, {~0U, 200}, {}, {{0, ~0U}, {1, 101}}},
  {"compare and exchange", "send.dc1 (8|M0) r20 r2 r4 0x80 0x0210BE01 {$2}", {0, 4}, {100, 100, 0, 0, 0, 0, 0, 0, 7, 7},
   {{0, 100}, {1, 101}}, {{0, 7}, {1, 101}}},
  {"qword atomic carries", "send.dc1 (8|M0) null r2 r4 0x80 0x040497FF {$2}", {0, 1, 8, 1}, {~0U, 0},
   {}, {{0, 99}, {1, 102}}},
  {"scratch obeys the mask", R"(
     (W) send.dc0 (8|M0) null r0 r2 0x40 0x020E0003 {$2}
     send.dc0 (8|M0) null r0 r4 0x40 0x020E0003 {$3}
     (W) send.dc0 (8|M0) r20 r0 null 0x0 0x021C0003 {$4})", {1, 2, 3}, {7, 8, 9}, {{0, 7}, {1, 8}, {2, 3}}},
};

// The same on Xe2, where a register has sixteen dwords.
const Case kLscCases[] = {
  {"load of two dwords", "send.ugm (16|M0) r20 r2 null:0 0x01000000 0x62201500 {$2}", {16, 4092}, {},
   {{0, 104}, {1, 1123}, {2, 0}, {16, 105}, {17, 0}}},
  {"narrow loads extend", "send.ugm (16|M0) r20 r2 null:0 0x01000000 0x62100B00 {$2}", {3, 4}, {}, {{0, 101 << 8}, {1, 101}}},
  {"byte store", "send.ugm (16|M0) null r2 r4:1 0x01000000 0x62000904 {$2}", {1, 7}, {0x1FF, 2},
   {}, {{0, 0xFF00 + 100}, {1, 0x02000000 + 101}}},
  {"flat qwords with an offset", "send.ugm (16|M0) r20 r2 null:0 0x8000 0x04200780 {$2}", {8, 1, 0, 1}, {},
   {{0, 104}, {1, 105}, {2, 102}, {3, 103}, {4, 0}}},
  {"transposed", "(W) send.ugm (1|M0) r20 r2 null:0 0x01000000 0x6210D500 {$2}", {8}, {}, {{0, 102}, {15, 117}}},
  {"float atomic add", "send.ugm (16|M0) r20 r2 r4:1 0x01000000 0x62100513 {$2}", {0, 0}, {0x3F800000, 0x40000000},
   {{0, 100}, {1, 0x3F800000}}, {{0, 0x40400000}}},
  {"scratch by surface", R"(
     (W) shr (1|M0) a0.0<1>:ud r0.5<0;1,0>:ud 4:uw
     send.ugm (16|M0) null r2 r4:1 a0.0 0x42000504 {ExBSO,I@1,$2}
     (W) send.ugm (1|M0) r20 r2 null:0 a0.0 0x42109500 {ExBSO,$3})", {1016, 1020}, {7, 8}, {{0, 7}, {1, 8}}},
  // Two columns of two rows, from column 15 of row 1 in an array of 16 columns.
  {"block in two dimensions", "(W) send.ugm (1|M0) r20 r2 null:0 0x0 0x02100403 {$2}", {0, 1, 63, 3, 127, 15, 1, 0x101}, {},
   {{0, 147}, {1, 0}, {2, 179}}},
  {"transposed block", "(W) send.ugm (1|M0) r20 r2 null:0 0x0 0x02108403 {$2}", {0, 1, 63, 3, 127, 14, 1, 0x101}, {},
   {{0, 146}, {1, 178}, {2, 147}}},
};
// clang-format on

void expectBytesMoved(const char* gpu, std::span<const Case> cases) {
  for (const Case& test : cases) {
    SCOPED_TRACE(test.name);
    Machine machine(gpu);
    std::iota(machine.data.begin(), machine.data.end(), 100);
    machine.launch.rightMask = 3;
    machine.giveScratch(1024, 256);
    machine.inputs.resize(4 * machine.registerDwords());
    machine.setInput(0, test.addresses);
    machine.setInput(2, test.values);
    const Outcome outcome = machine.run(test.code);
    EXPECT_FALSE(outcome.violation) << outcome.violation->text();
    for (const auto& [at, value] : test.results) EXPECT_EQ(machine.result(32)[at], value) << at;
    for (const auto& [at, value] : test.memory) EXPECT_EQ(machine.data[at], value) << at;
  }
}

TEST(Messages, MoveTheRightBytes) { expectBytesMoved("tgl", kCases); }
TEST(Messages, MoveTheRightBytesThroughTheLoadStoreCache) { expectBytesMoved("lnl", kLscCases); }

TEST(Payload, GeneratedIdsComeBeforeInlineData) {
  Machine machine("dg2");
  const Dwords inlineData(8, 77);
  machine.launch.inlineData = std::as_bytes(std::span(inlineData));
  machine.launch.generatedIds = {.emitMask = 3, .walkOrder = 2, .groupSize = {3, 4, 1}};
  machine.launch.rightMask = 0xFFF;
  const Outcome outcome = machine.run(R"(
    (W) mov (16|M0) r20.0<1>:ud r1.0<1;1,0>:ud
    (W) mov (8|M0) r22.0<1>:ud r3.0<1;1,0>:ud
    (W) mov (8|M0) r1.0<1>:ud 0:ud)");
  ASSERT_FALSE(outcome.violation) << outcome.violation->text();
  const Dwords result = machine.result(17);
  EXPECT_EQ(Dwords(&result[0], &result[6]), (Dwords{0, 0, 0x10001, 0x10001, 0x20002, 0x20002}));
  EXPECT_EQ(Dwords(&result[8], &result[11]), (Dwords{0x10000, 0x30002, 0x10000}));
  EXPECT_EQ(result[16], 77);
}

TEST(Messages, BarrierOrdersLocalMemory) {
  Machine machine;
  machine.launch.threadsPerGroup = 5;
  machine.launch.barrierEnable = true;
  machine.launch.slmSize = 1024;
  const Outcome outcome = machine.run(R"(
    (W) shl (1|M0) r10.0<1>:d r1.0<0;1,0>:d 2:w
    (W) send.dc1 (1|M0) null r10 r1 0x40 0x02026EFE {@1,$2}
    (W) send.dc0 (8|M0) r11 r0 null 0x0 0x0219E0FE {$3}
    (W) and (8|M0) r15.0<1>:ud r0.2<0;1,0>:ud 0x7F000000:ud {$3.dst}
    (W) send.gtwy (1|M0) null r15 null 0x0 0x02000004 {@1,$5}
    (W) sync.bar null
    (W) send.dc0 (8|M0) r20 r22 null 0x0 0x021802FE {$4})");
  ASSERT_FALSE(outcome.violation) << outcome.violation->text();
  EXPECT_EQ(machine.result(5), (Dwords{0, 1, 2, 3, 4}));
}

TEST(Messages, RegistersLocalMemoryAndScratchStartAsGarbage) {
  Machine machine;
  machine.launch.slmSize = 1024;
  machine.giveScratch(1024, 256);
  const Outcome outcome = machine.run(R"(
    (W) send.dc0 (8|M0) r20 r1 null 0x0 0x021802FE {$2}
    (W) send.dc0 (8|M0) r21 r0 null 0x0 0x021C0000 {$3}
    (W) mov (16|M0) r22.0<1>:ud r50.0<8;8,1>:ud)");
  ASSERT_FALSE(outcome.violation);
  EXPECT_EQ(std::ranges::count(machine.result(32), 0), 0);
}

TEST(Messages, EveryGroupRunsOnceOnTwoWorkers) {
  Machine machine("tgl", 2);
  machine.launch.groupEnd = {50, 20, 3};
  machine.launch.threadsPerGroup = 3;
  machine.launch.rightMask = 1;
  const Outcome outcome = machine.run(R"(
    (W) mad (1|M0) r10.0<1>:d r0.1<0;0>:d r0.6<0;0>:d 50:w
    (W) shl (16|M0) r12.0<1>:d r10.0<0;1,0>:d 2:w {@1}
    send.dc1 (16|M0) null r12 null 0x0 0x04008501 {@1,$2})");
  ASSERT_FALSE(outcome.violation) << outcome.violation->text();
  EXPECT_EQ(std::ranges::count(machine.data, 3 * 33), 1000);
  EXPECT_EQ(outcome.counters.threads, 9000);
  EXPECT_EQ(outcome.counters.instructions, 9000 * 13);
  EXPECT_EQ(outcome.counters.sends, 9000 * 4);
}

TEST(Messages, AccessesAreHullsUnlessAskedToBeExact) {
  Machine machine;
  machine.launch.rightMask = 3;
  machine.inputs = {8, 64, 0, 0, 0, 0, 0, 0};
  machine.load("send.dc1 (8|M0) r20 r2 null 0x0 0x02106E01 {$2}");
  for (const bool exact : {false, true}) {
    machine.launch.exactAccesses = exact;
    std::vector<uint64_t> bounds;
    for (const Access& access : machine.run().accesses) {
      if (access.begin < Machine::kData || access.write) continue;
      bounds.insert(bounds.end(), {access.begin - Machine::kData, access.end - Machine::kData});
    }
    EXPECT_EQ(bounds,
              exact ? (std::vector<uint64_t>{8, 12, 64, 68}) : (std::vector<uint64_t>{8, 68}));
  }
}

}  // namespace
}  // namespace zeppole::sim
