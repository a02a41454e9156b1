// Control flow. Every lane has an instruction pointer of its own: a branch parks lanes at a block,
// and they come alive when the pair arrives there. The pair itself jumps only when it has to.
#include <algorithm>

#include "backend/isa/encoding.h"
#include "sim/eu/fault.h"
#include "sim/eu/pair.h"

namespace zeppole::sim {
namespace {

using isa::Opcode;

constexpr size_t kDeepestCall = 1 << 16;

// Wa_1407528679. Mesa also guards Xe-HPG, but Intel's code for it would not survive the leak.
bool leaksNoMask(const Device& device) { return device.isa == IsaFamily::Gen12Lp; }

}  // namespace

const Block* Pair::branch() {
  const isa::Inst& inst = lastInstruction().inst;
  if (block_->jip == nullptr && (inst.opcode == Opcode::Brd || inst.opcode == Opcode::Brc)) {
    fail("unsupported", "brd and brc are modelled with immediate targets only");
  }
  switch (inst.opcode) {
    case Opcode::Goto:
      return inst.branchControl ? branchIfAny(block_->uip) : branchForward(block_->uip);
    case Opcode::If:
    case Opcode::Break: return branchForward(block_->resume);
    case Opcode::Else:
    case Opcode::Cont:
    case Opcode::Halt:
    case Opcode::Brc: return branchForward(block_->uip);
    case Opcode::While:
    case Opcode::Brd: return branchIfAny(block_->jip);
    case Opcode::Jmpi: return jumpUniformly();
    case Opcode::Call:
    case Opcode::Calla: return call();
    case Opcode::Ret: return returnFromCall();
    default: return jumpIfEmpty();
  }
}

uint32_t Pair::takingLanes(const Thread& thread) const {
  const Op& op = lastInstruction().op;
  const uint32_t enabled = enabledLanes(thread, op);
  // One NoMask lane decides for the whole thread.
  if (op.size == 1 && op.forced != 0) return enabled != 0 ? thread.live : 0;
  return enabled << op.channelOffset & thread.live;
}

void Pair::park(Thread& thread, uint32_t lanes, const Block* block) const {
  if (lanes == 0) return;
  if (block == nullptr) fail("illegal-opcode", "lanes ran past the end of the code");
  if (lastInstruction().inst.opcode == Opcode::Goto &&
      block->instructions.front().inst.opcode != Opcode::Join) {
    fail("goto-target", "lanes are left at offset {}, where no join wakes them",
         block->ip - context_.launch->kernelOffset);
  }
  thread.live &= ~lanes;
  const auto found = std::ranges::find(thread.waiting, block, &Waiting::block);
  if (found == thread.waiting.end()) {
    thread.waiting.push_back({block, lanes});
  } else {
    found->lanes |= lanes;
  }
}

const Block* Pair::branchForward(const Block* destination) {
  const Opcode opcode = lastInstruction().inst.opcode;
  const bool jumpsOnFalse =
      opcode == Opcode::If || (opcode == Opcode::Goto && context_.traps.gotoJumpsOnFalse);
  if (opcode != Opcode::Else && anyWaiting()) noMaskLeaks_ = leaksNoMask(*context_.device);
  for (Thread& thread : threads_) {
    const uint32_t taking = takingLanes(thread);
    park(thread, jumpsOnFalse ? thread.live & ~taking : taking, destination);
  }
  return jumpIfEmpty();
}

const Block* Pair::branchIfAny(const Block* destination) {
  const std::array taking{takingLanes(threads_.front()), takingLanes(threads_.back())};
  if ((taking[0] | taking[1]) == 0) {
    return lastInstruction().inst.opcode == Opcode::Goto ? jumpIfEmpty() : fallThrough();
  }
  for (size_t i = 0; i < threads_.size(); ++i) {
    park(threads_[i], threads_[i].live & ~taking[i], block_->next);
  }
  return destination;
}

const Block* Pair::jumpIfEmpty() {
  if (anyLive()) return fallThrough();
  for (const Thread& thread : threads_) {
    if (std::ranges::count(thread.waiting, block_->next, &Waiting::block) != 0) return block_->next;
  }
  return jump(block_->jip);
}

const Block* Pair::jump(const Block* target) const {
  for (const Thread& thread : threads_) {
    for (const Waiting& waiting : thread.waiting) {
      if (waiting.block->ip <= block_->ip || waiting.block->ip >= target->ip) continue;
      fail("join-skipped", "the jump passes offset {}, where lanes {:#x} wait",
           waiting.block->ip - context_.launch->kernelOffset, waiting.lanes);
    }
  }
  return target;
}

const Block* Pair::dynamicTarget(const Thread& thread) {
  const Instruction& instruction = lastInstruction();
  const isa::Inst& inst = instruction.inst;
  const uint32_t value = inst.src[0].file == isa::File::Grf
                             ? thread.read<uint32_t>(instruction.op.src[0].offset)
                             : static_cast<uint32_t>(inst.jip);
  // Up to Gen11, a register's `jmpi` counts from the next instruction.
  const bool fromNext = inst.opcode == Opcode::Jmpi && context_.device->isa < IsaFamily::Gen12Lp;
  const uint32_t from = instruction.ip + (fromNext ? isa::encodedSize(inst) : 0);
  const uint32_t ip = inst.opcode == Opcode::Calla ? value : from + value;
  const Block* target = &kernels_.find(context_, ip).entry();
  context_.current = &instruction;
  return target;
}

const Block* Pair::jumpUniformly() {
  const Block* agreed = nullptr;
  for (const Thread& thread : threads_) {
    if (thread.live == 0 && anyLive()) continue;
    const Block* target = block_->next;
    if (enabledLanes(thread, lastInstruction().op) != 0) {
      target = block_->jip != nullptr ? jump(block_->jip) : dynamicTarget(thread);
    }
    if (agreed != nullptr && agreed != target) fail("fused-jump", "the two fused threads disagree");
    agreed = target;
  }
  return agreed != nullptr ? agreed : fallThrough();
}

const Block* Pair::call() {
  const Instruction& instruction = lastInstruction();
  Frame frame{fallThrough(), {0, 0}};
  const Block* callee = nullptr;
  for (size_t i = 0; i < threads_.size(); ++i) {
    frame.inside[i] = takingLanes(threads_[i]);
    if (frame.inside[i] == 0) continue;
    const Block* target = dynamicTarget(threads_[i]);
    if (callee != nullptr && callee != target) fail("fused-jump", "the two fused threads disagree");
    callee = target;
  }
  if (callee == nullptr) return frame.back;
  if (calls_.size() == kDeepestCall) fail("runaway", "calls are nested {} deep", kDeepestCall);
  if (instruction.inst.predicate != isa::Predicate::None && anyWaiting())
    noMaskLeaks_ = leaksNoMask(*context_.device);
  for (size_t i = 0; i < threads_.size(); ++i) {
    Thread& thread = threads_[i];
    if (frame.inside[i] != 0) {
      thread.write(instruction.op.dst.offset, std::array{frame.back->ip, frame.inside[i]});
    }
    park(thread, thread.live & ~frame.inside[i], frame.back);
  }
  calls_.push_back(frame);
  return callee;
}

const Block* Pair::returnFromCall() {
  if (calls_.empty()) fail("return-address", "there is no call to return from");
  Frame& frame = calls_.back();
  for (size_t i = 0; i < threads_.size(); ++i) {
    Thread& thread = threads_[i];
    const uint32_t lanes = takingLanes(thread);
    if (lanes != 0 && thread.read<uint32_t>(lastInstruction().op.src[0].offset) != frame.back->ip) {
      fail("return-address", "the register no longer holds what the call saved");
    }
    frame.inside[i] &= ~lanes;
    park(thread, lanes, frame.back);
  }
  if ((frame.inside[0] | frame.inside[1]) != 0) return fallThrough();
  const Block* back = frame.back;
  calls_.pop_back();
  return back;
}

}  // namespace zeppole::sim
