#include "sim/timing/schedule.h"

#include <algorithm>
#include <array>

#include "backend/isa/footprint.h"
#include "sim/eu/kernel.h"
#include "sim/eu/usage.h"

namespace zeppole::sim {
namespace {

using isa::File;
using isa::Opcode;

// The pipe takes one register of the widest operand each cycle.
unsigned passesOf(const isa::Inst& inst) {
  unsigned bytes = std::max(isa::sizeOf(inst.dst.type), 2U);
  for (unsigned i = 0; i < inst.sourceCount(); ++i)
    bytes = std::max(bytes, isa::sizeOf(inst.src[i].type));
  return std::max(inst.execSize * bytes / kRegisterBytes, 1U);
}

// Registers alternate between two banks of eight bundles. A cycle reads two registers from a bank,
// and one from a bundle. A source that the instruction before had in its place is not read again,
// nor is a scalar in a second pass. (IGC, visa/G4_BB.cpp.)
unsigned bankConflicts(const isa::Inst& inst, const isa::Inst* before, unsigned passes) {
  if (inst.format() != isa::Format::Ternary) return 0;
  unsigned conflicts = 0;
  for (unsigned pass = 0; pass < passes; ++pass) {
    std::array<unsigned, 3> read{};
    unsigned count = 0;
    for (unsigned i = 0; i < 3; ++i) {
      const isa::Operand& source = inst.src[i];
      const bool isScalar = source.region.isScalar();
      const bool repeats = before != nullptr && (passes == 1 || isScalar) &&
                           before->src[i].file == File::Grf &&
                           before->src[i].number == source.number;
      const unsigned number = source.number + (isScalar ? 0 : pass);
      if (source.file != File::Grf || repeats || (isScalar && pass != 0)) continue;
      if (std::count(read.begin(), read.begin() + count, number) == 0) read[count++] = number;
    }
    const auto share = [&](unsigned a, unsigned b, unsigned period) {
      return b < count && read[a] % period == read[b] % period;
    };
    const bool inOneBundle = share(0, 1, 16) || share(0, 2, 16) || share(1, 2, 16);
    if (inOneBundle || (share(0, 1, 2) && share(0, 2, 2))) ++conflicts;
  }
  return conflicts;
}

bool touches(const isa::Inst& inst, File file) {
  return std::ranges::any_of(inst.src,
                             [&](const isa::Operand& source) { return source.file == file; });
}

class Scheduler {
 public:
  explicit Scheduler(const Rates& rates) : rates_(rates) {
    // The instructions before the block are taken to have issued two cycles apart.
    for (unsigned age = 0; age < inOrderDone_.size(); ++age) {
      inOrderDone_[age] = std::max<int>(rates.aluLatency - 2 * (age + 1), 0);
    }
  }

  void add(const Instruction& instruction) {
    const isa::Inst& inst = instruction.inst;
    waitForInOrderResults(inst);
    const TokenWaits waits = tokenWaitsOf(inst);
    Schedule::Event event{.waitSources = waits.sources, .waitResults = waits.results};
    unsigned cycles = 1;
    if (inst.isOutOfOrder()) {
      event.takesToken = inst.swsb.mode == isa::TokenMode::Set;
      event.token = inst.swsb.token;
      inst.isSend() ? describeMessage(instruction, event) : describeMath(inst, event);
    } else if (inst.opcode != Opcode::Sync) {
      cycles = issueInOrder(inst);
    }
    if ((waits.sources | waits.results) != 0) {
      event.delay = now_ - lastEvent_;
      lastEvent_ = now_;
      schedule_.events.push_back(event);
    }
    now_ += cycles;
  }

  Schedule finish() {
    schedule_.tail = now_ - lastEvent_;
    return std::move(schedule_);
  }

 private:
  // Flags, a0 and the accumulator are interlocked; general registers need a distance.
  void waitForInOrderResults(const isa::Inst& inst) {
    if (inst.swsb.distance != 0) now_ = std::max(now_, inOrderDone_[inst.swsb.distance - 1]);
    const isa::Footprint flags = isa::predicateFootprint(inst);
    for (unsigned byte = flags.begin; byte < flags.end; ++byte)
      now_ = std::max(now_, flagDone_[byte % 8]);
    if (touches(inst, File::Flag)) now_ = std::max(now_, std::ranges::max(flagDone_));
    if (dependsOnAddress(inst)) now_ = std::max(now_, addressDone_);
    if (touches(inst, File::Accumulator) || isa::info(inst.opcode).has(isa::kReadsAccumulator)) {
      now_ = std::max(now_, accumulatorDone_);
    }
  }

