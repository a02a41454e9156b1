// The hardware does not track dependences through registers. An in-order result is waited for by
// its distance in its pipe, and any other by a token (PRM 9, "Software Scoreboard"). What is in
// flight is carried along every path that the instruction pointer can take, until nothing changes.
#include <algorithm>
#include <array>
#include <bit>
#include <bitset>
#include <utility>

#include "backend/isa/footprint.h"
#include "backend/isa/message.h"
#include "backend/isa/pipes.h"
#include "backend/pass/errata.h"
#include "backend/pass/passes.h"
#include "backend/pass/waits.h"

namespace zeppole::pass {
namespace {

using isa::File;
using isa::Footprint;
using isa::Inst;
using isa::Opcode;
using isa::Pipe;

using Registers = std::bitset<256>;

constexpr unsigned kTokens = 16;
constexpr unsigned kLongestDistance = 7;
// Float, integer, long and math. An instruction further back in its pipe has retired.
constexpr std::array<unsigned, 4> kPipeDepths{10, 10, 14, 18};
constexpr unsigned kPipes = kPipeDepths.size();
constexpr uint8_t kNoPipe = kPipes;

struct Touch {
  Registers reads;
  Registers writes;
  bool operator==(const Touch&) const = default;

  void add(const Touch& other) {
    reads |= other.reads;
    writes |= other.writes;
  }
};

// What may still be in flight at the start of a block. A branch takes as long as any in-order
// instruction, so nothing is lost by taking all of those for the last one before the block.
struct InFlight {
  std::array<Touch, kTokens> tokens;
  std::array<Touch, kPipes> pipes;
  bool operator==(const InFlight&) const = default;

  void add(const InFlight& other) {
    for (unsigned i = 0; i < kTokens; ++i) tokens[i].add(other.tokens[i]);
    for (unsigned i = 0; i < kPipes; ++i) pipes[i].add(other.pipes[i]);
  }
};

struct Step {
  Touch touch;
  Footprint result;
  std::array<Footprint, 4> sources;  // the last is a0
  Waits waits;
  uint8_t pipe = kNoPipe;
  uint8_t token = 0;
  bool takesToken = false;

  bool reads(const Footprint& bytes) const {
    return std::ranges::any_of(sources,
                               [&](const Footprint& source) { return source.overlaps(bytes); });
  }
  // Within one pipe, only a read can come too early.
  bool follows(const Step& earlier) const {
    return reads(earlier.result) ||
           (pipe != earlier.pipe && (result.overlaps(earlier.result) || earlier.reads(result)));
  }
  bool follows(const Touch& earlier, bool samePipe) const {
    return (touch.reads & earlier.writes).any() ||
           (!samePipe && (touch.writes & (earlier.reads | earlier.writes)).any());
  }
};

// The instructions of one in-order pipe that may not have retired.
struct Window {
  Touch inherited;
  bool inherits = false;
  std::vector<const Step*> steps;  // of this block, the oldest first

