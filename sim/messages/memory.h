// One worker's view of the GPU's address space during a launch. Notes what is read and written.
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/eu/dispatch.h"

namespace zeppole::cmd {
struct SurfaceState;
}

namespace zeppole::sim {

// What a surface state says of a buffer. A null surface has size 0.
struct Buffer {
  uint64_t base = 0;
  uint64_t size = 0;
  bool usesL1 = false;
};

enum class Use : uint8_t { Read, Write, Atomic };

class Memory {
 public:
  void begin(const Launch& launch, const AddressSpace& space);
  void collect(std::vector<Access>& accesses) const;

  // Bytes that lie in one mapping. at() fails where tryAt() gives null.
  std::byte* at(uint64_t address, uint64_t size, Port port, Use use);
  std::byte* tryAt(uint64_t address, uint64_t size, Port port, Use use);

  // From an address to the end of its mapping, without noting an access. Empty if unmapped.
  std::span<std::byte> mappedFrom(uint64_t address);

  // `surface` is a binding table index, or kBindlessSurface with the extended descriptor.
  cmd::SurfaceState surfaceState(unsigned surface, uint32_t extendedDescriptor);
  Buffer buffer(unsigned surface, uint32_t extendedDescriptor);

 private:
  static constexpr size_t kPorts = static_cast<size_t>(Port::Instruction) + 1;
  static constexpr size_t kBindingTableEntries = 256;

  struct Hull {
    uint64_t begin = ~uint64_t{0};
    uint64_t end = 0;
  };
  struct Region {
    Mapping mapping;
    std::array<std::array<Hull, 3>, kPorts> touched;
  };

  Region* find(uint64_t address);
  void noteExactly(const Access& access);

  const Launch* launch_ = nullptr;
  const AddressSpace* space_ = nullptr;
  std::vector<Region> regions_;
  std::vector<Access> exact_;
  std::array<Buffer, kBindingTableEntries> buffers_;
  std::bitset<kBindingTableEntries> knownBuffers_;
};

}  // namespace zeppole::sim
