// A GEM object: pages of its own, or a range of the process's memory.
#pragma once

#include <memory>

#include "sim/eu/dispatch.h"
#include "sim/node/fence.h"

namespace zeppole::sim {

constexpr uint64_t kPageBytes = 4096;

class Object {
 public:
  explicit Object(uint64_t bytes, std::byte* user = nullptr)
      : size(bytes), isUserMemory(user != nullptr), host_(user) {}
  Object(const Object&) = delete;
  ~Object();

  // As in the kernel, pages are found at the first use.
  std::byte* host();
  void mapAt(void* address, size_t bytes);
  // Refuses user memory that the kernel could not pin for writing.
  void checkUserPages() const;

  const uint64_t size;
  const bool isUserMemory;
  FenceSet users, writer;
  bool submitted = false, mappable = false;
  uint32_t tiling = 0, caching = 1;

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
