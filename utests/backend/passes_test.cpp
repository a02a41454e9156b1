// What the passes decide. That their output computes the right values is for utests/kernels.
#include "backend/pass/passes.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "backend/ir/builder.h"
#include "backend/isa/text.h"
#include "backend/pass/parallel_copy.h"
#include "backend/pass/pipeline.h"

namespace zeppole::pass {
namespace {

using namespace ir;

const Device& tigerLake() { return *findDevice("tgl"); }

class Passes : public testing::Test {
 protected:
  Passes() {
    kernel.payloadBytes = 16;
    kernel.blocks.resize(1);
    lane = b.emit(Op::LocalId, Type::UD, {immediate(0)});
    group = b.emit(Op::Header, Type::UD, {immediate(1)});
    argument = b.emit(Op::Input, Type::UD, {immediate(0)});
  }

  // Ends the block, and goes on in the next.
  void leave(std::initializer_list<BlockId> targets, Operand condition = {}) {
    kernel.blocks.resize(std::max<size_t>(kernel.blocks.size(), std::max(targets) + 1));
    for (BlockId target : targets) kernel.addEdge(b.block(), target);
    b.append(condition.isNone() ? Inst(Op::Jump, Type::UD, {})
                                : Inst(Op::Branch, Type::UD, {condition}));
    b.setBlock(b.block() + 1);
  }
  Operand phi(std::vector<Operand> sources) {
    const Operand result = value(kernel.createValue(b.block()));
    kernel.blocks[b.block()].phis.push_back({result, std::move(sources)});
    return result;
  }
  Operand load(Operand address) { return b.emit(Op::Load, Type::UD, {address}); }
  Inst* store(Operand address, Operand data) {
    return b.append({Op::Store, Type::UD, {address, data}});
  }
  Operand isBelow(Operand x, Operand y) { return b.compare(Condition::Lt, Type::D, x, y); }
  void finish() {
    b.append({Op::End, Type::UD, {}});
    kernel.analyseControlFlow();
    validate(kernel);
  }

  // if (on < 3) x = 1; else x = 2;
  Operand mergeAfterBranch(Operand on) {
    leave({1, 2}, isBelow(on, immediate(3)));
    leave({2});
    const Operand merged = phi({immediate(1), immediate(2)});
    store(lane, merged);
    return merged;
  }

  Binary compiled() {
    finish();
    return compile(kernel, tigerLake(), DebugFlags().set(Debug::Validate));
  }

  size_t count(Op op) const {
    size_t total = 0;
    for (const Block& block : kernel.blocks)
      total += std::ranges::count(block.insts, op, &Inst::op);
    return total;
  }

  // All are loaded before the first is stored, and volatile accesses keep that order.
  void keepLive(unsigned values) {
    std::vector<Operand> loaded;
    for (unsigned i = 0; i < values; ++i) {
      loaded.push_back(load(lane));
      kernel.defOf(loaded.back())->access.isVolatile = true;
    }
    for (const Operand& data : loaded) store(lane, data);
  }

