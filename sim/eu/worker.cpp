#include "sim/eu/worker.h"

#include <algorithm>

#include "sim/eu/fault.h"
#include "sim/eu/payload.h"

namespace zeppole::sim {
namespace {

// A group with an odd number of threads leaves half of a fused pair to the next group.
unsigned groupsAtOnce(const Context& context) {
  const Launch& launch = *context.launch;
  const bool fit =
      context.fused && 2 * launch.threadsPerGroup <= launch.topology.eusPerDualSubslice;
  return launch.threadsPerGroup % 2 == 1 && fit && !launch.barrierEnable ? 2 : 1;
}

}  // namespace

void Worker::begin(const Device& device, const Launch& launch, const AddressSpace& memory) {
  context_.device = &device;
  context_.traps = trapsOf(device);
  context_.launch = &launch;
  context_.fused = device.features.fusedEus && !launch.fusionDisabled;
  context_.memory.begin(device, launch, memory);
  context_.counters = {};
  context_.rates = ratesOf(device);
  context_.demand = {};
  context_.current = nullptr;
  context_.warnings.clear();
  violation_.reset();
}

void Worker::run(Walk& walk, unsigned dualSubslice) {
  dualSubslice_ = dualSubslice;
  const unsigned together = groupsAtOnce(context_);
  // Few enough that the workers finish together, and enough that they rarely meet.
  const uint64_t batch = together * std::clamp<uint64_t>(walk.groups / 256, 1, 64);
  try {
    for (uint64_t first; (first = walk.next.fetch_add(batch)) < walk.groups;) {
      const uint64_t end = std::min(first + batch, walk.groups);
      for (; first < end; first += together) {
        const std::atomic<bool>* cancel = context_.launch->cancel;
        if (walk.stopped || (cancel != nullptr && *cancel)) break;
        runGroups(walk, first, std::min<uint64_t>(together, end - first));
      }
      if (first < end) break;
    }
  } catch (const Fault& fault) {
    violation_ = context_.describe(fault.rule, fault.what());
    walk.stopped = true;
  }
  setHostFloatMode(kHostDefaultMode);
}

void Worker::runGroups(Walk& walk, uint64_t first, unsigned count) {
  const Launch& launch = *context_.launch;
  const unsigned threads = count * launch.threadsPerGroup;
  const unsigned width = context_.fused ? 2 : 1;
  const unsigned pairs = (threads + width - 1) / width;
  if (threads_.size() < threads) threads_.resize(threads);
  while (pairs_.size() < pairs) pairs_.emplace_back(context_, scoreboard_, kernels_);
  scoreboard_.trim();

  for (unsigned i = 0; i < count; ++i) groups_[i].begin(context_, first + i);
  for (unsigned slot = 0; slot < threads; ++slot) {
    const unsigned group = slot / launch.threadsPerGroup;
    threads_[slot].group = &groups_[group];
    startThread(threads_[slot], slot, first + group, slot % launch.threadsPerGroup);
  }
  for (unsigned i = 0; i < pairs; ++i) {
    pairs_[i].start({&threads_[width * i], std::min(width, threads - width * i)}, *walk.entry);
  }
  context_.counters.threads += threads;
  const std::span running(pairs_.data(), pairs);
  schedule(walk, running);

  const uint64_t cycles = std::ranges::max_element(running, {}, &Pair::cycles)->cycles();
  context_.demand += {.groupCycles = cycles * count, .longestGroup = cycles, .pairs = pairs};
}

void Worker::startThread(Thread& thread, unsigned slot, uint64_t group, unsigned indexInGroup) {
  const Launch& launch = *context_.launch;
  // The highest physical ids come first, since those overrun a scratch space that is too small.
  const unsigned eus = launch.topology.eusPerDualSubslice;
  const Seat seat{.subslice = dualSubslice_,
                  .eu = eus - 1 - slot % eus,
                  .threadInEu = threadsPerEu(launch) - 1 - slot / eus,
                  .slot = slot};
  thread.physicalId = (dualSubslice_ * context_.device->topology.eusPerSubslice + seat.eu) *
                          context_.device->scratchSlotsPerEu +
                      seat.threadInEu;
  thread.context = &context_;
  thread.member.begin(indexInGroup);
  thread.dispatched = ~0U >> (32 - launch.simdWidth);
  if (indexInGroup + 1 == launch.threadsPerGroup) thread.dispatched &= launch.rightMask;
  thread.live = thread.dispatched;
  thread.waiting.clear();
  thread.scoreboard = Scoreboard::kIdle;
  thread.scratchOffset =
      launch.scratchOffset + uint64_t{thread.physicalId} * launch.scratchPerThread;
  thread.scratchUsed = false;
  thread.serviceTimes = {};
  loadRegisters(thread, seat, group);
}

void Worker::schedule(const Walk& walk, std::span<Pair> pairs) {
  const std::atomic<bool>* cancel = context_.launch->cancel;
  for (bool moved = true; moved;) {
    if (walk.stopped || (cancel != nullptr && *cancel)) return;
    moved = false;
    for (Pair& pair : pairs) moved |= pair.run();
  }
  for (const Pair& pair : pairs) {
    if (pair.status() == Pair::Status::Ended) continue;
    context_.current = &pair.lastInstruction();
    fail("barrier-deadlock", "some thread of the group never comes to this barrier");
  }
}

void Worker::collect(Outcome& outcome) {
  outcome.counters += context_.counters;
  context_.memory.collect(outcome.accesses);
  if (!outcome.violation) outcome.violation = violation_;
  std::ranges::move(context_.warnings, std::back_inserter(outcome.warnings));
}

}  // namespace zeppole::sim
