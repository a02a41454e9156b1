#include "sim/eu/worker.h"

#include <algorithm>
#include <bit>

#include "sim/eu/fault.h"
#include "zeppole/device.h"

namespace zeppole::sim {
namespace {

// A group with an odd number of threads leaves half of a fused pair to the next group.
unsigned groupsAtOnce(const Context& context) {
  const Launch& launch = *context.launch;
  const bool fit =
      context.fused && 2 * launch.threadsPerGroup <= launch.topology.eusPerDualSubslice;
  return launch.threadsPerGroup % 2 == 1 && fit && !launch.barrierEnable ? 2 : 1;
}

std::array<uint32_t, 3> groupId(const Launch& launch, uint64_t group) {
  // At its end, an id rolls round to its starting value (PRM volume 2a, GPGPU_WALKER).
  std::array<uint32_t, 3> id = launch.groupStart;
  for (size_t i = 0; i < 3; ++i) {
    const uint32_t count = launch.groupEnd[i] - id[i];
    id[i] += group % count;
    group /= count;
  }
  return id;
}

void loadPayload(Thread& thread, const Launch& launch, unsigned indexInGroup) {
  const size_t share = launch.perThreadData.size() / launch.threadsPerGroup;
  std::array parts{launch.perThreadData.subspan(share * indexInGroup, share),
                   launch.crossThreadData};
  if (launch.crossThreadFirst) std::swap(parts[0], parts[1]);
  std::ranges::copy(parts[1], std::ranges::copy(parts[0], &thread.registers[kRegisterBytes]).out);
}

}  // namespace

void Worker::begin(const Device& device, const Launch& launch, const AddressSpace& memory) {
  context_.device = &device;
  context_.launch = &launch;
  context_.fused = device.features.fusedEus && !launch.fusionDisabled;
  context_.memory.begin(launch, memory);
  context_.counters = {};
  context_.rates = &ratesOf(device);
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

  for (unsigned i = 0; i < count; ++i) groups_[i].begin(launch, first + i);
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
  const unsigned eu = eus - 1 - slot % eus;
  const unsigned threadInEu = launch.topology.threadsPerEu - 1 - slot / eus;
  const unsigned physicalId = (dualSubslice_ * context_.device->topology.eusPerSubslice + eu) *
                                  context_.device->scratchSlotsPerEu +
                              threadInEu;

  thread.context = &context_;
  thread.member.begin(indexInGroup);
  thread.dispatched = ~0U >> (32 - launch.simdWidth);
  if (indexInGroup + 1 == launch.threadsPerGroup) thread.dispatched &= launch.rightMask;
  thread.live = thread.dispatched;
  thread.waiting.clear();
  thread.scoreboard = Scoreboard::kIdle;
  thread.scratchOffset = launch.scratchOffset + uint64_t{physicalId} * launch.scratchPerThread;
  thread.scratchUsed = false;
  thread.serviceTimes = {};

  fillWithGarbage(thread.registers.data(), kChannelEnableAt, group * 61 + slot);
  std::fill(thread.registers.begin() + kChannelEnableAt, thread.registers.end(), std::byte{0});
  for (unsigned byte = 0; byte < kRegisterBytes; byte += 2) {
    thread.write(kAddressAt + byte, kUnwrittenAddress);
  }
  const uint32_t place = dualSubslice_ << 9 | (eu >> 2) << 7 | (eu & 3) << 4 | threadInEu;
  thread.write(kStateAt, std::array{place, physicalId << 21, thread.dispatched, thread.dispatched});

  // Tiger Lake PRM volume 9, "GPGPU R0 Header".
  constexpr uint32_t kFromWalker = 1 << 10;
  const std::array<uint32_t, 3> id = groupId(launch, group);
  const uint32_t scratchCode = std::countr_zero(std::max(launch.scratchPerThread >> 10, 1U));
  thread.write(0, std::array<uint32_t, 8>{
                      slot,
                      id[0],
                      thread.group->barrierField() | kFromWalker | (slot % 2 == 0 ? 1 : 0),
                      launch.samplerOffset | scratchCode,
                      launch.bindingTableOffset,
                      static_cast<uint32_t>(thread.scratchOffset) | physicalId % 1024,
                      id[1],
                      id[2],
                  });
  loadPayload(thread, launch, indexInGroup);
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
