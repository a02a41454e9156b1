#include <gtest/gtest.h>

#include "utests/eu/machine.h"

namespace zeppole::sim {
namespace {

// r2 holds 0 to 7.
Dwords runEightLanes(const char* code) {
  Machine machine;
  machine.launch.simdWidth = 8;
  machine.inputs = {0, 1, 2, 3, 4, 5, 6, 7};
  const Outcome outcome = machine.run(code);
  EXPECT_FALSE(outcome.violation) << outcome.violation->text();
  return machine.result(8);
}

TEST(Flow, IfElse) {
  EXPECT_EQ(runEightLanes(R"(
    cmp (8|M0) (lt)f0.0 null<1>:d r2.0<8;8,1>:d 3:d
    (f0.0) if (8|M0) other end
    mov (8|M0) r20.0<1>:d 1:d
    else (8|M0) end end
    other: mov (8|M0) r20.0<1>:d 2:d
    end: endif (8|M0) after
    after: add (8|M0) r20.0<1>:d r20.0<8;8,1>:d 10:d {@1})"),
            (Dwords{11, 11, 11, 12, 12, 12, 12, 12}));
}

TEST(Flow, LoopWithBreakAndContinue) {
  // Sums the odd numbers up to the lane's own.
  EXPECT_EQ(runEightLanes(R"(
    again: add (8|M0) r21.0<1>:d r21.0<8;8,1>:d 1:d {@1}
    cmp (8|M0) (gt)f0.0 null<1>:d r21.0<8;8,1>:d r2.0<8;8,1>:d {@1}
    (f0.0) break (8|M0) end end
    and (8|M0) (eq)f0.0 null<1>:d r21.0<8;8,1>:d 1:d
    (f0.0) cont (8|M0) end end
    add (8|M0) r20.0<1>:d r20.0<8;8,1>:d r21.0<8;8,1>:d
    end: while (8|M0) again)"),
            (Dwords{0, 1, 1, 4, 4, 9, 9, 16}));
}

TEST(Flow, GotoLoopWithAnEarlyExit) {
  EXPECT_EQ(runEightLanes(R"(
    again: add (8|M0) r20.0<1>:d r20.0<8;8,1>:d 1:d {@1}
    cmp (8|M0) (eq)f0.0 null<1>:d r20.0<8;8,1>:d 5:d {@1}
    (f0.0) goto (8|M0) done exit
    cmp (8|M0) (lt)f0.0 null<1>:d r20.0<8;8,1>:d r2.0<8;8,1>:d
    (f0.0) goto.b (8|M0) done again
    done: join (8|M0) exit
    add (8|M0) r20.0<1>:d r20.0<8;8,1>:d 10:d {@1}
    exit: join (8|M0) after
    after:)"),
            (Dwords{11, 11, 12, 13, 14, 5, 5, 5}));
}

TEST(Flow, PredicatedCallAndReturn) {
  EXPECT_EQ(runEightLanes(R"(
    cmp (8|M0) (lt)f0.0 null<1>:d r2.0<8;8,1>:d 6:d
    (f0.0) call (8|M0) r10.0 callee
    add (8|M0) r20.0<1>:d r20.0<8;8,1>:d 10:d {@1}
    (W) jmpi after
    callee: mov (8|M0) r20.0<1>:d 1:d
    cmp (8|M0) (lt)f0.0 null<1>:d r2.0<8;8,1>:d 2:d
    (f0.0) ret (8|M0) r10.0 {@1}
    mov (8|M0) r20.0<1>:d 2:d
    ret (8|M0) r10.0
    after:)"),
            (Dwords{11, 11, 12, 12, 12, 12, 10, 10}));
}

TEST(Flow, Halt) {
  EXPECT_EQ(runEightLanes(R"(
    cmp (8|M0) (lt)f0.0 null<1>:d r2.0<8;8,1>:d 2:d
    (f0.0) halt (8|M0) end end
    mov (8|M0) r20.0<1>:d 1:d
    end: halt (8|M0) after after
    after: add (8|M0) r20.0<1>:d r20.0<8;8,1>:d 10:d {@1})"),
            (Dwords{10, 10, 11, 11, 11, 11, 11, 11}));
}

// Only the first thread, or the first group, takes the outer branch.
std::string nested(const char* id) {
  return std::string("(W) cmp (16|M0) (eq)f0.0 null<1>:d ") + id + R"(<0;1,0>:d 0:d
    (~f0.0) goto (16|M0) outer outer
    (W) mov (1|M0) r20.0<1>:d 1:d
    (~f0.0) goto (16|M0) inner inner
    (W) mov (1|M0) r20.1<1>:d 1:d
    mov (1|M0) r20.2<1>:d 1:d
    (W) send.dc1 (1|M0) null r22 null 0x0 0x02009501 {$2}
    inner: join (16|M0) outer
    outer: join (16|M0) after
    after:)";
}

TEST(Flow, NoMaskCodeRunsInThePartnerOnceDivergenceNests) {
  Machine machine;
  machine.launch.threadsPerGroup = 2;
  ASSERT_FALSE(machine.run(nested("r1.0")).violation);
  EXPECT_EQ(machine.result(3, 0), (Dwords{1, 1, 1}));
  EXPECT_EQ(machine.result(3, 1), (Dwords{0, 1, 0}));
  EXPECT_EQ(machine.data[0], 2);
}

TEST(Flow, ThreadsOfTwoGroupsAreFused) {
  Machine machine;
  machine.launch.groupEnd[0] = 2;
  ASSERT_FALSE(machine.run(nested("r0.1")).violation);
  EXPECT_EQ(machine.data[0], 2);
}

TEST(Flow, ASpinningThreadLetsAnotherRun) {
  Machine machine;
  machine.launch.threadsPerGroup = 3;
  const Outcome outcome = machine.run(R"(
    (W) send.dc1 (1|M0) null r22 null 0x0 0x02009501 {$2}
    again: (W) send.dc1 (1|M0) r20 r22 null 0x0 0x02106E01 {@1,$3}
    (W) cmp (16|M0) (lt)f0.0 null<1>:d r20.0<0;1,0>:d 3:d {$3.dst}
    (f0.0) while (16|M0) again)");
  ASSERT_FALSE(outcome.violation) << outcome.violation->text();
  EXPECT_EQ(machine.result(1), Dwords{3});
}

TEST(Flow, ChangedCodeIsDecodedAgain) {
  Machine machine;
  const uint64_t first = machine.run("mov (8|M0) r20.0<1>:d 1:d").codeHash;
  EXPECT_NE(machine.run("mov (8|M0) r20.0<1>:d 2:d").codeHash, first);
  EXPECT_EQ(machine.result(1), Dwords{2});
}

}  // namespace
}  // namespace zeppole::sim
