// The hardware does not track dependences through registers. An in-order result is waited for by
// its distance, and that of a send or of the math unit by a token (PRM 9, "Software Scoreboard").
// What is in flight is carried along every path that the instruction pointer can take, until
// nothing changes.
#include <algorithm>
#include <array>
#include <bit>
#include <bitset>
#include <utility>

#include "backend/isa/footprint.h"
#include "backend/isa/message.h"
#include "backend/pass/passes.h"

namespace zeppole::pass {
namespace {

using isa::File;
using isa::Footprint;
using isa::Inst;
using isa::Opcode;
using isa::TokenMode;

using Registers = std::bitset<128>;
using Tokens = uint32_t;

constexpr unsigned kMostTokens = 16;
constexpr unsigned kPipelineDepth = 10;  // an instruction further back has retired
constexpr unsigned kLongestDistance = 7;

struct Touch {
  Registers reads;
  Registers writes;
  bool operator==(const Touch&) const = default;

  void add(const Touch& other) {
    reads |= other.reads;
    writes |= other.writes;
  }
};

// What may still be in flight.
struct InFlight {
  std::array<Touch, kMostTokens> tokens;
  std::array<Touch, kPipelineDepth> recent;  // the last in-order instruction first
  bool operator==(const InFlight&) const = default;

  void add(const InFlight& other) {
    for (unsigned i = 0; i < tokens.size(); ++i) tokens[i].add(other.tokens[i]);
    for (unsigned i = 0; i < recent.size(); ++i) recent[i].add(other.recent[i]);
  }
};

struct Step {
  Touch touch;
  Footprint result;
  std::array<Footprint, 3> sources;
  uint8_t token = 0;
  uint8_t distance = 0;
  Tokens destinationWaits = 0;
  Tokens sourceWaits = 0;
  Tokens unmaskedWaits = 0;  // those that must hold even if the instruction has no lanes
};

Registers registersOf(const Footprint& bytes) {
  if (bytes.file != File::Grf || bytes.empty()) return {};
  const unsigned first = bytes.begin / kRegisterBytes;
  const unsigned count = (bytes.end - 1) / kRegisterBytes - first + 1;
  return ~Registers() >> (Registers().size() - count) << first;
}

// Counting too few only makes a wait longer, so branches, whose paths differ, are left out.
bool isCounted(const Inst& inst) {
  return !inst.isOutOfOrder() && !inst.isBranch() && inst.opcode != Opcode::Sync &&
         inst.opcode != Opcode::Nop;
}

// A bare sync.nop asks for all that holds a token, and gives way to the waits that this needs.
bool isDrain(const Inst& inst) {
  return inst.opcode == Opcode::Sync && inst.sync == isa::SyncFunction::Nop;
}

// A shared function reads its payloads in order, so a result cannot overtake an earlier read. Like
// WARDepRequired in IGC's SWSB_G4IR.cpp, this trusts that only under the same mask.
bool queuesBehind(const Inst& inst, const Inst* earlier) {
  const auto isLocal = [](const Inst& send) {
    return (send.send.descriptor & 0xFF) == isa::kSharedLocalMemory;
  };
  return earlier != nullptr && inst.isSend() && earlier->isSend() &&
         inst.send.sfid == earlier->send.sfid && isLocal(inst) == isLocal(*earlier) &&
         inst.predicate == isa::Predicate::None && earlier->predicate == isa::Predicate::None &&
         inst.noMask == earlier->noMask && inst.execSize == earlier->execSize &&
         inst.channelOffset == earlier->channelOffset;
}

class Scoreboard {
 public:
  Scoreboard(Code& code, const Device& device)
      : code_(code), insts_(code.insts), steps_(insts_.size()) {
    unsigned next = 0;
    for (size_t i = 0; i < insts_.size(); ++i) {
      const Inst& inst = insts_[i];
      Step& step = steps_[i];
      step.result = destinationFootprint(device, inst);
      step.touch.writes = registersOf(step.result);
      for (unsigned s = 0; s < inst.sourceCount(); ++s) {
        step.sources[s] = sourceFootprint(device, inst, s);
        step.touch.reads |= registersOf(step.sources[s]);
      }
      if (inst.isOutOfOrder()) step.token = next++ % std::min(device.tokenCount, kMostTokens);
    }
    findBlocks();
  }

