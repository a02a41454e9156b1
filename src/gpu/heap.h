// GPU memory. The GPU sees every allocation at the address that the CPU uses for it, so that the
// process's own allocator keeps GPU addresses apart and shared virtual memory needs nothing more.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "src/drm/device.h"
#include "src/drm/file.h"
#include "src/gpu/addresses.h"

namespace zeppole::gpu {

using drm::Placement;

constexpr uint64_t kAllocationAlignment = 128;

// Between which of the stream's stalls some memory was last used, and last written.
struct Epochs {
  uint64_t used = 0, written = 0;
  uint64_t sampled = 0;  // as an image, in this format:
  uint32_t sampledFormat = 0;
};

// What is known of how fast some code runs.
struct Speed {
  float waveSeconds = 0;  // zero until it has run
  float waves = 0;        // a running count, while that is worked out
};

// One object of the kernel driver.
class Pages {
 public:
  Pages(drm::Context& context, uint64_t size, Placement placement = Placement::Host);
  Pages(drm::Context& context, uint64_t hostAddress, uint64_t size);
  Pages(drm::Context& context, drm::File file, uint64_t size);
  Pages(const Pages&) = delete;
  ~Pages();

  const drm::Object& object() const { return object_; }
  uint64_t address() const { return object_.address; }
  std::byte* cpu() const { return cpu_; }

  uint64_t listedIn = 0;  // the last batch that names it
  Epochs epochs;
  const drm::File dmaBuf;  // if they are another driver's

 private:
  drm::Context& context_;
  std::optional<AddressRange> addresses_;  // unless they are the application's
  drm::Object object_;
  std::byte* cpu_;
};

class Heap;

class Allocation : public std::enable_shared_from_this<Allocation> {
 public:
  Allocation(Heap& heap, uint64_t bytes) : size(bytes), heap_(heap) {}
  Allocation(const Allocation&) = delete;
  ~Allocation();

  uint64_t address = 0;
  std::byte* cpu = nullptr;  // of hidden memory, only a name
  uint64_t size;
  Placement placement = Placement::Host;
  uint64_t lastBatch = 0;
  Speed speed;
  // Host memory may share a cache line with data that the CPU changes meanwhile. The GPU's L3
  // would write the whole line back, so it must not hold such memory while it is writable.
  bool sharesCacheLines = false;

  std::span<const std::shared_ptr<Pages>> pages() const {
    return block_ ? std::span(&block_, 1) : std::span(imported_);
  }

  // Imports may overlap, so their use is recorded in the pages that they share.
  void forEachEpochs(auto visit) {
    if (block_) return visit(epochs_);
    for (const auto& pages : imported_) visit(pages->epochs);
  }

 private:
  friend class Heap;
  Heap& heap_;
  Epochs epochs_;
  std::shared_ptr<Pages> block_;
  std::vector<std::shared_ptr<Pages>> imported_;
};

// Small allocations are cut from slabs, and freed memory is reused. A heap serves one OpenCL
// context, so reuse shows no other context's data. It must outlive its allocations.
class Heap {
 public:
  explicit Heap(drm::Context& context) : context_(context) {}

  // Memory is on the host unless there is a card, and hidden only if the card has a small BAR.
  std::shared_ptr<Allocation> allocate(uint64_t size, Placement wanted = Placement::Host);
  std::shared_ptr<Allocation> import(void* host, uint64_t size);
  // The CPU may cache it in any way, so it counts as hidden. The caller keeps its descriptor.
  std::shared_ptr<Allocation> attach(int dmaBuf);

 private:
  friend class Allocation;

  struct Block {
    std::shared_ptr<Pages> pages;
    uint64_t address;
  };
  struct SizeClass {
    std::vector<Block> free;
    std::shared_ptr<Pages> slab;  // the newest, which is cut from its end
    uint64_t uncut = 0;
    size_t blocks = 0;
  };

  struct Pool {
    std::vector<SizeClass> classes;
    std::vector<std::shared_ptr<Pages>> spare;  // large ones, oldest first
    uint64_t spareBytes = 0;
  };

  Pool& pool(Placement placement) { return pools_[static_cast<size_t>(placement)]; }
  Block takeSmall(uint64_t size, Placement placement);
  Block takeLarge(uint64_t size, Placement placement);
  void importGap(Allocation& allocation, uint64_t begin, uint64_t end);
  void release(Allocation& allocation) noexcept;

  drm::Context& context_;
  std::mutex mutex_;
  std::array<Pool, 3> pools_;

  // By end address. A host page has one GPU address, because two for one cache line lose writes.
  std::map<uint64_t, std::shared_ptr<Pages>> imports_;
  // By handle. A submission may name an object only once.
  std::map<uint64_t, std::weak_ptr<Allocation>> attached_;
};

}  // namespace zeppole::gpu
