#include "sim/eu/scoreboard.h"

#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "sim/eu/fault.h"

namespace zeppole::sim {
namespace {

constexpr size_t kMostStates = 1 << 17;

uint64_t combine(uint64_t id, uint64_t variant) { return id + variant * 0xD6E8FEB86659FD93; }

bool hasAddressPerLane(const isa::Inst& inst) {
  return inst.src[0].indirect && inst.src[0].region.vertical == isa::Region::kPerRow;
}

void checkAccumulator(AccumulatorTypes& written, const Usage& usage, const Thread& thread) {
  const unsigned registerBytes = thread.context->registerBytes();
  for (size_t word = 0; word < written.size(); ++word) {
    const uint8_t read = usage.accumulatorReads[word];
    if (thread.live != 0 && read != 0 && read != written[word]) {
      fail("accumulator-type", "byte {} of acc{} was {}", word * 2 % registerBytes,
           word * 2 / registerBytes,
           written[word] == 0 ? "never written" : "written with another type");
    }
    if (usage.accumulatorWrites[word] != 0) written[word] = usage.accumulatorWrites[word];
  }
}

void forbid(const Context& context, std::string_view rule, std::optional<unsigned> sharedByte,
            const char* how, const Usage& earlier, const char* relation, unsigned number) {
  if (!sharedByte) return;
  fail(rule, "r{} is still being {} by the instruction at offset {}, {}{}",
       *sharedByte / context.registerBytes(), how, earlier.offset, relation, number);
}

void checkAddressWrite(Context& context, const Usage& usage, const Usage& earlier) {
  if ((usage.smallWrites.addresses & earlier.smallReads.addresses) == 0) return;
  context.warn("address-war", fmt::format("a0 is still being read by the instruction at offset {}",
                                          earlier.offset));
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
    step(state, thread, instruction, isIdle(thread) ? idle : Participation::Full);
  }
  return number(state);
}

void Scoreboard::step(State& state, Thread& thread, const Instruction& instruction,
                      Participation participation) {
  const isa::Inst& inst = instruction.inst;
  const Waits& waits = instruction.waits;
  Context& context = *thread.context;
  const bool bySoftware = context.device->features.softwareScoreboard;
  context.current = &instruction;
  if (bySoftware) {
    // Fused threads issue together, so a distance holds both back. Tokens are each thread's own.
    waitForDistance(state, waits);
    if (participation != Participation::None) waitForTokens(state, waits);
    followArms(state, inst);
  }

  uint32_t issued = 0;
  uint32_t follows = 0;
  if (participation == Participation::Full && inst.opcode != isa::Opcode::Sync) {
    Usage usage = usageOf(thread, instruction);
    if (bySoftware) {
      checkInOrder(context, state, usage);
      follows = checkTokens(context, state, usage);
    } else {
      checkInterlocked(context, state, usage);
    }
    checkFences(context, state, usage);
    checkAccumulator(state.accumulator, usage, thread);
    // Each set of addresses would make a state of its own.
    if (hasAddressPerLane(inst)) usage.reads = {};
    const bool varies = !hasAddressPerLane(inst) || inst.dst.indirect;
    uint64_t variant = varies ? variantOf(thread, instruction) : 0;
    if (waits.isOutOfOrder && state.sequence != 0) {
      usage.reads.add(usages_[state.sequence].reads);
      usage.writes.add(usages_[state.sequence].writes);
      variant = combine(variant, std::exchange(state.sequence, 0));
    }
    if (bySoftware || usage.isFence) issued = remember(instruction, variant, usage);
  }

  if (waits.pipe) {
    const std::span pipe = state.pipe(*waits.pipe);
    std::shift_right(pipe.begin(), pipe.end(), 1);
    pipe[0] = issued;
  } else if (issued != 0 && waits.token) {
    state.holder[*waits.token] = issued;
    state.follows[*waits.token] = follows;
    if (bySoftware && !inst.noMask) state.sinceIf |= 1U << *waits.token;
    if (bySoftware) state.readingSources |= 1U << *waits.token;
  } else if (waits.isOutOfOrder && inst.atomic) {
    state.sequence = issued;
  }
}

void Scoreboard::followArms(State& state, const isa::Inst& inst) {
  if (!inst.isBranch()) return;
  if (inst.opcode == isa::Opcode::Else) {
    state.inOtherArm = state.sinceIf;
  } else if (inst.opcode != isa::Opcode::If) {
    state.inOtherArm = 0;
  }
  state.sinceIf = 0;
}

void Scoreboard::waitForDistance(State& state, const Waits& waits) {
  forEachLane(waits.distancePipes, [&](unsigned index) {
    std::ranges::fill(state.pipe(index).subspan(waits.distance - 1), 0);
  });
  if (waits.distance == 1 && (waits.distancePipes >> kIntPipe & 1) != 0) {
    state.afterControlAccess = 0;
  }
}

void Scoreboard::waitForTokens(State& state, const Waits& waits) {
  uint32_t read = waits.sources | waits.results;
  for (unsigned token = 0; token < kTokens; ++token) {
    if ((read >> token & 1) != 0) read |= state.follows[token];
    if ((waits.results >> token & 1) != 0) state.holder[token] = 0;
  }
  state.readingSources &= ~read;
  state.sinceIf &= ~waits.results;
  state.inOtherArm &= ~waits.results;
  for (uint32_t& follows : state.follows) follows &= ~read;
}

void Scoreboard::checkInOrder(Context& context, State& state, const Usage& usage) const {
  if (std::exchange(state.afterControlAccess, usage.accessesControl ? 1 : 0) != 0) {
    fail("control-interlock", "the instruction after an access to cr0 or sr0 needs distance 1");
  }
  const Instruction& instruction = *context.current;
  for (unsigned index = 0; index < kPipes; ++index) {
    unsigned distance = 0;
    for (const uint32_t issued : state.pipe(index)) {
      ++distance;
      if (issued == 0) continue;
      const Usage& earlier = usages_[issued];
      const auto check = [&](std::string_view rule, std::optional<unsigned> shared,
                             const char* how) {
        forbid(context, rule, shared, how, earlier, "at distance ", distance);
      };
      check("distance-raw", usage.reads.shared(earlier.writes), "written");
      // A pipe cannot overtake itself.
      if (instruction.waits.pipe != index) {
        check("distance-waw", usage.writes.shared(earlier.writes), "written");
        check("distance-war", usage.writes.shared(earlier.reads), "read");
        if ((usage.smallWrites.accumulators & earlier.smallReads.accumulators) != 0) {
          fail("accumulator-war",
               "the instruction at offset {}, in another pipe, has yet to read the accumulator",
               earlier.offset);
        }
        if (context.device->features.separatePipes) checkAddressWrite(context, usage, earlier);
      }
      if (usage.accessesControl)
        fail("control-interlock", "an access to cr0 or sr0 needs distance 1");
      if (instruction.inst.send.endOfThread && context.traps.drainsAtEnd) {
        // oneDNN leaves this out.
        context.warn("eot-distance", "the end of a thread needs distance 1");
      }
    }
  }
}

uint32_t Scoreboard::checkTokens(Context& context, const State& state, const Usage& usage) const {
  uint32_t follows = 0;
  for (unsigned token = 0; token < kTokens; ++token) {
    if (state.holder[token] == 0) continue;
    const Usage& holder = usages_[state.holder[token]];
    const auto check = [&](std::string_view rule, std::optional<unsigned> shared, const char* how) {
      forbid(context, rule, shared, how, holder, "which holds $", token);
    };
    // The arms of an `if` have no lane in common, and Intel's compiler counts on that.
    if ((state.inOtherArm >> token & 1) == 0 || context.current->inst.noMask) {
      check("token-raw", usage.reads.shared(holder.writes), "written");
      check("token-waw", usage.writes.shared(holder.writes), "written");
    } else if (usage.reads.shared(holder.writes) || usage.writes.shared(holder.writes)) {
      context.warn("token-other-arm",
                   fmt::format("the instruction at offset {}, before the `else`, is still writing "
                               "other lanes of this register",
                               holder.offset));
    }
    if (context.device->features.fp64OutOfOrder &&
        (usage.smallReads.flags & holder.smallWrites.flags) != 0) {
      fail("token-raw",
           "the flag is still being written by the instruction at offset {}, which holds ${}",
           holder.offset, token);
    }
    if ((state.readingSources >> token & 1) == 0) continue;
    // A unit reads the sources of its instructions in order.
    if (usage.unit == holder.unit) {
      follows |= 1U << token;
    } else {
      check("token-war", usage.writes.shared(holder.reads), "read");
    }
    if (context.traps.lateDescriptors) checkAddressWrite(context, usage, holder);
  }
  return follows;
}

void Scoreboard::checkFences(Context& context, const State& state, const Usage& usage) const {
  const bool races = usage.isFence && usage.isLocalMessage && context.traps.localFenceRaces;
  for (const uint32_t issued : state.holder) {
    const Usage& holder = usages_[issued];
    if (usage.needsFencesDone && holder.isFence) {
      const std::string detail =
          fmt::format("the fence at offset {} has not been waited for", holder.offset);
      // Mesa counts on the order of messages where it can.
      if (context.traps.fenceNeedsCommit) fail("fence-wait", "{}", detail);
      context.warn("fence-wait", detail);
    }
    if (races && holder.isLocalMessage && !holder.isFence) {
      context.warn(
          "slm-fence-race",
          fmt::format("the message at offset {} must be done before this fence", holder.offset));
    }
  }
}

void Scoreboard::checkInterlocked(Context& context, State& state, const Usage& usage) const {
  const isa::Inst& inst = context.current->inst;
  for (uint32_t& fence : state.holder) {
    const ByteSet& result = usages_[fence].writes;
    if (usage.reads.shared(result) || usage.writes.shared(result)) fence = 0;
  }
  if (context.traps.flagsAtEnd) {
    // Whole flag registers count as read.
    for (unsigned byte = 0; byte < 8; byte += 4) {
      if ((usage.smallReads.flags >> byte & 0xF) != 0) state.unreadFlags &= ~(0xF << byte);
    }
    state.unreadFlags |= usage.smallWrites.flags;
    if (inst.send.endOfThread && state.unreadFlags != 0) {
      context.warn("eot-flags",
                   "a flag register that was written must be read before the thread ends");
    }
  }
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
