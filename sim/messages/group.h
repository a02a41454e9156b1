// What the threads of a work-group share: local memory, a barrier, and the duty to fence.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/eu/dispatch.h"

namespace zeppole::sim {

struct Context;

// Each has a fence of its own.
enum class Domain : uint8_t { Global, Local };

// A thread's standing in its group.
struct Member {
  unsigned index = 0;
  uint64_t awaitedBarrier = 0;  // The number of the barrier that it signalled; 0 for none.
  uint64_t barriersPassed = 0;
  bool hasUnfencedMemoryWrite = false;        // Of a kind that the end of the thread can lose.
  const std::byte* unflushedTexel = nullptr;  // The last one written since a sampler flush.
  // For each domain, a sample of the bytes written since the last fence.
  std::array<std::vector<const std::byte*>, 2> unfenced;
  std::array<std::vector<const std::byte*>, 2> unfencedAtBarrier;  // At the latest one.

  void begin(unsigned indexInGroup);
  void noteWrite(Domain domain, const std::byte* at);
};

class Group {
 public:
  void begin(const Context& context, uint64_t number);

  std::span<std::byte> localMemory() { return local_; }

  // The top byte of r0.2.
  uint32_t barrierField() const { return barrierField_; }
  void signalBarrier(Member& member, uint32_t payload);
  bool isReleased(const Member& member) const;
  // The modelled time at which the last thread came to the member's barrier.
  uint64_t& arrivalTime(const Member& member) { return arrivalTimes_[member.awaitedBarrier % 2]; }

  void fence(Member& member, Domain domain);
  bool hasUnfencedWrites(Domain domain) const { return !unfenced(domain).empty(); }
  // Another thread whose write is parted from this read by a barrier alone.
  std::optional<unsigned> unfencedWriter(const Member& member, Domain domain, const std::byte* at,
                                         size_t size) const;

 private:
  struct Write {
    const std::byte* at;
    unsigned thread;
    uint64_t barrier;
  };
  const std::vector<Write>& unfenced(Domain domain) const {
    return unfenced_[static_cast<size_t>(domain)];
  }

  std::vector<std::byte> local_;
  uint32_t barrierField_ = 0;
  bool hasBarrier_ = false;
  uint32_t barrierPayload_ = 0;
  uint32_t barrierOptions_ = 0;  // Bits of the payload that may be set or not.
  unsigned threads_ = 0;
  unsigned arrived_ = 0;
  uint64_t barriersPassed_ = 0;
  std::array<uint64_t, 2> arrivalTimes_{};
  std::array<std::vector<Write>, 2> unfenced_;
};

}  // namespace zeppole::sim