  unsigned issueInOrder(const isa::Inst& inst) {
    std::shift_right(inOrderDone_.begin(), inOrderDone_.end(), 1);
    inOrderDone_[0] = inOrderDone_[1];
    if (inst.isBranch()) return rates_.branchCycles;
    if (inst.format() == isa::Format::Bare) return 1;

    const unsigned passes = passesOf(inst);
    const unsigned cycles = passes + bankConflicts(inst, before_, passes);
    const unsigned last = now_ + cycles - 1;
    const unsigned latency =
        inst.opcode == Opcode::Dp4a ? rates_.dotProductLatency : rates_.aluLatency;
    inOrderDone_[0] = std::max(inOrderDone_[1], last + latency);
    const isa::Footprint flags = isa::conditionFootprint(inst);
    for (unsigned byte = flags.begin; byte < flags.end; ++byte)
      flagDone_[byte % 8] = last + rates_.flagLatency;
    if (inst.dst.file == File::Flag) {
      std::fill_n(&flagDone_[(inst.dst.number * 4 + inst.dst.byte) % 8], 2,
                  last + rates_.flagLatency);
    }
    if (inst.dst.file == File::Address) addressDone_ = last + rates_.flagLatency;
    if (inst.dst.file == File::Accumulator || inst.accumulatorWrite) {
      accumulatorDone_ = last + rates_.accumulatorLatency;
    }
    // Each address of a per-lane indirect source takes a read of its own.
    const bool gathers =
        inst.src[0].indirect && inst.src[0].region.vertical == isa::Region::kPerRow;
    const unsigned occupancy =
        gathers ? std::max<unsigned>(cycles, inst.execSize / inst.src[0].region.width) : cycles;
    schedule_.aluCycles += occupancy;
    before_ = &inst;
    return occupancy;
  }

  void describeMath(const isa::Inst& inst, Schedule::Event& event) {
    const unsigned cycles = inst.math >= isa::MathFunction::IntDivide
                                ? rates_.integerDivideCycles
                                : std::max(inst.execSize / rates_.mathLanesPerCycle, 1U);
    schedule_.mathCycles += cycles;
    // The unit is busy until it has taken the last lanes of the instruction before.
    const unsigned queued = std::max(mathFree_, now_) - now_;
    mathFree_ = now_ + queued + cycles;
    event.sourceLatency = queued + cycles;
    event.resultLatency = queued + rates_.mathLatency + std::max(cycles, 4U) - 4;
  }

  void describeMessage(const Instruction& instruction, Schedule::Event& event) const {
    const isa::Send& send = instruction.inst.send;
    const bool isLocal =
        instruction.send && instruction.send->message.surface == isa::kSharedLocalMemory;
    event.isMessage = true;
    event.sourceLatency = rates_.payloadLatency + send.source0Length() + send.source1Length;
    if (send.sfid == isa::Sfid::Gateway) {
      event.resultLatency = event.sourceLatency;
    } else if (isLocal) {
      event.resultLatency = rates_.localLatency;
    } else {
      event.resultLatency =
          send.sfid == isa::Sfid::Sampler ? rates_.samplerLatency : rates_.dataLatency;
      event.canMiss = true;
    }
  }

  const Rates& rates_;
  Schedule schedule_;
  const isa::Inst* before_ = nullptr;
  uint32_t now_ = 0;
  uint32_t lastEvent_ = 0;
  std::array<uint32_t, 7> inOrderDone_{};  // The latest first.
  std::array<uint32_t, 8> flagDone_{};     // For each byte.
  uint32_t addressDone_ = 0;
  uint32_t accumulatorDone_ = 0;
  uint32_t mathFree_ = 0;
};

}  // namespace

Schedule scheduleOf(const Rates& rates, std::span<const Instruction> instructions) {
  Scheduler scheduler(rates);
  for (const Instruction& instruction : instructions) scheduler.add(instruction);
  return scheduler.finish();
}

}  // namespace zeppole::sim
