// The memory that a data port message addresses: a buffer surface, local memory, scratch, the
// general heap or the whole address space.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "sim/messages/send.h"

namespace zeppole::sim {

class Target {
 public:
  Target(const Request& request, Use use);

  // Takes each lane's address from the payload, in units of `scale` bytes. Each lane will touch
  // `bytes` from there. Returns the lanes that the message has slots for.
  uint32_t addressLanes(unsigned scale, unsigned bytes, unsigned alignment);
  // As lane 0.
  void addressBlock(uint64_t offset, unsigned bytes, unsigned alignment);

  // Null if the bytes are out of bounds: a read then gives zero, and a write is dropped.
  std::byte* at(unsigned lane, unsigned displacement, unsigned bytes) {
    const uint64_t offset = offsets_[lane] + displacement;
    return window_ != nullptr ? window_ + (offset - windowStart_) : locate(offset, bytes);
  }

 private:
  void useSurface(unsigned surface, const isa::Send& send);
  void open(uint32_t lanes, unsigned bytes, unsigned alignment);
  void noteTraffic(uint32_t lanes, unsigned bytes) const;
  std::byte* findWindow(uint64_t start, uint64_t size);
  std::byte* locate(uint64_t offset, unsigned bytes);
  void checkScratch(uint64_t offset, unsigned bytes) const;
  bool isScratch(uint64_t offset) const { return offset - scratchStart_ < scratchBytes_; }
  bool canBeLost() const;

  const Request& request_;
  Context& context_;
  Use use_;
  Domain domain_ = Domain::Global;
  Port port_;
  bool isGeneralHeap_ = false;
  Buffer buffer_;
  // The thread's slot, if this buffer holds it.
  uint64_t scratchStart_ = 0;
  uint32_t scratchBytes_ = 0;
  std::array<uint64_t, kMostLanes> offsets_;
  // Set when all that the message touches is in bounds and in one mapping.
  std::byte* window_ = nullptr;
  uint64_t windowStart_ = 0;
};

}  // namespace zeppole::sim
