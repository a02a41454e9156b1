// What the timing model charges for. Its agreement with silicon is calibration.py's business.
#include <gtest/gtest.h>

#include "utests/eu/machine.h"

namespace zeppole::sim {
namespace {

// The cycles that one more copy of `body` takes. r2 and r3 hold the lane's number times `stride`.
double costOf(const std::string& body, uint32_t stride = 0, uint32_t groups = 1,
              unsigned hostThreads = 1, const char* gpu = "tgl") {
  Machine machine(gpu, hostThreads);
  for (uint32_t lane = 0; lane < 16; ++lane) machine.inputs.push_back(lane * stride);
  machine.launch.slmSize = 4096;
  machine.launch.groupEnd[0] = groups;
  machine.launch.threadsPerGroup = groups == 1 ? 1 : 16;
  std::string code;
  for (int copy = 0; copy < 200; ++copy) code += body + "\n";
  const Outcome once = machine.run(code);
  EXPECT_FALSE(once.violation) << once.violation->text();
  return (machine.run(code + code).counters.cycles - once.counters.cycles) / 200.0;
}

const std::string kAdd = "add (16|M0) r10.0<1>:f r12.0<8;8,1>:f 1.0:f";

TEST(Timing, DependenceExposesLatency) {
  EXPECT_NEAR(costOf(kAdd), 2, 0.5);
  EXPECT_NEAR(costOf(kAdd + " {@1}"), 11, 0.5);
}

TEST(Timing, OtherThreadsHideLatency) {
  // Each of the 32 EUs runs 28 threads.
  EXPECT_NEAR(costOf(kAdd + " {@1}", 0, 56), 28 * 2, 28 * 0.25);
}

TEST(Timing, ThreeSourcesInOneBankConflict) {
  const std::string mad = "mad (16|M0) r10.0<1>:f r12.0<8;1>:f r14.0<8;1>:f ";
  EXPECT_NEAR(costOf(mad + "r16.0<1>:f") / costOf(mad + "r17.0<1>:f"), 2, 0.1);
}

TEST(Timing, MessagesPayForEachLineAndBankRound) {
  const std::string load = "send.dc1 (16|M0) r10 r2 null 0x0 0x04205E";
  EXPECT_NEAR(costOf(load + "01 {$2}", 64) - costOf(load + "01 {$2}", 4), 17, 1);
  EXPECT_NEAR(costOf(load + "FE {$2}", 64) - costOf(load + "FE {$2}", 4), 8, 1);
  EXPECT_EQ(costOf(load + "FE {$2}", 0), costOf(load + "FE {$2}", 4));
}

TEST(Timing, TheHardwaresScoreboardFindsDependences) {
  const auto cost = [](const std::string& body) { return costOf(body, 0, 1, 1, "skl"); };
  EXPECT_NEAR(cost(kAdd), 4, 0.5);
  EXPECT_NEAR(cost("add (16|M0) r10.0<1>:f r10.0<8;8,1>:f 1.0:f"), 17, 1);
  const std::string load = "send.dc1 (16|M0) r10 r2 null 0x0 0x04205E01\n";
  EXPECT_NEAR(cost(load + "mov (16|M0) r14.0<1>:d r10.0<8;8,1>:d"), 153, 5);
}

TEST(Timing, SeparatePipesRunSideBySide) {
  const auto cost = [](const std::string& body) { return costOf(body, 0, 1, 1, "dg2"); };
  EXPECT_NEAR(cost(kAdd + "\n add (16|M0) r14.0<1>:f r16.0<8;8,1>:f 1.0:f"), 4, 1);
  EXPECT_NEAR(cost(kAdd + "\n add (16|M0) r14.0<1>:d r16.0<8;8,1>:d 1:d"), 2.5, 0.5);
}

TEST(Timing, DoesNotDependOnTheHost) {
  EXPECT_EQ(costOf(kAdd, 0, 100, 1), costOf(kAdd, 0, 100, 2));
}

}  // namespace
}  // namespace zeppole::sim
