// A GEM object: pages of its own, or a range of the process's memory.
#pragma once

#include <memory>

#include "sim/eu/dispatch.h"
#include "sim/node/fence.h"

namespace zeppole::sim {

constexpr uint64_t kPageBytes = 4096;

class Hardware;

// Where an object may lie. With both, device memory comes first.
struct Placement {
  bool system = true, device = false;
  bool cpuVisible = true;  // behind a small BAR, only if it was asked for
};

class Object {
 public:
  explicit Object(uint64_t bytes, std::byte* user = nullptr)
      : size(bytes), isUserMemory(user != nullptr), host_(user) {}
  Object(const Object&) = delete;
  ~Object();

  // As in the kernel, pages are found at the first use.
  std::byte* host();
  // Without an address, the system picks one.
  void* mapAt(void* address, uint64_t offset, size_t bytes);
  // Refuses user memory that the kernel could not pin.
  void checkUserPages() const;

  const uint64_t size;
  const bool isUserMemory;
  FenceSet users, writer;
  bool submitted = false, mappable = false;
  const Hardware* home = nullptr;  // to any other GPU it is a foreign dma-buf, in system memory
  Placement placement;
  bool snooped = true;       // the GPU's accesses see the CPU's caches
  bool cpuCached = false;    // the CPU maps it write-back
  bool usesDomains = false;  // i915 is told of the CPU's accesses, and flushes for them
  bool hasOwnPat = false, readOnly = false;
  uint32_t tiling = 0;
  uint64_t privateTo = 0;  // the serial number of the only address space that may bind it

 private:
  std::byte* host_;
};

// The objects that one submission lists. The GPU may reach no others, though on hardware they may
// happen to be bound still.
class Bindings final : public AddressSpace {
 public:
  void reserve(size_t count) { bound_.reserve(count); }
  void add(uint64_t address, std::shared_ptr<Object> object);
  // Must follow the last add(). Returns false if two objects overlap.
  bool seal();
  std::optional<Mapping> find(uint64_t address) const override;

 private:
  struct Bound {
    Mapping mapping;
    std::shared_ptr<Object> object;
  };
  std::vector<Bound> bound_;
};

}  // namespace zeppole::sim