  // How far back the last instruction is that `step` must wait for, or 0.
  unsigned distanceFor(const Step& step, unsigned pipe) const {
    for (unsigned back = 1; back <= steps.size(); ++back) {
      if (step.follows(*steps[steps.size() - back])) return back;
    }
    return inherits && step.follows(inherited, pipe == step.pipe) ? steps.size() + 1 : 0;
  }
  void keepLast(size_t count) {
    if (steps.size() < count) return;
    inherits = false;
    steps.erase(steps.begin(), steps.end() - count);
  }
};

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
      : code_(code), device_(device), insts_(code.insts), steps_(insts_.size()) {
    unsigned next = 0;
    for (size_t i = 0; i < insts_.size(); ++i) {
      describe(insts_[i], steps_[i]);
      if (steps_[i].takesToken) steps_[i].token = next++ % kTokens;
    }
    const auto setsFlagLate = [&](const Inst& inst) {
      return inst.opcode == Opcode::Cmp && isOutOfOrder(device, inst);
    };
    if (std::ranges::any_of(insts_, setsFlagLate)) trackFlags();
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

  // Nothing may stand between a join and the branches that aim at it.
  void serialise() {
    for (size_t i = 1; i < insts_.size(); ++i) {
      if (insts_[i].opcode == Opcode::Nop || insts_[i].opcode == Opcode::Join) continue;
      Waits& waits = steps_[i].waits;
      if (!insts_[i].isBranch()) waitForLast(waits);
      if (!steps_[i - 1].takesToken) continue;
      waits.destinations |= 1U << steps_[i - 1].token;
      waits.unmasked |= 1U << steps_[i - 1].token;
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
      Inst& inst = code_.insts[i];
      Step& step = steps_[i];
      // cr0 has no interlock, and the end of a thread must find the pipeline empty.
      const bool accessesControl = inst.dst.file == File::Control;
      if (accessesControl || afterControlAccess || inst.send.endOfThread) waitForLast(step.waits);
      // Nor has a write of a0 after a read, where there are several pipes.
      if (inst.dst.file == File::Address && device_.features.separatePipes) waitForLast(step.waits);
      if (!isDrain(inst)) afterControlAccess = accessesControl;
      if (step.takesToken && (!inst.send.endOfThread || device_.isa >= IsaFamily::Xe2)) {
        inst.swsb = {.mode = isa::TokenMode::Set, .token = step.token};
      }
      appendWaiting(device_, inst, step.waits, out);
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
  static void waitForLast(Waits& waits) {
    waits.distance = 1;
    waits.pipe = Pipe::All;
  }

  // The hardware tracks flags only among in-order instructions. r1's bit can stand for them all.
  void trackFlags() {
    for (size_t i = 0; i < insts_.size(); ++i) {
      const Inst& inst = insts_[i];
      Touch& touch = steps_[i].touch;
      if (inst.predicate != isa::Predicate::None || inst.src[0].file == File::Flag)
        touch.reads[1] = true;
      if (!conditionFootprint(inst).empty() || inst.dst.file == File::Flag) touch.writes[1] = true;
    }
  }

  // Only one pipe uses the accumulator. r0 is never written, so its bit can stand for a0.
  Footprint track(const Footprint& bytes, Registers& registers) const {
    if (bytes.empty() || (bytes.file != File::Grf && bytes.file != File::Address)) return {};
    const unsigned shift = std::countr_zero(device_.registerBytes);
    const unsigned last = std::min<unsigned>((bytes.end - 1) >> shift, registers.size() - 1);
    for (unsigned number = bytes.begin >> shift; number <= last; ++number) registers[number] = true;
    return bytes;
  }

  // A register that two sources share is read once, and whole.
  void widenSharedSources(Step& step) const {
    const unsigned mask = device_.registerBytes - 1;
    const auto whole = [&](const Footprint& bytes) {
      return Footprint{bytes.file, static_cast<uint16_t>(bytes.begin & ~mask),
                       static_cast<uint16_t>((bytes.end + mask) & ~mask)};
    };
    for (unsigned i = 0; i < 3; ++i) {
      Footprint& source = step.sources[i];
      if (whole(source).overlaps(step.sources[(i + 1) % 3])) source = whole(source);
    }
  }

  void describe(const Inst& inst, Step& step) const {
    step.result = track(destinationFootprint(device_, inst), step.touch.writes);
    for (unsigned i = 0; i < inst.sourceCount(); ++i) {
      step.sources[i] = track(sourceFootprint(device_, inst, i), step.touch.reads);
    }
    if (errataOf(device_).sharedSourceRegister) widenSharedSources(step);
    if (inst.src[0].indirect || inst.send.extendedInRegister) {
      step.sources.back() = track({File::Address, 0, 32}, step.touch.reads);
    }
    step.takesToken = isOutOfOrder(device_, inst);
    // Counting too few only makes a wait longer, so branches, whose paths differ, are left out.
    if (const auto pipe = executionPipe(device_, inst); pipe && !inst.isBranch()) {
      step.pipe = *pipe == Pipe::All ? 0 : static_cast<int>(*pipe) - static_cast<int>(Pipe::Float);
    }
  }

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
    std::array<const Inst*, kTokens> holders{};  // where they are in this block
    Touch pending;
    for (const Touch& token : state.tokens) pending.add(token);
    for (unsigned pipe = 0; pipe < kPipes; ++pipe) {
      Window& window = windows_[pipe];
      window.inherited = state.pipes[pipe];
      window.inherits = window.inherited != Touch{};
      window.steps.clear();
    }

    for (uint32_t i = begin; i < end; ++i) {
      Step& step = steps_[i];
      step.waits = {};
      waitForPipes(i);
      if (step.follows(pending, false)) {
        pending = {};
        for (unsigned token = 0; token < kTokens; ++token) {
          waitForToken(i, token, state.tokens[token], holders[token]);
          pending.add(state.tokens[token]);
        }
      }
      if (isDrain(insts_[i])) drain(step.waits, state);

      if (step.takesToken) {
        // Taking a token waits for its last holder, unless the instruction is skipped.
        Touch& held = state.tokens[step.token];
        const bool replaces = surelyWaits(i, holders[step.token]);
        const bool alone = replaces || held == Touch{};
        if (replaces) held = {};
        held.add(step.touch);
        holders[step.token] = alone ? &insts_[i] : nullptr;
        pending.add(step.touch);
      } else if (step.pipe != kNoPipe) {
        windows_[step.pipe].steps.push_back(&step);
        windows_[step.pipe].keepLast(kPipeDepths[step.pipe]);
      }
    }

    for (unsigned pipe = 0; pipe < kPipes; ++pipe) {
      if (!windows_[pipe].inherits) state.pipes[pipe] = {};
      for (const Step* step : windows_[pipe].steps) state.pipes[pipe].add(step->touch);
    }
  }

  void waitForPipes(uint32_t index) {
    Waits& waits = steps_[index].waits;
    for (unsigned pipe = 0; pipe < kPipes; ++pipe) {
      const unsigned distance =
          std::min(windows_[pipe].distanceFor(steps_[index], pipe), kLongestDistance);
      if (distance == 0) continue;
      const bool alone = waits.distance == 0;
      waits.distance = alone ? distance : std::min<unsigned>(distance, waits.distance);
      waits.pipe = alone && device_.features.separatePipes
                       ? static_cast<Pipe>(pipe + static_cast<int>(Pipe::Float))
                       : Pipe::All;
      // That instruction has then retired, and so have all before it.
      if (surelyWaits(index, nullptr)) windows_[pipe].keepLast(distance - 1);
    }
  }

  static void drain(Waits& waits, InFlight& state) {
    for (unsigned token = 0; token < kTokens; ++token) {
      const Touch held = std::exchange(state.tokens[token], {});
      if (held.writes.any()) {
        waits.destinations |= 1U << token;
      } else if (held.reads.any()) {
        waits.sources |= 1U << token;
      }
    }
    waits.unmasked = ~0U;
  }

  // A fused EU skips an instruction that has no lanes, and its wait with it. That is harmless only
  // if the token's holder was skipped too.
  bool surelyWaits(uint32_t index, const Inst* holder) const {
    const Inst& inst = insts_[index];
    if (!device_.features.fusedEus || inst.noMask) return true;
    if (inst.channelOffset == 0 && !code_.mayRunEmpty[index]) return true;
    return holder != nullptr && !holder->noMask && holder->channelOffset >= inst.channelOffset &&
           holder->channelOffset + holder->execSize <= inst.channelOffset + inst.execSize;
  }

  void waitForToken(uint32_t index, unsigned token, Touch& held, const Inst* holder) {
    Step& step = steps_[index];
    if (((step.touch.reads | step.touch.writes) & held.writes).any()) {
      step.waits.destinations |= 1U << token;
      held = {};
    } else if ((step.touch.writes & held.reads).any() && !queuesBehind(insts_[index], holder)) {
      step.waits.sources |= 1U << token;
      held.reads = {};
    } else {
      return;
    }
    if (!surelyWaits(index, holder)) step.waits.unmasked |= 1U << token;
  }

  Code& code_;
  const Device& device_;
  const std::vector<Inst>& insts_;
  std::vector<Step> steps_;
  std::vector<uint32_t> starts_;  // of the blocks, and last their end
  std::array<Window, kPipes> windows_;
};

}  // namespace

void addScoreboard(Code& code, const Device& device, bool serialise) {
  Scoreboard scoreboard(code, device);
  scoreboard.solve();
  if (serialise) scoreboard.serialise();
  scoreboard.annotate();
}

}  // namespace zeppole::pass