  void solve() {
    std::vector<InFlight> entries(starts_.size());
    std::vector<bool> stale(starts_.size(), true);
    for (size_t block = 0; block + 1 < starts_.size();) {
      if (!stale[block]) {
        ++block;
        continue;
      }
      stale[block] = false;
      InFlight state = entries[block];
      walk(starts_[block], starts_[block + 1], state);
      size_t resume = block;
      const auto reach = [&](uint32_t target) {
        const size_t next = std::ranges::lower_bound(starts_, target) - starts_.begin();
        const InFlight before = entries[next];
        entries[next].add(state);
        if (entries[next] == before) return;
        stale[next] = true;
        resume = std::min(resume, next);
      };
      const Inst& last = insts_[starts_[block + 1] - 1];
      reach(starts_[block + 1]);
      if (last.isBranch()) reach(last.jip);
      if (last.branchControl) reach(last.uip);
      block = resume;
    }
  }

  void serialise() {
    for (size_t i = 1; i < insts_.size(); ++i) {
      if (insts_[i].opcode == Opcode::Nop || insts_[i].opcode == Opcode::Join) continue;
      steps_[i].distance = insts_[i].isBranch() ? 0 : 1;
      if (!insts_[i - 1].isOutOfOrder()) continue;
      const Tokens token = 1U << steps_[i - 1].token;
      steps_[i].destinationWaits |= token;
      steps_[i].unmaskedWaits |= token;
    }
  }

  void annotate() {
    std::vector<Inst> out;
    out.reserve(insts_.size() + insts_.size() / 4);
    std::vector<int32_t> firstOf(insts_.size());
    std::vector<uint32_t> placeOf(insts_.size());
    bool afterControlAccess = false;
    for (size_t i = 0; i < insts_.size(); ++i) {
      firstOf[i] = out.size();
      Step& step = steps_[i];
      // cr0 has no interlock, and the end of a thread must find the pipeline empty.
      const bool accessesControl = insts_[i].dst.file == File::Control;
      if (accessesControl || afterControlAccess || insts_[i].send.endOfThread) step.distance = 1;
      if (!isDrain(insts_[i])) afterControlAccess = accessesControl;
      append(insts_[i], step, out);
      placeOf[i] = out.size() - 1;
    }
    for (Inst& inst : out) {
      if (!inst.isBranch()) continue;
      inst.jip = firstOf[inst.jip];
      if (inst.opcode == Opcode::Goto) inst.uip = firstOf[inst.uip];
    }
    for (SymbolUse& use : code_.symbolUses) use.position = placeOf[use.position];
    code_.insts = std::move(out);
    code_.mayRunEmpty.clear();
  }

 private:
  void findBlocks() {
    starts_ = {0, static_cast<uint32_t>(insts_.size())};
    for (uint32_t i = 0; i < insts_.size(); ++i) {
      if (!insts_[i].isBranch()) continue;
      starts_.insert(starts_.end(), {i + 1, static_cast<uint32_t>(insts_[i].jip)});
      if (insts_[i].branchControl) starts_.push_back(insts_[i].uip);
    }
    std::ranges::sort(starts_);
    starts_.erase(std::unique(starts_.begin(), starts_.end()), starts_.end());
  }

  void walk(uint32_t begin, uint32_t end, InFlight& state) {
    std::array<const Inst*, kMostTokens> holders{};  // where they are in this block
    std::array<const Step*, kPipelineDepth> recent{};
    unsigned newest = 0;  // state.recent and `recent` are rings while the block is walked
    Touch pending;
    for (const Touch& token : state.tokens) pending.add(token);

    for (uint32_t i = begin; i < end; ++i) {
      const Inst& inst = insts_[i];
      Step& step = steps_[i];
      step.distance = 0;
      for (unsigned back = 0; back < kPipelineDepth && step.distance == 0; ++back) {
        const unsigned place = (newest + back) % kPipelineDepth;
        if (conflicts(inst, step, state.recent[place], recent[place])) {
          step.distance = std::min(back + 1, kLongestDistance);
        }
      }

      step.destinationWaits = step.sourceWaits = step.unmaskedWaits = 0;
      const Registers touched = step.touch.reads | step.touch.writes;
      if ((touched & pending.writes).any() || (step.touch.writes & pending.reads).any()) {
        pending = {};
        for (unsigned token = 0; token < kMostTokens; ++token) {
          waitForToken(i, token, state.tokens[token], holders[token]);
          pending.add(state.tokens[token]);
        }
      }

      if (isDrain(inst)) drain(step, state);

      if (inst.isOutOfOrder()) {
        // Taking a token waits for its last holder, unless the instruction is skipped.
        Touch& held = state.tokens[step.token];
        const bool replaces = surelyWaits(i, holders[step.token]);
        const bool alone = replaces || held == Touch{};
        if (replaces) held = {};
        held.add(step.touch);
        holders[step.token] = alone ? &inst : nullptr;
        pending.add(step.touch);
      } else if (isCounted(inst)) {
        newest = (newest + kPipelineDepth - 1) % kPipelineDepth;
        state.recent[newest] = step.touch;
        recent[newest] = &step;
      }
    }
    std::ranges::rotate(state.recent, state.recent.begin() + newest);
  }

