// One worker's view of the GPU's address space during a launch. Notes what is read and written.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "backend/isa/inst.h"
#include "sim/eu/dispatch.h"
#include "sim/messages/byte_map.h"

namespace zeppole::cmd {
struct SurfaceState;
}

namespace zeppole::sim {

// What a surface state says of a buffer. A null surface has size 0.
struct Buffer {
  uint64_t base = 0;
  uint64_t size = 0;
  bool usesL1 = false;
  uint32_t scratchPerThread = 0;  // Of a scratch surface.
};

enum class Use : uint8_t { Read, Write, Atomic };

class Memory {
 public:
  void begin(const Device& device, const Launch& launch, const AddressSpace& space);
  void collect(std::vector<Access>& accesses) const;
  void mergeHulls(const Memory& other);
  // The bytes from the first to the last that was touched, summed over the mappings.
  uint64_t footprint() const;

  // Bytes that lie in one mapping. at() fails where tryAt() gives null. tryAt() notes only a hull:
  // for a launch that wants exact accesses, follow it with noteExactly().
  std::byte* at(uint64_t address, uint64_t size, Port port, Use use);
  std::byte* tryAt(uint64_t address, uint64_t size, Port port, Use use);

  void noteExactly(uint64_t address, uint64_t size, Port port, Use use);

  // From an address to the end of its mapping, without noting an access. Empty if unmapped.
  std::span<std::byte> mappedFrom(uint64_t address);

  // `surface` is a binding table index, or says that the send's extended descriptor has an offset.
  cmd::SurfaceState surfaceState(unsigned surface, const isa::Send& send);
  const Buffer& buffer(unsigned surface, const isa::Send& send);

 private:
  static constexpr size_t kPorts = static_cast<size_t>(Port::Instruction) + 1;
  static constexpr size_t kUses = static_cast<size_t>(Use::Atomic) + 1;

  struct Hull {
    uint64_t begin = ~uint64_t{0};
    uint64_t end = 0;

    void cover(Hull other) { *this = {std::min(begin, other.begin), std::max(end, other.end)}; }
  };
  struct Region {
    Mapping mapping;
    std::array<std::array<Hull, kUses>, kPorts> touched;
  };

  struct KnownBuffer {
    uint64_t key = 0;
    Buffer buffer;
  };

  Region* find(uint64_t address);
  Buffer describeBuffer(unsigned surface, const isa::Send& send);

  const Device* device_ = nullptr;
  const Launch* launch_ = nullptr;
  const AddressSpace* space_ = nullptr;
  std::vector<Region> regions_;
  std::array<std::array<ByteMap, kUses>, kPorts> exact_;
  std::array<KnownBuffer, 61> buffers_;
};

}  // namespace zeppole::sim
