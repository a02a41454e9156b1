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
// clang-format on

TEST(Messages, MoveTheRightBytes) {
  for (const Case& test : kCases) {
    SCOPED_TRACE(test.name);
    Machine machine;
    std::iota(machine.data.begin(), machine.data.end(), 100);
    machine.launch.rightMask = 3;
    machine.launch.scratchPerThread = 1024;
    machine.scratch.resize(256 * 256);
    machine.inputs.resize(32);
    std::ranges::copy(test.addresses, &machine.inputs[0]);
    std::ranges::copy(test.values, &machine.inputs[16]);
    const Outcome outcome = machine.run(test.code);
    EXPECT_FALSE(outcome.violation) << outcome.violation->text();
    for (const auto& [at, value] : test.results) EXPECT_EQ(machine.result(32)[at], value) << at;
    for (const auto& [at, value] : test.memory) EXPECT_EQ(machine.data[at], value) << at;
  }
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
  machine.launch.scratchPerThread = 1024;
  machine.scratch.resize(256 * 256);
  const Outcome outcome = machine.run(R"(
    (W) send.dc0 (8|M0) r20 r1 null 0x0 0x021802FE {$2}
    (W) send.dc0 (8|M0) r21 r0 null 0x0 0x021C0000 {$3}
    (W) mov (16|M0) r22.0<1>:ud r50.0<8;8,1>:ud)");
  ASSERT_FALSE(outcome.violation);
  EXPECT_EQ(std::ranges::count(machine.result(32), 0), 0);
}

TEST(Messages, EveryGroupRunsOnceOnTwoWorkers) {
  Machine machine(2);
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
