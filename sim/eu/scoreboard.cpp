#include "sim/eu/scoreboard.h"

#include <xxhash.h>

#include <algorithm>

#include "sim/eu/fault.h"

namespace zeppole::sim {
namespace {

using isa::TokenMode;

constexpr size_t kMostStates = 1 << 18;

uint64_t combine(uint64_t id, uint64_t variant) { return id + variant * 0xD6E8FEB86659FD93; }

bool hasAddressPerLane(const isa::Inst& inst) {
  return inst.src[0].indirect && inst.src[0].region.vertical == isa::Region::kPerRow;
}

void checkAccumulator(AccumulatorTypes& written, const Usage& usage, bool isLive) {
  for (size_t word = 0; word < written.size(); ++word) {
    const uint8_t read = usage.accumulatorReads[word];
    if (isLive && read != 0 && read != written[word]) {
      fail("accumulator-type", "byte {} of acc{} was {}", word * 2 % kRegisterBytes,
           word * 2 / kRegisterBytes,
           written[word] == 0 ? "never written" : "written with another type");
    }
    if (usage.accumulatorWrites[word] != 0) written[word] = usage.accumulatorWrites[word];
  }
}

}  // namespace

size_t Scoreboard::StateHash::operator()(const State& state) const {
  static_assert(std::has_unique_object_representations_v<State>);
  return XXH3_64bits(&state, sizeof state);
}

Scoreboard::Scoreboard() : transitions_(1 << kSlotBits), usages_(1) { number(State{}); }

void Scoreboard::trim() {
  if (states_.size() + usages_.size() > kMostStates) *this = Scoreboard();
}

void Scoreboard::pass(Thread& thread, const Instruction& instruction, Participation participation) {
  const uint64_t variant =
      participation == Participation::Full ? variantOf(thread, instruction) : 0;
  const uint64_t code =
      combine(instruction.id, variant) << 2 | static_cast<unsigned>(participation);
  const Key key{code, thread.scoreboard};
  Transition& known = transitions_[key.slot()];
  if (known.key != key) {
    State state = states_[thread.scoreboard];
    step(state, thread, instruction, participation);
    known = {key, number(state)};
  }
  thread.scoreboard = known.after;
}

uint32_t Scoreboard::checkBlock(Thread& thread, const Block& block) {
  State state = states_[thread.scoreboard];
  for (const Instruction& instruction : block.instructions) {
    const Participation idle =
        instruction.inst.noMask ? Participation::WaitOnly : Participation::None;
    step(state, thread, instruction, thread.live != 0 ? Participation::Full : idle);
  }
  return number(state);
}

void Scoreboard::step(State& state, Thread& thread, const Instruction& instruction,
                      Participation participation) {
  const isa::Inst& inst = instruction.inst;
  const bool isSync = inst.opcode == isa::Opcode::Sync;
  thread.context->current = &instruction;
  // Fused threads issue together, so a distance holds both back. Tokens are each thread's own.
  if (inst.swsb.distance != 0)
    std::fill(state.inOrder.begin() + inst.swsb.distance - 1, state.inOrder.end(), 0);
  if (participation != Participation::None) waitForTokens(state, inst);
  if (inst.swsb.distance == 1) state.afterControlAccess = 0;

  uint32_t issued = 0;
  uint16_t follows = 0;
  if (participation == Participation::Full && !isSync) {
    Usage usage = usageOf(thread, instruction);
    if (state.afterControlAccess != 0) {
      fail("control-interlock", "the instruction after an access to cr0 or sr0 needs distance 1");
    }
    checkInOrder(state, usage, inst);
    follows = checkTokens(state, usage);
    checkAccumulator(state.accumulator, usage, thread.live != 0);
    state.afterControlAccess = usage.accessesControl ? 1 : 0;
    // Each set of addresses would make a state of its own.
    if (hasAddressPerLane(inst)) usage.reads = {};
    const bool varies = !hasAddressPerLane(inst) || inst.dst.indirect;
    issued = remember(instruction, varies ? variantOf(thread, instruction) : 0, usage);
  }

  if (inst.isOutOfOrder()) {
    if (issued != 0 && inst.swsb.mode == TokenMode::Set) {
      state.holder[inst.swsb.token] = issued;
      state.follows[inst.swsb.token] = follows;
      state.readingSources |= 1 << inst.swsb.token;
    }
  } else if (!isSync) {
    std::shift_right(state.inOrder.begin(), state.inOrder.end(), 1);
    state.inOrder[0] = issued;
  }
}

void Scoreboard::waitForTokens(State& state, const isa::Inst& inst) {
  const auto [sources, done] = tokenWaitsOf(inst);
  uint32_t read = sources | done;
  for (unsigned token = 0; token < state.holder.size(); ++token) {
    if ((read >> token & 1) != 0) read |= state.follows[token];
    if ((done >> token & 1) != 0) state.holder[token] = 0;
  }
  state.readingSources &= ~read;
  for (uint16_t& follows : state.follows) follows &= ~read;
}

void Scoreboard::checkInOrder(const State& state, const Usage& usage, const isa::Inst& inst) const {
  for (unsigned age = 0; age < kInOrderDepth; ++age) {
    if (state.inOrder[age] == 0) continue;
    const Usage& earlier = usages_[state.inOrder[age]];
    const auto forbid = [&](std::string_view rule, std::optional<unsigned> shared,
                            const char* how) {
      if (!shared) return;
      fail(rule, "r{} is still being {} by the instruction at offset {}, at distance {}", *shared,
           how, earlier.offset, age + 1);
    };
    forbid("distance-raw", usage.reads.shared(earlier.writes), "written");
    // The in-order pipe cannot overtake itself.
    if (inst.isOutOfOrder()) {
      forbid("distance-waw", usage.writes.shared(earlier.writes), "written");
      forbid("distance-war", usage.writes.shared(earlier.reads), "read");
    }
    if (usage.accessesControl)
      fail("control-interlock", "an access to cr0 or sr0 needs distance 1");
    if (inst.send.endOfThread) fail("eot-distance", "the end of a thread needs distance 1");
  }
}

uint16_t Scoreboard::checkTokens(const State& state, const Usage& usage) const {
  uint16_t follows = 0;
  for (unsigned token = 0; token < state.holder.size(); ++token) {
    if (state.holder[token] == 0) continue;
    const Usage& holder = usages_[state.holder[token]];
    const auto forbid = [&](std::string_view rule, std::optional<unsigned> shared,
                            const char* how) {
      if (!shared) return;
      fail(rule, "r{} is still being {} by the instruction at offset {}, which holds ${}", *shared,
           how, holder.offset, token);
    };
    forbid("token-raw", usage.reads.shared(holder.writes), "written");
    forbid("token-waw", usage.writes.shared(holder.writes), "written");
    if ((state.readingSources >> token & 1) != 0) {
      // A unit reads the sources of its instructions in order.
      if (usage.unit == holder.unit) {
        follows |= 1 << token;
      } else {
        forbid("token-war", usage.writes.shared(holder.reads), "read");
      }
    }
    if (usage.needsFencesDone && holder.isFence) {
      fail("fence-wait", "the fence at offset {}, which holds ${}, has not been waited for",
           holder.offset, token);
    }
  }
  return follows;
}

uint32_t Scoreboard::remember(const Instruction& instruction, uint64_t variant,
                              const Usage& usage) {
  const auto [found, isNew] =
      usageNumbers_.try_emplace(combine(instruction.id, variant), usages_.size());
  if (isNew) usages_.push_back(usage);
  return found->second;
}

uint32_t Scoreboard::number(const State& state) {
  const auto [found, isNew] = stateNumbers_.try_emplace(state, states_.size());
  const uint32_t index = found->second;
  if (isNew) {
    states_.push_back(state);
    afterJump_.push_back(index);
    State drained = state;
    drained.inOrder = {};
    const uint32_t afterJump = number(drained);
    afterJump_[index] = afterJump;
  }
  return index;
}

}  // namespace zeppole::sim