  Kernel kernel;
  Builder b{kernel};
  Operand lane;
  Operand group;
  Operand argument;
};

TEST_F(Passes, BranchOnAnArgumentKeepsItsPhiScalar) {
  const Operand merged = mergeAfterBranch(argument);
  finish();
  findUniformValues(kernel, tigerLake(), false);
  EXPECT_TRUE(kernel.isScalar(merged));
  EXPECT_FALSE(kernel.blocks[1].partial);
}

TEST_F(Passes, BranchOnTheGroupMayPartAFusedPair) {
  const Operand merged = mergeAfterBranch(group);
  finish();
  findUniformValues(kernel, tigerLake(), false);
  EXPECT_TRUE(kernel.isVarying(merged));
  EXPECT_TRUE(kernel.blocks[1].partial);
  EXPECT_FALSE(kernel.blocks[2].partial);
}

TEST_F(Passes, BarrierKeepsAPairWithinItsGroup) {
  const Operand merged = mergeAfterBranch(group);
  b.append({Op::Barrier, Type::UD, {}});
  finish();
  findUniformValues(kernel, tigerLake(), false);
  EXPECT_TRUE(kernel.isScalar(merged));
}

TEST_F(Passes, CounterIsScalarInsideADivergentLoopButNotAfterIt) {
  leave({1});
  const Operand counter = phi({immediate(0)});
  const Operand next = b.add(counter, immediate(1));
  kernel.blocks[1].phis[0].sources.push_back(next);
  leave({1, 2}, isBelow(next, lane));
  const Inst* after = store(lane, next);
  finish();
  findUniformValues(kernel, tigerLake(), false);
  EXPECT_TRUE(kernel.isScalar(counter));
  EXPECT_TRUE(kernel.isVarying(after->source[1]));
  validate(kernel);
}

TEST_F(Passes, NeighbouringLoadsShareOneMessage) {
  Operand sum = kFalse;
  for (const uint32_t step : {2, 0, 3, 1}) {
    sum = b.bitXor(sum, load(b.add(argument, b.shl(b.add(lane, immediate(step)), immediate(2)))));
  }
  store(lane, sum);
  compiled();
  EXPECT_EQ(count(Op::Load), 1);
}

TEST_F(Passes, LoadsDoNotMergeAcrossAStore) {
  store(argument, load(lane));
  store(argument, load(b.add(lane, immediate(4))));
  compiled();
  EXPECT_EQ(count(Op::Load), 2);
}

class Widths : public Passes,
               public testing::WithParamInterface<std::tuple<unsigned, unsigned, bool>> {};

TEST_P(Widths, FollowRegisterDemand) {
  const auto [values, width, spills] = GetParam();
  keepLive(values);
  const Binary binary = compiled();
  EXPECT_EQ(binary.width, width);
  EXPECT_EQ(binary.spillBytes != 0, spills);
}

INSTANTIATE_TEST_SUITE_P(Live, Widths,
                         testing::Values(std::tuple(25, 32, false), std::tuple(55, 16, false),
                                         std::tuple(110, 8, false), std::tuple(150, 8, true)));

TEST(ParallelCopy, ActsAsIfAllAtOnce) {
  const auto location = [](uint32_t index) {
    return Operand{index, index < 6 ? Kind::Slot : Kind::Memory};
  };
  for (int round = 0; round < 500; ++round) {
    std::mt19937 random(round);
    std::vector<uint32_t> from(9);
    std::iota(from.begin(), from.end(), 0);
    std::ranges::shuffle(from, random);
    for (int repeats = round % 3; repeats > 0; --repeats) from[random() % 9] = random() % 9;
    std::vector<Move> moves(from.size());
    for (uint32_t to = 0; to < from.size(); ++to) moves[to] = {location(to), location(from[to])};

    std::vector<uint32_t> held(10);
    std::iota(held.begin(), held.end(), 0);
    for (const Inst& inst :
         sequence(moves, location(9), round % 2 == 0 ? Operand{9, Kind::Slot} : Operand{})) {
      if (inst.op == Op::Swap) {
        ASSERT_TRUE(inst.result.kind == Kind::Slot && inst.source[0].kind == Kind::Slot);
        std::swap(held[inst.result.id], held[inst.source[0].id]);
      } else {
        held[inst.result.id] = held[inst.source[0].id];
      }
    }
    held.pop_back();
    ASSERT_EQ(held, from);
  }
}

// The annotation of each instruction, one to a word.
std::string waitsOf(std::string_view text, bool mayRunEmpty = false) {
  Code code{isa::parse(text)};
  code.mayRunEmpty.assign(code.insts.size(), mayRunEmpty);
  addScoreboard(code, tigerLake(), false);
  std::string waits;
  for (const isa::Inst& inst : code.insts) {
    const std::string line = isa::print(inst);
    waits += inst.opcode == isa::Opcode::Sync ? "sync" : "";
    waits += (line.ends_with('}') ? line.substr(line.rfind('{')) : "-") + " ";
  }
  return waits;
}

TEST(Scoreboard, WaitsForExactlyWhatIsRead) {
  EXPECT_EQ(waitsOf(R"(
      (W) mov (1|M0) r2.0<1>:d 1:d
      (W) mov (1|M0) r2.1<1>:d 2:d
      mov (8|M0) r10.0<1>:d r2.0<0;1,0>:d
      send.dc1 (8|M0) r11 r10 null 0x0 0x02106E00
      mov (8|M0) r10.0<1>:d 0:d
      mov (8|M0) r12.0<1>:d r11.0<1;1,0>:d
      mov (8|M0) r13.0<1>:d r11.0<1;1,0>:d)"),
            "- - {@2} {@1,$0} {$0.src} {$0.dst} - ");
}

TEST(Scoreboard, FollowsTheBackEdge) {
  EXPECT_EQ(waitsOf(R"(
    loop:
      add (8|M0) r10.0<1>:d r10.0<1;1,0>:d r11.0<1;1,0>:d
      send.dc1 (8|M0) r11 r12 null 0x0 0x02106E00
      (f0.0) goto.b (8|M0) done loop
    done:
      join (8|M0) done)"),
            "{$0.dst} {@1,$0} - - ");
}

TEST(Scoreboard, DoesNotTrustAMaskedWaitForAnUnmaskedLoad) {
  constexpr std::string_view kText = R"(
      (W) send.dc1 (1|M0) r11 r10 null 0x0 0x02106E00
      mov (8|M0) r12.0<1>:d r11.0<0;1,0>:d)";
  EXPECT_EQ(waitsOf(kText), "{$0} {$0.dst} ");
  EXPECT_EQ(waitsOf(kText, true), "{$0} sync{$0.dst} - ");
}

}  // namespace
}  // namespace zeppole::pass
