#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "src/core/object.h"
#include "src/gpu/heap.h"

namespace zeppole::core {

using Allocations = std::vector<std::shared_ptr<gpu::Allocation>>;

// The allocations that an application names by address.
class AddressMap {
 public:
  struct Entry {
    std::shared_ptr<gpu::Allocation> allocation;
    // What clGetMemAllocInfoINTEL tells.
    cl_unified_shared_memory_type_intel type = CL_MEM_TYPE_UNKNOWN_INTEL;
    size_t size = 0;
    cl_mem_alloc_flags_intel flags = 0;
    cl_device_id device = nullptr;
  };

  void add(Entry entry);
  void remove(const gpu::Allocation& allocation);

  // The one that holds `pointer` or ends at it, if any.
  Entry describe(const void* pointer) const;
  std::shared_ptr<gpu::Allocation> find(const void* pointer) const {
    return describe(pointer).allocation;
  }
  std::shared_ptr<const Allocations> all() const;

 private:
  mutable std::mutex mutex_;
  std::multimap<uint64_t, Entry> entries_;
  bool nests_ = false;  // only buffers over the application's memory can
  mutable std::shared_ptr<const Allocations> all_;
};

}  // namespace zeppole::core
