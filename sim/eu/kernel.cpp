#include "sim/eu/kernel.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <set>

#include "backend/isa/encoding.h"
#include "backend/isa/validate.h"
#include "sim/eu/fault.h"
#include "sim/eu/neighbours.h"
#include "sim/eu/usage.h"

namespace zeppole::sim {
namespace {

using isa::Opcode;

// Decoded code is some forty times its size.
constexpr size_t kCachedCodeBytes = 4 << 20;

uint64_t newId() {
  static std::atomic<uint64_t> last;
  return ++last;
}

bool isCall(const isa::Inst& inst) {
  return inst.opcode == Opcode::Call || inst.opcode == Opcode::Calla;
}

// Callees are loaded on their own, when first called.
bool hasJip(const isa::Inst& inst) {
  return isa::info(inst.opcode).has(isa::kHasJip) && !isCall(inst) &&
         inst.src[0].file != isa::File::Grf;
}
bool hasUip(const isa::Inst& inst) {
  return hasJip(inst) && isa::info(inst.opcode).has(isa::kHasUip);
}

bool endsPath(const isa::Inst& inst) {
  if (inst.opcode == Opcode::Illegal || (inst.isSend() && inst.send.endOfThread)) return true;
  return inst.predicate == isa::Predicate::None &&
         (inst.opcode == Opcode::Ret || inst.opcode == Opcode::Jmpi);
}

Block::End endOf(const isa::Inst& inst) {
  if (inst.isBranch()) return Block::End::Branch;
  if (inst.isSend() && inst.send.endOfThread) return Block::End::EndOfThread;
  const bool waits = inst.opcode == Opcode::Sync && inst.sync == isa::SyncFunction::Barrier;
  return waits ? Block::End::Barrier : Block::End::Next;
}

uint64_t addressOf(const Context& context, uint32_t ip) {
  return context.launch->instructionHeap.base + ip;
}

// The hardware fetches ahead of the last instruction. Mesa counts on i915's scratch page for that.
const std::byte* fetch(Context& context, uint32_t ip, size_t size) {
  Memory& memory = context.memory;
  const uint64_t end = addressOf(context, ip) + size;
  const std::byte* code = memory.at(addressOf(context, ip), size, Port::Instruction, Use::Read);
  if (memory.mappedFrom(end + context.device->instructionPrefetchBytes - 1).empty()) {
    context.warn("instruction-prefetch", fmt::format("the {} bytes after the code must be mapped",
                                                     context.device->instructionPrefetchBytes));
  }
  return code;
}

// With BranchCtrl, an `if` names a join, and the place where its lanes wait must be looked for.
uint32_t endOfThenPart(std::span<const Instruction> after) {
  unsigned depth = 0;
  for (const Instruction& instruction : after) {
    const Opcode opcode = instruction.inst.opcode;
    if (opcode == Opcode::If) ++depth;
    if (opcode == Opcode::Else && depth == 0) return instruction.ip + encodedSize(instruction.inst);
    if (opcode == Opcode::Endif && depth-- == 0) return instruction.ip;
  }
  fail("branch-target", "this `if` has no `endif`");
}

}  // namespace

void requireValid(Context& context, const isa::Inst& inst, bool isResolved) {
  const isa::Rule* rule = isa::validate(*context.device, inst);
  if (rule == nullptr || (isResolved && rule->id == "encoding")) return;
  // Intel's compiler breaks the first in a 32-bit product of a private array's element, and oneDNN
  // the second at the start of each kernel.
  if (rule->id == "indirect-accumulator" || rule->id == "control-switch") {
    return context.warn(rule->id, rule->text);
  }
  fail(rule->id, "{}", rule->text);
}

void Kernel::load(Context& context, uint32_t ip) {
  decode(context, ip);
  formBlocks(context);
  linkBlocks(context);
  checkNeighbours(context, instructions_);
  for (Block& block : blocks_)
    block.schedule = scheduleOf(*context.device, context.rates, block.instructions);
  context.current = nullptr;
}

bool Kernel::isCurrent(Context& context) const {
  const auto code = context.memory.mappedFrom(addressOf(context, entry().ip));
  if (code.size() < size() || std::memcmp(code.data(), bytes_.data(), size()) != 0) return false;
  fetch(context, entry().ip, size());
  return true;
}

void Kernel::decode(Context& context, uint32_t ip) {
  context.current = nullptr;
  const auto mapped = context.memory.mappedFrom(addressOf(context, ip));
  if (mapped.empty()) fail("unmapped", "no code is mapped at {:#x}", addressOf(context, ip));
  const std::span code(reinterpret_cast<const uint8_t*>(mapped.data()), mapped.size());
  int64_t offset = 0;
  int64_t furthestTarget = 0;
  for (bool goesOn = true; goesOn || offset <= furthestTarget;) {
    const std::optional<isa::Inst> inst = isa::decode(*context.device, code.subspan(offset));
    if (!inst) {
      fail("illegal-opcode", "the bytes at offset {} are no instruction: {:02x}", offset,
           fmt::join(code.subspan(offset).first(std::min<size_t>(code.size() - offset, 16)), " "));
    }
    instructions_.push_back(
        {.inst = *inst, .ip = static_cast<uint32_t>(ip + offset), .id = newId()});
    const int64_t target =
        offset + std::max(hasJip(*inst) ? inst->jip : 0, hasUip(*inst) ? inst->uip : 0);
    if (target < std::ssize(code)) furthestTarget = std::max(furthestTarget, target);
    goesOn = !endsPath(*inst);
    offset += encodedSize(*inst);
  }
  const std::optional<isa::Inst> follower = isa::decode(*context.device, code.subspan(offset));
  instructions_.back().precedesPadding = !follower || follower->opcode == Opcode::Illegal;
  const std::byte* bytes = fetch(context, ip, offset);
  bytes_.assign(bytes, bytes + offset);
  hash_ = XXH3_64bits(bytes, offset);
}

void Kernel::formBlocks(Context& context) {
  std::set<int64_t> targets;
  for (const Instruction& instruction : instructions_) {
    const isa::Inst& inst = instruction.inst;
    if (hasJip(inst)) targets.insert(int64_t{instruction.ip} + inst.jip);
    if (hasUip(inst)) targets.insert(int64_t{instruction.ip} + inst.uip);
    if (inst.opcode == Opcode::Endif) targets.insert(instruction.ip);
  }
  const Device& device = *context.device;
  WaitFinder finder(device);
  bool isClosed = true;
  for (Instruction& instruction : instructions_) {
    const isa::Inst& inst = instruction.inst;
    context.current = &instruction;
    if (inst.opcode != Opcode::Illegal) requireValid(context, inst);
    if (inst.isSend() && !dependsOnAddress(inst))
      instruction.send = decodeSend(device, inst.send, inst.execSize);
    if (inst.format() == isa::Format::Systolic && &instruction != &instructions_.back()) {
      instruction.isOvertaken = inst.atomic && (&instruction + 1)->inst.dst == inst.dst;
    }

    // Both threads of a pair must have come to a dpasw before either runs it.
    const bool standsAlone = dependsOnAddress(inst) || inst.opcode == Opcode::Dpasw;
    if (isClosed || standsAlone || targets.contains(instruction.ip)) {
      blocks_.push_back({.instructions = {&instruction, 0}, .ip = instruction.ip, .id = newId()});
      finder.startBlock();
    }
    Block& block = blocks_.back();
    block.instructions = {block.instructions.data(), block.instructions.size() + 1};
    instruction.waits = finder.next(inst);
    lower(device, instruction, block.ops);
    block.end = endOf(inst);
    block.isDynamic = dependsOnAddress(inst);
    isClosed = block.end != Block::End::Next || standsAlone;
  }
}

void Kernel::linkBlocks(Context& context) {
  for (size_t i = 0; i + 1 < blocks_.size(); ++i) blocks_[i].next = &blocks_[i + 1];
  for (Block& block : blocks_) {
    const Instruction& last = block.instructions.back();
    const isa::Inst& inst = last.inst;
    context.current = &last;
    if (hasJip(inst)) block.jip = blockAt(int64_t{last.ip} + inst.jip);
    if (hasUip(inst)) block.uip = blockAt(int64_t{last.ip} + inst.uip);
    if (inst.opcode == Opcode::If) {
      const std::span after(&last + 1, instructions_.data() + instructions_.size());
      block.resume = inst.branchControl ? blockAt(endOfThenPart(after)) : block.jip;
    } else if (inst.opcode == Opcode::Break) {
      if (block.uip == nullptr || block.uip->instructions.front().inst.opcode != Opcode::While) {
        fail("branch-target", "the UIP of a `break` must name a `while`");
      }
      block.resume = block.uip->next;
    }
  }
}

const Block* Kernel::blockAt(int64_t ip) const {
  const auto found = std::ranges::lower_bound(blocks_, ip, {},
                                              [](const Block& block) { return int64_t{block.ip}; });
  if (found == blocks_.end() || found->ip != ip) {
    fail("branch-target", "no instruction of the kernel starts at offset {}", ip - entry().ip);
  }
  return &*found;
}

const Kernel& KernelCache::find(Context& context, uint32_t ip) {
  const std::lock_guard lock(mutex_);
  Entry& entry =
      entries_[{context.launch->instructionHeap.base, ip, context.device->registerCount}];
  if (entry.checkedInLaunch != launch_ && !(entry.kernel && entry.kernel->isCurrent(context))) {
    refused_.push_back(std::make_unique<Kernel>());
    refused_.back()->load(context, ip);
    entry.kernel = std::move(refused_.back());
    refused_.pop_back();
    loadedBytes_ += entry.kernel->size();
  }
  entry.checkedInLaunch = launch_;
  return *entry.kernel;
}

void KernelCache::startLaunch() {
  ++launch_;
  refused_.clear();
  if (loadedBytes_ > kCachedCodeBytes) {
    entries_.clear();
    loadedBytes_ = 0;
  }
}

}  // namespace zeppole::sim
