#include "sim/commands/coherence.h"

namespace zeppole::sim {
namespace {

constexpr uint64_t kLineBytes = 64;

Range linesOf(Range range) { return {range.begin / kLineBytes, (range.end - 1) / kLineBytes + 1}; }

const Rule& staleRule(Port port) {
  switch (port) {
    case Port::Sampler: return rule::kStaleTextureCache;
    case Port::State: return rule::kStaleStateCache;
    case Port::Instruction: return rule::kStaleInstructionCache;
    default: return rule::kStaleConstantCache;
  }
}

const char* verb(const Access& access) { return access.write ? "writes" : "reads"; }

}  // namespace

Range Coherence::hostRange(uint64_t begin, uint64_t end) {
  const auto host = reinterpret_cast<uint64_t>(batch_.from(begin).data());
  return {host, host + (end - begin)};
}

void Coherence::checkOrder(const Access& access, Range range) {
  const bool races = running_.writing.overlaps(range) ||
                     (access.write && running_.reading.overlaps(range)) ||
                     (!access.atomic && running_.updating.overlaps(range));
  batch_.check(!races, rule::kMissingStall,
               "{} {:#x}-{:#x} while an earlier walker may still use it; a PIPE_CONTROL with CS "
               "stall must come between",
               verb(access), access.begin, access.end);
}

void Coherence::checkCaches(const Access& access, Range range) {
  if (access.write) {
    const uint64_t distance = range.begin - access.begin;
    for (const auto& [otherDistance, lines] : dirtyLines_) {
      batch_.check(otherDistance == distance || !lines.overlaps(linesOf(range)),
                   rule::kAliasedWrite,
                   "writes {:#x}-{:#x}, which shares a cache line with a write through another GPU "
                   "address; a DC flush must come between",
                   access.begin, access.end);
    }
    return;
  }
  batch_.check(!unflushed_.overlaps(range) || running_.writing.overlaps(range) ||
                   running_.updating.overlaps(range),
               rule::kMissingFlush,
               "reads {:#x}-{:#x}, which an earlier walker wrote; the stall between them does "
               "not flush the data port",
               access.begin, access.end);
  const ReadCache& through = cache(access.port);
  batch_.check(!through.stale.overlaps(range) && !through.heapMoved, staleRule(access.port),
               "reads {:#x}-{:#x} through a cache that was not invalidated after {}", access.begin,
               access.end, through.heapMoved ? "its heap moved" : "that memory changed");
}

void Coherence::makeStale(Range range) {
  for (ReadCache& each : caches_) each.stale.addCommon(each.held, range);
}

void Coherence::record(const Access& access, Range range) {
  for (Footprint* each : {&running_, &silent_}) {
    (access.atomic ? each->updating : access.write ? each->writing : each->reading).add(range);
  }
  if (access.write) {
    unflushed_.add(range);
    dirtyLines_[range.begin - access.begin].add(linesOf(range));
    makeStale(range);
  }
}

void Coherence::walker(uint64_t kernelAddress, const Outcome& outcome) {
  const auto forEachAccess = [&](auto visit) {
    for (const Access& access : outcome.accesses) {
      visit(access, hostRange(access.begin, access.end));
    }
  };
  forEachAccess([&](const Access& access, Range range) {
    checkOrder(access, range);
    checkCaches(access, range);
  });
  forEachAccess([&](const Access& access, Range range) {
    if (!access.write && access.port != Port::Data) cache(access.port).held.add(range);
  });
  forEachAccess([&](const Access& access, Range range) { record(access, range); });

  // The CPU's writes leave no trace but the changed code itself.
  const uint64_t cachedHash = cachedCode_.emplace(kernelAddress, outcome.codeHash).first->second;
  batch_.check(cachedHash == outcome.codeHash, rule::kStaleInstructionCache,
               "the code at {:#x} has changed, and the instruction cache was not invalidated",
               kernelAddress);
  running_.any = silent_.any = true;
}

void Coherence::walkerSignals(bool flushes) {
  silent_ = {};
  if (flushes) unflushed_.clear();
}

void Coherence::passSemaphore() { running_ = silent_; }

bool Coherence::holdsReadOnlyData() const {
  return std::ranges::any_of(caches_, [](const ReadCache& each) { return !each.held.empty(); });
}

bool Coherence::flushesDataPort(const cmd::PipeControl& control) const {
  if (batch_.device.features.lsc) return control.hdcFlush && control.untypedFlush;
  return control.dcFlush || (control.hdcFlush && batch_.device.isa == IsaFamily::Gen12Lp);
}

void Coherence::streamerAccess(uint64_t address, uint64_t size, bool write) {
  if (!batch_.machine.runsKernels) return;
  const Range range = hostRange(address, address + size);
  checkOrder({.begin = address, .end = address + size, .write = write}, range);
  if (write) makeStale(range);
}

void Coherence::heapMoved(Port port) { cache(port).heapMoved |= !cache(port).held.empty(); }

void Coherence::pipeControl(const cmd::PipeControl& control) {
  if (!batch_.machine.runsKernels) return;
  if (control.csStall) {
    running_ = silent_ = {};
  }
  // A flush that does not wait for the walkers misses what they write after it.
  if (!running_.any) {
    if (flushesDataPort(control)) unflushed_.clear();
    // Battlemage keeps no line of system memory in L3 against the CPU.
    const bool coherentL3 =
        batch_.device.isa >= IsaFamily::Xe2 && batch_.device.features.localMemory;
    if (control.dcFlush || (coherentL3 && unflushed_.empty())) dirtyLines_.clear();
  }
  const bool flushesHdc = control.hdcFlush && batch_.device.isa >= IsaFamily::Gen12Lp;
  if (control.constantInvalidate || flushesHdc) cache(Port::Constant) = {};
  if (control.textureInvalidate) cache(Port::Sampler) = {};
  if (control.stateInvalidate) cache(Port::State) = {};
  if (control.instructionInvalidate) {
    cache(Port::Instruction) = {};
    cachedCode_.clear();
  }
  batch_.check(control.postSync != cmd::PostSync::WriteImmediate || dirtyLines_.empty(),
               rule::kSignalBeforeFlush,
               "signals while a walker's writes may still be in L3, where the CPU cannot see them; "
               "it needs CS stall and DC flush");
}

}  // namespace zeppole::sim
