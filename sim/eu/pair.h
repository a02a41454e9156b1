// Two threads on fused EUs, or one alone. A pair shares one instruction pointer, so each thread is
// taken through the other's branches with no live lane.
//
// There the hardware is meant to suppress NoMask instructions too. It fails to once divergence
// nests, and until every lane is back together (Wa_1407528679; "NoMask WA" in IGC's visa/SWWA.cpp).
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/eu/kernel.h"
#include "sim/eu/scoreboard.h"
#include "sim/eu/thread.h"

namespace zeppole::sim {

class Pair {
 public:
  enum class Status : uint8_t { Running, AtBarrier, Ended };

  Pair(Context& context, Scoreboard& scoreboard, KernelCache& kernels)
      : context_(context), scoreboard_(scoreboard), kernels_(kernels) {}

  // One thread alone leaves its partner's slot empty.
  void start(std::span<Thread> threads, const Block& entry);

  // Runs until the end, a barrier, or the end of a time slice. False if it could not move at all.
  bool run();
  Status status() const { return status_; }
  uint64_t cycles() const { return clock_.now(); }
  const Instruction& lastInstruction() const { return block_->instructions.back(); }

 private:
  struct Frame {
    const Block* back;
    std::array<uint32_t, 2> inside;  // Lanes that have yet to return.
  };

  void arrive();
  void execute(Thread& thread);
  void executeWithoutLanes(Thread& thread);
  void keepTime();
  bool passBarrier();
  void end();
  const Block* fallThrough() const;

  // In branch.cpp. Each returns the block to go on with.
  const Block* branch();
  const Block* branchForward(const Block* destination);
  const Block* branchIfAny(const Block* destination);
  const Block* jumpIfEmpty();
  const Block* jump(const Block* target) const;
  const Block* jumpUniformly();
  const Block* call();
  const Block* returnFromCall();
  const Block* dynamicTarget(const Thread& thread);
  uint32_t takingLanes(const Thread& thread) const;
  void park(Thread& thread, uint32_t lanes, const Block* block) const;
  bool anyLive() const;
  bool anyWaiting() const;

  Context& context_;
  Scoreboard& scoreboard_;
  KernelCache& kernels_;
  std::span<Thread> threads_;
  const Block* block_ = nullptr;
  Status status_ = Status::Ended;
  bool noMaskLeaks_ = false;
  uint64_t executed_ = 0;
  Clock clock_;
  std::vector<Frame> calls_;
};

}  // namespace zeppole::sim
