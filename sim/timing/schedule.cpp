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

bool isDouble(const isa::Inst& inst) {
  return inst.dst.type == isa::Type::DF || inst.src[0].type == isa::Type::DF;
}

// A pipe takes one register of the widest operand each cycle. A product of dwords takes two.
unsigned passesOf(const Device& device, const isa::Inst& inst) {
  unsigned bytes = std::max(isa::sizeOf(inst.dst.type), 2U);
  for (unsigned i = 0; i < inst.sourceCount(); ++i)
    bytes = std::max(bytes, isa::sizeOf(inst.src[i].type));
  const bool multipliesDwords = inst.opcode == Opcode::Mul && device.features.dwordMultiply &&
                                !isFloat(inst.src[1].type) && isa::sizeOf(inst.src[1].type) == 4;
  return std::max(inst.execSize * (multipliesDwords ? 8 : bytes) / device.registerBytes, 1U);
}

// Up to Gen11, half a cycle is lost on each pass whose second and third source are in one bank.
unsigned parityConflicts(const isa::Inst& inst, unsigned passes) {
  const auto isVector = [](const isa::Operand& source) {
    return source.file == File::Grf && !source.region.isScalar();
  };
  const bool clashes = inst.format() == isa::Format::Ternary && isVector(inst.src[1]) &&
                       isVector(inst.src[2]) && inst.src[1].number % 2 == inst.src[2].number % 2;
  return clashes ? passes / 2 : 0;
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
  Scheduler(const Device& device, const Rates& rates) : device_(device), rates_(rates) {
    // The instructions before the block are taken to have issued two cycles apart.
    for (auto& done : inOrderDone_) {
      for (unsigned age = 0; age < done.size(); ++age) {
        done[age] = std::max<int>(rates.aluLatency - 2 * (age + 1), 0);
      }
    }
  }

  void add(const Instruction& instruction) {
    const isa::Inst& inst = instruction.inst;
    const Waits& waits = instruction.waits;
    waitForInOrderResults(instruction);
    Schedule::Event event{.waitSources = waits.sources,
                          .waitResults = waits.results,
                          .takesToken = waits.token.has_value(),
                          .token = waits.token.value_or(0)};
    unsigned cycles = 1;
    if (inst.isSend()) {
      describeMessage(instruction, event);
    } else if (inst.format() == isa::Format::Systolic) {
      occupy(kSystolicUnit, inst.systolic.repeat, rates_.systolicLatency + inst.systolic.repeat - 1,
             event);
    } else if (waits.isOutOfOrder) {
      const unsigned busy = mathCycles(inst);
      occupy(kMathPipe, busy, rates_.mathLatency + std::max(busy, 4U) - 4, event);
    } else if (waits.pipe) {
      cycles = issueInOrder(inst, *waits.pipe);
    }
    if ((waits.sources | waits.results) != 0 || event.takesToken) {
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
  void waitForInOrderResults(const Instruction& instruction) {
    const isa::Inst& inst = instruction.inst;
    const unsigned pipes = device_.features.separatePipes ? ~0U : 1U << kFloatPipe;
    forEachLane(instruction.waits.distancePipes & pipes, [&](unsigned pipe) {
      now_ = std::max(now_, inOrderDone_[pipe][instruction.waits.distance - 1]);
    });
    const isa::Footprint flags = isa::predicateFootprint(inst);
    for (unsigned byte = flags.begin; byte < flags.end; ++byte)
      now_ = std::max(now_, flagDone_[byte % flagDone_.size()]);
    if (touches(inst, File::Flag)) now_ = std::max(now_, std::ranges::max(flagDone_));
    if (dependsOnAddress(inst)) now_ = std::max(now_, addressDone_);
    if (touches(inst, File::Accumulator) || isa::info(inst.opcode).has(isa::kReadsAccumulator)) {
      now_ = std::max(now_, accumulatorDone_);
    }
  }

  unsigned doubleCycles(const isa::Inst& inst) const {
    return std::max<unsigned>(inst.execSize * rates_.doubleCyclesPerLane, 1);
  }

  unsigned mathCycles(const isa::Inst& inst) const {
    if (isDouble(inst)) return doubleCycles(inst);
    if (inst.math >= isa::MathFunction::IntDivide && !inst.isMacro())
      return rates_.integerDivideCycles;
    // A quotient and a power each take two steps.
    const unsigned steps = inst.sourceCount();
    return std::max(steps * inst.execSize / rates_.mathLanesPerCycle, 1U);
  }

  unsigned pipeCycles(const isa::Inst& inst) const {
    if (inst.opcode == Opcode::Math) return mathCycles(inst);
    const unsigned passes = passesOf(device_, inst);
    if (isDouble(inst) && inst.opcode != Opcode::Mov) return std::max(passes, doubleCycles(inst));
    return passes + (rates_.halfWidthPipes ? parityConflicts(inst, passes)
                                           : bankConflicts(inst, before_, passes));
  }

  // Gives the cycles until the thread can issue again.
  unsigned issueInOrder(const isa::Inst& inst, PipeIndex pipe) {
    auto& done = inOrderDone_[pipe];
    std::shift_right(done.begin(), done.end(), 1);
    done[0] = done[1];
    if (inst.isBranch()) return rates_.branchCycles;

    now_ = std::max(now_, unitFree_[pipe]);
    const unsigned cycles = pipeCycles(inst);
    const unsigned slowdown = rates_.halfWidthPipes && inst.execSize > 4 ? 2 : 1;
    const unsigned last = now_ + cycles * slowdown - 1;
    unsigned latency = inst.opcode == Opcode::Dp4a ? rates_.dotProductLatency : rates_.aluLatency;
    if (inst.opcode == Opcode::Math) latency = rates_.mathLatency;
    done[0] = std::max(done[1], last + latency);
    const isa::Footprint flags = isa::conditionFootprint(inst);
    for (unsigned byte = flags.begin; byte < flags.end; ++byte)
      flagDone_[byte % flagDone_.size()] = last + rates_.flagLatency;
    if (inst.dst.file == File::Flag) {
      std::fill_n(&flagDone_[(inst.dst.number * 4 + inst.dst.byte) % flagDone_.size()], 2,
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
    schedule_.busy[pipe] += occupancy;
    before_ = &inst;
    unitFree_[pipe] = now_ + occupancy * slowdown;
    return device_.features.separatePipes ? 1 : occupancy * slowdown;
  }

  // A unit is busy until it has taken the last lanes of the instruction before.
  void occupy(unsigned unit, unsigned cycles, unsigned latency, Schedule::Event& event) {
    schedule_.busy[unit] += cycles;
    const unsigned queued = std::max(unitFree_[unit], now_) - now_;
    unitFree_[unit] = now_ + queued + cycles;
    event.sourceLatency = queued + cycles;
    event.resultLatency = queued + latency;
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

  const Device& device_;
  const Rates& rates_;
  Schedule schedule_;
  const isa::Inst* before_ = nullptr;
  uint32_t now_ = 0;
  uint32_t lastEvent_ = 0;
  std::array<std::array<uint32_t, 7>, kPipes> inOrderDone_{};  // The latest first.
  std::array<uint32_t, 16> flagDone_{};                        // For each byte.
  uint32_t addressDone_ = 0;
  uint32_t accumulatorDone_ = 0;
  UnitCycles<uint32_t> unitFree_{};
};

}  // namespace

Schedule scheduleOf(const Device& device, const Rates& rates,
                    std::span<const Instruction> instructions) {
  Scheduler scheduler(device, rates);
  for (const Instruction& instruction : instructions) scheduler.add(instruction);
  return scheduler.finish();
}

}  // namespace zeppole::sim
