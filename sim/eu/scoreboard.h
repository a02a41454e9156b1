// Checks that instructions wait for those they depend on. Where the hardware does that itself, only
// the rules about fences, flags and the accumulator are left.
//
// What is in flight depends only on the path that a thread took, so it is kept apart from the
// thread as a numbered state. The first time a block is entered in some state, its instructions
// are checked one by one; from then on, a table gives the state after it.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/eu/kernel.h"
#include "sim/eu/usage.h"

namespace zeppole::sim {

// How much of an instruction takes place.
enum class Participation : uint8_t {
  Full,
  WaitOnly,  // It is NoMask, in a thread with no live lane, and its effect is suppressed.
  None,      // It has no lane to run for, and does not even wait for tokens.
};

class Scoreboard {
 public:
  static constexpr uint32_t kIdle = 0;

  Scoreboard();

  // Moves the thread's state past a block, or fails. In an idle thread, nothing has an effect.
  void pass(Thread& thread, const Block& block) {
    const Key key{block.id << 2 | (isIdle(thread) ? 1 : 0), thread.scoreboard};
    Transition& known = transitions_[key.slot()];
    if (known.key != key) known = {key, checkBlock(thread, block)};
    thread.scoreboard = known.after;
  }
  void pass(Thread& thread, const Instruction& instruction, Participation participation);

  // A jump takes longer than the in-order pipe is deep. Intel's compiler relies on that.
  void jump(Thread& thread) const { thread.scoreboard = afterJump_[thread.scoreboard]; }

  // Forgets everything if much is known. No thread may be running.
  void trim();

 private:
  static constexpr unsigned kSlotBits = 16;
  // In-order instructions have retired once 10, 10, 14 or 18 more have issued to their pipe.
  static constexpr std::array<unsigned, kPipes + 1> kPipeStarts{0, 10, 20, 34, 52};

  struct Key {
    uint64_t code = 0;
    uint32_t before = 0;
    size_t slot() const {
      return (code + (uint64_t{before} << 32)) * 0x9E3779B97F4A7C15 >> (64 - kSlotBits);
    }
    bool operator==(const Key&) const = default;
  };
  struct Transition {
    Key key;
    uint32_t after = 0;
  };

  // Instructions are named by their index in usages_; 0 is none.
  struct State {
    std::array<uint32_t, kPipeStarts.back()> inOrder;  // Pipe by pipe, the latest first.
    std::array<uint32_t, kTokens> holder;              // Of each token.
    // For each token, those that went to the same unit before it and have yet to read their
    // sources.
    std::array<uint32_t, kTokens> follows;
    uint32_t readingSources;  // Tokens whose holder has yet to.
    uint32_t sequence;        // Atomic instructions whose token the last of them will take.
    // Tokens taken under the mask since an `if`, and those of them that its `else` has left behind.
    uint32_t sinceIf, inOtherArm;
    AccumulatorTypes accumulator;
    uint16_t unreadFlags;
    uint16_t afterControlAccess;

    auto pipe(unsigned index) {
      return std::span(inOrder).subspan(kPipeStarts[index],
                                        kPipeStarts[index + 1] - kPipeStarts[index]);
    }
    bool operator==(const State&) const = default;
  };
  struct StateHash {
    size_t operator()(const State& state) const;
  };

  uint32_t checkBlock(Thread& thread, const Block& block);
  void step(State& state, Thread& thread, const Instruction& instruction,
            Participation participation);
  static void followArms(State& state, const isa::Inst& inst);
  static void waitForDistance(State& state, const Waits& waits);
  static void waitForTokens(State& state, const Waits& waits);
  void checkInOrder(Context& context, State& state, const Usage& usage) const;
  // Returns the tokens that the instruction follows.
  uint32_t checkTokens(Context& context, const State& state, const Usage& usage) const;
  void checkFences(Context& context, const State& state, const Usage& usage) const;
  void checkInterlocked(Context& context, State& state, const Usage& usage) const;
  uint32_t remember(const Instruction& instruction, uint64_t variant, const Usage& usage);
  uint32_t number(const State& state);

  std::vector<Transition> transitions_;
  std::vector<State> states_;
  std::vector<uint32_t> afterJump_;  // For each state.
  std::unordered_map<State, uint32_t, StateHash> stateNumbers_;
  std::deque<Usage> usages_;
  std::unordered_map<uint64_t, uint32_t> usageNumbers_;
};

}  // namespace zeppole::sim
