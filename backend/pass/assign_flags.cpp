// Flag registers are a cache of truth values, which otherwise live in ordinary registers. The
// instruction that computes one also sets a flag; if that is lost before its use, a Test brings it
// back; and if the flag serves every use, the ordinary register is not written at all.
#include <array>
#include <utility>

#include "backend/pass/passes.h"

namespace zeppole::pass {
namespace {

using namespace ir;

constexpr uint32_t kNever = ~0U;

// Stands for the mask of the active lanes.
constexpr ValueId kLiveLanes = ~0U;

// Wa_1407528679: a thread that runs the block only for its partner holds no valid address.
bool needsGuard(const Inst& inst, const Block& block) {
  return block.nested && ((inst.op == Op::Load && inst.uniform) || inst.op == Op::BlockRead ||
                          inst.op == Op::BlockWrite);
}

bool canSetFlag(const Inst& inst) {
  return inst.op == Op::Compare || inst.op == Op::And || inst.op == Op::Or || inst.op == Op::Xor;
}

class FlagAssigner {
 public:
  FlagAssigner(Kernel& kernel, const Layout& layout)
      : kernel_(kernel),
        count_(layout.flags()),
        registerUses_(kernel.countUses()),
        nextUse_(kernel.values.size(), kNever),
        laneUse_(kernel.values.size()) {}

  void run() {
    for (Block& block : kernel_.blocks) assign(block);
  }

 private:
  struct Flag {
    ValueId value = 0;
    uint32_t nextUse = kNever;
  };

  void assign(Block& block) {
    // For each instruction, where its condition and its result are next wanted in a flag.
    std::vector<std::array<uint32_t, 2>> wanted(block.insts.size(), {kNever, kNever});
    uint32_t nextGuard = kNever;
    for (uint32_t index = block.insts.size(); index-- > 0;) {
      const Inst& inst = *block.insts[index];
      if (inst.resultCount != 0) wanted[index][1] = nextUse_[inst.result.id];
      if (needsGuard(inst, block)) wanted[index][0] = std::exchange(nextGuard, index);
      if (!inst.readsFlag()) continue;
      const ValueId condition = inst.source[0].id;
      wanted[index][0] = std::exchange(nextUse_[condition], index);
      if (!inst.uniform) laneUse_[condition] = true;
      --registerUses_[condition];
    }

    flags_.fill({});
    std::vector<Inst*> insts;
    for (uint32_t index = 0; index < block.insts.size(); ++index) {
      Inst& inst = *block.insts[index];
      if (inst.readsFlag()) read(inst, wanted[index][0], insts);
      if (needsGuard(inst, block) && !find(kLiveLanes, wanted[index][0], inst)) {
        Inst test(Op::TestLive, Type::UD, {});
        test.flag = inst.flag;
        insts.push_back(kernel_.keep(test));
      }
      if (inst.op == Op::Ballot) inst.flag = take({});
      if (inst.op == Op::Compare || (canSetFlag(inst) && wanted[index][1] != kNever)) {
        inst.flag = take({inst.result.id, wanted[index][1]});
      }
      insts.push_back(&inst);
    }
    block.insts.clear();
    for (Inst* inst : insts) {
      block.insts.push_back(inst);
      if (inst->flag != kNoFlag && canSetFlag(*inst)) finish(*inst, block);
    }
  }

  // A uniform instruction sets one lane's bit, unless it has no result and runs at full width.
  void finish(Inst& inst, Block& block) {
    const bool everyLane = inst.uniform && laneUse_[inst.result.id];
    if (registerUses_[inst.result.id] == 0) {
      inst.fillsFlag = everyLane;
      inst.resultCount = 0;
      inst.result = {};
    } else if (everyLane) {
      block.insts.push_back(createTest(inst.result.plain(), inst.flag));
    }
  }

  Inst* createTest(const Operand& condition, int8_t flag) {
    Inst test(Op::Test, Type::UD, {condition});
    test.uniform = !kernel_.isVarying(condition);
    test.flag = flag;
    return kernel_.keep(test);
  }

  void read(Inst& inst, uint32_t nextUse, std::vector<Inst*>& insts) {
    const Operand condition = std::exchange(inst.source[0], {});
    nextUse_[condition.id] = kNever;
    if (find(condition.id, nextUse, inst)) return;
    insts.push_back(createTest(condition, inst.flag));
    ++registerUses_[condition.id];
  }

  // Gives the instruction a flag for the value, and says whether that holds it already.
  bool find(ValueId id, uint32_t nextUse, Inst& inst) {
    for (unsigned i = 0; i < count_; ++i) {
      if (flags_[i].nextUse == kNever || flags_[i].value != id) continue;
      flags_[i].nextUse = nextUse;
      inst.flag = static_cast<int8_t>(i);
      return true;
    }
    inst.flag = take({id, nextUse});
    return false;
  }

  int8_t take(const Flag& content) {
    Flag* victim = flags_.data();
    for (Flag& flag : std::span(flags_).first(count_)) {
      // What is never read goes to the last free flag, out of the way of chains in the first.
      if (flag.nextUse > victim->nextUse || (flag.nextUse == kNever && content.nextUse == kNever))
        victim = &flag;
    }
    *victim = content;
    return static_cast<int8_t>(victim - flags_.data());
  }

  Kernel& kernel_;
  unsigned count_;
  std::vector<uint32_t> registerUses_;
  std::vector<uint32_t> nextUse_;
  std::vector<bool> laneUse_;
  std::array<Flag, 8> flags_;
};

}  // namespace

void assignFlags(Kernel& kernel, const Layout& layout) { FlagAssigner(kernel, layout).run(); }

}  // namespace zeppole::pass