  static void drain(Step& step, InFlight& state) {
    for (unsigned token = 0; token < kMostTokens; ++token) {
      const Touch held = std::exchange(state.tokens[token], {});
      if (held.writes.any()) {
        step.destinationWaits |= 1U << token;
      } else if (held.reads.any()) {
        step.sourceWaits |= 1U << token;
      }
    }
    step.unmaskedWaits = ~0U;
  }

  // Whether the instruction must wait for an earlier in-order one. `exact` is null for one from
  // another block, of which only whole registers are known.
  static bool conflicts(const Inst& inst, const Step& step, const Touch& earlier,
                        const Step* exact) {
    if (inst.isOutOfOrder() && (step.touch.writes & (earlier.reads | earlier.writes)).any()) {
      return true;
    }
    if ((step.touch.reads & earlier.writes).none()) return false;
    return exact == nullptr || std::ranges::any_of(step.sources, [&](const Footprint& source) {
             return source.overlaps(exact->result);
           });
  }

  // A fused EU skips an instruction that has no lanes, and its wait with it. That is harmless only
  // if the token's holder was skipped too.
  bool surelyWaits(uint32_t index, const Inst* holder) const {
    const Inst& inst = insts_[index];
    if (inst.noMask || (inst.channelOffset == 0 && !code_.mayRunEmpty[index])) return true;
    return holder != nullptr && !holder->noMask && holder->channelOffset >= inst.channelOffset &&
           holder->channelOffset + holder->execSize <= inst.channelOffset + inst.execSize;
  }

  void waitForToken(uint32_t index, unsigned token, Touch& held, const Inst* holder) {
    Step& step = steps_[index];
    if (((step.touch.reads | step.touch.writes) & held.writes).any()) {
      step.destinationWaits |= 1U << token;
      held = {};
    } else if ((step.touch.writes & held.reads).any() && !queuesBehind(insts_[index], holder)) {
      step.sourceWaits |= 1U << token;
      held.reads = {};
    } else {
      return;
    }
    if (!surelyWaits(index, holder)) step.unmaskedWaits |= 1U << token;
  }

  // An instruction has room for one token; other waits go on a sync before it.
  static void append(Inst inst, Step step, std::vector<Inst>& out) {
    inst.swsb.distance = step.distance;
    const auto carry = [&](Tokens& waits, TokenMode mode) {
      const Tokens possible = waits & ~step.unmaskedWaits;
      if (possible == 0 || inst.swsb.mode != TokenMode::None) return;
      inst.swsb.mode = mode;
      inst.swsb.token = std::countr_zero(possible);
      waits &= ~(1U << inst.swsb.token);
    };
    if (!inst.isOutOfOrder()) {
      carry(step.destinationWaits, TokenMode::WaitDestination);
      if (step.distance == 0) carry(step.sourceWaits, TokenMode::WaitSource);
    } else if (!inst.send.endOfThread) {
      inst.swsb.mode = TokenMode::Set;
      inst.swsb.token = step.token;
    }
    synchronise(step.sourceWaits, TokenMode::WaitSource, out);
    synchronise(step.destinationWaits, TokenMode::WaitDestination, out);
    if (!isDrain(inst)) out.push_back(inst);
  }

  static void synchronise(Tokens waits, TokenMode mode, std::vector<Inst>& out) {
    if (waits == 0) return;
    Inst sync{.opcode = Opcode::Sync, .noMask = true};
    if (std::has_single_bit(waits)) {
      sync.swsb = {.mode = mode, .token = static_cast<uint8_t>(std::countr_zero(waits))};
    } else {
      sync.sync =
          mode == TokenMode::WaitSource ? isa::SyncFunction::AllRead : isa::SyncFunction::AllWrite;
      sync.src[0] = isa::immediate(isa::Type::UD, waits);
    }
    out.push_back(sync);
  }

  Code& code_;
  const std::vector<Inst>& insts_;
  std::vector<Step> steps_;
  std::vector<uint32_t> starts_;  // of the blocks, and last their end
};

}  // namespace

void addScoreboard(Code& code, const Device& device, bool serialise) {
  Scoreboard scoreboard(code, device);
  scoreboard.solve();
  if (serialise) scoreboard.serialise();
  scoreboard.annotate();
}

}  // namespace zeppole::pass
