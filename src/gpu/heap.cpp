#include "src/gpu/heap.h"

#include <sys/mman.h>

#include <bit>

#include "src/drm/file.h"
#include "src/gpu/gpu.h"

namespace zeppole::gpu {
namespace {

constexpr uint64_t kCacheLineSize = 64;
constexpr uint64_t kLargestSmall = 64 << 10;
constexpr uint64_t kSmallestSlab = 64 << 10;
constexpr uint64_t kBlocksPerSlab = 16;
constexpr uint64_t kMaxSpareBytes = 64 << 20;
constexpr size_t kMaxSpareCount = 32;

std::byte* pointer(uint64_t address) { return reinterpret_cast<std::byte*>(address); }

bool crossesWindow(uint64_t address, uint64_t size) {
  return size <= kWindowSize && address % kWindowSize + size > kWindowSize;
}

uint64_t reserveAnywhere(uint64_t size) {
  void* range = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (range == MAP_FAILED) drm::throwErrno("reserving addresses");
  return reinterpret_cast<uint64_t>(range);
}

uint64_t reserveAddresses(uint64_t size) {
  uint64_t address = reserveAnywhere(size);
  if (!crossesWindow(address, size)) return address;
  munmap(pointer(address), size);

  // A range of twice the size has room on one side of the boundary.
  const uint64_t range = reserveAnywhere(2 * size);
  address = crossesWindow(range, size) ? alignUp(range, kWindowSize) : range;
  if (address > range) munmap(pointer(range), address - range);
  munmap(pointer(address + size), range + size - address);
  return address;
}

size_t classOf(uint64_t size) { return std::bit_width((size - 1) / kAllocationAlignment); }

}  // namespace

Pages::Pages(drm::Context& context, uint64_t size)
    : context_(context), cpu_(pointer(reserveAddresses(size))) {
  try {
    object_ = context.create(reinterpret_cast<uint64_t>(cpu_), size);
  } catch (...) {
    munmap(cpu_, size);
    throw;
  }
}

// Host memory that crosses a window is the one case of a GPU address that is not the CPU's.
Pages::Pages(drm::Context& context, uint64_t hostAddress, uint64_t size)
    : context_(context),
      cpu_(pointer(hostAddress)),
      ownsAddresses_(crossesWindow(hostAddress, size)) {
  const uint64_t address = ownsAddresses_ ? reserveAddresses(size) : hostAddress;
  try {
    object_ = context.import(cpu_, address, size);
  } catch (...) {
    if (ownsAddresses_) munmap(pointer(address), size);
    throw;
  }
}

Pages::~Pages() {
  if (ownsAddresses_) munmap(pointer(object_.address), object_.size);
  context_.destroy(object_);
}

Allocation::~Allocation() { heap_.release(*this); }

std::shared_ptr<Allocation> Heap::allocate(uint64_t size) {
  auto allocation = std::make_shared<Allocation>(*this, size);
  const std::lock_guard lock(mutex_);
  Block block = size <= kLargestSmall ? takeSmall(size) : takeLarge(alignUp(size, kPageSize));
  allocation->address = block.address;
  allocation->cpu = pointer(block.address);
  allocation->block_ = std::move(block.pages);
  return allocation;
}

Heap::Block Heap::takeSmall(uint64_t size) {
  const size_t index = classOf(size);
  if (classes_.size() <= index) classes_.resize(index + 1);
  SizeClass& sizeClass = classes_[index];
  if (!sizeClass.free.empty()) {
    Block block = std::move(sizeClass.free.back());
    sizeClass.free.pop_back();
    return block;
  }
  const uint64_t blockSize = kAllocationAlignment << index;
  if (sizeClass.uncut == 0) {
    const uint64_t slabSize = std::max(kSmallestSlab, blockSize * kBlocksPerSlab);
    // Room for every block now means that giving one back cannot fail.
    sizeClass.blocks += slabSize / blockSize;
    sizeClass.free.reserve(std::bit_ceil(sizeClass.blocks));
    sizeClass.slab = std::make_shared<Pages>(context_, slabSize);
    sizeClass.uncut = slabSize;
  }
  sizeClass.uncut -= blockSize;
  return {sizeClass.slab, sizeClass.slab->address() + sizeClass.uncut};
}

Heap::Block Heap::takeLarge(uint64_t size) {
  spare_.reserve(kMaxSpareCount + 1);
  const auto found = std::ranges::find_if(spare_, [&](const auto& pages) {
    return pages->object().size >= size && pages->object().size <= size + size / 4;
  });
  std::shared_ptr<Pages> pages;
  if (found == spare_.end()) {
    try {
      pages = std::make_shared<Pages>(context_, size);
    } catch (const std::system_error&) {
      if (spare_.empty()) throw;
      spare_.clear();
      spareBytes_ = 0;
      return takeLarge(size);
    }
  } else {
    pages = std::move(*found);
    spare_.erase(found);
    spareBytes_ -= pages->object().size;
  }
  const uint64_t address = pages->address();
  return {std::move(pages), address};
}

std::shared_ptr<Allocation> Heap::import(void* host, uint64_t size) {
  auto allocation = std::make_shared<Allocation>(*this, size);
  allocation->cpu = static_cast<std::byte*>(host);
  allocation->address = reinterpret_cast<uint64_t>(host);
  allocation->sharesCacheLines = (allocation->address | size) % kCacheLineSize != 0;
  const uint64_t begin = alignDown(allocation->address, kPageSize);
  const uint64_t end = alignUp(allocation->address + size, kPageSize);
  if (crossesWindow(begin, end - begin)) {
    allocation->imported_.push_back(std::make_shared<Pages>(context_, begin, end - begin));
    allocation->address += allocation->imported_[0]->address() - begin;
    return allocation;
  }

  const std::lock_guard lock(mutex_);
  uint64_t covered = begin;
  for (auto next = imports_.upper_bound(begin); next != imports_.end(); ++next) {
    if (next->second->address() >= end) break;
    importGap(*allocation, covered, next->second->address());
    allocation->imported_.push_back(next->second);
    covered = next->first;
  }
  importGap(*allocation, covered, end);
  return allocation;
}

// A page that the allocation fills only in part is an object of its own: a neighbour may go on
// using it after the application has unmapped the rest.
void Heap::importGap(Allocation& allocation, uint64_t begin, uint64_t end) {
  const uint64_t firstWhole = alignUp(allocation.address, kPageSize);
  const uint64_t lastWhole = alignDown(allocation.address + allocation.size, kPageSize);
  for (const uint64_t limit : {firstWhole, lastWhole, end}) {
    if (limit <= begin || limit > end) continue;
    allocation.imported_.push_back(std::make_shared<Pages>(context_, begin, limit - begin));
    imports_.emplace(limit, allocation.imported_.back());
    begin = limit;
  }
}

void Heap::release(Allocation& allocation) noexcept {
  const std::lock_guard lock(mutex_);
  for (const auto& pages : allocation.imported_) {
    const auto entry = imports_.find(pages->address() + pages->object().size);
    const bool lastUser =
        entry != imports_.end() && entry->second == pages && pages.use_count() == 2;
    if (lastUser) imports_.erase(entry);
  }
  allocation.imported_.clear();

  if (!allocation.block_) return;
  if (allocation.size <= kLargestSmall) {
    classes_[classOf(allocation.size)].free.push_back(
        {std::move(allocation.block_), allocation.address});
  } else if (allocation.size <= kMaxSpareBytes) {
    spareBytes_ += allocation.block_->object().size;
    spare_.push_back(std::move(allocation.block_));
    while (spareBytes_ > kMaxSpareBytes || spare_.size() > kMaxSpareCount) {
      spareBytes_ -= spare_.front()->object().size;
      spare_.erase(spare_.begin());
    }
  }
}

}  // namespace zeppole::gpu
