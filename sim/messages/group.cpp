#include "sim/messages/group.h"

#include <algorithm>

#include "sim/eu/fault.h"
#include "sim/eu/thread.h"

namespace zeppole::sim {
namespace {

constexpr uint32_t kBarrierEnabled = 1U << 31;
constexpr uint32_t kActiveThreadsOnly = 1 << 8;

// Code that leaves out a fence does so for all of its writes, so a sample finds it.
constexpr size_t kSamplesPerThread = 4;
constexpr size_t kSamplesPerGroup = 16;

}  // namespace

void Member::begin(unsigned indexInGroup) {
  index = indexInGroup;
  awaitedBarrier = 0;
  barriersPassed = 0;
  hasUnfencedMemoryWrite = false;
  unflushedTexel = nullptr;
  for (auto& samples : unfenced) samples.clear();
  for (auto& samples : unfencedAtBarrier) samples.clear();
}

void Member::noteWrite(Domain domain, const std::byte* at) {
  auto& samples = unfenced[static_cast<size_t>(domain)];
  if (samples.size() < kSamplesPerThread) samples.push_back(at);
}

void Group::begin(const Context& context, uint64_t number) {
  const Launch& launch = *context.launch;
  local_.resize(launch.slmSize);
  fillWithGarbage(local_.data(), local_.size(), number);
  threads_ = launch.threadsPerGroup;
  hasBarrier_ = launch.barrierEnable;
  if (context.device->features.unifiedBarrier) {
    barrierField_ = threads_ << 24;
    barrierPayload_ = threads_ << 24 | threads_ << 16;
  } else {
    // Never zero, which a payload that was not copied from r0 is likely to hold.
    barrierField_ = hasBarrier_ ? kBarrierEnabled | (1 + number % 15) << 24 : 0;
    barrierPayload_ = barrierField_ & context.traps.barrierMask;
  }
  barrierOptions_ = context.device->isa >= IsaFamily::Xe2 ? kActiveThreadsOnly : 0;
  arrived_ = 0;
  barriersPassed_ = 0;
  arrivalTimes_ = {};
  for (auto& writes : unfenced_) writes.clear();
}

void Group::signalBarrier(Member& member, uint32_t payload) {
  if (!hasBarrier_) fail("barrier-enable", "the interface descriptor enables no barrier");
  if ((payload & ~barrierOptions_) != barrierPayload_) {
    fail("barrier-payload", "dword 2 is {:#x}, and r0.2 asks for {:#x}", payload, barrierPayload_);
  }
  if (member.awaitedBarrier != 0) fail("barrier-order", "the last signal was never waited for");
  member.awaitedBarrier = barriersPassed_ + 1;
  for (size_t domain = 0; domain < unfenced_.size(); ++domain) {
    for (const std::byte* at : member.unfenced[domain]) {
      if (unfenced_[domain].size() < kSamplesPerGroup)
        unfenced_[domain].push_back({at, member.index, member.awaitedBarrier});
    }
    member.unfencedAtBarrier[domain].swap(member.unfenced[domain]);
    member.unfenced[domain].clear();
  }
  if (++arrived_ == threads_) {
    arrived_ = 0;
    ++barriersPassed_;
  }
}

bool Group::isReleased(const Member& member) const {
  if (member.awaitedBarrier == 0) fail("barrier-order", "the thread has signalled no barrier");
  return member.awaitedBarrier <= barriersPassed_;
}

void Group::fence(Member& member, Domain domain) {
  member.unfenced[static_cast<size_t>(domain)].clear();
  std::erase_if(unfenced_[static_cast<size_t>(domain)],
                [&](const Write& write) { return write.thread == member.index; });
}

std::optional<unsigned> Group::unfencedWriter(const Member& member, Domain domain,
                                              const std::byte* at, size_t size) const {
  for (const Write& write : unfenced(domain)) {
    if (write.thread == member.index || write.at < at || write.at >= at + size) continue;
    // Before the barrier, or beside the reader's own write, this is a race and no more.
    const auto& own = member.unfencedAtBarrier[static_cast<size_t>(domain)];
    if (write.barrier > member.barriersPassed || std::ranges::count(own, write.at) != 0) continue;
    return write.thread;
  }
  return std::nullopt;
}

}  // namespace zeppole::sim
