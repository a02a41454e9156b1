#include "sim/eu/pair.h"

#include <algorithm>
#include <utility>

#include "sim/eu/fault.h"

namespace zeppole::sim {
namespace {

// Short enough that a thread which spins on another's write soon lets it run.
constexpr uint64_t kSliceInstructions = 20000;

}  // namespace

void Pair::start(std::span<Thread> threads, const Block& entry) {
  threads_ = threads;
  block_ = &entry;
  status_ = Status::Running;
  noMaskLeaks_ = false;
  executed_ = 0;
  clock_ = {};
  calls_.clear();
  context_.current = &entry.instructions.front();
  threads.front().partner = threads.size() == 2 ? &threads.back() : nullptr;
  threads.back().partner = threads.size() == 2 ? &threads.front() : nullptr;
  for (const Thread& thread : threads) {
    if (context_.device->features.fusedEus && executingLanes(thread, context_.current->op) == 0) {
      fail("first-instruction", "a thread's first instruction must run for some lane");
    }
  }
}

bool Pair::run() {
  if (status_ == Status::Ended || (status_ == Status::AtBarrier && !passBarrier())) return false;
  for (const uint64_t sliceEnd = executed_ + kSliceInstructions; executed_ < sliceEnd;) {
    arrive();
    for (Thread& thread : threads_) execute(thread);
    executed_ += block_->instructions.size();
    keepTime();
    context_.current = &lastInstruction();
    switch (block_->end) {
      case Block::End::Next: block_ = fallThrough(); break;
      case Block::End::Branch: {
        const Block* target = branch();
        if (target != block_->next) {
          for (Thread& thread : threads_) scoreboard_.jump(thread);
          clock_.waitUntil(clock_.now() + context_.rates.jumpCycles);
        }
        block_ = target;
        break;
      }
      case Block::End::Barrier:
        status_ = Status::AtBarrier;
        if (!passBarrier()) return true;
        break;
      case Block::End::EndOfThread: end(); return true;
    }
  }
  if (executed_ > context_.launch->threadInstructionLimit) {
    fail("runaway", "a thread has run {} instructions", executed_);
  }
  return true;
}

void Pair::arrive() {
  for (Thread& thread : threads_) {
    for (Waiting& waiting : thread.waiting) {
      if (waiting.block != block_) continue;
      thread.live |= waiting.lanes;
      waiting = thread.waiting.back();
      thread.waiting.pop_back();
      break;
    }
  }
  if (noMaskLeaks_ && !anyWaiting()) noMaskLeaks_ = false;
}

void Pair::execute(Thread& thread) {
  const Block& block = *block_;
  if (!block.ops.empty()) {
    setHostFloatMode(thread.control());
    // The dispatch mask is no part of ce0.
    thread.write<uint32_t>(kChannelEnableAt, thread.live | ~thread.dispatched);
    thread.write<uint64_t>(kTimestampAt, clock_.now());
  }
  if (isIdle(thread)) return executeWithoutLanes(thread);
  if (block.isDynamic) {
    scoreboard_.pass(thread, block.instructions.front(), Participation::Full);
  } else {
    scoreboard_.pass(thread, block);
  }
  context_.counters.instructions += block.instructions.size();
  const Instruction*& current = context_.current;
  for (const Op& op : block.ops) {
    current = op.origin;
    op.run(thread, op);
  }
}

void Pair::executeWithoutLanes(Thread& thread) {
  if (!noMaskLeaks_) return scoreboard_.pass(thread, *block_);
  auto op = block_->ops.begin();
  for (const Instruction& instruction : block_->instructions) {
    context_.current = &instruction;
    const bool runs = accessedLanes(thread, instruction.op) != 0;
    const Participation idle =
        instruction.inst.noMask ? Participation::WaitOnly : Participation::None;
    scoreboard_.pass(thread, instruction, runs ? Participation::Full : idle);
    for (; op != block_->ops.end() && op->origin == &instruction; ++op) {
      if (instruction.inst.noMask) op->run(thread, *op);
    }
  }
}

void Pair::keepTime() {
  static constexpr ServiceTimes kNoPartner{};
  const Thread& first = threads_.front();
  clock_.run(block_->schedule, first.serviceTimes,
             threads_.size() == 2 ? threads_.back().serviceTimes : kNoPartner, context_.demand);
  if (block_->end != Block::End::Barrier) return;
  uint64_t& arrival = first.group->arrivalTime(first.member);
  arrival = std::max(arrival, clock_.now());
}

bool Pair::passBarrier() {
  context_.current = &lastInstruction();
  const auto waits = [&](const Thread& thread) {
    const Op& op = context_.current->op;
    if (op.predicate != isa::Predicate::None && (predicateLanes(thread, op) & op.lanes) == 0)
      return false;
    return !isIdle(thread) || (noMaskLeaks_ && op.forced != 0);
  };
  for (const Thread& thread : threads_) {
    if (waits(thread) && !thread.group->isReleased(thread.member)) return false;
  }
  const Thread& first = threads_.front();
  clock_.waitUntil(first.group->arrivalTime(first.member) + context_.rates.barrierLatency);
  for (Thread& thread : threads_) {
    if (waits(thread))
      thread.member.barriersPassed = std::exchange(thread.member.awaitedBarrier, 0);
  }
  status_ = Status::Running;
  block_ = fallThrough();
  return true;
}

void Pair::end() {
  for (const Thread& thread : threads_) {
    if (thread.waiting.empty()) continue;
    const Waiting& waiting = thread.waiting.front();
    fail("eot-lanes-waiting", "lanes {:#x} still wait at offset {}", waiting.lanes,
         waiting.block->ip - context_.launch->kernelOffset);
  }
  status_ = Status::Ended;
}

const Block* Pair::fallThrough() const {
  if (block_->next == nullptr) fail("illegal-opcode", "the thread ran past the end of its code");
  return block_->next;
}

bool Pair::anyLive() const { return (threads_.front().live | threads_.back().live) != 0; }

bool Pair::anyWaiting() const {
  return !threads_.front().waiting.empty() || !threads_.back().waiting.empty();
}

}  // namespace zeppole::sim
